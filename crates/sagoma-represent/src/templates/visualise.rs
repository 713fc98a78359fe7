//! Drawing a descriptor.

use sagoma_core::{FrameBuf, PixelFormat, Size};

use super::histogram::{COSINES, DIRECTIONS, SINES};
use super::{TEMPLATES, Template};

/// Pixels along the side of a panel.
const PANEL: usize = 144;
const GAP: usize = 8;
const SHOWN: [Template; 2] = [Template::OutlineByHeight, Template::FlowByPhase];
/// A colour for each direction of flow, round the colour wheel from red for right.
const COLOURS: [[u8; 3]; DIRECTIONS] = [
    [255, 80, 80],
    [255, 180, 50],
    [200, 240, 60],
    [70, 230, 110],
    [60, 220, 240],
    [90, 140, 255],
    [170, 110, 255],
    [255, 100, 220],
];

pub(super) fn draw(descriptor: &[f32]) -> FrameBuf {
    let mut rest = descriptor;
    let parts = TEMPLATES.each_ref().map(|layout| (layout, rest.split_off(..layout.length())));
    let shown = SHOWN.iter().flat_map(|&shown| parts.iter().filter(move |p| p.0.template == shown));
    let panels: usize = shown.clone().map(|(layout, _)| layout.slices).sum();
    let mut frame = FrameBuf::new(Size::new(panels * (PANEL + GAP) - GAP, PANEL), PixelFormat::Rgb);
    let mut first_panel = 0;
    for &(layout, values) in shown {
        let (values, cell) = (values.unwrap_or_default(), (PANEL / layout.cells) as f32);
        let peak = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for (index, value) in values.iter().enumerate() {
            let (direction, place, strength) =
                (index % DIRECTIONS, index / DIRECTIONS, value / peak);
            let (column, row) = (place % layout.cells, place / layout.cells % layout.cells);
            let left = (first_panel + place / layout.cells.pow(2)) * (PANEL + GAP);
            let middle = [left as f32 + (column as f32 + 0.5) * cell, (row as f32 + 0.5) * cell];
            let (along, reach) = ([COSINES[direction], SINES[direction]], cell / 2.0 - 1.0);
            if layout.template == Template::FlowByPhase {
                stroke(&mut frame, middle, along, 0.0..reach * strength, COLOURS[direction]);
            } else {
                let grey = [(255.0 * strength * strength) as u8; 3];
                stroke(&mut frame, middle, [-along[1], along[0]], -reach..reach, grey);
            }
        }
        first_panel += layout.slices;
    }
    frame
}

/// Brightens the pixels of a stretch of the line through `middle`.
fn stroke(
    frame: &mut FrameBuf,
    middle: [f32; 2],
    along: [f32; 2],
    stretch: std::ops::Range<f32>,
    colour: [u8; 3],
) {
    for step in (2.0 * stretch.start) as i32..(2.0 * stretch.end) as i32 {
        let [x, y] = [0, 1].map(|axis| (middle[axis] + along[axis] * step as f32 / 2.0) as usize);
        let pixel = frame.row_mut(y)[3 * x..].iter_mut();
        pixel.zip(colour).for_each(|(channel, colour)| *channel = colour.max(*channel));
    }
}
