//! Histograms of oriented gradients (HOG) and of optical flow (HOF) of the pixels in a box.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array2;
use sagoma_core::{Descriptor, Frame, FramePair, InstructionSet, Rect, Sighting, Timed};

use super::histogram::{DIRECTIONS, Grid, between, edges, mirrored_direction, soft_bin};
use crate::optical_flow;

/// The box is resampled to this many columns and rows for its gradients.
const PIXELS: (usize, usize) = (36, 48);
/// Pixels along the box at which flow is estimated.
const FLOW_PIXELS: f32 = 64.0;
/// Speeds well under this, in boxes a second, count in proportion; those above, by their root.
const SLOW: f32 = 0.05;
/// A slope of this many grey levels a pixel is the faintest that counts as an edge.
const FAINT: f32 = 1.5;

/// What is binned in each frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    /// Flow, by direction.
    Flow,
    /// The frame's gradients, by orientation: dark on light counts as light on dark.
    Gradients,
    /// The same for its difference from the frame before, in which still background vanishes.
    Change,
}

/// How the frames of a channel are pooled.
#[derive(Clone, Copy)]
enum Pooling {
    /// The mean in each of so many overlapping phases, measured in accumulated motion.
    Phases(usize),
    /// The standard deviation over the window.
    Deviation,
}

/// Each template's channel, its pooling, its cells along a side and its squared length.
const TEMPLATES: [(Channel, Pooling, usize, f32); 6] = [
    (Channel::Flow, Pooling::Phases(5), 6, 0.2),
    (Channel::Gradients, Pooling::Phases(3), 8, 0.2),
    (Channel::Change, Pooling::Phases(3), 8, 0.2),
    (Channel::Flow, Pooling::Deviation, 12, 0.1),
    (Channel::Gradients, Pooling::Deviation, 12, 0.2),
    (Channel::Change, Pooling::Deviation, 12, 0.1),
];

impl Pooling {
    const fn slices(self) -> usize {
        match self {
            Self::Phases(phases) => phases,
            Self::Deviation => 1,
        }
    }
}

/// The per-frame features of [`BoxTemplates`].
#[derive(Clone)]
pub struct BoxFeatures {
    /// One for each channel.
    grids: Box<[Grid; 3]>,
    motion: f32,
}

impl std::fmt::Debug for BoxFeatures {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("BoxFeatures").field("motion", &self.motion).finish_non_exhaustive()
    }
}

/// HOG and HOF templates for a person of whom only a box is known: [`Self::LENGTH`] values from 0
/// up, of length at most 1. It reads the box around a sighting's silhouette, and needs its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct BoxTemplates;

impl BoxTemplates {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = {
        let (mut length, mut index) = (0, 0);
        while index < TEMPLATES.len() {
            let (_, pooling, cells, _) = TEMPLATES[index];
            length += pooling.slices() * cells * cells * DIRECTIONS;
            index += 1;
        }
        length
    };

    /// For each value, the one that it changes places with when the video is mirrored.
    pub fn mirror_partners() -> Vec<usize> {
        let mut partners = Vec::with_capacity(Self::LENGTH);
        for (channel, pooling, cells, _) in TEMPLATES {
            let opposite = |bin| match channel {
                Channel::Flow => mirrored_direction(bin),
                _ => (DIRECTIONS - bin) % DIRECTIONS,
            };
            for _ in 0..pooling.slices() * cells {
                let row = partners.len();
                let starts = (0..cells).rev().map(|cell| row + cell * DIRECTIONS);
                partners.extend(
                    starts.flat_map(|start| (0..DIRECTIONS).map(move |bin| start + opposite(bin))),
                );
            }
        }
        partners
    }

    /// [`Descriptor::describe`], for features that are kept inside others.
    pub fn describe_borrowed(window: &[&BoxFeatures]) -> Option<Vec<f32>> {
        let level = InstructionSet::preferred().level();
        (!window.is_empty()).then(|| dispatch!(level, simd => pool(simd, window)))
    }
}

impl Descriptor for BoxTemplates {
    /// `None` for a frame with none before it.
    type Feature = Option<BoxFeatures>;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> Option<BoxFeatures> {
        let frames = sighting.frames.filter(|pair| pair.before.size() == pair.after.size())?;
        let bounds = sighting.silhouette.bounds().intersection(frames.after.size().into());
        let level = InstructionSet::preferred().level();
        (bounds.area() > 0).then(|| dispatch!(level, simd => bin(simd, &frames, bounds)))
    }

    fn describe(&self, window: &[Timed<Option<BoxFeatures>>]) -> Option<Vec<f32>> {
        Self::describe_borrowed(&Vec::from_iter(window.iter().flat_map(|frame| &frame.value)))
    }
}

#[simd]
fn bin<S: Simd>(simd: S, frames: &FramePair<'_>, bounds: Rect) -> BoxFeatures {
    let mut features = BoxFeatures { grids: Box::new([Grid::EMPTY; 3]), motion: 0.0 };
    let (centre, width, height) = (bounds.centre(), bounds.width as f32, bounds.height as f32);
    let side = width.max(height);
    for vector in optical_flow(frames, bounds, (side / FLOW_PIXELS).round() as usize) {
        let [u, v] = vector.velocity.map(|pixels| pixels / side);
        let speed = (u * u + v * v).sqrt();
        let weight = vector.weight / (width * height) / (speed + SLOW).sqrt();
        let place = [(vector.at.x - centre.x) / width, (vector.at.y - centre.y) / height];
        features.grids[Channel::Flow as usize].add(
            simd,
            place,
            soft_bin(simd, [u, v], speed) * weight,
        );
        features.motion += speed * weight;
    }
    let after = resampled(&frames.after, bounds);
    let change = &after - resampled(&frames.before, bounds);
    for (channel, image) in [(Channel::Gradients, after), (Channel::Change, change)] {
        edges(&image, |column, row, [x, y]| {
            let square = x * x + y * y;
            if square > FAINT * FAINT {
                // Doubling the angle makes opposite directions one orientation. The root of the
                // slope keeps clothing's contrast from being all that counts.
                let histogram = soft_bin(simd, [x * x - y * y, 2.0 * x * y], square);
                let weight = (square.sqrt() - FAINT).sqrt() / square;
                let place = [(column, PIXELS.0), (row, PIXELS.1)]
                    .map(|(at, all)| (at as f32 + 0.5) / all as f32 - 0.5);
                features.grids[channel as usize].add(simd, place, histogram * weight);
            }
        });
    }
    features
}

/// The box at [`PIXELS`]: each value is the mean of the pixels that it touches.
#[inline(always)]
fn resampled(grey: &Frame<'_>, bounds: Rect) -> Array2<f32> {
    let touched = |cell: usize, cells: usize, start: usize, length: usize| {
        start + cell * length / cells..start + ((cell + 1) * length).div_ceil(cells)
    };
    let (mut image, mut sums) = (Array2::zeros((PIXELS.1, PIXELS.0)), vec![0.0; bounds.width]);
    for (row, mut values) in image.rows_mut().into_iter().enumerate() {
        let rows = touched(row, PIXELS.1, bounds.y, bounds.height);
        sums.fill(0.0);
        for y in rows.clone() {
            sums.iter_mut()
                .zip(&grey.row(y)[bounds.x..])
                .for_each(|(sum, &level)| *sum += f32::from(level));
        }
        for (column, value) in values.iter_mut().enumerate() {
            let sums = &sums[touched(column, PIXELS.0, 0, bounds.width)];
            *value = sums.iter().sum::<f32>() / (sums.len() * rows.len()) as f32;
        }
    }
    image
}

#[simd]
fn pool<S: Simd>(_: S, window: &[&BoxFeatures]) -> Vec<f32> {
    let weights = Vec::from_iter(window.iter().map(|frame| frame.motion.sqrt() + f32::EPSILON));
    let total: f32 = weights.iter().sum();
    let mut descriptor = Vec::with_capacity(BoxTemplates::LENGTH);
    for (channel, pooling, cells, weight) in TEMPLATES {
        let (mut slices, mut elapsed) = (vec![Grid::EMPTY; pooling.slices().max(2)], 0.0);
        for (frame, share) in window.iter().zip(weights.iter().map(|weight| weight / total)) {
            let grid = &frame.grids[channel as usize];
            if let Pooling::Phases(phases) = pooling {
                let (phase, onward) = between(elapsed + share / 2.0 - 0.5, phases);
                slices[phase].merge(grid, |sum, count| sum + share * (1.0 - onward) * count);
                slices[phase + 1].merge(grid, |sum, count| sum + share * onward * count);
            } else {
                slices[0].merge(grid, |sum, count| sum + share * count * count);
                slices[1].merge(grid, |sum, count| sum + share * count);
            }
            elapsed += share;
        }
        if let (Pooling::Deviation, [squares, mean]) = (pooling, &mut slices[..]) {
            squares.merge(mean, |square, mean| (square - mean * mean).max(0.0).sqrt());
        }
        let start = descriptor.len();
        slices[..pooling.slices()].iter().for_each(|slice| slice.pool_into(cells, &mut descriptor));
        let counts = &mut descriptor[start..];
        let scale = weight / (counts.iter().sum::<f32>() + 1e-6);
        counts.iter_mut().for_each(|count| *count = (*count * scale).sqrt());
    }
    descriptor
}
