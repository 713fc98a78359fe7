//! A mixture of Gaussians for each pixel, in 16-bit fixed point.
//!
//! Pixels are stored in blocks of 32, one vector for each quantity. Each component has its own
//! stretch of a row, so a block whose pixels all match their heaviest component, as most do, never
//! loads the means of the others.

mod kernel;
mod rule;
#[cfg(test)]
mod twin;

use fearless_simd::{i16x32, prelude::*};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use self::kernel::{Sample, Vector, load_sample, store_levels};
pub(crate) use self::rule::Rule;
use crate::layout::Layout;
use crate::{Error, rows};

/// Pixels in a block.
pub(crate) const LANES: usize = 32;
/// The most components that a pixel can have.
pub(crate) const MAX_COMPONENTS: usize = 5;
/// Fractional bits of a mean.
pub(crate) const MEAN_BITS: u32 = 7;
/// A squared distance or a variance of one grey level.
pub(crate) const VARIANCE_ONE: f32 = 8.0;
/// A weight of 1. It leaves room for sums that rounding has pushed a little past it.
pub(crate) const WEIGHT_ONE: i16 = 1 << 14;

/// One quantity of one block, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(align(64))]
struct Line([i16; LANES]);

impl Line {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        i16x32::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, vector: Vector<S>) {
        vector.store_array(&mut self.0);
    }
}

/// The mixtures of all pixels. The heaviest component of each comes first; one of no weight is
/// unused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mixture {
    layout: Layout,
    components: usize,
    /// By row, component, block.
    weights: Vec<Line>,
    /// By row, component, block: a mean for each channel, then the variance.
    shapes: Vec<Line>,
    /// By row, block: the components from this one on are unused in all its pixels.
    depths: Vec<u8>,
}

impl Mixture {
    /// Mixtures with no component in use.
    pub(crate) fn new(layout: Layout, components: usize) -> Self {
        let blocks = layout.padded_width() / LANES * layout.size.height;
        Self {
            layout,
            components,
            weights: vec![Line::default(); blocks * components],
            shapes: vec![Line::default(); blocks * components * (layout.channels() + 1)],
            depths: vec![1; blocks],
        }
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// Checks a loaded state for all that the kernels rely on.
    pub(crate) fn validate(&self, components: usize) -> Result<(), Error> {
        Error::check_state("frame size", self.layout.size.checked().is_ok())?;
        let blocks = self.layout.padded_width() / LANES * self.layout.size.height;
        let fits = self.components == components
            && self.depths.len() == blocks
            && self.weights.len() == blocks * components
            && self.shapes.len() == self.weights.len() * (self.layout.channels() + 1)
            && self.depths.iter().all(|&depth| (1..=components).contains(&depth.into()));
        Error::check_state("number of components", fits)?;
        let mut values = self.weights.iter().chain(&self.shapes).flat_map(|line| line.0);
        Error::check_state("weights, means or variances", values.all(|value| value >= 0))
    }

    pub(crate) fn row(&mut self, y: usize) -> Row<'_> {
        let blocks = self.layout.padded_width() / LANES;
        let (weights, lines) = (blocks * self.components, self.layout.channels() + 1);
        Row {
            components: self.components,
            weights: &mut self.weights[y * weights..][..weights],
            shapes: &mut self.shapes[y * weights * lines..][..weights * lines],
            depths: &mut self.depths[y * blocks..][..blocks],
        }
    }

    /// Calls `work` with each row's number, its mixtures and its equal share of `output`, on
    /// several threads if the frame is large.
    pub(crate) fn for_each_row<T: Send>(
        &mut self,
        output: &mut [T],
        work: impl Fn(usize, Row<'_>, &mut [T]) + Sync,
    ) {
        let (size, components) = (self.layout.size, self.components);
        if size.area() == 0 {
            return;
        }
        let share = |length: usize| length / size.height;
        let outputs = share(output.len());
        let Some(band) = rows::band(size) else {
            let rows = output.chunks_exact_mut(outputs).enumerate();
            return rows.for_each(|(y, output)| work(y, self.row(y), output));
        };
        let [weights, shapes, depths] =
            [self.weights.len(), self.shapes.len(), self.depths.len()].map(share);
        let rows = (
            self.weights.par_chunks_exact_mut(weights),
            self.shapes.par_chunks_exact_mut(shapes),
            self.depths.par_chunks_exact_mut(depths),
            output.par_chunks_exact_mut(outputs),
        );
        rows.into_par_iter().enumerate().with_min_len(band).for_each(
            |(y, (weights, shapes, depths, output))| {
                work(y, Row { components, weights, shapes, depths }, output);
            },
        );
    }

    /// Maps the means of each channel through `gain * mean + offset`, in levels.
    pub(crate) fn remap(&mut self, gain: f32, offsets: [f32; 3]) {
        let channels = self.layout.channels();
        for shape in self.shapes.chunks_exact_mut(channels + 1) {
            for (line, offset) in shape[..channels].iter_mut().zip(offsets) {
                let offset = offset * f32::from(1_u8 << MEAN_BITS);
                line.0 = line.0.map(|mean| ((gain * f32::from(mean) + offset) as i16).max(0));
            }
        }
    }

    /// The mean of a pixel's heaviest component in one channel, in whole levels.
    pub(crate) fn dominant(&self, x: usize, y: usize, channel: usize) -> u8 {
        let block = y * self.components * (self.layout.padded_width() / LANES) + x / LANES;
        let mean = self.shapes[block * (self.layout.channels() + 1) + channel].0[x % LANES];
        (mean.saturating_add(1 << (MEAN_BITS - 1)) >> MEAN_BITS) as u8
    }
}

/// The mixtures of one row of pixels.
pub(crate) struct Row<'a> {
    components: usize,
    weights: &'a mut [Line],
    shapes: &'a mut [Line],
    depths: &'a mut [u8],
}
