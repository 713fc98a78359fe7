//! The part of the ONNX schema that the converter writes. Tags are those of `onnx.proto`.

use prost::Message;

const FLOAT: i32 = 1;
const INT64: i32 = 7;

#[derive(Message)]
struct Model {
    #[prost(int64, tag = 1)]
    ir_version: i64,
    #[prost(message, required, tag = 7)]
    graph: Graph,
    #[prost(message, required, tag = 8)]
    operator_set: OperatorSet,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(int64, tag = 2)]
    version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub inputs: Vec<Value>,
    #[prost(message, repeated, tag = 12)]
    pub outputs: Vec<Value>,
}

impl Graph {
    pub(super) fn into_file(self) -> Vec<u8> {
        Model { ir_version: 7, graph: self, operator_set: OperatorSet { version: 13 } }
            .encode_to_vec()
    }
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, tag = 2)]
    pub output: String,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(string, optional, tag = 4)]
    s: Option<String>,
    #[prost(int64, repeated, tag = 8)]
    integers: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub(super) fn integer(name: &str, value: i64) -> Self {
        Self { name: name.into(), kind: 2, i: Some(value), ..Self::default() }
    }

    pub(super) fn text(name: &str, value: &str) -> Self {
        Self { name: name.into(), kind: 3, s: Some(value.into()), ..Self::default() }
    }

    pub(super) fn integers(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), kind: 7, integers: values.into(), ..Self::default() }
    }
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    element: i32,
    #[prost(float, repeated, tag = 4)]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = 7)]
    integers: Vec<i64>,
    #[prost(string, tag = 8)]
    pub name: String,
}

impl Tensor {
    pub(super) fn floats(shape: &[i64], floats: Vec<f32>) -> Self {
        Self { shape: shape.into(), element: FLOAT, floats, ..Self::default() }
    }

    pub(super) fn integers(integers: Vec<i64>) -> Self {
        Self { shape: vec![integers.len() as i64], element: INT64, integers, ..Self::default() }
    }
}

/// An input or an output of a graph.
#[derive(Message)]
pub(super) struct Value {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

impl Value {
    pub(super) fn floats(name: String, shape: &[i64]) -> Self {
        let shape = Shape { axes: shape.iter().map(|&length| Axis { length }).collect() };
        Self { name, kind: Type { tensor: TensorType { element: FLOAT, shape } } }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    element: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    axes: Vec<Axis>,
}

#[derive(Message)]
struct Axis {
    #[prost(int64, tag = 1)]
    length: i64,
}
