//! A first background for a clip that can be read ahead.

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{Error, Frame, FrameBuf, InstructionSet};

use crate::layout::Layout;
use crate::shot::{Continuity, Shots};

/// The most frames kept. Half as many, which are left after thinning, still give a steady median.
const MOST_SAMPLES: usize = 32;
/// Large frames are kept in smaller numbers, to stay within this many bytes.
const MEMORY_BUDGET: usize = 64 << 20;
/// The least capacity, however large the frames. Thinning leaves the three that a median needs.
const FEWEST_SAMPLES: usize = 4;
/// In fewer pixels than this, a passer-by cannot be told from a cut.
const LEAST_AREA: usize = 64;

/// Keeps up to 32 evenly spaced frames of a clip of any length.
///
/// Blank frames, fades and title cards are left out: where a clip has cuts, the samples are those of
/// the shot with the most movement.
///
/// Pass it to [`SceneSegmenter::look_ahead`](crate::SceneSegmenter::look_ahead), or take its
/// median.
///
/// ```
/// use sagoma_segment::{Frame, PixelFormat, Size};
/// use sagoma_segment::BackgroundSampler;
///
/// let mut sampler = BackgroundSampler::default();
/// for passer_by in [[200, 11, 12], [10, 200, 12], [10, 11, 200]] {
///     sampler.push(&Frame::new(&passer_by, Size::new(3, 1), PixelFormat::Grey)?)?;
/// }
/// assert_eq!(sampler.median().unwrap().bytes(), [10, 11, 12]);
/// # Ok::<(), sagoma_segment::FrameError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct BackgroundSampler {
    shots: Shots<Samples>,
    packed: FrameBuf,
}

/// Evenly spaced frames of one shot.
#[derive(Clone, Debug, Default)]
struct Samples {
    frames: Vec<FrameBuf>,
    /// Frames that thinning dropped, kept for their memory.
    spare: Vec<FrameBuf>,
    seen: u64,
    /// How often the spacing has doubled.
    thinnings: u32,
}

impl Samples {
    fn push(&mut self, frame: &Frame<'_>) {
        let is_due = self.seen.trailing_zeros() >= self.thinnings;
        self.seen += 1;
        if !is_due {
            return;
        }
        let bytes = frame.size().area() * frame.format().channels();
        let capacity = (MEMORY_BUDGET / bytes.max(1)).clamp(FEWEST_SAMPLES, MOST_SAMPLES) / 2 * 2;
        if self.frames.len() == capacity {
            (1..capacity / 2).for_each(|index| self.frames.swap(index, 2 * index));
            self.spare.extend(self.frames.drain(capacity / 2..));
            self.thinnings += 1;
        }
        let mut sample = self.spare.pop().unwrap_or_default();
        frame.convert_into(frame.format(), &mut sample);
        self.frames.push(sample);
    }
}

impl BackgroundSampler {
    /// Offers the next frame. One of another size or format than the first is refused.
    pub fn push(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        if let Some(first) = self.shots.current().and_then(|samples| samples.frames.first()) {
            Layout::of(&first.view()).admit(frame)?;
        }
        let frame = &frame.packed(&mut self.packed);
        let goes_on = frame.size().area() < LEAST_AREA && self.shots.current().is_some();
        let continuity = if goes_on { Continuity::Steady } else { self.shots.follow(frame) };
        match (continuity, self.shots.current_mut()) {
            (Continuity::NoScene, _) => {}
            (Continuity::Steady | Continuity::Relit, Some(samples)) => samples.push(frame),
            _ => self.shots.start(Samples::default(), u32::MAX).push(frame),
        }
        Ok(())
    }

    /// The frames kept, in order.
    pub fn samples(&self) -> &[FrameBuf] {
        self.shots.main().map_or(&[], |samples| &samples.frames)
    }

    /// The median of each channel of each pixel, or `None` before the first frame.
    pub fn median(&self) -> Option<FrameBuf> {
        let mut picture = self.samples().first()?.clone();
        let samples: Vec<_> = self.samples().iter().map(FrameBuf::bytes).collect();
        median(InstructionSet::preferred(), &samples, picture.bytes_mut());
        Some(picture)
    }
}

/// Makes each byte of `out` the median of that byte in one to 32 `samples`; the upper of two.
pub(crate) fn median(instructions: InstructionSet, samples: &[&[u8]], out: &mut [u8]) {
    dispatch!(instructions.level(), simd => bisect(simd, samples, out));
}

/// Settles the median one bit at a time, from the top, by counting the samples below a guess.
#[simd]
fn bisect<S: Simd>(simd: S, samples: &[&[u8]], out: &mut [u8]) {
    const LANES: usize = 64;
    let zero = u8x64::splat(simd, 0);
    let mut stack = [zero; MOST_SAMPLES];
    let stack = &mut stack[..samples.len()];
    for (index, out) in out.chunks_mut(LANES).enumerate() {
        for (vector, sample) in stack.iter_mut().zip(samples) {
            match &sample[index * LANES..] {
                rest if rest.len() >= LANES => *vector = u8x64::from_slice(simd, &rest[..LANES]),
                rest => vector.as_mut_slice()[..rest.len()].copy_from_slice(rest),
            }
        }
        let mut median = zero;
        for bit in (0..u8::BITS).rev() {
            let (guess, mut below) = (median | 1_u8 << bit, zero);
            for &sample in &*stack {
                below += guess.saturating_sub(sample).min(1);
            }
            median = below.simd_le(samples.len() as u8 / 2).select(guess, median);
        }
        out.copy_from_slice(&median.as_slice()[..out.len()]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::{PixelFormat, Size, strategies};

    use super::*;

    #[test]
    fn samples_stay_few_and_even() {
        let mut samples = Samples::default();
        for index in 0..10_000_u16 {
            let bytes = index.to_le_bytes();
            samples.push(&Frame::new(&bytes, Size::new(2, 1), PixelFormat::Grey).unwrap());
            assert!(samples.frames.len() + samples.spare.len() <= MOST_SAMPLES);
        }
        let index = |sample: &FrameBuf| u16::from_le_bytes(sample.bytes().try_into().unwrap());
        assert!(samples.frames.iter().map(index).eq((0..10_000).step_by(512)));
    }

    #[test]
    fn another_size_is_refused() {
        let mut sampler = BackgroundSampler::default();
        assert_eq!(sampler.median(), None);
        sampler.push(&FrameBuf::new(Size::new(2, 1), PixelFormat::Grey).view()).unwrap();
        assert!(sampler.push(&FrameBuf::new(Size::new(1, 2), PixelFormat::Grey).view()).is_err());
    }

    proptest! {
        #![proptest_config(strategies::seeded(32))]

        #[test]
        fn median_matches_sorting(samples in vec(vec(any::<u8>(), 150), 1..=MOST_SAMPLES)) {
            let sorted = |index: usize| {
                let mut bytes: Vec<u8> = samples.iter().map(|sample| sample[index]).collect();
                *bytes.select_nth_unstable(samples.len() / 2).1
            };
            for instructions in InstructionSet::available() {
                let mut out = [0; 150];
                median(instructions, &samples.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut out);
                prop_assert_eq!(out, std::array::from_fn(sorted), "{}", instructions);
            }
        }
    }
}
