//! Order statistics.

/// The value with a `share` of the others below it, interpolated; `None` if there are no values.
///
/// ```
/// assert_eq!(sagoma_learn::quantile(vec![4.0, 1.0, 2.0, 9.0], 0.5), Some(3.0));
/// ```
pub fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    let place = share.clamp(0.0, 1.0) * values.len().checked_sub(1)? as f32;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    Some(below + place.fract() * (above - below))
}
