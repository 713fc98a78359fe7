//! Finding the networks and the runtime in their makers' wheels.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{RUNTIME, sha256};
use crate::Error;

const MEDIAPIPE: &str = "mediapipe==0.10.14";
/// From 1.29 on the runtime reports to Microsoft as it starts, before it can be told not to.
const ONNX_RUNTIME: &str = "onnxruntime>=1.20,<1.29";
/// Where it sends those reports.
const TELEMETRY_HOST: &[u8; 25] = b"events.data.microsoft.com";
/// No part is nearly this long, so reading stops here.
const MOST_BYTES: u64 = 512 << 20;

/// A file that has to be found.
pub(super) struct Part {
    name: &'static str,
    package: &'static str,
    /// The runtime has none, since it differs from one system to the next.
    sha256: Option<&'static str>,
}

pub(super) const DETECTOR_PART: Part = Part {
    name: "pose_detection.tflite",
    package: MEDIAPIPE,
    sha256: Some("9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"),
};
pub(super) const LANDMARKS_PART: Part = Part {
    name: "pose_landmark_full.tflite",
    package: MEDIAPIPE,
    sha256: Some("e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"),
};
pub(super) const RUNTIME_PART: Part = Part { name: RUNTIME, package: ONNX_RUNTIME, sha256: None };

impl Part {
    /// Whether a file has this part's name, but for version numbers as in `libonnxruntime.so.1.2`.
    fn is_named(&self, file: &str) -> bool {
        let pieces = file.split('.').filter(|piece| piece.parse::<u32>().is_err());
        pieces.eq(self.name.split('.'))
    }
}

/// The parts found so far, and the licences that came with them.
#[derive(Default)]
pub(super) struct Parts {
    found: BTreeMap<&'static str, Vec<u8>>,
    /// For each part, a file that has its name and other contents.
    mismatched: BTreeMap<&'static str, PathBuf>,
    pub licences: Vec<u8>,
}

impl Parts {
    /// Looks in wheels, in loose files, and in the files of folders.
    pub(super) fn gather(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut parts = Self::default();
        for path in paths {
            let mut files = vec![path.clone()];
            if fs::metadata(path).map_err(Error::file(path))?.is_dir() {
                let list = |entries: fs::ReadDir| entries.map(|entry| Ok(entry?.path())).collect();
                files = fs::read_dir(path).and_then(list).map_err(Error::file(path))?;
                files.sort();
            }
            for file in files.iter().filter(|file| file.is_file()) {
                parts.look_in(file).map_err(Error::file(file))?;
            }
        }
        Ok(parts)
    }

    pub(super) fn get(&self, &Part { name, package, .. }: &Part) -> Result<&[u8], Error> {
        match (self.found.get(name), self.mismatched.get(name)) {
            (Some(bytes), _) if bytes.array_windows().any(|text| text == TELEMETRY_HOST) => {
                let cause = format!("this build sends telemetry; use one of {package}");
                Err(Error::Unusable { name, cause })
            }
            (Some(bytes), _) => Ok(bytes),
            (None, Some(path)) => Err(Error::Checksum { path: path.clone(), name, package }),
            (None, None) => Err(Error::Missing { name, package }),
        }
    }

    fn look_in(&mut self, path: &Path) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.ends_with(".whl") {
            return self.take(path, &name, File::open(path)?).map(drop);
        }
        let mut wheel = zip::ZipArchive::new(File::open(path)?)?;
        let (mut is_used, mut licences) = (false, Vec::new());
        for index in 0..wheel.len() {
            let entry = wheel.by_index(index)?;
            let inner = entry.enclosed_name().unwrap_or_default();
            let file = inner.file_name().unwrap_or_default().to_string_lossy();
            if ["LICENSE", "ThirdPartyNotices.txt"].contains(&&*file) {
                licences.extend(format!("\n\n==== {name}: {file} ====\n\n").bytes());
                entry.take(MOST_BYTES).read_to_end(&mut licences)?;
            } else {
                is_used |= self.take(path, &file, entry)?;
            }
        }
        if is_used {
            self.licences.append(&mut licences);
        }
        Ok(())
    }

    /// Keeps a file if it is one of the parts, and says whether it was.
    fn take(&mut self, path: &Path, name: &str, file: impl Read) -> io::Result<bool> {
        let parts = [DETECTOR_PART, LANDMARKS_PART, RUNTIME_PART];
        let Some(part) = parts.iter().find(|part| part.is_named(name)) else { return Ok(false) };
        let mut bytes = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        if part.sha256.is_some_and(|expected| sha256(&bytes) != expected) {
            self.mismatched.insert(part.name, path.into());
            return Ok(false);
        }
        self.found.insert(part.name, bytes);
        Ok(true)
    }
}

/// Has pip download both wheels into `folder`. No code in them is run.
pub(super) fn download(folder: &Path) -> Result<Parts, Error> {
    // Every wheel of MediaPipe holds the same networks, and this one exists whatever the system.
    let any_system = ["--python-version=3.11", "--platform=manylinux2014_x86_64"];
    for (package, options) in
        [(MEDIAPIPE, &any_system[..]), (ONNX_RUNTIME, &["--python-version=3.12"])]
    {
        let python = if cfg!(windows) { "py" } else { "python3" };
        let mut pip = Command::new(python);
        // `-m` looks for pip in the working folder first, which must not be the user's.
        pip.current_dir(folder).stdin(Stdio::null());
        pip.args(["-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]);
        let cause = match pip.arg("--only-binary=:all:").args(options).arg(package).output() {
            Ok(output) if output.status.success() => continue,
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => format!("{python}: {error}"),
        };
        return Err(Error::Download { package, cause });
    }
    Parts::gather(&[folder.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runtime_that_sends_telemetry_is_refused() {
        let mut parts = Parts::default();
        parts
            .take(Path::new(""), RUNTIME, &[b"mobile.", &TELEMETRY_HOST[..]].concat()[..])
            .unwrap();
        assert!(parts.get(&RUNTIME_PART).unwrap_err().to_string().contains("telemetry"));
    }

    #[test]
    fn version_numbers_are_no_part_of_a_name() {
        let part = |name| Part { name, ..RUNTIME_PART };
        assert!(part("libonnxruntime.so").is_named("libonnxruntime.so.1.32.0"));
        assert!(part("libonnxruntime.dylib").is_named("libonnxruntime.1.32.0.dylib"));
        assert!(!part("libonnxruntime.so").is_named("libonnxruntime_providers_shared.so"));
    }
}
