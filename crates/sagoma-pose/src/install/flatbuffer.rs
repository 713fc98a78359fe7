//! Reading FlatBuffers tables by field number. The official runtime allows that only in unsafe code.

/// A table in a buffer. Whatever is absent or lies outside the buffer is `None`.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    buffer: &'a [u8],
    at: usize,
}

impl<'a> Table<'a> {
    pub(super) fn root(buffer: &'a [u8]) -> Option<Self> {
        Self { buffer, at: 0 }.follow(0)
    }

    /// A field of one byte, or 0, which is the default of all that we read.
    pub(super) fn byte(self, field: usize) -> u8 {
        self.field(field).and_then(|at| self.read(at)).map_or(0, u8::from_le_bytes)
    }

    /// A field of four bytes, or 0.
    pub(super) fn integer(self, field: usize) -> i32 {
        self.field(field).and_then(|at| self.read(at)).map_or(0, i32::from_le_bytes)
    }

    pub(super) fn table(self, field: usize) -> Option<Self> {
        self.follow(self.field(field)?)
    }

    /// A vector whose elements have `N` bytes.
    pub(super) fn vector<const N: usize>(self, field: usize) -> Option<&'a [[u8; N]]> {
        let at = self.table(field)?.at;
        let length = u32::from_le_bytes(self.read(at)?) as usize;
        self.buffer[at + 4..].as_chunks().0.get(..length)
    }

    pub(super) fn integers(self, field: usize) -> Option<Vec<i32>> {
        Some(self.vector(field)?.iter().copied().map(i32::from_le_bytes).collect())
    }

    pub(super) fn tables(self, field: usize) -> Option<Vec<Self>> {
        let first = self.table(field)?.at + 4;
        (0..self.vector::<4>(field)?.len()).map(|index| self.follow(first + 4 * index)).collect()
    }

    fn read<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.buffer.get(at..)?.first_chunk().copied()
    }

    fn follow(self, at: usize) -> Option<Self> {
        Some(Self { at: at.checked_add(u32::from_le_bytes(self.read(at)?) as usize)?, ..self })
    }

    /// Where a field is, from the table's vtable: its own length, the table's, then the offsets.
    fn field(self, field: usize) -> Option<usize> {
        let vtable = self.at.checked_sub_signed(i32::from_le_bytes(self.read(self.at)?) as isize)?;
        let entry = |at: usize| Some(usize::from(u16::from_le_bytes(self.read(vtable + at)?)));
        let slot = 4 + 2 * field;
        let offset = if slot < entry(0)? { entry(slot)? } else { 0 };
        (offset != 0).then_some(self.at + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Field 0 is 7, field 1 is absent, and field 2 is the vector [5, -1].
    const BUFFER: [u8; 40] = [
        16, 0, 0, 0, 10, 0, 12, 0, 4, 0, 0, 0, 8, 0, 0, 0, 12, 0, 0, 0, 7, 0, 0, 0, 4, 0, 0, 0, 2,
        0, 0, 0, 5, 0, 0, 0, 255, 255, 255, 255,
    ];

    #[test]
    fn fields_are_read_by_number() {
        let table = Table::root(&BUFFER).unwrap();
        assert_eq!([0, 1, 3].map(|field| table.integer(field)), [7, 0, 0]);
        assert_eq!(table.integers(2), Some(vec![5, -1]));
    }

    #[test]
    fn a_buffer_cut_short_has_no_vector() {
        for length in 0..BUFFER.len() {
            assert_eq!(Table::root(&BUFFER[..length]).and_then(|table| table.integers(2)), None);
        }
    }
}
