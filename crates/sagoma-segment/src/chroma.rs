//! Keying out a coloured screen.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use sagoma_core::{Frame, FrameBuf, InstructionSet, Mask, PixelFormat, Segmenter, Timestamp};
use serde::{Deserialize, Serialize};

use crate::channels::{rgb_order, split_word};
use crate::{Error, WORD};

/// The colours that a [`ChromaKey`] takes for the screen, in hue, saturation and value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChromaKeySettings {
    /// The screen's hue in degrees, from 0 to 360: 0 is red, 120 green and 240 blue.
    pub hue: f32,
    /// How far a hue may be from the screen's, in degrees from 0 to 180.
    pub hue_tolerance: f32,
    /// Paler pixels are foreground. From 0 to 1.
    pub least_saturation: f32,
    /// Darker pixels are foreground. From 0 to 1.
    pub least_value: f32,
}

impl ChromaKeySettings {
    /// A blue screen, the default. Studio blue leans towards cyan.
    pub const BLUE: Self =
        Self { hue: 225.0, hue_tolerance: 35.0, least_saturation: 0.3, least_value: 0.15 };
    /// A green screen.
    pub const GREEN: Self = Self { hue: 125.0, ..Self::BLUE };
}

impl Default for ChromaKeySettings {
    fn default() -> Self {
        Self::BLUE
    }
}

/// Takes all that is not a coloured screen as foreground. It learns nothing, and refuses grey
/// frames.
///
/// ```
/// use sagoma_segment::{Frame, Mask, PixelFormat, Segmenter, Size, Timestamp};
/// use sagoma_segment::{ChromaKey, ChromaKeySettings};
///
/// let screen_skin_shade = [20, 60, 220, 220, 170, 140, 10, 30, 110];
/// let frame = Frame::new(&screen_skin_shade, Size::new(3, 1), PixelFormat::Rgb)?;
/// let mut mask = Mask::default();
/// ChromaKey::new(ChromaKeySettings::BLUE)?.segment(&frame, Timestamp::ZERO, &mut mask)?;
/// assert_eq!(mask, Mask::from_picture(".#."));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ChromaKey {
    settings: ChromaKeySettings,
    instructions: InstructionSet,
    packed: FrameBuf,
}

impl ChromaKey {
    /// A key for the screen that `settings` describe.
    pub fn new(settings: ChromaKeySettings) -> Result<Self, Error> {
        Error::check_setting("hue", settings.hue, 0.0..=360.0)?;
        Error::check_setting("hue_tolerance", settings.hue_tolerance, 0.0..=180.0)?;
        Error::check_setting("least_saturation", settings.least_saturation, 0.0..=1.0)?;
        Error::check_setting("least_value", settings.least_value, 0.0..=1.0)?;
        Ok(Self { settings, ..Self::default() })
    }

    /// The settings.
    pub fn settings(&self) -> &ChromaKeySettings {
        &self.settings
    }
}

impl Segmenter for ChromaKey {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        _: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), sagoma_core::Error> {
        if let found @ PixelFormat::Grey = frame.format() {
            return Err(sagoma_core::Error::FormatMismatch { expected: PixelFormat::Rgb, found });
        }
        let frame = &frame.packed(&mut self.packed);
        mask.reset(frame.size());
        dispatch!(self.instructions.level(), simd => key(simd, frame, &self.settings, mask));
        mask.clear_padding();
        Ok(())
    }

    fn reset(&mut self) {}
}

#[simd]
fn key<S: Simd>(simd: S, frame: &Frame<'_>, screen: &ChromaKeySettings, mask: &mut Mask) {
    const LANES: usize = 16;
    let order = rgb_order(frame.format());
    for (y, pixels) in frame.rows().enumerate() {
        for (word, bits) in mask.row_mut(y).iter_mut().enumerate() {
            let mut levels = [[0.0; WORD]; 3];
            let channels = split_word::<S, 3>(simd, pixels, word);
            for (level, &byte) in levels.as_flattened_mut().iter_mut().zip(channels.as_flattened())
            {
                *level = f32::from(byte);
            }
            for x in (0..WORD).step_by(LANES) {
                let red = f32x16::from_slice(simd, &levels[order[0]][x..x + LANES]);
                let green = f32x16::from_slice(simd, &levels[order[1]][x..x + LANES]);
                let blue = f32x16::from_slice(simd, &levels[order[2]][x..x + LANES]);
                let value = red.max(green).max(blue);
                let chroma = value - red.min(green).min(blue);
                // Hues are in sixths of a turn, and times the chroma to spare a division.
                let cool = (value.simd_eq(green))
                    .select(blue - red + chroma * 2.0, red - green + chroma * 4.0);
                let hue = value.simd_eq(red).select(green - blue, cool);
                let apart = (hue - chroma * (screen.hue / 60.0)).abs();
                let apart = apart.min((apart - chroma * 6.0).abs());
                let is_screen = apart.simd_lt(chroma * (screen.hue_tolerance / 60.0))
                    & chroma.simd_ge(value * screen.least_saturation)
                    & value.simd_ge(255.0 * screen.least_value);
                *bits |= (!is_screen).to_bitmask() << x;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Size, strategies};

    use super::*;

    /// The textbook conversion. Positive for the screen, and near 0 on its border.
    fn margin(pixel: [u8; 3], screen: &ChromaKeySettings) -> f32 {
        let [r, g, b] = pixel.map(|level| f32::from(level) / 255.0);
        let value = r.max(g).max(b);
        let chroma = value - r.min(g).min(b);
        let sixths = match value {
            _ if chroma == 0.0 => return -1.0,
            _ if value == r => (g - b) / chroma,
            _ if value == g => (b - r) / chroma + 2.0,
            _ => (r - g) / chroma + 4.0,
        };
        let apart = ((60.0 * sixths - screen.hue + 180.0).rem_euclid(360.0) - 180.0).abs();
        (screen.hue_tolerance - apart)
            .min(chroma / value - screen.least_saturation)
            .min(value - screen.least_value)
    }

    proptest! {
        #![proptest_config(strategies::seeded(96))]

        #[test]
        fn matches_its_twin(frame in strategies::frame(Size::new(150, 3)), hue in 0.0..360.0_f32) {
            let (frame, mut mask) = (frame.view(), Mask::default());
            let settings = ChromaKeySettings { hue, ..ChromaKeySettings::BLUE };
            for instructions in InstructionSet::available() {
                let mut key = ChromaKey { settings, instructions, ..ChromaKey::default() };
                let refused = key.segment(&frame, Timestamp::ZERO, &mut mask).is_err();
                prop_assert_eq!(refused, frame.format() == PixelFormat::Grey);
                let twin = Mask::from_fn(frame.size(), |x, y| {
                    let margin = margin(frame.rgb(x, y), &settings);
                    if margin.abs() < 1e-4 { mask.get(x, y) } else { margin < 0.0 }
                });
                prop_assert!(refused || mask == twin, "{}", instructions);
            }
        }
    }
}
