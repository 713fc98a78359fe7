//! Matching people between uncalibrated cameras.
//!
//! Two tracks in different cameras have an affinity: a weighted sum of how their movements
//! correlate over the last few seconds, how alike their colours are, and how far the classifier
//! says the same of them. Each term runs from −1 to 1, and is 0 where it is not known. Tracks are
//! merged by average linkage while the affinity is positive, never two of one camera.

use std::collections::{BTreeMap, VecDeque};

use sagoma_core::Scores;
use serde::{Deserialize, Serialize};

/// Movements are resampled at this step, in seconds, so that cameras may differ in rate.
const STEP: f64 = 0.125;
/// A correlation over this many samples counts half; over few it is mostly chance.
const HALF_TRUST_SAMPLES: f32 = 6.0;
/// The time constants, in seconds, of the running means of colour and of class probabilities.
const COLOUR_SECONDS: f64 = 1.5;
const CLASS_SECONDS: f64 = 0.15;
/// The Bhattacharyya coefficient of two colour histograms that speaks neither for nor against.
const NEUTRAL_COLOUR: f32 = 0.7;

/// Lively signals of one person correlate better than this, so less speaks against a match.
const NEUTRAL_CORRELATION: f32 = 0.25;
/// The summed variance of two signals at which they are half lively.
const LIVELY: f32 = 4.0;

/// A camera, and a track's id in it.
pub type TrackKey = (usize, u64);

/// What one camera sees of one person at one moment, in terms that other cameras share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cues {
    /// Signals that rise and fall together from any viewpoint, such as motion energy and vertical
    /// speed. Variation well under 1 is taken for noise.
    pub movement: Vec<f32>,
    /// A colour histogram that sums to 1; empty in grey video.
    pub colour: Vec<f32>,
}

/// The settings of a [`Matcher`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatchSettings {
    /// Movements are correlated over this many seconds.
    pub seconds: f64,
    /// The weight of colour, beside that of movement, which is 1.
    pub colour: f32,
    /// The weight of agreeing on the class.
    pub class: f32,
    /// Added to the affinity of tracks that are matched already.
    pub hysteresis: f32,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self { seconds: 4.0, colour: 0.6, class: 0.5, hysteresis: 0.2 }
    }
}

#[derive(Clone, Debug, Default)]
struct History {
    /// The index on the time grid of the last of `movements`.
    last_step: i64,
    movements: VecDeque<Vec<f32>>,
    colour: Vec<f32>,
    probabilities: Vec<f32>,
    time: f64,
    /// The index of its group in the latest matching.
    group: Option<usize>,
}

/// Decides which tracks of several cameras show one person.
///
/// ```
/// use sagoma_fuse::{Cues, Matcher, Scores};
///
/// let mut matcher = Matcher::default();
/// for step in 0..30 {
///     let time = f64::from(step) / 8.0;
///     // Two people who bob at different rates, with their ids swapped in the second camera.
///     for (track, rate) in [((0, 1), 2.0), ((0, 2), 5.0), ((1, 1), 5.0), ((1, 2), 2.0)] {
///         let cues = Cues { movement: vec![9.0 * (rate * time).sin() as f32], colour: Vec::new() };
///         matcher.observe(track, time, &cues, &Scores::default());
///     }
/// }
/// assert_eq!(matcher.groups(), [[(0, 1), (1, 2)], [(0, 2), (1, 1)]]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Matcher {
    settings: MatchSettings,
    tracks: BTreeMap<TrackKey, History>,
}

impl Matcher {
    /// A matcher that knows no track.
    pub fn new(settings: MatchSettings) -> Self {
        Self { settings, tracks: BTreeMap::new() }
    }

    /// Adds what a track shows at `time`, in seconds on a clock that the cameras share.
    /// `probabilities` are a classifier's, and may be empty.
    pub fn observe(&mut self, track: TrackKey, time: f64, cues: &Cues, probabilities: &Scores) {
        let (history, step) = (self.tracks.entry(track).or_default(), (time / STEP).round() as i64);
        let capacity = (self.settings.seconds / STEP) as usize;
        let missing = step.saturating_sub(history.last_step).clamp(0, capacity as i64) as usize;
        let missing = if history.movements.is_empty() { 1 } else { missing };
        history.movements.extend(std::iter::repeat_n(cues.movement.clone(), missing));
        history.movements.drain(..history.movements.len().saturating_sub(capacity));
        let elapsed = (time - history.time).max(0.0);
        blend(&mut history.colour, &cues.colour, elapsed / COLOUR_SECONDS);
        blend(&mut history.probabilities, probabilities, elapsed / CLASS_SECONDS);
        (history.last_step, history.time) = (step, time);
    }

    /// Forgets the tracks for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(TrackKey) -> bool) {
        self.tracks.retain(|&track, _| keep(track));
    }

    /// The tracks of each person, in order. A track that matches no other is a group alone.
    pub fn groups(&mut self) -> Vec<Vec<TrackKey>> {
        let (keys, histories): (Vec<TrackKey>, Vec<&History>) = self.tracks.iter().unzip();
        let count = keys.len();
        // Sums of affinities between groups. Minus infinity keeps one camera's tracks apart.
        let mut sums = vec![f32::NEG_INFINITY; count * count];
        let pairs = || (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        for (a, b) in pairs().filter(|&(a, b)| keys[a].0 != keys[b].0) {
            let affinity = self.affinity(histories[a], histories[b]);
            (sums[a * count + b], sums[b * count + a]) = (affinity, affinity);
        }
        let mut groups = Vec::from_iter(keys.iter().map(|&key| vec![key]));
        loop {
            let mean = |a: usize, b: usize| {
                sums[a * count + b] / (groups[a].len() * groups[b].len()) as f32
            };
            let open = pairs().filter(|&(a, b)| !groups[a].is_empty() && !groups[b].is_empty());
            let linked = open.map(|(a, b)| (mean(a, b), a, b)).filter(|link| link.0 > 0.0);
            let Some((_, a, b)) = linked.max_by(|x, y| x.0.total_cmp(&y.0)) else { break };
            let absorbed = std::mem::take(&mut groups[b]);
            groups[a].extend(absorbed);
            for other in 0..count {
                sums[a * count + other] += sums[b * count + other];
                sums[other * count + a] = sums[a * count + other];
            }
        }
        groups.retain(|group| !group.is_empty());
        for (index, group) in groups.iter_mut().enumerate() {
            group.sort_unstable();
            for &key in &*group {
                self.tracks.entry(key).and_modify(|history| history.group = Some(index));
            }
        }
        groups
    }

    fn affinity(&self, a: &History, b: &History) -> f32 {
        let MatchSettings { colour, class, hysteresis, .. } = self.settings;
        let alike = bhattacharyya(&a.colour, &b.colour)
            .map_or(0.0, |overlap| ((overlap - NEUTRAL_COLOUR) / (1.0 - NEUTRAL_COLOUR)).max(-1.0));
        let agree = bhattacharyya(&a.probabilities, &b.probabilities)
            .map_or(0.0, |overlap| 2.0 * overlap * overlap - 1.0);
        let matched = a.group.is_some() && a.group == b.group;
        correlation(a, b) + colour * alike + class * agree + hysteresis * f32::from(matched)
    }
}

/// Moves a running mean towards `values`, after so many time constants.
fn blend(mean: &mut Vec<f32>, values: &[f32], time_constants: f64) {
    if mean.len() == values.len() {
        let share = 1.0 - (-time_constants).exp() as f32;
        mean.iter_mut().zip(values).for_each(|(mean, value)| *mean += share * (value - *mean));
    } else {
        values.clone_into(mean);
    }
}

fn bhattacharyya(a: &[f32], b: &[f32]) -> Option<f32> {
    let overlap = a.iter().zip(b).map(|(a, b)| (a * b).max(0.0).sqrt());
    (!a.is_empty() && a.len() == b.len()).then(|| overlap.sum::<f32>().min(1.0))
}

/// The mean over the signals of their correlation while both tracks were in view, shrunk towards
/// 0 where it rests on few samples or on little variation.
fn correlation(a: &History, b: &History) -> f32 {
    let last = a.last_step.min(b.last_step);
    let [a, b] = [a, b].map(|history| {
        history.movements.iter().rev().skip(history.last_step.abs_diff(last) as usize)
    });
    let pairs = a.zip(b);
    let count = pairs.len() as f32;
    let signals = pairs.clone().map(|(a, b)| a.len().min(b.len())).min().unwrap_or(0);
    let of_signal = |signal: usize| {
        let mut sums = [0.0; 5];
        for (a, b) in pairs.clone().map(|(a, b)| (a[signal], b[signal])) {
            sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
        }
        let [a, b, aa, bb, ab] = sums.map(|sum| sum / count);
        let (first, second) = (aa - a * a, bb - b * b);
        let liveliness = (first + second) / (first + second + LIVELY);
        (ab - a * b) / ((first + 1.0) * (second + 1.0)).sqrt() - NEUTRAL_CORRELATION * liveliness
    };
    let total: f32 = (0..signals).map(of_signal).filter(|value| value.is_finite()).sum();
    total / signals.max(1) as f32 * count / (count + HALF_TRUST_SAMPLES)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three seconds of two cameras with one track each.
    fn matched(of: impl Fn(usize, f64) -> (f32, Vec<f32>, Vec<f32>)) -> bool {
        let mut matcher = Matcher::default();
        for (step, camera) in (0..24).flat_map(|step| [(step, 0), (step, 1)]) {
            let time = f64::from(step) * STEP;
            let (movement, colour, probabilities) = of(camera, time);
            let cues = Cues { movement: vec![movement], colour };
            matcher.observe((camera, 1), time, &cues, &probabilities.into());
        }
        matcher.groups().len() == 1
    }

    fn one_hot(index: usize) -> Vec<f32> {
        (0..2).map(|other| f32::from(other == index)).collect()
    }

    #[test]
    fn moving_together_outweighs_a_wrong_class() {
        assert!(matched(|camera, time| (9.0 * (3.0 * time).sin() as f32, vec![], one_hot(camera))));
    }

    #[test]
    fn other_movement_and_another_class_are_someone_else() {
        let rate = |camera| [3.0, 7.0][camera];
        assert!(!matched(|c: usize, time| (
            9.0 * (rate(c) * time).sin() as f32,
            vec![],
            one_hot(c)
        )));
    }

    #[test]
    fn still_people_are_told_apart_by_colour() {
        assert!(matched(|_, _| (0.0, one_hot(0), one_hot(0))));
        assert!(!matched(|camera, _| (0.0, one_hot(camera), one_hot(0))));
    }
}
