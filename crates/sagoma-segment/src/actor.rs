//! Actor selection: which of the tracked people a clip is about.

use std::collections::BTreeMap;

use sagoma_core::{Detection, FramePair, Rect, Silhouette, Size};

/// A change of this many grey levels may be the sensor's or the codec's.
const NOISE: u8 = 6;

/// How much a silhouette's pixels changed between two grey frames: the sum of their absolute
/// differences, in grey levels above noise. Pixels outside the frames do not count.
pub fn motion_energy(silhouette: &Silhouette, frames: &FramePair<'_>) -> u64 {
    let height = frames.before.size().height.min(frames.after.size().height);
    let changes = silhouette.runs().iter().filter(|run| run.row() < height).map(|run| {
        let [before, after] = [frames.before, frames.after]
            .map(|frame| frame.row(run.row()).get(run.columns().start..).unwrap_or_default());
        let pairs = before.iter().zip(after).take(run.length());
        u64::from(pairs.map(|(a, b)| u32::from(a.abs_diff(*b).saturating_sub(NOISE))).sum::<u32>())
    });
    changes.sum()
}

/// The settings of an [`ActorSelector`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ActorSettings {
    /// A track with this share of the main actor's salience is a partner, not a bystander.
    pub partner_share: f32,
    /// Any other track within this many of the actors' heights is a fragment of them.
    pub fragment_distance: f32,
}

impl Default for ActorSettings {
    fn default() -> Self {
        Self { partner_share: 0.2, fragment_distance: 0.15 }
    }
}

/// Picks out the people whom a clip is about, and leaves out passers-by.
///
/// Show it every frame's people, then ask it for each frame's actor. A track's salience is the
/// geometric mean of its summed area and its summed [`motion_energy`]: by area alone a door left
/// open would win, and by motion alone a calm partner would be lost.
///
/// ```
/// use sagoma_core::{Detection, Run, Size};
/// use sagoma_segment::ActorSelector;
///
/// let person = |id, left: usize, height: usize| {
///     Detection::from_silhouette(id, (0..height).map(|y| Run::new(y, left..left + height / 3)).collect())
/// };
/// let (near, far) = (person(1, 10, 90), person(2, 150, 9));
/// let people = [near.clone(), far];
/// let mut selector = ActorSelector::default();
/// selector.add(&people, None);
/// assert_eq!(selector.actor(&people, Size::new(160, 120)), Some(near));
/// ```
#[derive(Clone, Debug, Default)]
pub struct ActorSelector {
    settings: ActorSettings,
    /// For each id, the sums of its area and of its motion energy.
    totals: BTreeMap<u64, (f32, f32)>,
    highest_salience: f32,
}

impl ActorSelector {
    /// A selector that has seen nobody.
    pub fn new(settings: ActorSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Counts the people of one frame. Those with no silhouette are passed over.
    pub fn add(&mut self, people: &[Detection], frames: Option<&FramePair<'_>>) {
        for person in people {
            let Some(silhouette) = &person.silhouette else { continue };
            let (area, energy) = self.totals.entry(person.id).or_default();
            *area += silhouette.area() as f32;
            *energy += frames.map_or(0, |frames| motion_energy(silhouette, frames)) as f32;
            self.highest_salience = self.highest_salience.max(self.salience(person.id));
        }
    }

    fn salience(&self, id: u64) -> f32 {
        self.totals.get(&id).map_or(0.0, |(area, energy)| (area * (energy + 1.0)).sqrt())
    }

    /// The actors among one frame's people and their fragments, merged into one detection with
    /// the id of the most salient. Where no actor is in view, the largest person is taken.
    pub fn actor(&self, people: &[Detection], frame: Size) -> Option<Detection> {
        let least = self.settings.partner_share * self.highest_salience;
        let is_actor = |person: &&Detection| {
            person.members.iter().chain([&person.id]).any(|&id| self.salience(id) >= least)
        };
        let area = |person: &&Detection| person.silhouette.as_ref().map_or(0, Silhouette::area);
        let region = people.iter().filter(is_actor).map(|person| person.bounds).reduce(Rect::union);
        let region = region.or_else(|| Some(people.iter().max_by_key(area)?.bounds))?;
        let margin = self.settings.fragment_distance * region.height as f32;
        let region = region.grown(margin as usize, frame);

        let mut parts = Vec::from_iter(people);
        parts.retain(|person| person.bounds.intersection(region).area() > 0);
        parts.sort_by(|a, b| self.salience(b.id).total_cmp(&self.salience(a.id)));
        let runs = parts.iter().flat_map(|part| &part.silhouette).flat_map(Silhouette::runs);
        let mut actor = Detection::from_silhouette(parts.first()?.id, runs.copied().collect());
        actor.skeletons = parts.iter().flat_map(|part| &part.skeletons).copied().collect();
        Some(actor)
    }
}
