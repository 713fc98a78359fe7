use ndarray::Array2;

use crate::{Error, check};

const WORD: usize = u64::BITS as usize;

/// Samples whose features are all 0 or 1, such as silhouettes.
///
/// A [`Som`](crate::Som) spends its time on the runs of ones in a sample, not on its length, so
/// scan a picture in the direction that gives the fewest.
///
/// ```
/// use sagoma_learn::BinaryRows;
/// use sagoma_learn::ndarray::array;
///
/// let mut rows = BinaryRows::new(4);
/// rows.push(&[0b1101])?;
/// rows.push_bits([false, true, true, false])?;
/// assert_eq!(rows.to_dense(), array![[1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 0.0]]);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryRows {
    width: usize,
    words: Vec<u64>,
    /// The start and end of each run of each row, in turn.
    edges: Vec<u32>,
    /// Where each row starts in `edges`, and where the last one ends.
    offsets: Vec<usize>,
}

impl BinaryRows {
    /// No rows yet, of `width` features each.
    pub fn new(width: usize) -> Self {
        Self { width, words: Vec::new(), edges: Vec::new(), offsets: vec![0] }
    }

    /// Adds a row in which feature `i` is bit `i % 64` of word `i / 64`. Bits past the width are
    /// ignored.
    pub fn push(&mut self, words: &[u64]) -> Result<(), Error> {
        check::limit("features", self.width, u32::MAX as usize)?;
        check::count("words in a row", self.width.div_ceil(WORD), words.len())?;
        let mut carry = 0;
        for (&word, first) in words.iter().zip((0..self.width).step_by(WORD)) {
            let word = word & u64::MAX >> (first + WORD).saturating_sub(self.width);
            self.words.push(word);
            let mut changes = word ^ (word << 1 | carry);
            while changes != 0 {
                self.edges.push(first as u32 + changes.trailing_zeros());
                changes &= changes - 1;
            }
            carry = word >> (WORD - 1);
        }
        if carry == 1 {
            self.edges.push(self.width as u32);
        }
        self.offsets.push(self.edges.len());
        Ok(())
    }

    /// Adds a row, a feature at a time.
    pub fn push_bits(&mut self, bits: impl IntoIterator<Item = bool>) -> Result<(), Error> {
        let bits = Vec::from_iter(bits);
        check::width(self.width, bits.len())?;
        let pack = |bits: &[bool]| bits.iter().rfold(0, |word, &bit| word << 1 | u64::from(bit));
        self.push(&Vec::from_iter(bits.chunks(WORD).map(pack)))
    }

    /// The number of features in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows as zeros and ones.
    pub fn to_dense(&self) -> Array2<f32> {
        let bit = |(row, i): (usize, usize)| (self.words(row)[i / WORD] >> (i % WORD) & 1) as f32;
        Array2::from_shape_fn((self.len(), self.width), bit)
    }

    #[inline]
    pub(super) fn words(&self, row: usize) -> &[u64] {
        let length = self.width.div_ceil(WORD);
        &self.words[row * length..][..length]
    }

    /// The first feature of each run of ones, and the one after its last.
    #[inline]
    pub(super) fn runs(&self, row: usize) -> &[[u32; 2]] {
        self.edges[self.offsets[row]..self.offsets[row + 1]].as_chunks().0
    }
}
