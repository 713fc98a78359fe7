//! Decoding the landmark network.

use sagoma_core::{Detection, Keypoint, Point, Rect, Silhouette, Size, Skeleton};
use serde::{Deserialize, Serialize};

use crate::Region;
use crate::region::{distance, enclose};
use crate::runtime::sigmoid;
use crate::warp::{self, Border, InputFormat};

pub(crate) const INPUT: InputFormat =
    InputFormat { side: 256, black: 0.0, border: Border::Replicate };
/// Landmarks, the probability of a person, and landmarks in metres; then the mask and heat maps,
/// which the network for [`Detail::Joints`] lacks.
pub(crate) const OUTPUTS: [usize; 5] =
    [LANDMARKS * 5, 1, LANDMARKS * 3, INPUT.side * INPUT.side, LANDMARKS * HEAT * HEAT];
const LANDMARKS: usize = 39;
/// The landmarks on the body. The next two align the region.
const BODY: usize = 33;
/// The side of a heat map.
const HEAT: usize = 64;
/// How far from a landmark its heat map is read, in cells.
const HEAT_RADIUS: usize = 4;
/// The landmark at each of COCO's keypoints.
const COCO: [usize; 17] = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28];
/// How far the body reaches beyond its landmarks, in sides of its region.
const FLESH: f32 = 0.04;
/// The visibility of a joint that is only guessed, since 0 would mean that there is no guess.
const GUESSED: f32 = 0.01;

/// How much of the landmark network to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// Joints alone.
    #[default]
    Joints,
    /// A mask too, and joints that are refined on heat maps. It takes twice as long.
    Masks,
}

/// What the landmark network makes of one region.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The probability that the region holds a person. Below a half, the rest means nothing.
    pub presence: f32,
    /// The joints, with their 3D positions.
    pub skeleton: Skeleton,
    /// The box around the person, as far as the frame reaches.
    pub bounds: Rect,
    /// Their pixels, with [`Detail::Masks`].
    pub silhouette: Option<Silhouette>,
    /// The region that fits this pose, in which to look next.
    pub region: Region,
}

impl Pose {
    pub(crate) fn decode(outputs: &[&[f32]], view: Region, frame: Size) -> Self {
        let (rows, metres) = (outputs[0].as_chunks::<5>().0, outputs[2].as_chunks::<3>().0);
        let to_frame = view.to_frame(INPUT.side);
        let points: [Point; BODY + 2] = std::array::from_fn(|landmark| {
            let [x, y, ..] = rows[landmark];
            let heat = outputs.get(4).map(|maps| &maps[landmark * HEAT * HEAT..][..HEAT * HEAT]);
            let (x, y) = heat.and_then(|heat| refine(heat, x, y)).unwrap_or((x, y));
            to_frame.apply(x, y)
        });
        let keypoints = COCO.map(|landmark| Keypoint {
            position: points[landmark],
            visibility: sigmoid(rows[landmark][3]).max(GUESSED),
        });
        let (sin, cos) = view.angle.sin_cos();
        let world =
            COCO.map(|at| metres[at]).map(|[x, y, z]| [cos * x - sin * y, sin * x + cos * y, z]);
        let region = Region::aligned(points[BODY], points[BODY + 1]);
        let silhouette = outputs.get(3).map(|mask| warp::silhouette(mask, INPUT.side, view, frame));
        Self {
            presence: outputs[1][0],
            skeleton: Skeleton { keypoints, world: Some(world) },
            bounds: enclose(points[..BODY].iter().copied(), FLESH * region.side, frame),
            silhouette: silhouette.filter(|silhouette| !silhouette.is_empty()),
            region,
        }
    }

    /// Whether two poses are estimates of one person: most of their joints coincide.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        /// In sides of a region: about the width of a torso.
        const NEAR: f32 = 0.1;
        let near = NEAR * self.region.side.max(other.region.side);
        let (ours, theirs) = (&self.skeleton, &other.skeleton);
        let is_near = |joint: &&sagoma_core::Joint| {
            let gap = |their| distance(ours[**joint].position, theirs[their].position);
            gap(**joint).min(gap(joint.opposite())) < near
        };
        2 * sagoma_core::Joint::ALL.iter().filter(is_near).count() > COCO.len()
    }

    /// The same person as a detection.
    pub fn to_detection(&self, id: u64) -> Detection {
        let detection = match &self.silhouette {
            Some(silhouette) => Detection::from_silhouette(id, silhouette.clone()),
            None => Detection::new(id, self.bounds),
        };
        detection.with_skeleton(self.skeleton)
    }
}

/// The centroid of a heat map around a landmark, if it has a peak there.
fn refine(heat: &[f32], x: f32, y: f32) -> Option<(f32, f32)> {
    let cell = (INPUT.side / HEAT) as f32;
    let window = |at: f32| {
        let centre = (0.0..INPUT.side as f32).contains(&at).then_some((at / cell) as usize)?;
        Some(centre.saturating_sub(HEAT_RADIUS)..(centre + HEAT_RADIUS + 1).min(HEAT))
    };
    let (mut peak, mut total, mut sum_x, mut sum_y) = (0.0_f32, 0.0, 0.0, 0.0);
    for row in window(y)? {
        for column in window(x)? {
            let weight = sigmoid(heat[row * HEAT + column]);
            (peak, total) = (peak.max(weight), total + weight);
            (sum_x, sum_y) = (sum_x + weight * column as f32, sum_y + weight * row as f32);
        }
    }
    (peak >= 0.5).then(|| (cell * sum_x / total, cell * sum_y / total))
}
