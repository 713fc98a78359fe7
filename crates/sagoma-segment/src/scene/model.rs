//! What is known of one scene, and the order of the stages that each frame goes through.

use sagoma_core::{Frame, InstructionSet, Mask};
use serde::{Deserialize, Serialize};

use super::SceneSettings;
use super::background::{Background, HALO, Sensitivity};
use super::bootstrap::{BodyFinder, Bootstrap, EnvelopeFinder, Inpainter, NewEnvelopes};
use super::change::{self, ChangeMap};
use super::clean::{Cleaner, Doubtful};
use super::flicker::FlickerDetector;
use super::ghosts::{Evidence, GHOST_SECONDS, GhostFinder};
use super::history::{History, Sweep};
use super::picture::Picture;
use super::register::Registration;
use super::relight::Relighter;
use super::stillness::{Stillness, TICK};
use crate::clock::Ticker;
use crate::{Error, Morphology};

/// When this share of the frame has changed, the camera has turned, and the model starts again.
const TURNED_SHARE: f32 = 0.7;
/// Someone who covers this share of the frame changes its brightness themselves, and hides too much
/// for the light behind them to be guessed.
const CLOSE_UP_SHARE: f32 = 0.15;
/// At the very start a walker is still joined to their ghost, so this many frames are each searched.
const FIRST_FRAMES: u32 = 4;
/// After this many frames the background knows the scene's noise, and frames may be skipped.
const WARM_FRAMES: u32 = 12;

/// The stages, with their buffers. They hold nothing from one frame to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Stages {
    pub instructions: InstructionSet,
    pub bodies: BodyFinder,
    changes: ChangeMap,
    cleaner: Cleaner,
    relighter: Relighter,
    ghosts: GhostFinder,
    inpainter: Inpainter,
    flicker: FlickerDetector,
    envelopes: EnvelopeFinder,
    morphology: Morphology,
    sweep: Sweep,
    still: Mask,
    spared: Mask,
    reported: Mask,
}

/// All masks and pictures are in the background's coordinates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Model {
    pub background: Background,
    /// The latest frame's, after clean-up.
    pub foreground: Mask,
    registration: Registration,
    /// The median distance of the latest frame from the background, away from the foreground.
    noise: f32,
    stillness: Stillness,
    /// Times the stages that run only a few times a second.
    ticker: Ticker,
    history: History,
    flicker: Mask,
    bootstrap: Bootstrap,
    envelopes: Mask,
    /// Where the background is a guess, because someone stood there.
    inpainted: Mask,
}

impl Model {
    /// A model whose background is `picture`.
    pub(super) fn new(
        picture: &Picture,
        bootstrap: Bootstrap,
        settings: &SceneSettings,
        stages: &Stages,
    ) -> Self {
        let sensitivity = Sensitivity { threshold: settings.threshold, noise: 0.0 };
        let empty = Mask::new(picture.size());
        Self {
            background: Background::new(stages.instructions, picture, sensitivity),
            foreground: empty.clone(),
            registration: Registration::default(),
            noise: 0.0,
            stillness: Stillness::new(picture.layout()),
            ticker: Ticker::default(),
            history: History::default(),
            flicker: empty.clone(),
            bootstrap,
            envelopes: empty.clone(),
            inpainted: empty,
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.background.validate()?;
        let layout = self.background.layout();
        let masks = [&self.foreground, &self.flicker, &self.envelopes, &self.inpainted];
        Error::check_state("registration", self.registration.fits(layout.size))?;
        Error::check_state("masks", masks.iter().all(|mask| mask.size() == layout.size))?;
        Error::check_state("history", self.history.fits(layout.size))?;
        Error::check_state("timers", self.stillness.fits(layout) && self.bootstrap.is_sound())
    }

    /// Keeps the background and forgets the frames, to start a clip from its beginning.
    pub(super) fn rewound(mut self) -> Self {
        // Samples from all over a clip would mix with the masks of its start, and a walker's whole
        // path could pass for one place.
        if self.envelopes.is_empty() {
            self.history.clear();
        }
        // Foliage has still to be learned, and needs the quick start.
        if !self.bootstrap.has_foliage() {
            self.background.settle();
        }
        let layout = self.background.layout();
        Self { foreground: Mask::new(layout.size), stillness: Stillness::new(layout), ..self }
    }

    fn sensitivity(&self, settings: &SceneSettings) -> Sensitivity {
        Sensitivity { threshold: settings.threshold, noise: self.noise }
    }

    /// Makes `picture` the frame, at the background's exposure and position.
    pub(super) fn register(&mut self, frame: &Frame<'_>, stages: &Stages, picture: &mut Picture) {
        let known = (&self.background.picture, &self.foreground);
        self.registration.register(stages.instructions, frame, known, picture);
    }

    /// Brings the background to the light of `picture`, behind the foreground too.
    pub(super) fn relight(
        &mut self,
        picture: &Picture,
        settings: &SceneSettings,
        stages: &mut Stages,
    ) {
        if self.foreground.count() as f32 > CLOSE_UP_SHARE * picture.size().area() as f32 {
            return;
        }
        let Stages { instructions, changes, relighter, .. } = stages;
        let sensitivity = Sensitivity { threshold: settings.threshold, noise: 0.0 };
        changes.measure(
            *instructions,
            (picture, &mut self.background),
            sensitivity,
            1.0,
            &self.foreground,
        );
        let pictures = (picture, &self.background.picture);
        let (relit, part) = relighter.relight(pictures, &changes.changed, &self.foreground);
        self.background.replace(*instructions, relit, part, sensitivity.rule());
    }

    /// Finds the foreground of `picture`, and tells whether that still shows this scene.
    pub(super) fn detect(
        &mut self,
        picture: &Picture,
        settings: &SceneSettings,
        stages: &mut Stages,
    ) -> bool {
        let Stages { instructions, changes, cleaner, .. } = stages;
        self.noise = change::noise(picture, &self.background.picture, &self.foreground);
        let (sensitivity, darkest) = (self.sensitivity(settings), settings.darkest_shadow);
        changes.measure(
            *instructions,
            (picture, &mut self.background),
            sensitivity,
            darkest,
            &self.foreground,
        );
        let doubtful =
            if self.bootstrap.expects_limbs() { Doubtful::Kept } else { Doubtful::Dropped };
        let (pictures, limits) =
            ((picture, &self.background.picture), (settings.smallest_size, doubtful));
        self.bootstrap.note_clutter(cleaner.clean(changes, pictures, limits, &mut self.foreground));
        changes.changed.count() as f32 <= TURNED_SHARE * picture.size().area() as f32
    }

    /// Learns from `picture`, whose foreground has been found, `seconds` after the last.
    pub(super) fn learn(
        &mut self,
        picture: &Picture,
        seconds: f32,
        settings: &SceneSettings,
        stages: &mut Stages,
    ) {
        let is_search_due =
            self.bootstrap.advance(seconds) || self.background.frames() < FIRST_FRAMES;
        if is_search_due && self.bootstrap.is_running() && !self.bootstrap.has_foliage() {
            self.recover_bodies(picture, settings, stages);
        }
        if let Some(seconds) = self.ticker.advance(seconds, TICK) {
            self.remove_ghosts(picture, seconds, settings, stages);
            self.find_repetitions(stages);
        }
        stages.spared.clone_from(&self.foreground);
        stages.spared.subtract(&self.flicker);
        stages.morphology.dilate(&mut stages.spared, HALO);
        let (rate, sensitivity) = (settings.learning_rate * seconds, self.sensitivity(settings));
        self.background.learn(stages.instructions, (picture, &stages.spared), rate, sensitivity);
        if let Some(response) = self.registration.take_drift() {
            self.background.expose(response);
        }
    }

    /// Makes `mask` the answer for the latest frame, in that frame's coordinates.
    pub(super) fn report(&self, stages: &mut Stages, mask: &mut Mask) {
        stages.reported.clone_from(&self.foreground);
        stages.reported.subtract(&self.flicker);
        stages.reported.union_with(&self.envelopes);
        self.registration.restore(&stages.reported, mask);
    }

    /// If the scene is empty, the change in a frame's levels that cannot make foreground.
    pub(super) fn idle_tolerance(&self, settings: &SceneSettings) -> Option<f32> {
        let masks = [&self.foreground, &self.flicker, &self.envelopes];
        let is_idle =
            self.background.frames() >= WARM_FRAMES && masks.into_iter().all(Mask::is_empty);
        is_idle.then(|| {
            0.8 * self.sensitivity(settings).rule().least_limit() * self.registration.gain()
        })
    }

    /// Moves ghosts, and what has been still for too long, into the background, `seconds` after the
    /// last time.
    pub(super) fn remove_ghosts(
        &mut self,
        picture: &Picture,
        seconds: f32,
        settings: &SceneSettings,
        stages: &mut Stages,
    ) {
        let instructions = stages.instructions;
        self.stillness.advance(instructions, picture, seconds, self.noise);
        if self.foreground.is_empty() {
            return;
        }
        let (background, foreground) = (&self.background.picture, &self.foreground);
        let evidence =
            Evidence { instructions, picture, background, foreground, stillness: &self.stillness };
        let is_bootstrapping = self.bootstrap.is_running();
        let stale = stages.ghosts.find(
            evidence,
            settings.hold_seconds,
            is_bootstrapping,
            &mut self.inpainted,
        );
        if stale.has_object {
            self.bootstrap.restart();
        }
        self.foreground.subtract(stale.pixels);
        stages.morphology.dilate(stale.pixels, HALO);
        stale.pixels.subtract(&self.foreground);
        self.background.replace(
            instructions,
            picture,
            stale.pixels,
            self.sensitivity(settings).rule(),
        );
    }

    /// Adds the foreground to the history, and brings the flicker and the envelopes up to date.
    pub(super) fn find_repetitions(&mut self, stages: &mut Stages) {
        let Stages { instructions, sweep, still, flicker, envelopes, .. } = stages;
        self.history.record(&self.foreground);
        if !self.history.sweep(sweep) {
            return;
        }
        self.stillness.select(*instructions, &self.foreground, GHOST_SECONDS, still);
        flicker.update((&self.history, sweep), still, &mut self.flicker);
        let new = if self.bootstrap.expects_limbs() {
            NewEnvelopes::Allowed
        } else {
            NewEnvelopes::Refused
        };
        envelopes.update((&self.history, sweep), &self.flicker, new, &mut self.envelopes);
    }

    /// Takes the people whom `picture` shows to have moved out of the background.
    pub(super) fn recover_bodies(
        &mut self,
        picture: &Picture,
        settings: &SceneSettings,
        stages: &mut Stages,
    ) {
        let bodies = stages.bodies.find(
            &self.background.picture,
            picture,
            &self.foreground,
            &self.envelopes,
        );
        if let Some(bodies) = bodies.cloned() {
            self.inpaint(&bodies, settings, stages);
            self.history.clear();
            self.envelopes.reset(picture.size());
            self.detect(picture, settings, stages);
        }
    }

    /// Replaces the background behind `bodies` with a guess.
    pub(super) fn inpaint(&mut self, bodies: &Mask, settings: &SceneSettings, stages: &mut Stages) {
        let (guess, changed) = stages.inpainter.inpaint(&self.background.picture, bodies);
        self.inpainted.union_with(changed);
        stages.morphology.close(&mut self.inpainted, HALO);
        let rule = self.sensitivity(settings).rule_for_a_guess();
        self.background.replace(stages.instructions, guess, changed, rule);
    }
}
