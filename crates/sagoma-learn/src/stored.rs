//! A fitted model is stored as its parts, and checked again when it is read.

/// `parts`, serde and equality for a model with a `parts` field and a `from_parts` function.
macro_rules! stored {
    ($model:ty, $parts:ty) => {
        impl $model {
            /// All that was learnt, as [`Self::from_parts`] takes it.
            pub fn parts(&self) -> &$parts {
                &self.parts
            }
        }

        impl PartialEq for $model {
            fn eq(&self, other: &Self) -> bool {
                self.parts == other.parts
            }
        }

        impl serde::Serialize for $model {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.parts.serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $model {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Self::from_parts(<$parts>::deserialize(deserializer)?)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use stored;
