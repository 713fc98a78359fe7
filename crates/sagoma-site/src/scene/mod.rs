//! One scene's state: from its cameras' updates to reports and alarms. It sees no pixels.

mod camera;
mod continuity;
mod down;
mod state;

pub(crate) use self::state::Scene;
