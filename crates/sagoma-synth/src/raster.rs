//! Draws capsules and their shadows over a frame.

use sagoma_core::{FrameBuf, Mask, Rect, Size};

use crate::body::{Capsule, Sphere};
use crate::camera::Projection;
use crate::{Colour, Vector, ease};

/// Samples along each side of a pixel.
const SUPERSAMPLING: usize = 2;
/// Towards the sun.
const SUN: Vector = Vector::new(-0.38, 0.84, 0.39);
/// The share of its colour that a surface shows when it faces away from the sun.
const AMBIENT: f32 = 0.62;

#[derive(Clone, Copy, Debug)]
struct Sample {
    depth: f32,
    colour: Colour,
}

const EMPTY: Sample = Sample { depth: f32::INFINITY, colour: Colour::new(0.0, 0.0, 0.0) };

/// Working memory that covers only the part of the frame being drawn.
#[derive(Clone, Debug, Default)]
pub(crate) struct Raster {
    shapes: Vec<Capsule>,
    samples: Vec<Sample>,
    shade: Vec<f32>,
}

impl Raster {
    /// Takes `darkness` of the light from the floor where the capsules hide the sun.
    pub(crate) fn shadows(
        &mut self,
        solids: &[Capsule],
        projection: &Projection,
        darkness: f32,
        frame: &mut FrameBuf,
    ) {
        // Seen at a slant, a round shadow is an ellipse. It is round in a picture stretched by
        // this.
        let stretch = (projection.position.norm() / projection.position.y).clamp(1.0, 4.0);
        let region = self.project(solids, frame.size(), |sphere| {
            let centre = sphere.centre - SUN * (sphere.centre.y / SUN.y);
            projection
                .project(Sphere { centre, radius: 1.5 * sphere.radius + 0.02 * sphere.centre.y })
        });
        self.shade.clear();
        self.shade.resize(region.area(), 0.0);
        for shape in &self.shapes {
            let mut round = *shape;
            round.ends.iter_mut().for_each(|sphere| sphere.centre.y *= stretch);
            for (x, y) in pixels(bounds(shape, frame.size())) {
                let (offset, _) = nearest(&round, x as f32 + 0.5, (y as f32 + 0.5) * stretch);
                let shade = &mut self.shade[(y - region.y) * region.width + x - region.x];
                *shade = shade.max(ease(1.6 * (1.0 - offset[0].powi(2) - offset[1].powi(2))));
            }
        }
        for ((x, y), shade) in pixels(region).zip(&self.shade).filter(|(_, shade)| **shade > 0.0) {
            for level in &mut frame.row_mut(y)[3 * x..][..3] {
                *level = (f32::from(*level) * (1.0 - darkness * shade) + 0.5) as u8;
            }
        }
    }

    /// Draws the capsules, and sets in `mask` the pixels of which they cover half or more.
    pub(crate) fn solids(
        &mut self,
        solids: &[Capsule],
        projection: &Projection,
        frame: &mut FrameBuf,
        mask: &mut Mask,
    ) {
        let region = self.project(solids, frame.size(), |sphere| projection.project(sphere));
        self.samples.clear();
        self.samples.resize(region.area() * SUPERSAMPLING * SUPERSAMPLING, EMPTY);
        let sun = projection.rotation * SUN;
        for shape in &self.shapes {
            for (x, y) in pixels(bounds(shape, frame.size())) {
                let first =
                    ((y - region.y) * region.width + x - region.x) * SUPERSAMPLING * SUPERSAMPLING;
                for (index, sample) in
                    self.samples[first..][..SUPERSAMPLING * SUPERSAMPLING].iter_mut().enumerate()
                {
                    let within = |step: usize| (step as f32 + 0.5) / SUPERSAMPLING as f32;
                    let (x, y) = (
                        x as f32 + within(index % SUPERSAMPLING),
                        y as f32 + within(index / SUPERSAMPLING),
                    );
                    let ([across, down], sphere) = nearest(shape, x, y);
                    let inside = 1.0 - across * across - down * down;
                    if inside > 0.0 {
                        let normal = Vector::new(across, down, -inside.sqrt());
                        let bulge =
                            normal.z * sphere.radius * projection.pixel_width(sphere.centre.z);
                        let depth = sphere.centre.z + bulge;
                        if depth < sample.depth {
                            let light = AMBIENT + 0.38 * normal.dot(&sun).max(0.0) - 0.2 * normal.z;
                            *sample = Sample { depth, colour: shape.colour * light };
                        }
                    }
                }
            }
        }
        for ((x, y), samples) in
            pixels(region).zip(self.samples.chunks_exact(SUPERSAMPLING * SUPERSAMPLING))
        {
            let covered = samples.iter().filter(|sample| sample.depth.is_finite()).count();
            if covered > 0 {
                let sum: Colour = samples.iter().map(|sample| sample.colour).sum();
                for (level, sum) in frame.row_mut(y)[3 * x..][..3].iter_mut().zip(&sum) {
                    let behind =
                        f32::from(*level) * (SUPERSAMPLING * SUPERSAMPLING - covered) as f32;
                    *level = ((sum + behind) / (SUPERSAMPLING * SUPERSAMPLING) as f32) as u8;
                }
                mask.set(x, y, 2 * covered >= SUPERSAMPLING * SUPERSAMPLING);
            }
        }
    }

    /// Fills `shapes` with the capsules as the picture shows them, and gives the box around all.
    fn project(
        &mut self,
        solids: &[Capsule],
        size: Size,
        project: impl Fn(Sphere) -> Option<Sphere>,
    ) -> Rect {
        self.shapes.clear();
        self.shapes.extend(solids.iter().filter_map(|&Capsule { ends: [from, to], colour }| {
            Some(Capsule { ends: [project(from)?, project(to)?], colour })
        }));
        self.shapes.iter().map(|shape| bounds(shape, size)).fold(Rect::default(), Rect::union)
    }
}

fn bounds(shape: &Capsule, size: Size) -> Rect {
    let [from, to] = shape.ends;
    let low = |axis: usize| (from.centre[axis] - from.radius).min(to.centre[axis] - to.radius);
    let high = |axis: usize| (from.centre[axis] + from.radius).max(to.centre[axis] + to.radius);
    let (right, bottom) = (high(0).ceil() as usize, high(1).ceil() as usize);
    Rect::from_edges(
        low(0) as usize,
        low(1) as usize,
        right.min(size.width),
        bottom.min(size.height),
    )
}

fn pixels(region: Rect) -> impl Iterator<Item = (usize, usize)> {
    (region.y..region.bottom()).flat_map(move |y| (region.x..region.right()).map(move |x| (x, y)))
}

/// The sphere of the sweep that is nearest to a point of the picture, and the point's offset from
/// it in radii.
#[inline]
fn nearest(shape: &Capsule, x: f32, y: f32) -> ([f32; 2], Sphere) {
    let [from, to] = shape.ends;
    let axis = to.centre - from.centre;
    let along = (x - from.centre.x) * axis.x + (y - from.centre.y) * axis.y;
    let share = (along / (axis.x * axis.x + axis.y * axis.y).max(f32::EPSILON)).clamp(0.0, 1.0);
    let centre = from.centre + axis * share;
    let radius = from.radius + (to.radius - from.radius) * share;
    ([(x - centre.x) / radius, (y - centre.y) / radius], Sphere { centre, radius })
}
