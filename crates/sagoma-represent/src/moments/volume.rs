//! Moments of frames stacked in time.

use ndarray::ArrayView3;

use super::{ORDERS, PlaneMoments, Table, invariants, powers};
use crate::Error;

/// The central moments of a volume, up to the fourth order.
///
/// ```text
/// m_pqr = Σ V(x, y, t) (x − cx)^p (y − cy)^q (t − ct)^r
/// ```
///
/// They follow from the moments of the frames, so a frame is read once however many windows hold
/// it.
///
/// ```
/// use sagoma_represent::{Mask, PlaneMoments, VolumeMoments};
///
/// let body = PlaneMoments::from_runs(Mask::from_picture("## #.").runs());
/// let at_speed = |speed: f64| {
///     let frames = (0..9).map(f64::from).map(|t| (t, body.translated([speed * t, 0.0])));
///     VolumeMoments::from_frames(frames).invariants()
/// };
/// // Steady travel is a shear of the volume, which its invariants do not see.
/// assert!((at_speed(0.0)?[0] - at_speed(3.0)?[0]).abs() < 1e-12);
/// # Ok::<(), sagoma_represent::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VolumeMoments {
    frames: usize,
    centroid: [f64; 3],
    /// A table for each power of `t`.
    tables: [Table; ORDERS],
}

impl VolumeMoments {
    /// Stacks frames, each with its `t`. Count `t` in frames, since each has the thickness 1.
    pub fn from_frames(frames: impl Iterator<Item = (f64, PlaneMoments)> + Clone) -> Self {
        let (mut volume, mut mass, mut first) = (Self::default(), 0.0, [0.0; 3]);
        for (t, frame) in frames.clone() {
            let [x, y] = frame.centroid;
            first.iter_mut().zip([x, y, t]).for_each(|(sum, at)| *sum += frame.mass() * at);
            mass += frame.mass();
            volume.frames += 1;
        }
        if mass == 0.0 {
            return volume;
        }
        volume.centroid = first.map(|sum| sum / mass);
        let [cx, cy, ct] = volume.centroid;
        for (t, frame) in frames {
            let moments = frame.about([cx, cy]);
            for (table, power) in volume.tables.iter_mut().zip(powers(t - ct)) {
                let cells = table.as_flattened_mut().iter_mut();
                cells.zip(moments.as_flattened()).for_each(|(sum, moment)| *sum += power * moment);
            }
        }
        volume
    }

    /// The moments of a volume of weights, by frame, row and column. None may be negative.
    pub fn from_volume<A: Copy + Into<f64>>(volume: ArrayView3<'_, A>) -> Result<Self, Error> {
        let mut frames = Vec::new();
        for (t, image) in volume.outer_iter().enumerate() {
            let frame = PlaneMoments::from_image(image).map_err(|mut error| {
                if let Error::Cell { index, .. } = &mut error {
                    index.insert(0, t);
                }
                error
            })?;
            frames.push((t as f64, frame));
        }
        Ok(Self::from_frames(frames.iter().copied()))
    }

    /// The sum of the weights.
    pub fn mass(&self) -> f64 {
        self.tables[0][0][0]
    }

    /// The centre of mass `[x, y, t]`; the origin if there is no mass.
    pub fn centroid(&self) -> [f64; 3] {
        self.centroid
    }

    /// m_pqr, if `p + q + r` is at most 4.
    pub fn central(&self, p: usize, q: usize, r: usize) -> Option<f64> {
        (p.saturating_add(q).saturating_add(r) < ORDERS).then(|| self.tables[r][p][q])
    }

    /// The moments of the [average image](crate::average_image) of the frames.
    pub fn average(&self) -> PlaneMoments {
        let table = self.tables[0].map(|row| row.map(|sum| sum / self.frames.max(1) as f64));
        PlaneMoments { centroid: [self.centroid[0], self.centroid[1]], table }
    }

    /// Six affine invariants, or an error if there is no mass.
    ///
    /// The notation is that of [`PlaneMoments::invariants`], with `Cijk` the determinant of three
    /// points. Of the seven invariants with `w` up to 4 these are the six shortest. They stand in
    /// for those of Sadek and others (2013), who print only two of theirs.
    ///
    /// | | Form | `w` |
    /// |---|---|---|
    /// | J1 | `⟨C123²⟩ / 6`: the determinant of the second moments, over `m000⁵` | 2 |
    /// | J2 | `⟨C123⁴⟩ / 6` | 4 |
    /// | J3 | `⟨C123² C145²⟩ / 4` | 4 |
    /// | J4 | `⟨C123² C124²⟩ / 2` | 4 |
    /// | J5 | `⟨C123² C145 C245⟩ / 4` | 4 |
    /// | J6 | `⟨C123 C124 C134 C234⟩ / 24` | 4 |
    ///
    /// They see neither steady travel, playback speed, mirroring nor the direction of time. All are
    /// 0 for a single frame.
    pub fn invariants(&self) -> Result<[f64; 6], Error> {
        invariants::of_volume(self.tables.as_flattened().as_flattened())
    }
}
