//! The part of the TFLite schema that BlazePose uses. Numbers are those of the schema's fields.

use half::f16;

use super::flatbuffer::Table;

/// The first subgraph of a model. Tensors are named by their index, and laid out as NHWC.
pub(super) struct Graph<'a> {
    pub tensors: Vec<Tensor<'a>>,
    pub input: usize,
    pub outputs: Vec<usize>,
    /// In the order in which they run.
    pub operators: Vec<Operator>,
}

pub(super) struct Tensor<'a> {
    pub shape: Vec<i64>,
    /// Empty unless it is a constant.
    data: &'a [u8],
    table: Table<'a>,
}

pub(super) struct Operator {
    pub kind: Kind,
    pub inputs: Vec<usize>,
    pub output: usize,
    pub activation: Activation,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Add,
    Concatenation {
        axis: i64,
    },
    Convolution(Window),
    DepthwiseConvolution(Window),
    DepthToSpace {
        block: i64,
    },
    Logistic,
    MaxPool(Window, [i64; 2]),
    Pad,
    Reshape,
    /// Bilinear, with half-pixel centres.
    Resize,
    /// Turns stored weights, which may be sparse or have 16 bits, into plain ones.
    Unpack,
}

/// How a kernel slides.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Window {
    pub strides: [i64; 2],
    /// TensorFlow's "same" padding, as opposed to none.
    pub is_padded: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Activation {
    Linear,
    Relu,
    Relu6,
}

impl<'a> Graph<'a> {
    /// `None` if the file is malformed, or uses anything else.
    pub(super) fn read(file: &'a [u8]) -> Option<Self> {
        let model = Table::root(file)?;
        let (codes, buffers, graph) =
            (model.tables(1)?, model.tables(4)?, *model.tables(2)?.first()?);
        let tensor = |table: Table<'a>| {
            let shape = table.integers(0)?.into_iter().map(i64::from).collect();
            let data = buffers.get(table.integer(2) as usize)?.vector::<1>(0).unwrap_or_default();
            Some(Tensor { shape, data: data.as_flattened(), table })
        };
        let tensors = graph.tables(0)?.into_iter().map(tensor).collect::<Option<Vec<_>>>()?;
        let indices = |table: Table<'_>, field| -> Option<Vec<usize>> {
            let index = |index| usize::try_from(index).ok().filter(|&index| index < tensors.len());
            table.integers(field)?.into_iter().map(index).collect()
        };
        let operator = |table: Table<'_>| {
            let code = codes.get(table.integer(0) as usize)?.byte(0);
            let (kind, activation) = read_options(code, table.table(4))?;
            let (inputs, output) = (indices(table, 1)?, *indices(table, 2)?.first()?);
            Some(Operator { kind, inputs, output, activation })
        };
        let operators = graph.tables(3)?.into_iter().map(operator).collect::<Option<_>>()?;
        let (input, outputs) = (*indices(graph, 1)?.first()?, indices(graph, 2)?);
        Some(Self { tensors, input, outputs, operators })
    }
}

fn read_options(code: u8, options: Option<Table<'_>>) -> Option<(Kind, Activation)> {
    let byte = |field| options.map_or(0, |options| options.byte(field));
    let integer = |field| options.map_or(0, |options| options.integer(field).into());
    let window = || Window { strides: [integer(2), integer(1)], is_padded: byte(0) == 0 };
    let (kind, activation) = match code {
        0 => (Kind::Add, byte(0)),
        2 => (Kind::Concatenation { axis: integer(0) }, byte(1)),
        3 => (Kind::Convolution(window()), byte(3)),
        4 => (Kind::DepthwiseConvolution(window()), byte(4)),
        5 => (Kind::DepthToSpace { block: integer(0) }, 0),
        6 | 124 => (Kind::Unpack, 0),
        14 => (Kind::Logistic, 0),
        17 => (Kind::MaxPool(window(), [integer(4), integer(3)]), byte(5)),
        22 => (Kind::Reshape, 0),
        23 if byte(3) == 1 => (Kind::Resize, 0),
        34 => (Kind::Pad, 0),
        _ => return None,
    };
    match activation {
        0 => Some((kind, Activation::Linear)),
        1 => Some((kind, Activation::Relu)),
        3 => Some((kind, Activation::Relu6)),
        _ => None,
    }
}

impl Tensor<'_> {
    /// A constant of 32-bit integers.
    pub(super) fn integers(&self) -> Vec<i64> {
        self.data.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes).into()).collect()
    }

    /// A constant of 16-bit floats, dense or with its last axis in compressed sparse rows.
    pub(super) fn weights(&self) -> Option<Vec<f32>> {
        const FLOAT16: u8 = 1;
        let halves = self.data.as_chunks().0.iter();
        let mut values = Vec::from_iter(halves.map(|&bytes| f16::from_le_bytes(bytes).to_f32()));
        if let Some(sparsity) = self.table.table(6) {
            let last = *sparsity.tables(2)?.last()?;
            let [starts, columns] = [2, 4].map(|field| sparse_indices(last, field));
            values = densify(&values, &starts?, &columns?, *self.shape.last()? as usize)?;
        }
        let is_whole = values.len() as i64 == self.shape.iter().product::<i64>();
        (self.table.byte(1) == FLOAT16 && is_whole).then_some(values)
    }
}

/// A union of vectors of integers, whose type is in `field` and whose value is in the next.
fn sparse_indices(axis: Table<'_>, field: usize) -> Option<Vec<usize>> {
    let vector = axis.table(field + 1)?;
    match axis.byte(field) {
        2 => {
            Some(vector.vector(0)?.iter().map(|&bytes| u16::from_le_bytes(bytes).into()).collect())
        }
        3 => Some(vector.vector(0)?.iter().map(|&[byte]| byte.into()).collect()),
        _ => None,
    }
}

fn densify(values: &[f32], starts: &[usize], columns: &[usize], width: usize) -> Option<Vec<f32>> {
    let mut dense = Vec::new();
    for &[start, end] in starts.array_windows() {
        let mut row = vec![0.0; width];
        for (&column, &value) in columns.get(start..end)?.iter().zip(values.get(start..end)?) {
            *row.get_mut(column)? = value;
        }
        dense.append(&mut row);
    }
    Some(dense)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sparse_rows_are_filled_with_zeros() {
        let dense = densify(&[1.0, 2.0, 3.0], &[0, 2, 2, 3], &[0, 2, 1], 3);
        assert_eq!(dense.unwrap(), [1.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
        assert_eq!(densify(&[1.0], &[0, 1], &[3], 3), None);
    }
}
