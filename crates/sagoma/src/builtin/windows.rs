//! Labelled windows of rendered skeletons.

use sagoma_represent::{Descriptor, Joint, KinematicFrame, Kinematics, Skeleton, Timed};
use sagoma_synth::{Activity, Detection, Interval, Motion, SkeletonClip};

/// Seconds between the ends of a clip's candidate windows.
const HOP: f64 = 0.11;
/// The windows of a clip that show its own activity, and those that show another.
const PICKS: [usize; 2] = [4, 2];
/// The further windows of a clip that look most like a fall and are not one.
const HARD_PICKS: usize = 2;
/// The lengths that windows take in turn, in seconds. The short ones stand for someone who has
/// just come into view.
const LENGTHS: [f64; 7] = [4.0, 1.6, 4.0, 2.6, 4.0, 4.0, 0.9];

/// How many clips an activity has in each round. Falls and their near misses vary most.
pub(super) fn clips_in_round(activity: Activity) -> u64 {
    match activity {
        Activity::Idle => 4,
        Activity::Fall => 3,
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

    let mut candidates = [Vec::new(), Vec::new()];
    for step in 3..(motion.duration() / HOP) as usize {
        let length = LENGTHS[(step + (seed % 7) as usize) % LENGTHS.len()];
        let before = |seconds: f64| frames.partition_point(|frame| frame.time.seconds() <= seconds);
        let end = step as f64 * HOP;
        let (from, to) = (before(end - length), before(end));
        let posed = clip.frames[from..to].iter().filter(|frame| skeleton(frame).is_some());
        let mut seen = posed.map(|frame| frame.time.seconds());
        let Some((first, last)) = seen.next().zip(seen.next_back()) else { continue };
        let has_box = clip.frames[to - 1].value.is_some();
        if let Some(label) = label(motion.intervals(), first, end)
            && (end - last < 0.2 || evident(motion.intervals(), label, last, has_box))
        {
            let drop = drop(&clip.frames[before(last - 1.2)..to]);
            candidates[usize::from(label != activity)].push((&frames[from..to], label, drop));
        }
    }
    // The hardest negatives of a fall are where the shoulders have just dropped, or seem to have.
    let mut others = Vec::from_iter(candidates.iter().flatten().filter(|c| c.1 != Activity::Fall));
    others.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut picked = Vec::from_iter(others.into_iter().step_by(3).take(HARD_PICKS));
    for (candidates, picks) in candidates.iter().zip(PICKS) {
        let picks = picks.min(candidates.len());
        for pick in 0..picks {
            let place = (pick * 16 + (seed % 16) as usize) * candidates.len() / (picks * 16);
            picked.push(&candidates[place]);
        }
    }
    picked
        .iter()
        .filter_map(|&&(window, label, _)| Some((Kinematics.describe(window)?, label)))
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

/// What a window teaches. An activity is named once enough of it has been seen, and until a
/// little after it ends. Windows at either edge teach nothing.
fn label(intervals: &[Interval], from: f64, to: f64) -> Option<Activity> {
    let Some(interval) = intervals.iter().rfind(|interval| interval.start + 0.15 < to) else {
        return Some(Activity::Idle);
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
        Some(Activity::Idle)
    } else {
        (seen >= needed && after <= lingers).then_some(interval.activity)
    }
}
