//! The message between the two halves of a watcher. It holds no pixels.

use sagoma_core::{Rect, Timed, Timestamp};
use sagoma_fuse::Cues;
use sagoma_represent::PoseSample;
use serde::{Deserialize, Serialize};

use crate::method::Verdict;
use crate::{Error, MAX_PEOPLE, Model};

/// The most numbers in either of a track's cues.
const MOST_CUES: usize = 64;
/// The most poses of a track in one message.
pub(super) const MOST_POSES: usize = 16;

/// What one camera makes of its people at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CameraScores {
    /// On the camera's own clock.
    pub time: Timestamp,
    /// Those who have been in view for long enough to be judged.
    pub tracks: Vec<TrackScores>,
}

/// What one camera makes of one person or group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrackScores {
    /// The camera's id for them.
    pub id: u64,
    /// Where they are.
    pub bounds: Rect,
    /// Seconds for which they have been in view.
    pub age: f32,
    /// A verdict on each of the model's windows, shortest first. A newcomer has only the first.
    pub verdicts: Vec<Verdict>,
    /// What they are matched by between cameras.
    pub cues: Cues,
    /// Their pose in the frames since the last scores, from which repetitions are counted.
    pub poses: Vec<Timed<PoseSample>>,
}

impl CameraScores {
    /// Refuses scores that no camera could have made with this model.
    pub fn check(&self, model: &Model) -> Result<(), Error> {
        let refuse = |reason| Err(Error::MalformedScores { reason });
        let calibration = &model.windows.calibration;
        if self.tracks.len() > MAX_PEOPLE {
            return refuse("there are too many people");
        }
        for TrackScores { age, verdicts, cues, poses, .. } in &self.tracks {
            let fits = |verdict: &Verdict| {
                verdict.scores.len() == calibration.actions.len()
                    && verdict.view.is_none_or(|view| view < calibration.angles.len())
            };
            if !(1..=model.cadence.windows.len()).contains(&verdicts.len())
                || !verdicts.iter().all(fits)
            {
                return refuse("they do not fit the model's windows, actions and views");
            }
            if cues.movement.len().max(cues.colour.len()) > MOST_CUES {
                return refuse("there are too many cues");
            }
            if poses.len() > MOST_POSES || !poses.iter().all(|pose| pose.value.is_sound()) {
                return refuse("the poses are too many or out of range");
            }
            let scores = verdicts.iter().flat_map(|v| v.scores.iter().chain([&v.strangeness]));
            let mut numbers = scores.chain(&cues.movement).chain(&cues.colour).chain([age]);
            if !numbers.all(|number| number.is_finite()) {
                return refuse("a number is not finite");
            }
        }
        Ok(())
    }
}
