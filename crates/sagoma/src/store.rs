//! The model file.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | `SAGOMA\r\n` |
//! | 4 | the format version, little-endian |
//! | 4 | the CRC-32 of the version and the body, little-endian |
//! | the rest | the body: that version's `Body`, in bincode's standard encoding |

mod convert;
mod format1;
mod format2;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::method::{Method, Recogniser};
use crate::{Error, FORMAT_VERSION, MAX_MODEL_BYTES, Model, builtin, codec};
use format2::Body;

/// Ends in a line break so that a transfer in text mode is caught.
const MAGIC: &[u8; 8] = b"SAGOMA\r\n";
const HEADER_BYTES: usize = MAGIC.len() + 8;

impl Model {
    /// Writes the model under a temporary name and renames it, so that an earlier file at `path`
    /// is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.to_bytes().and_then(|bytes| replace(path, &bytes)).map_err(in_file(path))
    }

    /// Reads a model of one of the built-in methods. The path `builtin:everyday` gives
    /// [`Model::everyday`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        read(path).and_then(|bytes| Self::from_bytes(&bytes)).map_err(in_file(path))
    }

    /// Reads a model whose recogniser is `R`, such as one of your own.
    pub fn load_with<R: Recogniser>(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        read(path).and_then(|bytes| Self::from_bytes_with::<R>(&bytes)).map_err(in_file(path))
    }

    /// A model whose recogniser is `R`, from the bytes of its file.
    pub fn from_bytes_with<R: Recogniser>(bytes: &[u8]) -> Result<Self, Error> {
        open(bytes)?.restore::<R>()
    }

    /// The same, with the recogniser's type taken from its method.
    pub fn load_for<M: Method>(_: &M, path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with::<M::Recogniser>(path)
    }

    /// The bytes of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (version, body) = (FORMAT_VERSION.to_le_bytes(), codec::encode(&Body::of(self)?)?);
        check_size((HEADER_BYTES + body.len()) as u64)?;
        Ok([&MAGIC[..], &version, &checksum(version, &body), &body].concat())
    }

    /// A model of one of the built-in methods, from the bytes of its file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        open(bytes)?.restore_built_in()
    }
}

fn in_file(path: &Path) -> impl FnOnce(Error) -> Error {
    |cause| Error::ModelFile { path: path.into(), cause: Box::new(cause) }
}

/// An [`Output`](sagoma_io::Output) also removes what a killed process left unfinished.
#[cfg(feature = "io")]
fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match sagoma_io::Output::new(path).write(bytes) {
        Err(sagoma_io::Error::Write { cause, .. }) => Err(cause.into()),
        written => Ok(written?),
    }
}

#[cfg(not(feature = "io"))]
fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut builder = tempfile::Builder::new();
    let builder = builder.prefix(".sagoma-").suffix(".part");
    let mut file = builder.make_in(folder.unwrap_or(Path::new(".")), |p| File::create_new(p))?;
    std::io::Write::write_all(&mut file, bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Reads no further than the header of a file that is no model.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    if let Some(bytes) = builtin::bytes(path) {
        return Ok(bytes?.to_vec());
    }
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        check_size(length)?;
        bytes.reserve(length as usize);
        file.take(MAX_MODEL_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn open(bytes: &[u8]) -> Result<Body, Error> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
    check_size(bytes.len() as u64)?;
    let short = || Error::damaged("it is cut short");
    let (&version, rest) = rest.split_first_chunk().ok_or_else(short)?;
    let (&stated, body) = rest.split_first_chunk().ok_or_else(short)?;
    if stated != checksum(version, body) {
        return Err(Error::damaged("its checksum is wrong, so it is cut short or altered"));
    }
    match u32::from_le_bytes(version) {
        1 => codec::decode::<format1::Body>(body)?.upgrade(),
        FORMAT_VERSION => codec::decode(body),
        0 => Err(Error::NotAModel),
        found => Err(Error::NewerModel { found }),
    }
}

fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes > MAX_MODEL_BYTES { Err(Error::ModelTooLarge { bytes }) } else { Ok(()) }
}

fn checksum(version: [u8; 4], body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&version);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}
