//! Central moments up to the fourth order, and their affine invariants.

mod descriptor;
mod invariants;
mod plane;
#[cfg(test)]
mod tests;
mod volume;

pub use descriptor::{Anchor, BodyMoments, BodyPart, MomentDescriptor, MomentSettings, Span};
pub use plane::PlaneMoments;
pub use volume::VolumeMoments;

/// Powers from 0 to 4.
const ORDERS: usize = 5;

/// Moments by their powers of `x` and `y`. Only those of order 4 or less have a meaning.
type Table = [[f64; ORDERS]; ORDERS];

#[inline]
fn powers(value: f64) -> [f64; ORDERS] {
    let square = value * value;
    [1.0, value, square, square * value, square * square]
}
