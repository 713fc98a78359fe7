//! Postures: silhouettes brought to one size and read as vectors of bits.

use ndarray::{Array2, ArrayView2};
use sagoma_core::{Descriptor, Sighting, Timed};
use serde::{Deserialize, Serialize};

use crate::error::{check_positive, check_setting};
use crate::{Error, Framing, Outline, window};

const WORD: usize = u64::BITS as usize;
/// Finer than any silhouette is worth, and small enough for a lattice of prototypes to fit in
/// memory.
const LONGEST_SIDE: usize = 128;

/// A posture vector: a binary image by columns, whose cell `(x, y)` is bit `x × height + y`.
///
/// An upright body has fewer runs down its columns than along its rows, which suits learners that
/// work run by run.
///
/// ```
/// use sagoma_represent::ndarray::array;
/// use sagoma_represent::Posture;
///
/// let posture = Posture::from_image(array![[1.0, 0.2], [0.7, 0.9]].view());
/// assert_eq!(posture.words(), [0b1011]);
/// assert_eq!(posture.values().collect::<Vec<_>>(), [1.0, 1.0, 0.0, 1.0]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Posture {
    bits: usize,
    words: Vec<u64>,
}

impl Posture {
    /// Sets the cells of `image` that are above one half.
    pub fn from_image(image: ArrayView2<'_, f32>) -> Self {
        let (mut words, mut bit) = (vec![0; image.len().div_ceil(WORD)], 0);
        for column in image.columns() {
            column.iter().for_each(|&cover| {
                words[bit / WORD] |= u64::from(cover > 0.5) << (bit % WORD);
                bit += 1;
            });
        }
        Self { bits: image.len(), words }
    }

    /// The length of the vector.
    pub fn bits(&self) -> usize {
        self.bits
    }

    /// The bits, 64 to a word from its low end. Those past the last are clear.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The vector as zeros and ones.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f32> + '_ {
        (0..self.bits).map(|bit| (self.words[bit / WORD] >> (bit % WORD) & 1) as f32)
    }

    /// Appends the cells that differ from `other`, a posture of the same whole number of words.
    fn with_change_from(mut self, other: &Self) -> Self {
        self.words.extend_from_within(..);
        let change = self.words[other.words.len()..].iter_mut();
        change.zip(&other.words).for_each(|(word, other)| *word ^= other);
        Self { bits: 2 * self.bits, ..self }
    }
}

/// How a [`PostureDescriptor`] makes postures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PostureSettings {
    /// Cells along each side: a multiple of 8, up to 128.
    pub side: usize,
    /// How the body is cropped.
    pub framing: Framing,
    /// If set, each posture has a second picture on its right: the cells that have changed over
    /// this many seconds. It tells apart actions that pass through the same shapes.
    pub change_seconds: Option<f32>,
    /// A longer window is thinned evenly to this many postures, which bounds time and memory.
    pub most_postures: usize,
}

impl Default for PostureSettings {
    fn default() -> Self {
        Self { side: 24, framing: Framing::Steady, change_seconds: Some(0.16), most_postures: 48 }
    }
}

impl PostureSettings {
    /// The postures of Iosifidis, Tefas and Pitas (2012): 64 by 64, tightly cropped. Thinning sets
    /// in far beyond the length of their clips.
    pub fn paper() -> Self {
        Self { side: 64, framing: Framing::Tight, change_seconds: None, most_postures: 256 }
    }
}

/// Describes a window as its sequence of [`Posture`]s.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PostureDescriptor {
    settings: PostureSettings,
}

impl PostureDescriptor {
    /// Checks the settings.
    pub fn new(settings: PostureSettings) -> Result<Self, Error> {
        let PostureSettings { side, most_postures, .. } = settings;
        let fits = (1..=LONGEST_SIDE).contains(&side) && side.is_multiple_of(8);
        check_setting(fits, "side", "a multiple of 8 from 8 to 128", side as f64)?;
        check_positive("most_postures", most_postures as f32)?;
        settings.change_seconds.map_or(Ok(()), |lag| check_positive("change_seconds", lag))?;
        Ok(Self { settings })
    }

    /// The settings.
    pub fn settings(&self) -> &PostureSettings {
        &self.settings
    }

    /// The length of each posture.
    pub fn bits(&self) -> usize {
        self.settings.side.pow(2) * (1 + usize::from(self.settings.change_seconds.is_some()))
    }

    /// One of this descriptor's postures as a mirror would have shown it.
    pub fn mirrored(&self, posture: &Posture) -> Posture {
        let side = self.settings.side;
        let mut bytes: Vec<u8> = posture.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        for picture in bytes.chunks_exact_mut(side * side / 8) {
            // This reverses the columns, and the bytes within each, which are then put back.
            picture.reverse();
            picture.chunks_exact_mut(side / 8).for_each(<[u8]>::reverse);
        }
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Posture { bits: posture.bits, words }
    }
}

impl Descriptor for PostureDescriptor {
    type Feature = Outline;
    type Output = Vec<Posture>;

    fn observe(&self, sighting: &Sighting<'_>) -> Outline {
        sighting.into()
    }

    fn describe(&self, frames: &[Timed<Outline>]) -> Option<Vec<Posture>> {
        let PostureSettings { side, framing, change_seconds, most_postures } = self.settings;
        let (crops, mut image) = (framing.crops(frames), Array2::zeros((side, side)));
        let mut made = vec![None; frames.len()];
        let mut posture = |index: usize| -> Posture {
            let make = || {
                crops[index].sample(&frames[index].value.silhouette, &mut image);
                Posture::from_image(image.view())
            };
            made[index].get_or_insert_with(make).clone()
        };
        let lag = change_seconds.map(|seconds| window::steps(frames, seconds));
        let postures = window::spread(frames.len(), most_postures).map(|index| match lag {
            Some(lag) => {
                posture(index).with_change_from(&posture(window::reference_frame(index, lag)))
            }
            None => posture(index),
        });
        (!frames.is_empty()).then(|| postures.collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Run, Size, strategies};

    use super::*;
    use crate::window::testing::{describe, waver};

    #[test]
    fn postures_do_not_depend_on_place_or_size() {
        for settings in [PostureSettings::default(), PostureSettings::paper()] {
            let descriptor = PostureDescriptor::new(settings).unwrap();
            let near =
                describe(&descriptor, 25, |t| waver(t, 2, 7 + 2 * (50.0 * t) as usize)).unwrap();
            let far = describe(&descriptor, 25, |t| waver(t, 1, (50.0 * t) as usize)).unwrap();
            assert_eq!(near.len(), descriptor.settings().most_postures.min(51));
            for (near, far) in near.iter().zip(&far) {
                let differing = near.values().zip(far.values()).filter(|(a, b)| a != b).count();
                assert!(differing <= descriptor.bits() / 100, "{differing} cells differ");
                assert_eq!(near.bits(), descriptor.bits());
            }
            assert_eq!(descriptor.describe(&[]), None);
        }
    }

    #[test]
    fn the_change_picture_is_empty_only_for_a_still_figure() {
        let changed = |speed: f64| {
            let postures = describe(&PostureDescriptor::default(), 25, |t| waver(speed * t, 1, 0));
            postures.unwrap().iter().flat_map(|posture| posture.values().skip(24 * 24)).sum::<f32>()
        };
        assert_eq!(changed(0.0), 0.0);
        assert!(changed(1.0) > 100.0);
    }

    #[test]
    fn a_mirrored_posture_is_that_of_the_mirrored_figure() {
        let descriptor = PostureDescriptor::default();
        let flip =
            |run: &Run| Run::new(run.row(), 99 - run.columns().end..99 - run.columns().start);
        let flipped =
            describe(&descriptor, 10, |t| waver(t, 1, 0).runs().iter().map(flip).collect());
        let postures = describe(&descriptor, 10, |t| waver(t, 1, 0)).unwrap();
        assert_ne!(flipped.as_ref(), Some(&postures));
        assert_eq!(
            flipped,
            Some(postures.iter().map(|posture| descriptor.mirrored(posture)).collect())
        );
    }

    #[test]
    fn bad_settings_are_refused() {
        let good = PostureSettings::default;
        for bad in [
            PostureSettings { side: 0, ..good() },
            PostureSettings { side: 30, ..good() },
            PostureSettings { side: 1 << 20, ..good() },
            PostureSettings { most_postures: 0, ..good() },
            PostureSettings { change_seconds: Some(f32::NAN), ..good() },
        ] {
            assert!(matches!(PostureDescriptor::new(bad), Err(Error::Setting { .. })));
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn bits_run_down_the_columns(mask in strategies::mask(Size::new(20, 70))) {
            let Size { width, height } = mask.size();
            let image = Array2::from_shape_fn((height, width), |(y, x)| f32::from(mask.get(x, y)));
            let posture = Posture::from_image(image.view());
            prop_assert!(posture.values().eq(image.t().iter().copied()));
            let set: u32 = posture.words().iter().map(|word| word.count_ones()).sum();
            prop_assert_eq!(set as usize, mask.count());
        }
    }
}
