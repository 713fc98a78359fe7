//! The pose networks, joined to the segmenter's blobs or to another tracker's boxes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use sagoma_core::{Detection, Frame, Rect, Timestamp};
use sagoma_pose::{Detail, Pose, PoseEstimator, PoseSettings, PoseTracker, Region};

use super::PoseOptions;
use super::identities::Identities;
use super::silhouettes::SilhouetteChooser;
use crate::vision::Shapes;
use crate::{Error, Vision};

/// The network cannot judge an upright figure shorter than this many pixels…
const TINY: usize = 40;
/// …or any in a frame whose mean level is below this.
const DARK: usize = 24;
/// The probability of a person from which joints in a given box are used.
const PRESENT: f32 = 0.5;

pub(super) fn settings(options: &PoseOptions) -> PoseSettings {
    let detail = if options.masks { Detail::Masks } else { Detail::Joints };
    PoseSettings {
        rate: options.rate,
        most_people: options.most_people,
        detail,
        ..Default::default()
    }
}

/// The installed networks, which all clips and cameras share.
fn estimator() -> Result<&'static PoseEstimator, Error> {
    static SHARED: OnceLock<PoseEstimator> = OnceLock::new();
    match SHARED.get() {
        Some(estimator) => Ok(estimator),
        None => Ok(PoseEstimator::installed().map(|opened| SHARED.get_or_init(|| opened))?),
    }
}

pub(in crate::vision) struct PoseFinder {
    options: PoseOptions,
    ignored: Vec<sagoma_segment::Region>,
    tracker: PoseTracker,
    identities: Identities,
    silhouettes: SilhouetteChooser,
    /// The latest pose in each given box, by id.
    in_boxes: BTreeMap<u64, (Timestamp, Pose)>,
}

impl PoseFinder {
    pub(in crate::vision) fn new(vision: &Vision) -> Result<Self, Error> {
        Ok(Self {
            options: vision.pose,
            ignored: vision.scene.ignore.clone(),
            tracker: PoseTracker::new(estimator()?.clone(), settings(&vision.pose))?,
            identities: Identities::default(),
            silhouettes: SilhouetteChooser::default(),
            in_boxes: BTreeMap::new(),
        })
    }

    /// Forgets its people. Their ids are not used again.
    pub(in crate::vision) fn reset(&mut self) {
        self.tracker.reset();
        self.identities.reset();
        self.in_boxes.clear();
    }

    /// Whether it is time to [`confirm`](Self::confirm) again.
    pub(in crate::vision) fn is_due(&self, time: Timestamp) -> bool {
        self.tracker.is_due(time)
    }

    /// The people whom the networks find, with the foreground's `blobs` as proposals, and
    /// the blobs that stand in where they fail.
    pub(in crate::vision) fn confirm(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        blobs: Vec<Detection>,
    ) -> Result<Vec<Detection>, Error> {
        let proposals = Vec::from_iter(blobs.iter().map(|blob| blob.bounds));
        let mut posed = self.tracker.update(frame, time, &proposals)?.to_vec();
        posed.retain(|Detection { bounds, .. }| {
            let regions = self.ignored.iter().map(|region| region.pixels(frame.size()));
            2 * regions.map(|region| region.intersection(*bounds).area()).sum::<usize>()
                < bounds.area()
        });
        self.silhouettes.choose(&mut posed, &blobs, frame.size());
        let any_counts = self.options.keep_unconfirmed || !blobs.is_empty() && is_dark(frame);
        let counts = |Rect { width, height, .. }| any_counts || (2 * width..TINY).contains(&height);
        Ok(self.identities.update(time, posed, blobs, counts))
    }

    /// Gives joints to those of another tracker's people who lack them. They get masks too, unless
    /// the recogniser reads their whole boxes.
    pub(in crate::vision) fn add_joints(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        people: &mut [Detection],
        shapes: Shapes,
    ) -> Result<(), Error> {
        let masks = self.options.masks && shapes == Shapes::Silhouettes;
        let settings = settings(&PoseOptions { masks, ..self.options });
        let mut earlier = std::mem::take(&mut self.in_boxes);
        let lacking = people.iter_mut().filter(|person| person.skeletons.is_empty());
        for person in lacking.take(settings.most_people) {
            let latest = match earlier.remove(&person.id) {
                Some(latest) if time.seconds_since(latest.0) < settings.interval() => latest,
                latest => {
                    let region =
                        starting_region(frame, person.bounds, latest.map(|(_, pose)| pose))?;
                    (time, estimator()?.estimate(frame, region, settings.detail)?)
                }
            };
            // The box is known to hold someone, so even a doubtful mask is better than none.
            person.silhouette = person.silhouette.take().or_else(|| latest.1.silhouette.clone());
            person.skeletons.extend((latest.1.presence >= PRESENT).then_some(latest.1.skeleton));
            self.in_boxes.insert(person.id, latest);
        }
        Ok(())
    }
}

/// The region of the last pose while that still fits the box, or else one found from the box.
fn starting_region(frame: &Frame<'_>, bounds: Rect, last: Option<Pose>) -> Result<Region, Error> {
    let fits = |pose: &Pose| {
        let both = pose.bounds.intersection(bounds).area();
        pose.presence >= PRESENT && 2 * both > pose.bounds.area() && 8 * both > bounds.area()
    };
    let around = Region::around(bounds);
    let pose = match last.filter(fits) {
        Some(pose) => pose,
        None => estimator()?.estimate(frame, around, Detail::Joints)?,
    };
    Ok(if fits(&pose) { pose.region } else { around })
}

fn is_dark(frame: &Frame<'_>) -> bool {
    const STEP: usize = 8;
    let (rows, columns) =
        ((0..frame.size().height).step_by(STEP), (0..frame.size().width).step_by(STEP));
    let count = rows.len() * columns.len();
    let levels = rows.flat_map(|y| columns.clone().map(move |x| usize::from(frame.rgb(x, y)[1])));
    levels.sum::<usize>() < DARK * count
}
