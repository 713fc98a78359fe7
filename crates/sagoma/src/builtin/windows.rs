//! Labelled windows of rendered skeletons.

use sagoma_represent::{Descriptor, Joint, KinematicFrame, Kinematics, Skeleton, Timed};
use sagoma_synth::{Activity, Detection, Interval, Motion, SkeletonClip};

/// Seconds between the ends of a clip's candidate windows.
const HOP: f64 = 0.11;
/// The windows of a clip that show its own activity, and those that show another.
const PICKS: [usize; 2] = [4, 2];
/// The further windows of a clip that look most like a fall and are not one.
const HARD_PICKS: usize = 4;
/// The windows of an exercise's first repetition, which has no rhythm yet. One more is of those.
const FIRST_WINDOWS: usize = 12;
/// The lengths that windows take in turn, in seconds. The short ones stand for someone who has
/// just come into view.
const LENGTHS: [f64; 7] = [4.0, 1.6, 4.0, 2.6, 4.0, 4.0, 0.9];

/// How many clips an activity has in each round. Falls and their near misses vary most.
pub(super) fn clips_in_round(activity: Activity) -> u64 {
    match activity {
        Activity::Idle => 4,
        Activity::Fall => 4,
        Activity::LieDown => 2,
        _ => 1,
    }
}

/// The motion with this number, and its skeletons.
pub(super) fn rendered(activity: Activity, seed: u64) -> (Motion, SkeletonClip) {
    let motion = Motion::new(activity, seed);
    let clip = SkeletonClip::new(&motion, seed.wrapping_mul(31).wrapping_add(activity as u64));
    (motion, clip)
}

pub(super) fn features(clip: &SkeletonClip) -> Vec<Timed<KinematicFrame>> {
    let observe = |Timed { time, value }: &Timed<Option<Detection>>| {
        let seen =
            value.as_ref().map(|person| KinematicFrame::new(person.bounds, &person.skeletons));
        Timed { time: *time, value: seen.unwrap_or_default() }
    };
    clip.frames.iter().map(observe).collect()
}

/// Descriptors from the clip with this number, each with the activity at its window's end.
pub(super) fn of_clip(activity: Activity, seed: u64) -> Vec<(Vec<f32>, Activity)> {
    let (motion, clip) = rendered(activity, seed);
    let frames = features(&clip);

    let (mut candidates, mut negatives) = ([Vec::new(), Vec::new()], Vec::new());
    for step in 3..(motion.duration() / HOP) as usize {
        let length = LENGTHS[(step + (seed % 7) as usize) % LENGTHS.len()];
        let before = |seconds: f64| frames.partition_point(|frame| frame.time.seconds() <= seconds);
        let end = step as f64 * HOP;
        let (from, to) = (before(end - length), before(end));
        let posed = clip.frames[from..to].iter().filter(|frame| skeleton(frame).is_some());
        let mut seen = posed.map(|frame| frame.time.seconds());
        let Some((first, last)) = seen.next().zip(seen.next_back()) else { continue };
        let has_box = clip.frames[to - 1].value.is_some();
        let (label, is_clear) = label(motion.intervals(), first, end);
        if end - last >= 0.2 && !evident(motion.intervals(), label, last, has_box) {
            continue;
        }
        if is_clear {
            candidates[usize::from(label != activity)].push((&frames[from..to], label));
        }
        if label != Activity::Fall {
            negatives
                .push(((&frames[from..to], label), drop(&clip.frames[before(last - 1.2)..to])));
        }
    }
    // The hardest negatives of a fall are where the shoulders have just dropped, or seem to have,
    // even if it is not yet clear what they are.
    negatives.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut picked =
        Vec::from_iter(negatives.iter().step_by(3).take(HARD_PICKS).map(|hard| hard.0));
    picked
        .extend(candidates[0].get(seed as usize % FIRST_WINDOWS).filter(|_| activity.is_cyclic()));
    for (candidates, picks) in candidates.iter().zip(PICKS) {
        let picks = picks.min(candidates.len());
        for pick in 0..picks {
            let place = (pick * 16 + (seed % 16) as usize) * candidates.len() / (picks * 16);
            picked.push(candidates[place]);
        }
    }
    picked
        .iter()
        .filter_map(|&(window, label)| Some((Kinematics.describe(window)?, label)))
        .collect()
}

/// How far the shoulders end below their highest point, in pixels.
fn drop(frames: &[Timed<Option<Detection>>]) -> f32 {
    let rows = || frames.iter().filter_map(|f| Some(skeleton(f)?[Joint::LeftShoulder].position.y));
    rows().next_back().map_or(0.0, |last| last - rows().fold(last, f32::min))
}

fn skeleton(frame: &Timed<Option<Detection>>) -> Option<&Skeleton> {
    frame.value.as_ref()?.skeletons.first()
}

/// Whether an activity was well under way when the joints were last seen. A box shows the rest,
/// so less will do with one.
fn evident(intervals: &[Interval], activity: Activity, last_seen: f64, has_box: bool) -> bool {
    let share = if has_box { 0.35 } else { 0.65 };
    let under_way = |i: &Interval| last_seen > i.start + share * (i.end - i.start).min(1.2);
    activity == Activity::Idle || intervals.iter().any(|i| i.activity == activity && under_way(i))
}

/// The activity at a window's end, and whether that is clear: it is once enough of the activity has
/// been seen, and until a little after it ends.
fn label(intervals: &[Interval], from: f64, to: f64) -> (Activity, bool) {
    let Some(interval) = intervals.iter().rfind(|interval| interval.start + 0.15 < to) else {
        return (Activity::Idle, true);
    };
    let (seen, after) = (to.min(interval.end) - from.max(interval.start), to - interval.end);
    let length = interval.end - interval.start;
    let (needed, lingers) = match interval.activity {
        Activity::Fall => (0.9 * length.min(1.3), 1.3),
        Activity::Bend => ((0.25 * length).min(0.7), 0.1),
        activity if activity.is_cyclic() => (0.55, 0.2),
        _ => ((0.5 * length).min(1.0), 0.6),
    };
    if after > lingers + 0.5 || seen <= 0.0 {
        (Activity::Idle, true)
    } else {
        (interval.activity, seen >= needed && after <= lingers)
    }
}
