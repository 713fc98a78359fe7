//! The quantities that are measured in each frame. None changes when the picture is mirrored or
//! when left and right are swapped.

use super::Joints;
use crate::body::{ANKLES, Body, ELBOWS, HEAD, HIPS, KNEES, SHOULDERS, WRISTS};

/// The curves that say most about the course of an action. They come first.
pub(super) const LEADING: usize = 14;
pub(super) const CURVES: usize = 54;
/// Body heights beyond which a value is an estimator's fault.
const LIMIT: f32 = 3.0;

/// The curves at one frame, given the frame before it, the last of the window, and the size of
/// the body in pixels.
#[allow(clippy::manual_clamp, reason = "`clamp` would let NaN through")]
pub(super) fn measure(frame: &Joints, before: &Body, last: &Body, size: f32) -> [f32; CURVES] {
    let body = &frame.body;
    let at = |joint: usize| body.joints[joint];
    let [neck, hips, knees, ankles, wrists] =
        [SHOULDERS, HIPS, KNEES, ANKLES, WRISTS].map(|pair| body.middle(pair));
    let sorted = |of: &dyn Fn(usize) -> f32| [of(0).min(of(1)), of(0).max(of(1))];
    // For each side, how far a joint is below another, and how far from it.
    let below = |joint: usize, other: usize| {
        sorted(&|side| (at(joint + side)[1] - at(other + side)[1]) / size)
    };
    let reach = |joint: usize, other: usize| {
        sorted(&|side| body.distance(joint + side, other + side) / size)
    };
    let angle = |[a, b, c]: [usize; 3]| {
        sorted(&|side| cosine(at(a + side), at(b + side), at(c + side), size))
    };
    let beside = |a: [f32; 2], b: [f32; 2]| (a[0] - b[0]).abs() / size;
    let gap = |pair: usize| beside(at(pair), at(pair + 1));
    let elevation = |pair: usize| (last.middle(pair)[1] - body.middle(pair)[1]) / size;
    let step = |pair: usize| {
        [0, 1].map(|axis| (body.middle(pair)[axis] - before.middle(pair)[axis]) / size)
    };
    // The change of a pair's gap and of its middle about the hips: the speed of the limbs.
    let limb_speed = |pair: usize| {
        let [x, y] = [0, 1].map(|axis| step(pair)[axis] - step(HIPS)[axis]);
        let opening = (body.distance(pair, pair + 1) - before.distance(pair, pair + 1)) / size;
        (x * x + y * y + opening * opening / 4.0).sqrt().sqrt()
    };
    let extent = |axis: usize| {
        let values = body.joints.map(|joint| joint[axis]);
        (values.into_iter().fold(f32::MIN, f32::max) - values.into_iter().fold(f32::MAX, f32::min))
            / size
    };
    let torso = (body.distance(SHOULDERS, HIPS) + body.distance(SHOULDERS + 1, HIPS + 1)) / 2.0;
    // Positive when two offsets point the same way across the picture.
    let alike = |a: f32, b: f32| (a * b).abs().sqrt().copysign(a * b) / size;

    let parts: [&[f32]; _] = [
        &[elevation(SHOULDERS), elevation(HIPS), elevation(ANKLES), elevation(WRISTS)],
        &[(hips[1] - neck[1]) / size, (ankles[1] - hips[1]) / size],
        &below(KNEES, HIPS),
        &below(WRISTS, SHOULDERS),
        &[gap(ANKLES), gap(WRISTS), extent(0), step(HIPS)[0].abs().sqrt()],
        // The rest.
        &[(neck[1] - at(HEAD)[1]) / size, extent(1), torso / size],
        &[(hips[1] - neck[1]) / (torso + 0.02 * size), (body.size() / size).ln()],
        &below(ELBOWS, SHOULDERS),
        &below(ANKLES, KNEES),
        &[(ankles[1] - wrists[1]) / size, (at(ANKLES)[1] - at(ANKLES + 1)[1]).abs() / size],
        &reach(ANKLES, HIPS),
        &reach(WRISTS, SHOULDERS),
        &angle([HIPS, KNEES, ANKLES]),
        &angle([SHOULDERS, HIPS, KNEES]),
        &angle([SHOULDERS, ELBOWS, WRISTS]),
        &angle([HIPS, SHOULDERS, ELBOWS]),
        &[beside(neck, hips), beside(knees, hips), beside(ankles, hips), beside(wrists, neck)],
        &[alike(neck[0] - hips[0], knees[0] - hips[0]), gap(SHOULDERS), gap(ELBOWS), gap(KNEES)],
        &[step(SHOULDERS)[1], step(HIPS)[1], step(ANKLES)[1]].map(|y| y.abs().sqrt().copysign(y)),
        &[limb_speed(WRISTS), limb_speed(ANKLES), step(ANKLES)[0].abs().sqrt()],
        &[step(WRISTS)[0].abs().sqrt()],
        &frame.leg_visibility,
    ];
    debug_assert_eq!(parts.iter().map(|part| part.len()).sum::<usize>(), CURVES);
    let mut values = parts.into_iter().flatten();
    std::array::from_fn(|_| values.next().map_or(0.0, |value| value.max(-LIMIT).min(LIMIT)))
}

/// The cosine of the angle at `b`. It fades to 0 as a bone is foreshortened to nothing.
fn cosine(a: [f32; 2], b: [f32; 2], c: [f32; 2], size: f32) -> f32 {
    let [u, v] = [a, c].map(|end| [0, 1].map(|axis| (end[axis] - b[axis]) / size));
    let square = |[x, y]: [f32; 2]| x * x + y * y + 1e-3;
    (u[0] * v[0] + u[1] * v[1]) / (square(u) * square(v)).sqrt()
}
