//! Values to bytes and back: the only use of bincode.

use serde::{Deserialize, Serialize};

use crate::{Error, MAX_MODEL_BYTES};

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    let encoded = bincode::serde::encode_to_vec(value, bincode::config::standard());
    encoded.map_err(|error| Error::Other(error.into()))
}

/// Without the limit, a corrupt length would abort the process.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    let config = bincode::config::standard().with_limit::<{ MAX_MODEL_BYTES as usize }>();
    match bincode::serde::borrow_decode_from_slice(bytes, config).map_err(Error::damaged)? {
        (value, used) if used == bytes.len() => Ok(value),
        _ => Err(Error::damaged("bytes follow its end")),
    }
}
