//! Bringing a mask to another size.

use sagoma_core::{Error, Mask, Run, Size};

/// Makes `out` the mask at `size`, with slopes in place of the steps that enlarged pixels have.
///
/// A pixel is set where the bilinear interpolation of the mask passes a half. Sizes past the
/// limit are refused.
///
/// ```
/// use sagoma_segment::{Mask, Size};
///
/// let mut large = Mask::default();
/// sagoma_segment::resize_mask(&Mask::from_picture("#. ##"), Size::new(6, 6), &mut large)?;
/// assert_eq!(large, Mask::from_picture("###... ###... ####.. ###### ###### ######"));
/// # Ok::<(), sagoma_segment::FrameError>(())
/// ```
pub fn resize_mask(mask: &Mask, size: Size, out: &mut Mask) -> Result<(), Error> {
    out.reset(size.checked()?);
    let from = mask.size();
    if from.area() == 0 {
        return Ok(());
    }
    // The first new column whose centre is at or past a position among the old centres.
    let scale = size.width as f64 / from.width as f64;
    let column = |x: f64| ((x + 0.5) * scale - 0.5).ceil() as usize;
    let mut either = Mask::new(Size::new(from.width, 1));
    for y in 0..size.height {
        let source = ((y as f64 + 0.5) * from.height as f64 / size.height as f64 - 0.5).max(0.0);
        let (upper, lower) = (source as usize, (source as usize + 1).min(from.height - 1));
        let level = |x: usize| {
            let [upper, lower] = [upper, lower].map(|y| f64::from(u8::from(mask.get(x, y))));
            upper + (lower - upper) * source.fract()
        };
        let rows = mask.row(upper).iter().zip(mask.row(lower));
        either.words_mut().iter_mut().zip(rows).for_each(|(word, (a, b))| *word = a | b);
        for run in either.runs() {
            let (mut start, mut before) = (0, 0.0);
            for x in run.columns().start..=run.columns().end {
                let now = level(x);
                let crossing = || match x {
                    0 => 0,
                    _ if x == from.width => size.width,
                    _ => column(x as f64 - (now - 0.5) / (now - before)),
                };
                match (before >= 0.5, now >= 0.5) {
                    (false, true) => start = crossing(),
                    (true, false) => out.set_run(Run::new(y, start..crossing()), true),
                    _ => {}
                }
                before = now;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    fn bilinear(mask: &Mask, size: Size, x: usize, y: usize) -> f64 {
        let taps = |new: usize, to: usize, from: usize| {
            let old = ((new as f64 + 0.5) * from as f64 / to as f64 - 0.5).max(0.0);
            let last = from.saturating_sub(1);
            [(old as usize, 1.0 - old.fract()), (last.min(old as usize + 1), old.fract())]
        };
        let columns = taps(x, size.width, mask.size().width);
        let row = |y| columns.iter().filter(|tap| mask.get(tap.0, y)).map(|tap| tap.1).sum::<f64>();
        taps(y, size.height, mask.size().height).iter().map(|&(y, weight)| weight * row(y)).sum()
    }

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn matches_its_twin(
            mask in strategies::mask(Size::new(70, 6)),
            size in strategies::size(Size::new(200, 20)),
        ) {
            let mut out = Mask::default();
            resize_mask(&mask, size, &mut out).unwrap();
            let twin = Mask::from_fn(size, |x, y| {
                let margin = bilinear(&mask, size, x, y) - 0.5;
                if margin.abs() < 1e-9 { out.get(x, y) } else { margin > 0.0 }
            });
            prop_assert_eq!(&out, &twin);
            resize_mask(&mask, mask.size(), &mut out).unwrap();
            prop_assert_eq!(out, mask);
        }
    }
}
