//! What is measured of the skeletons at one moment.

use std::array::from_fn;

use sagoma_core::{Joint, Skeleton, Timed};

use crate::body::{ANKLES, Body, ELBOWS, HEAD, HIPS, JOINTS, KNEES, SHOULDERS, WRISTS};

/// Upper arms, forearms, thighs, shins, the trunk and the neck. Here and below, each kind has two
/// places: left and right, or the same value twice.
pub(super) const LIMBS: usize = 12;
pub(super) const THIGHS: usize = 4;
pub(super) const TRUNK: usize = 8;
/// At the elbows, knees, shoulders and hips, and between the two limbs of each kind.
pub(super) const ANGLES: usize = 16;
/// The joints of each person whose least distance to the joints of the other is measured.
const RELATED: [(usize, usize); 6] = [
    (HIPS, HIPS),
    (SHOULDERS, SHOULDERS),
    (WRISTS, WRISTS),
    (WRISTS, SHOULDERS),
    (WRISTS, HIPS),
    (ANKLES, HIPS),
];
pub(super) const RELATIONS: usize = RELATED.len();
/// A skeleton that repeats for less than this many seconds was held by a tracker that works at a
/// lower rate than the camera.
const HELD: f64 = 0.15;
/// Nothing is interpolated over a longer gap, in seconds.
const LONGEST_GAP: f64 = 0.6;
/// The most samples of a window. A longer one is sampled more sparsely.
const MOST_SAMPLES: f64 = 4096.0;

/// What [`JointDescriptor`](super::JointDescriptor) keeps of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointFrame {
    body: Body,
    /// In metres, or else the joints in the picture at one depth.
    space: [[f32; 3]; JOINTS],
    partner: Option<Body>,
}

impl JointFrame {
    /// From the skeleton of a person, and then that of their partner if they have one. `None` if
    /// the person's shoulders or hips are unknown.
    pub fn of(skeletons: &[Skeleton]) -> Option<Self> {
        let (own, others) = skeletons.split_first()?;
        let body = Body::of(own)?;
        let world =
            own.world.filter(|world| world.as_flattened().iter().all(|value| value.is_finite()));
        let space = world.map_or(body.joints.map(|[x, y]| [x, y, 0.0]), |world| {
            from_fn(|place| world[if place == HEAD { 0 } else { place + Joint::RightEar as usize }])
        });
        Some(Self { body, space, partner: others.first().and_then(Body::of) })
    }

    /// Whether a partner's joints are known too.
    pub fn has_partner(&self) -> bool {
        self.partner.is_some()
    }

    fn towards(&self, other: &Self, share: f32) -> Self {
        fn mix<const N: usize>(
            a: &[[f32; N]; JOINTS],
            b: &[[f32; N]; JOINTS],
            share: f32,
        ) -> [[f32; N]; JOINTS] {
            // Sides that were swapped in between are swapped back.
            let swapped = |at: usize| if at == HEAD { at } else { ((at - 1) ^ 1) + 1 };
            let gap =
                |at: usize, to: usize| (0..N).map(|i| (a[at][i] - b[to][i]).abs()).sum::<f32>();
            let is_swapped =
                (0..JOINTS).map(|at| gap(at, at) - gap(at, swapped(at))).sum::<f32>() > 0.0;
            from_fn(|at| {
                from_fn(|i| {
                    a[at][i] + share * (b[if is_swapped { swapped(at) } else { at }][i] - a[at][i])
                })
            })
        }
        Self {
            body: Body { joints: mix(&self.body.joints, &other.body.joints, share) },
            space: mix(&self.space, &other.space, share),
            partner: if share < 0.5 { self.partner } else { other.partner },
        }
    }
}

/// Lengths are in heights of the body, and angles in radians.
pub(super) struct Sample {
    /// In the picture, away from the hips.
    pub limbs: [[f32; 2]; LIMBS],
    /// Of each limb, from straight down.
    pub tilts: [f32; LIMBS],
    pub angles: [f32; ANGLES],
    /// How far down the picture each joint is. The head comes last.
    pub depths: [f32; JOINTS + 1],
    /// Of the same joints, in heights a second.
    pub velocities: [[f32; 2]; JOINTS + 1],
    /// From the person to their partner, and from the partner to them.
    pub relations: Option<[f32; 2 * RELATIONS]>,
}

impl Sample {
    /// A sample at each step of a steady rate where joints are known, if there are at least two.
    pub(super) fn measure(window: &[Timed<Option<JointFrame>>], rate: f64) -> Option<Vec<Self>> {
        let mut known = Vec::from_iter(window.iter().filter_map(|frame| {
            Some((frame.time.seconds_since(window[0].time), frame.value.as_ref()?))
        }));
        known.dedup_by(|later, kept| {
            later.0 <= kept.0 || later.0 - kept.0 < HELD && later.1.body == kept.1.body
        });
        let (start, end) = (known.first()?.0, known.last()?.0);
        let step = rate.recip().max((end - start) / MOST_SAMPLES);
        let at = |index: usize| {
            let time = start + index as f64 * step;
            let next = known.partition_point(|frame| frame.0 <= time).min(known.len() - 1);
            let ((from, before), (to, after)) = (known[next.checked_sub(1)?], known[next]);
            (to - from <= LONGEST_GAP)
                .then(|| before.towards(after, ((time - from) / (to - from)) as f32))
        };
        let frames = Vec::from_iter((0..=((end - start) / step + 1e-6) as usize).map(at));
        let mut sizes = Vec::from_iter(frames.iter().flatten().map(|frame| frame.body.size()));
        sizes.sort_by(f32::total_cmp);
        let size = *sizes.get(sizes.len() / 2)?;
        let sample = |index: usize| {
            let frame = frames[index]?;
            let neighbour =
                |index: usize| Some(frame.towards(frames.get(index)?.as_ref()?, 1.0).body);
            let (before, after) = (neighbour(index.wrapping_sub(1)), neighbour(index + 1));
            let seconds = step as f32 * if before.is_some() && after.is_some() { 2.0 } else { 1.0 };
            Some(Self::of(
                &frame,
                [before, after].map(|body| body.unwrap_or(frame.body)),
                seconds,
                size,
            ))
        };
        Some(Vec::from_iter((0..frames.len()).filter_map(sample)))
            .filter(|samples| samples.len() > 2)
    }

    /// How far down the picture the middle of a pair of joints is.
    pub(super) fn depth(&self, pair: usize) -> f32 {
        (self.depths[pair - 1] + self.depths[pair]) / 2.0
    }

    fn of(frame: &JointFrame, [before, after]: [Body; 2], seconds: f32, size: f32) -> Self {
        let joint = |place: usize| if place < JOINTS - 1 { place + 1 } else { HEAD };
        let bones = limbs(&frame.space).map(|bone| {
            let length = dot(bone, bone).sqrt().max(f32::MIN_POSITIVE);
            bone.map(|along| along / length)
        });
        let between = |a: usize, b: usize| dot(bones[a], bones[b]).clamp(-1.0, 1.0).acos();
        let angle = |index: usize| match (index / 2, index % 2) {
            (kind @ 0..2, side) => between(4 * kind + side, 4 * kind + 2 + side),
            (kind @ 2..4, side) => between(4 * (kind - 2) + side, TRUNK),
            (kind, _) => between(2 * (kind - 4), 2 * (kind - 4) + 1),
        };
        let relations = frame.partner.map(|partner| {
            from_fn(|index| {
                let (from, to) = RELATED[index / 2];
                let (a, b) =
                    if index % 2 == 0 { (&frame.body, &partner) } else { (&partner, &frame.body) };
                let gap = |sides: usize| {
                    let ([x, y], [u, v]) = (a.joints[from + sides / 2], b.joints[to + sides % 2]);
                    (x - u).hypot(y - v) / size
                };
                (0..4).map(gap).fold(f32::MAX, f32::min)
            })
        });
        Self {
            limbs: limbs(&frame.body.joints).map(|limb| limb.map(|along| along / size)),
            tilts: bones.map(|bone| bone[1].clamp(-1.0, 1.0).acos()),
            angles: from_fn(angle),
            depths: from_fn(|place| frame.body.joints[joint(place)][1] / size),
            velocities: from_fn(|place| {
                from_fn(|i| {
                    (after.joints[joint(place)][i] - before.joints[joint(place)][i])
                        / (size * seconds)
                })
            }),
            relations,
        }
    }
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn limbs<const N: usize>(joints: &[[f32; N]; JOINTS]) -> [[f32; N]; LIMBS] {
    const PAIRED: [(usize, usize); 4] =
        [(SHOULDERS, ELBOWS), (ELBOWS, WRISTS), (HIPS, KNEES), (KNEES, ANKLES)];
    let middle = |pair: usize, axis: usize| (joints[pair][axis] + joints[pair + 1][axis]) / 2.0;
    from_fn(|limb| {
        from_fn(|axis| match PAIRED.get(limb / 2) {
            Some((from, to)) => joints[to + limb % 2][axis] - joints[from + limb % 2][axis],
            None if limb / 2 == TRUNK / 2 => middle(SHOULDERS, axis) - middle(HIPS, axis),
            None => joints[HEAD][axis] - middle(SHOULDERS, axis),
        })
    })
}
