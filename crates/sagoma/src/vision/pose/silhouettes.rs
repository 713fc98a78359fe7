//! Choosing each person's silhouette: the foreground, or the network's mask.
//!
//! Before a fixed camera the foreground has the truer outline, above all of a small figure. The
//! mask shows whether it can be trusted.

use std::collections::BTreeMap;

use sagoma_core::{Detection, Silhouette, Size};

/// The foreground is used while its intersection over union with the mask is at least this.
const AGREEING: f32 = 0.6;
/// The share of each round in a person's mean agreement. A change of source looks like movement,
/// so the choice follows that mean.
const SMOOTHING: f32 = 0.15;

#[derive(Debug, Default)]
pub(super) struct SilhouetteChooser {
    /// By the pose tracker's id.
    agreements: BTreeMap<u64, f32>,
}

impl SilhouetteChooser {
    /// Gives each of the `posed` people a silhouette. With neither a mask nor foreground, it is
    /// their box.
    pub(super) fn choose(&mut self, posed: &mut [Detection], blobs: &[Detection], frame: Size) {
        let runs = blobs.iter().flat_map(|blob| &blob.silhouette).flat_map(Silhouette::runs);
        let foreground = Silhouette::from_iter(runs.copied());
        let earlier = std::mem::take(&mut self.agreements);
        for Detection { id, bounds, silhouette, .. } in posed {
            let Some(mask) = silhouette else {
                let inside = foreground.within(*bounds);
                let fills = 8 * inside.area() > bounds.area();
                *silhouette = Some(if fills { inside } else { (*bounds).into() });
                continue;
            };
            let near = foreground.within(bounds.grown(bounds.width.max(bounds.height) / 8, frame));
            let now = intersection_over_union(mask, &near);
            let mean = earlier.get(id).map_or(now, |mean| mean + SMOOTHING * (now - mean));
            self.agreements.insert(*id, mean);
            if mean >= AGREEING && now >= AGREEING / 2.0 {
                (*bounds, *mask) = (near.bounds(), near);
            }
        }
    }
}

fn intersection_over_union(a: &Silhouette, b: &Silhouette) -> f32 {
    let union = Silhouette::from_iter(a.runs().iter().chain(b.runs()).copied()).area();
    (a.area() + b.area() - union) as f32 / union.max(1) as f32
}

#[cfg(test)]
mod tests {
    use sagoma_core::Rect;

    use super::*;

    #[test]
    fn the_foreground_is_used_only_while_it_keeps_to_the_mask() {
        let person = |width| Detection::from_silhouette(1, Rect::new(40, 10, width, 80).into());
        let mut chooser = SilhouetteChooser::default();
        let widths = [22, 10, 2, 10].map(|foreground| {
            let mut posed = [person(20)];
            chooser.choose(&mut posed, &[person(foreground)], Size::new(100, 100));
            posed[0].silhouette.as_ref().map_or(0, |chosen| chosen.bounds().width)
        });
        assert_eq!(widths, [22, 10, 20, 10]);
        let mut posed = [person(20)];
        SilhouetteChooser::default().choose(&mut posed, &[person(10)], Size::new(100, 100));
        assert_eq!(posed, [person(20)]);
    }
}
