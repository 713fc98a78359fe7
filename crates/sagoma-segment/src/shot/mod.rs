//! Shot boundary detection: cuts, fades, blank frames and switched lights.
//!
//! A shot is a run of frames of one view. Each has its own state, such as a background model, so a
//! black frame or a title card is a shot of its own and leaves the scene's state alone. The best
//! earlier shot is kept, and resumed if its view comes back. The frames of a fade are in no shot.

mod thumbnail;

use sagoma_core::Frame;
use serde::{Deserialize, Serialize};

use self::thumbnail::Thumbnail;

/// Contrast that changes by this factor from one frame to the next may be fading.
const FADING_GAIN: f32 = 1.01;
/// Once it has changed by this factor in all, it is. Automatic exposure makes smaller steps.
const FADED_GAIN: f32 = 1.5;
/// A single step of up to this factor is a switched light, and not a fade.
const SWITCHED_GAIN: f32 = 3.0;
/// A fade has ended when the contrast is back to within this factor.
const RESTORED_GAIN: f32 = 1.04;
/// Or when this many frames have not continued it: then the light has been turned up or down.
const SETTLING_FRAMES: u32 = 3;
/// A plain shot that interrupts another is taken for a title card for up to this many frames.
const LONGEST_TITLE: u32 = 300;

/// The shot that is running, and the best of the earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shots<T> {
    current: Option<Shot<T>>,
    reserve: Option<Shot<T>>,
    previous: Option<Thumbnail>,
    /// Whether the previous frame gained contrast or lost it, if it did either.
    was_rising: Option<bool>,
    /// During a fade, the frames that have not continued it.
    fade: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shot<T> {
    state: T,
    /// Its latest frame that was not part of a change of contrast.
    keyframe: Thumbnail,
    frames: u32,
    /// Frames in which something moved.
    active_frames: u32,
}

impl<T> Shot<T> {
    /// Higher for the shot that is more likely to be the scene.
    fn rank(&self, most_frames: u32) -> (u32, bool) {
        (self.active_frames.min(most_frames), !self.keyframe.is_plain())
    }
}

/// What a frame is to its shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Continuity {
    /// It carries on from the frames before.
    Steady,
    /// The same view, in another light.
    Relit,
    /// It is part of a fade, or of a title card within a scene.
    NoScene,
    /// It shows a new view, for which the caller should [start](Shots::start) a shot.
    Cut,
}

impl<T> Default for Shots<T> {
    fn default() -> Self {
        Self { current: None, reserve: None, previous: None, was_rising: None, fade: None }
    }
}

fn is_within(gain: f32, factor: f32) -> bool {
    gain.max(gain.recip()) < factor
}

impl<T> Shots<T> {
    /// One shot that is already under way, of the view in `frame`.
    pub(crate) fn known(frame: &Frame<'_>, state: T) -> Self {
        let (keyframe, frames) = (Thumbnail::of(frame), LONGEST_TITLE);
        let shot = Shot { state, keyframe, frames, active_frames: frames };
        Self { current: Some(shot), ..Self::default() }
    }

    pub(crate) fn current(&self) -> Option<&T> {
        self.current.as_ref().map(|shot| &shot.state)
    }

    pub(crate) fn current_mut(&mut self) -> Option<&mut T> {
        self.current.as_mut().map(|shot| &mut shot.state)
    }

    /// The state of the shot with the most movement.
    pub(crate) fn main(&self) -> Option<&T> {
        self.shots().max_by_key(|shot| shot.rank(u32::MAX)).map(|shot| &shot.state)
    }

    pub(crate) fn states(&self) -> impl Iterator<Item = &T> {
        self.shots().map(|shot| &shot.state)
    }

    fn shots(&self) -> impl Iterator<Item = &Shot<T>> {
        self.reserve.iter().chain(&self.current)
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.shots().map(|shot| &shot.keyframe).chain(&self.previous).all(Thumbnail::is_sound)
    }

    /// Takes the next frame, in a packed format, and makes its shot the current one.
    pub(crate) fn follow(&mut self, frame: &Frame<'_>) -> Continuity {
        let now = Thumbnail::of(frame);
        let step = self.previous.as_ref().map(|previous| now.difference_from(previous));
        let gain = step.and_then(|step| step.gain).filter(|&gain| !is_within(gain, FADING_GAIN));
        let is_switched =
            self.was_rising.is_none() && gain.is_some_and(|gain| !is_within(gain, FADED_GAIN));
        let is_rising = gain.map(|gain| gain > 1.0);
        // Flicker rises and falls in turn, and a fade keeps its direction.
        let is_fading = is_rising.is_some() && self.was_rising != is_rising.map(|rising| !rising);
        self.was_rising = is_rising;
        self.fade = self.fade.map(|frames| frames.saturating_add(u32::from(!is_fading)));

        let is_fading_in = is_fading && is_rising == Some(true);
        if self.current.as_ref().is_some_and(|shot| shot.frames == 0) && is_fading_in {
            self.current = self.reserve.take();
            self.fade = Some(0);
        }
        let mut continuity =
            self.compare(&now, if is_switched { SWITCHED_GAIN } else { FADED_GAIN });
        if continuity == Continuity::Relit && step.is_none() {
            continuity = Continuity::Steady;
        }
        if let (Continuity::Steady | Continuity::Relit, Some(shot)) =
            (continuity, &mut self.current)
        {
            self.fade = None;
            shot.frames = shot.frames.saturating_add(1);
            let is_active =
                step.is_some_and(|step| step.has_motion && step.gain.is_some() && !is_fading);
            shot.active_frames = shot.active_frames.saturating_add(u32::from(is_active));
            if !is_fading || is_switched {
                shot.keyframe.clone_from(&now);
            }
            let interrupts = |scene: &Shot<T>| !scene.keyframe.is_plain();
            if shot.frames < LONGEST_TITLE
                && self.reserve.as_ref().is_some_and(interrupts)
                && now.is_plain()
            {
                continuity = Continuity::NoScene;
            }
        }
        self.previous = Some(now);
        continuity
    }

    /// Looks for the view of `now` in the current shot, and then in the reserve. Contrast that has
    /// changed by more than `most_gain` starts a fade.
    fn compare(&mut self, now: &Thumbnail, most_gain: f32) -> Continuity {
        let find = |shot: &Option<Shot<T>>| {
            let difference = now.difference_from(&shot.as_ref()?.keyframe);
            Some((difference.gain?, difference.is_relit))
        };
        let Some((gain, is_relit)) = find(&self.current).or_else(|| {
            let found = find(&self.reserve)?;
            std::mem::swap(&mut self.current, &mut self.reserve);
            self.fade = Some(0);
            Some(found)
        }) else {
            return Continuity::Cut;
        };
        let is_shown = match self.fade {
            Some(frames) => frames >= SETTLING_FRAMES || is_within(gain, RESTORED_GAIN),
            None => is_within(gain, most_gain),
        };
        if !is_shown {
            self.fade.get_or_insert(0);
            Continuity::NoScene
        } else if is_relit {
            Continuity::Relit
        } else {
            Continuity::Steady
        }
    }

    /// Starts a shot at the latest frame. Of the two before it, the one with more frames of movement
    /// is kept, or the later one if both have `enough_frames`.
    pub(crate) fn start(&mut self, state: T, enough_frames: u32) -> &mut T {
        let earlier = [self.reserve.take(), self.current.take()].into_iter().flatten();
        self.reserve = earlier.max_by_key(|shot| shot.rank(enough_frames));
        self.fade = None;
        let keyframe = self.previous.clone().expect("a frame was followed");
        &mut self.current.insert(Shot { state, keyframe, frames: 0, active_frames: 0 }).state
    }
}
