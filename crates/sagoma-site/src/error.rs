use std::fmt::Display;
use std::path::PathBuf;

/// Why a scene or a site cannot run. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A setting is wrong.
    #[error("{name}: {cause}")]
    Setting { name: String, cause: String },
    /// A site file is wrong.
    #[error("{path}: {cause}")]
    SiteFile { path: PathBuf, cause: String },
    /// A camera's frames cannot be used.
    #[error("{name}: {cause}")]
    Camera { name: String, cause: sagoma::Error },
    /// The model cannot be loaded or used.
    #[error(transparent)]
    Model(#[from] sagoma::Error),
    /// A source or an output has failed.
    #[error(transparent)]
    Io(#[from] sagoma::io::Error),
    /// A site's recordings have ended, but not all went well.
    #[error("scenes that failed: {scenes}; messages not delivered: {undelivered}")]
    Incomplete { scenes: usize, undelivered: u64 },
    /// An observer has failed.
    #[error(transparent)]
    Observer(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn setting(name: impl Display, cause: impl Display) -> Self {
        Self::Setting { name: name.to_string(), cause: cause.to_string() }
    }
}

/// Refuses a number outside `least..=most`.
pub(crate) fn check_range(name: &str, value: f64, least: f64, most: f64) -> Result<(), Error> {
    let cause = || Error::setting(name, format!("is {value}, but must be from {least} to {most}"));
    (least..=most).contains(&value).then_some(()).ok_or_else(cause)
}
