//! Other people's types inside a model file.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_bytes::ByteBuf;

/// A value stored as a string of CBOR. Unlike bincode, CBOR names its fields, so a type may gain
/// one with a default, and reading the wrong type is an error. Unlike JSON, it keeps infinities.
#[derive(Debug)]
pub(super) struct Cbor<T>(pub(super) Arc<T>);

impl<T: Serialize + DeserializeOwned> Serialize for Cbor<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        ciborium::into_writer(&*self.0, &mut bytes).map_err(ser::Error::custom)?;
        // What cannot be read back, such as a tree deeper than the reader's limit, is not saved.
        ciborium::from_reader::<T, _>(&bytes[..]).map_err(ser::Error::custom)?;
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Cbor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = ciborium::from_reader(&ByteBuf::deserialize(deserializer)?[..]);
        value.map(|value| Self(Arc::new(value))).map_err(|cause| {
            de::Error::custom(format!("it holds another descriptor or classifier: {cause}"))
        })
    }
}
