//! What is known of one scene, and the steps that each frame goes through.

use sagoma_core::{Frame, Mask};
use serde::{Deserialize, Serialize};

use super::SceneSettings;
use super::background::Background;
use super::clean::Doubtful;
use super::exposure::{Exposure, probe_places};
use super::history::{History, Residents};

use super::resident::paint_out;
use super::review::{GHOST_SECONDS, View};
use super::sets::{add, copy, subtract};
use super::shake::Offset;
use super::stillness::{Stillness, TICK};
use super::workspace::Workspace;
use crate::Error;
use crate::layout::Layout;
use crate::mixture::Rule;

/// The deviation of a new component, as a distance between colours.
const INITIAL_DEVIATION: f32 = 6.0;
/// The deviation of a pixel whose colour is a guess.
const GUESSED_DEVIATION: f32 = 8.0;
/// The least deviation, which covers the flicker of compression in a scene without noise.
const LEAST_DEVIATION: f32 = 4.0;
/// A median difference beyond this is a change in the scene, and not noise.
const MOST_NOISE: usize = 24;
/// Components are background until their weights add up to this.
const BACKGROUND_SHARE: f32 = 0.9;
/// Each frame teaches one row in this many.
const INTERLEAVE: u32 = 3;
/// A first picture counts as this many frames, while the model is too young for its learning rate.
const FIRST_WEIGHT: u32 = 4;
/// A model that has seen a whole clip counts as this many frames, which ends the quick start.
const SETTLED_STEPS: u32 = 200;
/// Pixels this near to the foreground are not learned, since its outline is uncertain.
const HALO: usize = 2;
/// When this share of the frame has changed, the lights or the camera have, and the model starts
/// again.
const FLOOD_SHARE: f32 = 0.7;
/// Across a change of light, people are looked for within the frame's height over this.
const STEP_DIVISOR: usize = 20;
/// Beyond this gain either way, the background moves to the camera's exposure.
const MOST_GAIN: f32 = 2.0;
/// The background may hold a person for this many seconds after it was taken from a frame.
const DOUBT_SECONDS: f32 = 20.0;
/// Most residents show themselves within this many seconds.
const EARLY_SECONDS: f32 = 2.0;
/// More doubtful blobs at once than this are leaves or water, and not one person's limbs.
const MOST_UNREST: f32 = 9.0;
/// Two people who sway can make that many too. This many leave no doubt.
const FOLIAGE_UNREST: f32 = 3.0 * MOST_UNREST;
/// Unrest fades over about this many seconds, which outlasts a lull in the wind.
const UNREST_SECONDS: f32 = 5.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Model {
    pub background: Background,
    /// The latest mask, in the background's coordinates.
    pub foreground: Mask,
    offset: Offset,
    exposure: Exposure,
    /// Where the background is a guess, because a resident stood there.
    guessed: Mask,
    stillness: Stillness,
    history: History,
    /// Frames learned.
    steps: u32,
    /// Seconds since the last review.
    overdue: f32,
    /// For how many more seconds residents and their ghosts are looked for.
    doubt: f32,
    /// The recent peak in the number of doubtful blobs.
    unrest: f32,
}

fn rule(settings: &SceneSettings, initial: f32, noise: f32) -> Rule {
    let least = LEAST_DEVIATION.max(noise);
    Rule::new(settings.threshold, initial, least, BACKGROUND_SHARE).stressing_chroma()
}

impl Model {
    pub(super) fn from_frame(
        frame: &Frame<'_>,
        settings: &SceneSettings,
        work: &mut Workspace,
    ) -> Self {
        work.fit(Layout::of(frame));
        Exposure::default().correct(work.instructions, frame, &mut work.picture);
        Self::from_picture(settings, work)
    }

    /// A model whose background is the workspace's picture.
    pub(super) fn from_picture(settings: &SceneSettings, work: &Workspace) -> Self {
        let (picture, rule) = (&work.picture, rule(settings, INITIAL_DEVIATION, 0.0));
        Self {
            background: Background::new(work.instructions, picture, &rule),
            foreground: Mask::new(picture.size()),
            offset: Offset::default(),
            exposure: Exposure::default(),
            guessed: Mask::new(picture.size()),
            stillness: Stillness::new(picture.layout()),
            history: History::new(picture.size()),
            steps: 0,
            overdue: 0.0,
            doubt: DOUBT_SECONDS,
            unrest: 0.0,
        }
    }

    /// Takes the background to be empty of people.
    pub(super) fn trusted(self) -> Self {
        Self { doubt: 0.0, ..self }
    }

    /// Keeps the background and forgets the frames, to start a clip from its beginning.
    pub(super) fn rewound(mut self) -> Self {
        self.history.rewind();
        // Foliage has still to be learned, and needs the quick start.
        self.steps = if self.unrest > FOLIAGE_UNREST { 0 } else { SETTLED_STEPS };
        let layout = self.background.layout();
        Self { foreground: Mask::new(layout.size), stillness: Stillness::new(layout), ..self }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.background.validate()?;
        let layout = self.background.layout();
        Error::check_state("exposure", self.exposure.is_sound())?;
        Error::check_state("offset", self.offset.fits(layout.size))?;
        Error::check_state(
            "masks",
            [self.foreground.size(), self.guessed.size()] == [layout.size; 2],
        )?;
        Error::check_state("history", self.history.fits(layout.size))?;
        Error::check_state(
            "timers",
            self.stillness.fits(layout)
                && [self.overdue, self.doubt, self.unrest].iter().all(|value| value.is_finite()),
        )
    }

    /// Makes the workspace's picture the frame, at the background's exposure and position.
    pub(super) fn register(&mut self, frame: &Frame<'_>, work: &mut Workspace) {
        work.fit(self.background.layout());
        let (instructions, picture, background) =
            (work.instructions, &mut work.picture, &self.background.picture);
        // The previous frame's exposure is nearly always good enough, and the frame is in the cache
        // for the fit once it has been read in order.
        let before = self.exposure;
        before.correct(instructions, frame, picture);
        self.offset.follow(instructions, picture, background);
        self.exposure.fit(instructions, (frame, self.offset), background, &self.foreground);
        if self.exposure.differs_from(&before) {
            self.exposure.correct(instructions, frame, picture);
            self.offset.follow(instructions, picture, background);
        }
        self.offset.align(picture, background);
        self.exposure.restore_highlights(instructions, picture, background);
    }

    /// Finds the foreground of the workspace's picture.
    pub(super) fn detect(&mut self, settings: &SceneSettings, work: &mut Workspace) {
        let mut counts = [0_u32; MOST_NOISE + 1];
        for (x, y) in probe_places(&self.foreground) {
            let distance = work.picture.get(x, y).distance(self.background.picture.get(x, y));
            counts[MOST_NOISE.min(distance as usize)] += 1;
        }
        let half = counts.iter().sum::<u32>() / 2;
        let median = (0..MOST_NOISE).find(|&level| counts[..=level].iter().sum::<u32>() >= half);
        work.noise = median.unwrap_or(MOST_NOISE) as f32;

        let rule = rule(settings, INITIAL_DEVIATION, work.noise);
        let inputs = (&work.picture, &mut self.background.mixture, &rule);
        work.surprise.measure(work.instructions, inputs, settings.darkest_shadow, &self.foreground);
        let pictures = (&work.picture, &self.background.picture);
        let doubtful = if self.may_have_residents() { Doubtful::Kept } else { Doubtful::Dropped };
        let failed = work.cleaner.clean(
            &work.surprise,
            pictures,
            (settings.smallest_size, doubtful),
            &mut self.foreground,
        );
        self.unrest = self.unrest.max(failed as f32);
    }

    /// Takes into the background all that a change of light has altered, away from known foreground.
    pub(super) fn relight(&mut self, settings: &SceneSettings, work: &mut Workspace) {
        let mut known = self.foreground.clone();
        work.morphology.dilate(&mut known, self.foreground.size().height / STEP_DIVISOR);
        let rule = rule(settings, INITIAL_DEVIATION, 0.0);
        let inputs = (&work.picture, &mut self.background.mixture, &rule);
        work.surprise.measure(work.instructions, inputs, 1.0, &self.foreground);
        work.picked.clone_from(&work.surprise.changed);
        work.morphology.dilate(&mut work.picked, HALO);
        let pictures = (&work.picture, &self.background.picture);
        super::relight::relight_behind(&known, pictures, &mut work.painted, &mut work.picked);
        self.background.replace(work.instructions, &work.painted, &work.picked, &rule);
    }

    fn may_have_residents(&self) -> bool {
        self.doubt > 0.0 && self.unrest <= MOST_UNREST
    }

    /// Makes `mask` the answer for the latest frame, in that frame's coordinates.
    pub(super) fn report(&self, work: &mut Workspace, mask: &mut Mask) {
        copy(&mut work.picked, &self.foreground);
        subtract(&mut work.picked, &self.history.flicker);
        add(&mut work.picked, &self.history.haunts);
        self.offset.restore(&work.picked, mask);
    }

    /// Adds the latest mask to the history, and studies that.
    pub(super) fn remember(&mut self, batch: bool, work: &mut Workspace) {
        self.history.record(&self.foreground);
        // At the start nothing has had the time to be still, which does not make it restless.
        let has_just_begun = !batch && self.doubt > DOUBT_SECONDS - 2.0 * GHOST_SECONDS;
        let seconds = if has_just_begun { 0.0 } else { GHOST_SECONDS };
        self.stillness.select(work.instructions, &self.foreground, seconds, &mut work.picked);
        let residents =
            if self.may_have_residents() { Residents::Possible } else { Residents::RuledOut };
        self.history.study(&work.picked, residents, &mut work.study);
    }

    /// Learns from `frame`, which has been registered and detected, `seconds` after the last.
    pub(super) fn learn(
        &mut self,
        frame: &Frame<'_>,
        seconds: f32,
        settings: &SceneSettings,
        work: &mut Workspace,
    ) {
        if work.surprise.changed.count() as f32 > FLOOD_SHARE * frame.size().area() as f32 {
            *self = Self::from_frame(frame, settings, work);
            return;
        }
        self.doubt = (self.doubt - seconds).max(0.0);
        self.unrest *= (-seconds / UNREST_SECONDS).exp();
        let due = self.overdue + seconds;
        self.overdue = due % TICK;
        if self.doubt > 0.0 && self.unrest <= FOLIAGE_UNREST && self.is_search_due(seconds, due) {
            self.find_residents(settings, work);
        }
        if due >= TICK {
            self.review(due, settings, work);
            self.remember(false, work);
        }

        let share = -(-settings.learning_rate * seconds * INTERLEAVE as f32).exp_m1();
        self.teach(share, settings, work);
        let overall = self.exposure.overall();
        if overall.gain.max(overall.gain.recip()) > MOST_GAIN {
            self.background.expose(overall);
            self.exposure = Exposure::default();
        }
    }

    /// At the very start a walker is still joined to their ghost, and each frame counts. Then each
    /// review brings a search for residents, and later only each half second.
    fn is_search_due(&self, seconds: f32, since_review: f32) -> bool {
        let is_early = self.doubt > DOUBT_SECONDS - EARLY_SECONDS;
        self.steps < FIRST_WEIGHT
            || if is_early { since_review >= TICK } else { self.doubt % 0.5 < seconds }
    }

    /// Teaches the mixtures all but the foreground, in the rows whose turn it is.
    fn teach(&mut self, share: f32, settings: &SceneSettings, work: &mut Workspace) {
        // The count must keep moving, for the turns and the dither, long after the quick start.
        self.steps = self.steps.checked_add(1).unwrap_or(u32::MAX / 2);
        let (round, turn) = (self.steps / INTERLEAVE, self.steps % INTERLEAVE);
        let quick_start = 0.5 / (round + FIRST_WEIGHT) as f32;
        let rule =
            rule(settings, INITIAL_DEVIATION, work.noise).learning(share.max(quick_start), round);
        copy(&mut work.picked, &self.foreground);
        subtract(&mut work.picked, &self.history.flicker);
        work.morphology.dilate(&mut work.picked, HALO);
        let rows = (turn as usize..self.foreground.size().height).step_by(INTERLEAVE as usize);
        self.background.learn(work.instructions, &work.picture, rows, &work.picked, &rule);
    }

    /// Moves stale foreground into the background, `seconds` after the last review.
    pub(super) fn review(&mut self, seconds: f32, settings: &SceneSettings, work: &mut Workspace) {
        self.stillness.advance(work.instructions, &work.picture, seconds, work.noise);
        if self.foreground.is_empty() {
            return;
        }
        let view = View {
            instructions: work.instructions,
            picture: &work.picture,
            background: &self.background.picture,
            foreground: &self.foreground,
            stillness: &self.stillness,
        };
        let stale = &mut work.picked;
        if work.reviewer.find_stale(view, settings.hold_seconds, stale) {
            self.doubt = DOUBT_SECONDS;
        }
        if self.doubt > 0.0 || !self.guessed.is_empty() {
            work.reviewer.find_leftovers(view, &mut self.guessed, stale);
        }
        subtract(&mut self.foreground, stale);
        work.morphology.dilate(stale, HALO);
        subtract(stale, &self.foreground);
        self.background.replace(
            work.instructions,
            &work.picture,
            stale,
            &rule(settings, INITIAL_DEVIATION, work.noise),
        );
    }

    /// Takes the people whom the workspace's picture shows to have moved out of the background.
    pub(super) fn find_residents(&mut self, settings: &SceneSettings, work: &mut Workspace) {
        let moved = [&self.foreground, &self.history.haunts];
        work.residents.find(&self.background.picture, &work.picture, moved, &mut work.picked);
        if !work.picked.is_empty() {
            self.evict(settings, work);
            self.history.forget();
            self.detect(settings, work);
        }
    }

    /// Replaces the background with a guess in the pixels that the workspace has picked.
    pub(super) fn evict(&mut self, settings: &SceneSettings, work: &mut Workspace) {
        work.painted.clone_from(&self.background.picture);
        paint_out(&mut work.painted, &work.picked, &mut work.repainted);
        add(&mut self.guessed, &work.repainted);
        work.morphology.close(&mut self.guessed, HALO);
        let rule = rule(settings, GUESSED_DEVIATION, work.noise);
        self.background.replace(work.instructions, &work.painted, &work.repainted, &rule);
    }
}
