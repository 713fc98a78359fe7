//! Converting BlazePose from TFLite to ONNX.
//!
//! Every tensor of four axes goes from NHWC to NCHW, the input and outputs too. Only files with
//! known checksums come here.

use std::collections::BTreeSet;

use super::onnx::{self, Attribute, Node, Tensor, Value};
use super::tflite::{Activation, Graph, Kind, Operator, Window};

/// NHWC to NCHW, which also takes a kernel from OHWI to OIHW.
const CHANNELS_FIRST: [usize; 4] = [0, 3, 1, 2];
/// A depthwise kernel, from 1HWC to C1HW.
const DEPTHWISE: [usize; 4] = [3, 0, 1, 2];

/// The ONNX file that computes the chosen outputs, in the order given, and nothing else.
pub(super) fn to_onnx(tflite: &[u8], outputs: &[usize]) -> Result<Vec<u8>, String> {
    let source = Graph::read(tflite).ok_or("it is not a TFLite file of the expected kind")?;
    let outputs = Vec::from_iter(outputs.iter().map(|&output| source.outputs[output]));
    let mut needed = BTreeSet::from_iter(outputs.iter().copied());
    for operator in source.operators.iter().rev() {
        if needed.contains(&operator.output) {
            needed.extend(&operator.inputs);
        }
    }
    let mut converter = Converter { source: &source, graph: onnx::Graph::default() };
    for operator in source.operators.iter().filter(|operator| needed.contains(&operator.output)) {
        converter.convert(operator).ok_or("its weights are stored in an unknown way")?;
    }
    let value = |tensor| Value::floats(name(tensor), &converter.shape(tensor));
    let (inputs, outputs) = (vec![value(source.input)], outputs.into_iter().map(value).collect());
    Ok(onnx::Graph { name: "BlazePose".into(), inputs, outputs, ..converter.graph }.into_file())
}

fn name(tensor: usize) -> String {
    format!("tensor{tensor}")
}

struct Converter<'a> {
    source: &'a Graph<'a>,
    graph: onnx::Graph,
}

impl Converter<'_> {
    fn convert(&mut self, operator: &Operator) -> Option<()> {
        let Operator { kind, ref inputs, output, activation } = *operator;
        let (input, all) = (name(inputs[0]), Vec::from_iter(inputs.iter().copied().map(name)));
        let linear = match kind {
            Kind::Unpack => return Some(()),
            Kind::Add => self.node("Add", all, []),
            Kind::Logistic => self.node("Sigmoid", all, []),
            Kind::Concatenation { axis } => {
                self.node("Concat", all, [Attribute::integer("axis", axis)])
            }
            Kind::DepthToSpace { block } => {
                self.node("DepthToSpace", all, [Attribute::integer("blocksize", block)])
            }
            Kind::Convolution(window) => self.convolution(operator, window, CHANNELS_FIRST)?,
            Kind::DepthwiseConvolution(window) => self.convolution(operator, window, DEPTHWISE)?,
            Kind::MaxPool(window, kernel) => {
                self.node("MaxPool", all, self.sliding(operator, window, kernel))
            }
            Kind::Pad => {
                let pairs = self.source.tensors[inputs[1]].integers();
                let pads = [0, 1].map(|end| CHANNELS_FIRST.map(|axis| pairs[2 * axis + end]));
                let pads = self.constant(Tensor::integers(pads.concat()));
                self.node("Pad", vec![input, pads], [])
            }
            Kind::Reshape => {
                let nhwc = [Attribute::integers("perm", &[0, 2, 3, 1])];
                let input = self.node("Transpose", vec![input], nhwc);
                let shape = self.constant(Tensor::integers(self.shape(output)));
                self.node("Reshape", vec![input, shape], [])
            }
            Kind::Resize => {
                let sizes = self.constant(Tensor::integers(self.shape(output)));
                let inputs = vec![input, String::new(), String::new(), sizes];
                self.node("Resize", inputs, [Attribute::text("mode", "linear")])
            }
        };
        match activation {
            Activation::Linear => linear,
            Activation::Relu => self.node("Relu", vec![linear], []),
            Activation::Relu6 => {
                let [low, high] =
                    [0.0, 6.0].map(|end| self.constant(Tensor::floats(&[], vec![end])));
                self.node("Clip", vec![linear, low, high], [])
            }
        };
        self.graph.nodes.last_mut()?.output = name(output);
        Some(())
    }

    fn convolution(
        &mut self,
        operator: &Operator,
        window: Window,
        axes: [usize; 4],
    ) -> Option<String> {
        let [input, kernel, bias] = *operator.inputs.as_array()?;
        let stored = *self.source.tensors[kernel].shape.as_array()?;
        let shape = axes.map(|axis| stored[axis]);
        let kernel = Tensor::floats(&shape, transpose(&self.weights(kernel)?, stored, axes));
        let bias = Tensor::floats(&shape[..1], self.weights(bias)?);
        let groups = Attribute::integer("group", self.shape(input)[1] / shape[1]);
        let sliding = self.sliding(operator, window, [shape[2], shape[3]]);
        let inputs = vec![name(input), self.constant(kernel), self.constant(bias)];
        Some(self.node("Conv", inputs, sliding.into_iter().chain([groups])))
    }

    /// "Same" padding is whatever the output needs, with the odd pixel at the end.
    fn sliding(&self, operator: &Operator, window: Window, kernel: [i64; 2]) -> [Attribute; 3] {
        let (from, to) = (self.shape(operator.inputs[0]), self.shape(operator.output));
        let [tall, wide] = [0, 1].map(|axis| {
            let reach = (to[2 + axis] - 1) * window.strides[axis] + kernel[axis];
            if window.is_padded { (reach - from[2 + axis]).max(0) } else { 0 }
        });
        [
            Attribute::integers("kernel_shape", &kernel),
            Attribute::integers("strides", &window.strides),
            Attribute::integers("pads", &[tall / 2, wide / 2, tall - tall / 2, wide - wide / 2]),
        ]
    }

    /// The stored constant that a tensor is unpacked from.
    fn weights(&self, tensor: usize) -> Option<Vec<f32>> {
        match self.source.operators.iter().find(|operator| operator.output == tensor) {
            Some(operator) if operator.kind == Kind::Unpack => self.weights(operator.inputs[0]),
            _ => self.source.tensors[tensor].weights(),
        }
    }

    fn shape(&self, tensor: usize) -> Vec<i64> {
        let shape = &self.source.tensors[tensor].shape;
        if shape.len() == 4 { CHANNELS_FIRST.map(|axis| shape[axis]).into() } else { shape.clone() }
    }

    /// Adds a node, and gives the name of its output.
    fn node(
        &mut self,
        operator: &str,
        inputs: Vec<String>,
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> String {
        let output = format!("node{}", self.graph.nodes.len());
        let (operator, attributes) = (operator.into(), attributes.into_iter().collect());
        self.graph.nodes.push(Node { inputs, output: output.clone(), operator, attributes });
        output
    }

    fn constant(&mut self, mut tensor: Tensor) -> String {
        let name = format!("constant{}", self.graph.constants.len());
        tensor.name.clone_from(&name);
        self.graph.constants.push(tensor);
        name
    }
}

/// Reorders an array so that its axis `i` is the stored axis `axes[i]`.
fn transpose(values: &[f32], shape: [i64; 4], axes: [usize; 4]) -> Vec<f32> {
    let [_, b, c, d] = shape;
    let strides = [b * c * d, c * d, d, 1];
    let stored_index = |mut index: i64| {
        axes.iter().rev().fold(0, |stored, &axis| {
            let along = index % shape[axis];
            index /= shape[axis];
            stored + along * strides[axis]
        })
    };
    (0..values.len() as i64).map(|index| values[stored_index(index) as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_channels_become_planes() {
        let pixels = [1.0, 10.0, 2.0, 20.0, 3.0, 30.0];
        let planes = transpose(&pixels, [1, 1, 3, 2], CHANNELS_FIRST);
        assert_eq!(planes, [1.0, 2.0, 3.0, 10.0, 20.0, 30.0]);
    }
}
