//! Keeping described clips between runs.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Trainer;
use super::describe::{DescribedClip, Job};
use crate::method::{Method, Sample};
use crate::{Error, codec};

/// Somewhere to keep the features of clips, so that training again reads only the clips that are
/// new. With the `io` feature, `io::Cache` is one on disk. Failures are not errors: what is not
/// found is computed.
pub trait FeatureStore: Send + Sync {
    /// What was put under this key, if it is still there and whole.
    fn get(&self, key: &[u8]) -> Option<Vec<u8>>;

    /// Keeps a value under a key of any length.
    fn put(&self, key: &[u8], value: &[u8]);
}

#[cfg(feature = "io")]
impl FeatureStore for sagoma_io::Cache {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.read(key)
    }

    fn put(&self, key: &[u8], value: &[u8]) {
        self.write(key, value);
    }
}

/// A [`FeatureStore`] as one method uses it, under one set of settings.
pub(crate) struct ClipCache<'a, S> {
    store: &'a dyn FeatureStore,
    /// All that a description depends on, beside the clip and the job.
    settings: String,
    encode: fn(&DescribedClip<S>) -> Result<Vec<u8>, Error>,
    decode: fn(&[u8]) -> Result<DescribedClip<S>, Error>,
}

impl Trainer<'_> {
    /// `None` if there is no store, or if people come from code or a picture of the user's.
    pub(crate) fn cache_for<M>(&self, method: &M) -> Option<ClipCache<'_, Sample<M::Recogniser>>>
    where
        M: Method + Serialize,
        Sample<M::Recogniser>: Serialize + DeserializeOwned,
    {
        let (settings, vision) = (&self.settings, &self.settings.vision);
        let is_own =
            vision.custom.is_some() || vision.detector.is_some() || vision.background.is_some();
        let store = self.store.as_deref().filter(|_| !is_own)?;
        let revision = (env!("CARGO_PKG_VERSION"), std::any::type_name::<M>());
        let settings = serde_json::to_string(&(revision, method, vision, &settings.ignore)).ok()?;
        Some(ClipCache {
            store,
            settings,
            encode: |clip| codec::encode(clip),
            decode: |bytes| codec::decode(bytes),
        })
    }
}

impl<S> ClipCache<'_, S> {
    /// The job's result from the store, or else from `describe`.
    pub(super) fn get_or(
        &self,
        job: &Job<'_>,
        describe: impl FnOnce() -> Result<DescribedClip<S>, Error>,
    ) -> Result<DescribedClip<S>, Error> {
        let example = job.example;
        let Some(content) = example.footage.fingerprint() else { return describe() };
        let wanted =
            format!("{:?}", (&example.action, &example.events, job.augmented, job.windowing));
        let key = codec::encode(&(&self.settings, content, wanted))?;
        if let Some(kept) = self.store.get(&key).and_then(|bytes| (self.decode)(&bytes).ok()) {
            return Ok(kept);
        }
        let described = describe()?;
        self.store.put(&key, &(self.encode)(&described)?);
        Ok(described)
    }
}
