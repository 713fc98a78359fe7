//! One bit a pixel.

mod sets;

use std::fmt;

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use crate::frame::convert_row;
use crate::{Error, Frame, FrameBuf, InstructionSet, PixelFormat, Run, Size};

const WORD: usize = u64::BITS as usize;

/// A binary picture in which set pixels are foreground.
///
/// Each row starts a new `u64`; pixel `x` is bit `x % 64` of word `x / 64`. Bits past the last
/// column are always clear.
///
/// ```
/// use sagoma_core::Mask;
///
/// let mask = Mask::from_picture(".##.#
///                                ....#");
/// assert_eq!(mask.count(), 4);
/// assert_eq!(mask.row(0), [0b10110]);
/// assert_eq!(mask.runs().map(|run| run.length()).collect::<Vec<_>>(), [2, 1, 1]);
/// ```
#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Mask {
    size: Size,
    words: Vec<u64>,
}

impl Clone for Mask {
    fn clone(&self) -> Self {
        Self { size: self.size, words: self.words.clone() }
    }

    /// Reuses the memory, which the derived form would not.
    fn clone_from(&mut self, source: &Self) {
        self.size = source.size;
        self.words.clone_from(&source.words);
    }
}

impl Mask {
    /// A mask with no pixel set.
    ///
    /// # Panics
    ///
    /// If the size is past the limit. Pass a size from outside through [`Size::checked`].
    pub fn new(size: Size) -> Self {
        let mut mask = Self::default();
        mask.reset(size);
        mask
    }

    /// Sets the pixels `(x, y)` for which `is_set` holds.
    pub fn from_fn(size: Size, mut is_set: impl FnMut(usize, usize) -> bool) -> Self {
        let mut mask = Self::new(size);
        for y in 0..size.height {
            (0..size.width).for_each(|x| mask.set(x, y, is_set(x, y)));
        }
        mask
    }

    /// Reads rows separated by white space, in which `#` is foreground.
    pub fn from_picture(picture: &str) -> Self {
        let rows: Vec<&[u8]> = picture.split_whitespace().map(str::as_bytes).collect();
        let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        Self::from_fn(Size::new(width, rows.len()), |x, y| rows[y].get(x) == Some(&b'#'))
    }

    /// Sets the pixels that are brighter than `threshold`.
    pub fn from_frame(frame: &Frame<'_>, threshold: u8) -> Self {
        let mut mask = Self::default();
        mask.threshold(frame, threshold);
        mask
    }

    /// Becomes [`Mask::from_frame`], reusing its memory.
    pub fn threshold(&mut self, frame: &Frame<'_>, threshold: u8) {
        self.reset(frame.size());
        dispatch!(InstructionSet::preferred().level(), simd => pack(simd, frame, threshold, self));
    }

    /// Becomes [`Mask::new`], reusing its memory.
    pub fn reset(&mut self, size: Size) {
        self.size = size.checked().expect("a size within the limit");
        self.words.clear();
        self.words.resize(self.words_per_row() * size.height, 0);
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// Whether a pixel is set. Those outside the mask are not.
    #[inline]
    pub fn get(&self, x: usize, y: usize) -> bool {
        x < self.size.width && y < self.size.height && self.row(y)[x / WORD] >> (x % WORD) & 1 == 1
    }

    /// Sets or clears a pixel. One outside the mask is left alone.
    #[inline]
    pub fn set(&mut self, x: usize, y: usize, value: bool) {
        if x < self.size.width && y < self.size.height {
            let word = &mut self.row_mut(y)[x / WORD];
            *word = *word & !(1 << (x % WORD)) | u64::from(value) << (x % WORD);
        }
    }

    /// Sets or clears the part of a run that lies inside the mask.
    #[inline]
    pub fn set_run(&mut self, run: Run, value: bool) {
        let (start, end) = (run.columns().start, run.columns().end.min(self.size.width));
        if run.row() >= self.size.height || start >= end {
            return;
        }
        let (first, last) = (start / WORD, (end - 1) / WORD);
        let mut bits = u64::MAX << (start % WORD);
        for (word, index) in self.row_mut(run.row())[first..=last].iter_mut().zip(first..) {
            if index == last {
                bits &= u64::MAX >> (end.wrapping_neg() % WORD);
            }
            *word = if value { *word | bits } else { *word & !bits };
            bits = u64::MAX;
        }
    }

    /// The number of set pixels.
    pub fn count(&self) -> usize {
        let level = InstructionSet::preferred().level();
        dispatch!(level, _simd => self.words.iter().map(|word| word.count_ones() as usize).sum())
    }

    /// Whether no pixel is set.
    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// The unbroken stretches of set pixels, in reading order.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Run> + '_ {
        (0..self.size.height).flat_map(|y| self.runs_in_row(y))
    }

    /// The unbroken stretches of set pixels in row `y`, from the left.
    #[inline]
    pub fn runs_in_row(&self, y: usize) -> impl Iterator<Item = Run> + '_ {
        let words = self.row(y);
        // A bit of `edges` marks a pixel that differs from the one on its left.
        let (mut loaded, mut edges, mut carry) = (0, 0_u64, 0);
        let mut next_edge = move || {
            while edges == 0 {
                let word = *words.get(loaded)?;
                (edges, carry) = (word ^ (word << 1 | carry), word >> (WORD - 1));
                loaded += 1;
            }
            let x = (loaded - 1) * WORD + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            Some(x)
        };
        std::iter::from_fn(move || {
            let start = next_edge()?;
            Some(Run::new(y, start..next_edge().unwrap_or(self.size.width)))
        })
    }

    /// A grey picture in which foreground is 255 and the rest 0.
    pub fn to_frame(&self) -> FrameBuf {
        let mut frame = FrameBuf::default();
        self.paint_into(&mut frame);
        frame
    }

    /// Makes `frame` [`Mask::to_frame`], reusing its memory.
    pub fn paint_into(&self, frame: &mut FrameBuf) {
        frame.reshape(self.size, PixelFormat::Grey);
        frame.bytes_mut().fill(0);
        self.runs().for_each(|run| frame.row_mut(run.row())[run.columns()].fill(u8::MAX));
    }

    /// Words in each row.
    #[inline]
    pub fn words_per_row(&self) -> usize {
        self.size.width.div_ceil(WORD)
    }

    /// The words of all rows.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The words of all rows, for writing. Call [`Mask::clear_padding`] after writing bits past
    /// the last column.
    #[inline]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    /// The words of row `y`, which must be inside the mask.
    #[inline]
    pub fn row(&self, y: usize) -> &[u64] {
        &self.words[y * self.words_per_row()..][..self.words_per_row()]
    }

    /// The words of row `y`, for writing, on the terms of [`Mask::words_mut`].
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [u64] {
        let length = self.words_per_row();
        &mut self.words[y * length..][..length]
    }

    /// Clears the bits past the last column.
    pub fn clear_padding(&mut self) {
        let (length, used) = (self.words_per_row(), self.size.width % WORD);
        if used > 0 {
            for row in self.words.chunks_exact_mut(length) {
                row[length - 1] &= (1 << used) - 1;
            }
        }
    }
}

#[simd]
fn pack<S: Simd>(simd: S, frame: &Frame<'_>, threshold: u8, mask: &mut Mask) {
    let (format, threshold) = (frame.format(), u8x64::splat(simd, threshold));
    for (y, row) in frame.rows().enumerate() {
        for (word, pixels) in mask.row_mut(y).iter_mut().zip(row.chunks(WORD * format.channels())) {
            let grey = if format == PixelFormat::Grey && pixels.len() == WORD {
                u8x64::from_slice(simd, pixels)
            } else {
                let (mut grey, count) = ([0; WORD], pixels.len() / format.channels());
                convert_row(simd, pixels, format, &mut grey[..count], PixelFormat::Grey);
                u8x64::from_slice(simd, &grey)
            };
            *word = grey.simd_gt(threshold).to_bitmask();
        }
    }
}

/// Draws the mask as [`Mask::from_picture`] reads it.
impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mask({})", self.size)?;
        for y in 0..self.size.height {
            let pixels = (0..self.size.width).map(|x| if self.get(x, y) { '#' } else { '.' });
            write!(f, "\n{}", pixels.collect::<String>())?;
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Unchecked {
    size: Size,
    words: Vec<u64>,
}

impl TryFrom<Unchecked> for Mask {
    type Error = Error;

    fn try_from(Unchecked { size, words }: Unchecked) -> Result<Self, Error> {
        let mut mask = Self { size: size.checked()?, words };
        let needed = mask.words_per_row() * size.height * size_of::<u64>();
        let found = size_of_val(mask.words());
        if needed != found {
            return Err(Error::BufferLength { size, needed, found });
        }
        mask.clear_padding();
        Ok(mask)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::strategies;

    #[test]
    fn a_stored_mask_must_fit_its_size() {
        let read = |words| {
            let text = format!(r#"{{"size": {{"width": 2, "height": 1}}, "words": {words}}}"#);
            serde_json::from_str::<Mask>(&text)
        };
        assert_eq!(read("[6]").unwrap(), Mask::from_picture(".#"));
        assert!(read("[]").is_err());
    }

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn runs_are_maximal_and_rebuild_the_mask(mask in strategies::mask(Size::new(200, 5))) {
            let (mut rebuilt, mut erased) = (Mask::new(mask.size()), mask.clone());
            for run in mask.runs() {
                let (columns, y) = (run.columns(), run.row());
                prop_assert!(!mask.get(columns.end, y));
                prop_assert!(!mask.get(columns.start.wrapping_sub(1), y));
                rebuilt.set_run(run, true);
                erased.set_run(run, false);
            }
            prop_assert_eq!(mask.count(), mask.runs().map(Run::length).sum::<usize>());
            prop_assert_eq!(&Mask::from_frame(&mask.to_frame().view(), 0), &mask);
            prop_assert_eq!(rebuilt, mask);
            prop_assert!(erased.is_empty());
        }

        #[test]
        fn packing_matches_its_twin(frame in strategies::frame(Size::new(200, 3)), threshold: u8) {
            let grey = frame.view().converted(PixelFormat::Grey);
            let twin = Mask::from_fn(frame.size(), |x, y| grey.view().row(y)[x] > threshold);
            for set in InstructionSet::available() {
                let mut mask = Mask::new(frame.size());
                dispatch!(set.level(), simd => pack(simd, &frame.view(), threshold, &mut mask));
                prop_assert_eq!(&mask, &twin, "{}", set);
            }
        }
    }
}
