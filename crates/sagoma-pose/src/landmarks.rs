//! Decoding the landmark network.

use sagoma_core::{Detection, Joint, Keypoint, Point, Rect, Silhouette, Size, Skeleton};
use serde::{Deserialize, Serialize};

use crate::Region;
use crate::region::{distance_to_segment, enclose};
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
const FLESH: f32 = 0.05;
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
    /// With [`Detail::Masks`], how well the joints are localised: the mean height of the heat maps'
    /// peaks at those in view, from 0 to 1. It is low for a pose that is made up.
    pub confidence: Option<f32>,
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
        let mut peaks = [0.0; BODY + 2];
        let points: [Point; BODY + 2] = std::array::from_fn(|landmark| {
            let [x, y, ..] = rows[landmark];
            let heat = outputs.get(4).map(|maps| &maps[landmark * HEAT * HEAT..][..HEAT * HEAT]);
            let (peak, refined) = heat.and_then(|heat| refine(heat, x, y)).unwrap_or_default();
            peaks[landmark] = peak;
            let (x, y) = if peak >= 0.5 { refined } else { (x, y) };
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
        let is_in_view = |Point { x, y }: Point| {
            (0.0..frame.width as f32).contains(&x) && (0.0..frame.height as f32).contains(&y)
        };
        let limbs = COCO[Joint::RightEar as usize..].iter().filter(|&&at| is_in_view(points[at]));
        let confidence =
            limbs.clone().map(|&at| peaks[at]).sum::<f32>() / limbs.count().max(4) as f32;
        Self {
            presence: outputs[1][0],
            confidence: outputs.get(4).map(|_| confidence),
            skeleton: Skeleton { keypoints, world: Some(world) },
            bounds: enclose(points[..BODY].iter().copied(), FLESH * region.side, frame),
            silhouette: silhouette.filter(|silhouette| !silhouette.is_empty()),
            region,
        }
    }

    /// Whether two poses are estimates of one person: nearly all the joints of one lie on the
    /// other's body.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        self.lies_on(other) || other.lies_on(self)
    }

    fn lies_on(&self, other: &Self) -> bool {
        let neck = [(Joint::Nose, Joint::LeftShoulder), (Joint::Nose, Joint::RightShoulder)];
        let is_on = |joint: &&Joint| {
            Joint::BONES.iter().chain(&neck).any(|&(from, to)| {
                let bone = [from, to].map(|end| other.skeleton[end].position);
                distance_to_segment(self.skeleton[**joint].position, bone)
                    < FLESH * other.region.side
            })
        };
        let joints = &Joint::ALL[Joint::RightEar as usize..];
        4 * joints.iter().filter(is_on).count() >= 3 * joints.len()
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

/// The peak and the centroid of a heat map around a landmark.
fn refine(heat: &[f32], x: f32, y: f32) -> Option<(f32, (f32, f32))> {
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
    Some((peak, (cell * sum_x / total, cell * sum_y / total)))
}
