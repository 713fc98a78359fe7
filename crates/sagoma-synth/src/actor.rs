//! A figure with a place and a script.

use crate::body::leftward;
use crate::pose::Pose;
use crate::{Action, Figure, Motion, Vector, ease};

/// Seconds in which one action blends into the next.
const BLEND: f32 = 0.3;
/// The same after sitting or lying on the floor.
const GETTING_UP: f32 = 1.2;

/// One line of an actor's script.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What is done.
    pub action: Action,
    /// Seconds at which it begins.
    pub start: f64,
    /// Seconds at which it ends.
    pub end: f64,
    /// The azimuth that the actor faces meanwhile.
    pub heading: f32,
}

/// An animated figure with a script of actions. The last action goes on past the script's end.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub(crate) figure: Figure,
    origin: Vector,
    heading: f32,
    script: Vec<Step>,
    motion: Option<Motion>,
}

/// An actor at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BodyState {
    pub(crate) pose: Pose,
    pub(crate) position: Vector,
    pub(crate) heading: f32,
}

impl Actor {
    /// Stands in the middle of the floor, facing azimuth 0.
    pub fn new(figure: Figure) -> Self {
        Self { figure, origin: Vector::zeros(), heading: 0.0, script: Vec::new(), motion: None }
    }

    /// Starts from this point of the floor, which may be out of sight.
    #[must_use]
    pub fn at(self, x: f32, z: f32) -> Self {
        Self { origin: Vector::new(x, 0.0, z), ..self }
    }

    /// Faces this azimuth in the steps that are added next. From azimuth 0, 90 is to the right.
    #[must_use]
    pub fn facing(self, heading: f32) -> Self {
        Self { heading, ..self }
    }

    /// Adds a step to the script.
    #[must_use]
    pub fn then(mut self, action: Action, seconds: f64) -> Self {
        let start = self.duration();
        let end = start + seconds.max(0.0);
        self.script.push(Step { action, start, end, heading: self.heading });
        self
    }

    /// Plays a [`Motion`] in place of a script, from the present place and heading.
    #[must_use]
    pub fn performing(self, motion: Motion) -> Self {
        Self { motion: Some(motion), script: Vec::new(), ..self }
    }

    /// Moves the start so that the script so far is halfway along its way at the present start.
    #[must_use]
    pub fn centred(mut self) -> Self {
        self.origin -= (self.state(self.duration()).position - self.origin) / 2.0;
        self
    }

    /// The steps in order, which are the true events.
    pub fn script(&self) -> &[Step] {
        &self.script
    }

    /// Seconds until the script or the motion ends.
    pub fn duration(&self) -> f64 {
        let scripted = self.script.last().map_or(0.0, |step| step.end);
        self.motion.as_ref().map_or(scripted, Motion::duration)
    }

    pub(crate) fn state(&self, seconds: f64) -> BodyState {
        if let Some(motion) = &self.motion {
            let BodyState { pose, position, heading } = motion.state(seconds);
            let position = self.origin + leftward(self.heading) * position * self.figure.height;
            return BodyState { pose, position, heading: self.heading + heading };
        }
        let mut state =
            BodyState { pose: Pose::REST, position: self.origin, heading: self.heading };
        let begun = self.script.iter().skip(1).take_while(|step| step.start <= seconds).count();
        let steps = &self.script[..self.script.len().min(begun + 1)];
        let mut blend = None;
        for (index, step) in steps.iter().enumerate() {
            let until = if index == begun { seconds } else { step.end };
            let elapsed = (until - step.start).max(0.0) as f32;
            let (sin, cos) = step.heading.to_radians().sin_cos();
            let share = blend.map_or(1.0, |blend| ease(elapsed / blend));
            let turn = (step.heading - state.heading + 180.0).rem_euclid(360.0) - 180.0;
            state.position +=
                Vector::new(sin, 0.0, cos) * step.action.travel(&self.figure, elapsed);
            state.pose = state.pose.towards(&step.action.pose(&self.figure, elapsed), share);
            state.heading += share * turn;
            let on_the_floor = matches!(step.action, Action::Sit | Action::Fall);
            blend = Some(if on_the_floor { GETTING_UP } else { BLEND });
        }
        state
    }
}
