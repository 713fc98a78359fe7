use std::ops::RangeInclusive;

/// Why settings or a saved state were refused. Frames are refused with a [`sagoma_core::Error`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A setting is outside its range, or is not a number.
    #[error("`{name}` is {value}, but must be from {least} to {most}")]
    Setting { name: &'static str, value: f32, least: f32, most: f32 },
    /// Parts of a saved segmenter contradict each other.
    #[error("the saved segmenter is damaged: its {part} cannot be right")]
    DamagedState { part: &'static str },
}

impl Error {
    pub(crate) fn check_setting(
        name: &'static str,
        value: f32,
        range: RangeInclusive<f32>,
    ) -> Result<(), Self> {
        let (least, most) = (*range.start(), *range.end());
        range.contains(&value).then_some(()).ok_or(Self::Setting { name, value, least, most })
    }

    pub(crate) fn check_state(part: &'static str, is_sound: bool) -> Result<(), Self> {
        is_sound.then_some(()).ok_or(Self::DamagedState { part })
    }
}
