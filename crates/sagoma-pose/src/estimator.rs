//! Poses in single pictures.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use sagoma_core::{Frame, Rect};

use crate::install::{DETECTOR, JOINTS, LANDMARKS, RUNTIME, release_folder};
use crate::runtime::{Network, environment};
use crate::{Detail, Error, Pose, Region, default_folder, detector, landmarks};

/// The probability of a person below which the network has lost them.
pub(crate) const PRESENT: f32 = 0.5;
/// The probability that it takes to believe in a new person.
const CERTAIN: f32 = 0.9;
/// The [`Pose::confidence`] that a new person needs. Lamps and furniture get about 0.3, and people
/// in plain view 0.6 to 0.8.
const PLAUSIBLE: f32 = 0.35;
/// Below this confidence a pose may be the wrong way up, so other guesses are tried too.
pub(crate) const CONVINCING: f32 = 0.5;
/// The most runs in which a guessed region has to settle on a person.
const REFINEMENTS: usize = 4;
/// A region that a run moves by less than this has settled. See [`Region::mismatch`].
const SETTLED: f32 = 0.25;
/// The network takes any smudge in a region with a side of fewer pixels for a person.
const SMALLEST_SIDE: f32 = 24.0;

/// The pose networks. Clones share them, and any number of threads can run them at once.
///
/// ```no_run
/// use sagoma_pose::{Detail, Frame, PixelFormat, PoseEstimator, Size};
///
/// # let pixels = vec![0; 640 * 480 * 3];
/// let frame = Frame::new(&pixels, Size::new(640, 480), PixelFormat::Rgb)?;
/// for pose in PoseEstimator::installed()?.people(&frame, &[], Detail::Masks)? {
///     println!("{:?}: {:?}", pose.bounds, pose.skeleton.world);
/// }
/// # Ok::<(), sagoma_pose::Error>(())
/// ```
#[derive(Clone)]
pub struct PoseEstimator(Arc<Networks>);

struct Networks {
    detector: Network,
    joints: Network,
    landmarks: Network,
}

impl PoseEstimator {
    /// Opens the networks in the [default folder](default_folder).
    pub fn installed() -> Result<Self, Error> {
        Self::open(default_folder()?)
    }

    /// Opens the networks that were [installed](crate::install) in `folder`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let release = release_folder(folder.as_ref())?;
        if ![RUNTIME, DETECTOR, JOINTS, LANDMARKS].iter().all(|name| release.join(name).is_file()) {
            return Err(Error::NotInstalled { folder: folder.as_ref().into() });
        }
        let path = release.join(RUNTIME);
        let runtime = environment(&path).map_err(|cause| Error::Runtime { path, cause })?;
        let network =
            |name, input, outputs| Network::new(&runtime, release.join(name), input, outputs);
        Ok(Self(Arc::new(Networks {
            detector: network(DETECTOR, detector::INPUT, &detector::OUTPUTS),
            joints: network(JOINTS, landmarks::INPUT, &landmarks::OUTPUTS[..3]),
            landmarks: network(LANDMARKS, landmarks::INPUT, &landmarks::OUTPUTS),
        })))
    }

    /// Everyone in a picture whom the detector finds, or who is in one of the proposed boxes.
    pub fn people(
        &self,
        frame: &Frame<'_>,
        proposals: &[Rect],
        detail: Detail,
    ) -> Result<Vec<Pose>, Error> {
        let detected = self.detect(frame)?.into_iter().map(|region| vec![region]);
        let proposed = proposals.iter().map(|&bounds| Region::guesses(bounds));
        let mut people = Vec::new();
        for guesses in detected.chain(proposed) {
            let found = search(&guesses, &people, detail, |at, how| self.estimate(frame, at, how))?;
            people.extend(found);
        }
        Ok(people)
    }

    /// One run of the detector: the region of each person whose face shows, the surest first.
    pub fn detect(&self, frame: &Frame<'_>) -> Result<Vec<Region>, Error> {
        if frame.size().area() == 0 {
            return Ok(Vec::new());
        }
        let view = Region::letterbox(frame.size());
        self.0.detector.run(frame, view, |outputs| detector::decode(outputs, view))
    }

    /// One run of the landmark network. A region too small to show a person holds nobody.
    pub fn estimate(
        &self,
        frame: &Frame<'_>,
        region: Region,
        detail: Detail,
    ) -> Result<Pose, Error> {
        let Region { centre, side, angle } = region;
        let is_finite = (centre.x + centre.y + side + angle).is_finite();
        if frame.size().area() == 0 || !is_finite || side < SMALLEST_SIDE {
            return Ok(Pose::default());
        }
        let network = if detail == Detail::Masks { &self.0.landmarks } else { &self.0.joints };
        network.run(frame, region, |outputs| Pose::decode(outputs, region, frame.size()))
    }
}

impl fmt::Debug for PoseEstimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PoseEstimator")
    }
}

/// The person, other than those `known`, on whom the guesses settle with most confidence.
pub(crate) fn search(
    guesses: &[Region],
    known: &[Pose],
    detail: Detail,
    mut estimate: impl FnMut(Region, Detail) -> Result<Pose, Error>,
) -> Result<Option<Pose>, Error> {
    let mut best = None::<Pose>;
    for &guess in guesses {
        let Some(region) = settle(guess, known, &mut estimate)? else { continue };
        let pose = estimate(region, Detail::Masks)?;
        let least = best.as_ref().map_or(Some(PLAUSIBLE), |best| best.confidence);
        if pose.confidence > least && best.insert(pose).confidence > Some(CONVINCING) {
            break;
        }
    }
    let silhouette = |pose: &mut Pose| pose.silhouette.take().filter(|_| detail == Detail::Masks);
    Ok(best.map(|mut pose| Pose { silhouette: silhouette(&mut pose), ..pose }))
}

/// On a person, the region that the network proposes is a fixed point. On most else it drifts.
fn settle(
    mut region: Region,
    known: &[Pose],
    mut estimate: impl FnMut(Region, Detail) -> Result<Pose, Error>,
) -> Result<Option<Region>, Error> {
    for _ in 0..REFINEMENTS {
        let pose = estimate(region, Detail::Joints)?;
        if pose.presence < PRESENT || known.iter().any(|other| pose.coincides_with(other)) {
            break;
        }
        if pose.presence > CERTAIN && pose.region.mismatch(region) < SETTLED {
            return Ok(Some(pose.region));
        }
        region = pose.region;
    }
    Ok(None)
}
