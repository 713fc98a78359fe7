//! Fetching the networks and the runtime, and putting them in the user's data folder.

mod convert;
mod flatbuffer;
mod onnx;
mod tflite;
mod wheels;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::wheels::{DETECTOR_PART, LANDMARKS_PART, Parts, RUNTIME_PART};
use crate::{Error, runtime};

/// Whose work is installed, and on what terms.
pub const CREDITS: &str = "\
BlazePose (Bazarevsky and others, 2020), from MediaPipe: copyright Google LLC, Apache License 2.0, \
converted from TFLite to ONNX.
ONNX Runtime: copyright Microsoft Corporation, MIT License.";

/// The subfolder that holds the files. It changes when they do, so releases can share a folder.
const RELEASE: &str = "blazepose-1";
pub(crate) const DETECTOR: &str = "detector.onnx";
pub(crate) const JOINTS: &str = "joints.onnx";
pub(crate) const LANDMARKS: &str = "landmarks.onnx";
pub(crate) const RUNTIME: &str = if cfg!(windows) {
    "onnxruntime.dll"
} else if cfg!(target_vendor = "apple") {
    "libonnxruntime.dylib"
} else {
    "libonnxruntime.so"
};
/// In the format of `sha256sum`.
const CHECKSUMS: &str = "SHA256SUMS";

/// Where to get the networks and the runtime.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// Their makers' wheels, by calling `pip download`.
    Pip,
    /// Those wheels, the files in them, or folders that hold either.
    Files(&'a [PathBuf]),
}

/// The folder that `SAGOMA_POSE` names, or else `sagoma/pose` in the user's data folder.
pub fn default_folder() -> Result<PathBuf, Error> {
    let named = std::env::var_os("SAGOMA_POSE").filter(|name| !name.is_empty()).map(PathBuf::from);
    named
        .or_else(|| Some(dirs::data_local_dir()?.join("sagoma").join("pose")))
        .ok_or(Error::NoFolder)
}

pub(crate) fn release_folder(folder: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(folder.join(RELEASE)).map_err(Error::file(folder))
}

/// Whether `folder` holds a whole and undamaged installation. This reads every file.
pub fn is_installed(folder: impl AsRef<Path>) -> bool {
    let release = folder.as_ref().join(RELEASE);
    fs::read_to_string(release.join(CHECKSUMS)).is_ok_and(|sums| {
        [RUNTIME, DETECTOR, JOINTS, LANDMARKS].iter().all(|name| {
            fs::read(release.join(name))
                .is_ok_and(|bytes| sums.contains(&checksum_line(name, &bytes)))
        })
    })
}

/// Checks and converts the networks, and installs them with the runtime in a subfolder of
/// `folder`. The subfolder appears whole or not at all, and nothing else in `folder` is touched.
pub fn install(folder: impl AsRef<Path>, source: Source<'_>) -> Result<(), Error> {
    let (folder, release) = (folder.as_ref(), release_folder(folder.as_ref())?);
    fs::create_dir_all(folder).map_err(Error::file(folder))?;
    let scratch = tempfile::Builder::new().prefix(".install-").tempdir_in(folder);
    let scratch = scratch.map_err(Error::file(folder))?;
    let parts = match source {
        Source::Pip => wheels::download(scratch.path())?,
        Source::Files(paths) => Parts::gather(paths)?,
    };
    let (detector, landmarks) = (parts.get(&DETECTOR_PART)?, parts.get(&LANDMARKS_PART)?);
    let library = parts.get(&RUNTIME_PART)?;
    let convert = |name, tflite, outputs: &[usize]| {
        convert::to_onnx(tflite, outputs).map_err(|cause| Error::Unusable { name, cause })
    };
    let files = [
        (DETECTOR, &convert(DETECTOR, detector, &[0, 1])?[..]),
        (JOINTS, &convert(JOINTS, landmarks, &[0, 1, 4])?),
        (LANDMARKS, &convert(LANDMARKS, landmarks, &[0, 1, 4, 2, 3])?),
        (RUNTIME, library),
    ];
    let sums = String::from_iter(files.iter().map(|(name, bytes)| checksum_line(name, bytes)));
    let licences = [CREDITS.as_bytes(), &parts.licences].concat();

    let staged = release_folder(scratch.path())?;
    fs::create_dir(&staged).map_err(Error::file(&staged))?;
    for (name, bytes) in
        [(CHECKSUMS, sums.as_bytes()), ("LICENSES", &licences)].iter().chain(&files)
    {
        let path = staged.join(name);
        let write = |mut file: File| file.write_all(bytes).and_then(|()| file.sync_all());
        File::create(&path).and_then(write).map_err(Error::file(&path))?;
    }
    // Windows cannot move a library that is loaded, so it is tried in its final place.
    let earlier = scratch.path().join("earlier");
    let had_earlier = fs::rename(&release, &earlier).is_ok();
    let placed = fs::rename(&staged, &release).map_err(Error::file(&release)).and_then(|()| {
        runtime::environment(&release.join(RUNTIME)).map(drop).map_err(|cause| {
            let _ = fs::rename(&release, &staged);
            Error::Unusable { name: RUNTIME, cause }
        })
    });
    if placed.is_err() && had_earlier {
        let _ = fs::rename(&earlier, &release);
    }
    placed
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn checksum_line(name: &str, bytes: &[u8]) -> String {
    format!("{}  {name}\n", sha256(bytes))
}
