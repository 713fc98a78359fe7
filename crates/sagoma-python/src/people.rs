//! Detections in both directions, and the two trackers that make them.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use sagoma::core::{Keypoint, Silhouette, Skeleton};
use sagoma::{Detection, Rect, Size};
use sagoma_pose::{PoseEstimator, Source};

use crate::arrays::{Image, mask_from, mask_to, timestamp};
use crate::error::invalid;
use crate::{jobs, json};

/// Left, top, right and bottom.
type Edges = [f64; 4];
/// The x, y and confidence of each of COCO's keypoints.
pub(crate) type Keypoints = [[f32; 3]; 17];

/// A `sagoma.Detection`, whose constructor has checked its numbers.
#[derive(FromPyObject)]
pub(crate) struct Given<'py> {
    id: u64,
    #[pyo3(attribute("box"))]
    edges: Edges,
    #[pyo3(attribute("_rows"))]
    keypoints: Option<Keypoints>,
    mask: Option<Bound<'py, PyAny>>,
    members: Vec<u64>,
}

/// The arguments of a `sagoma.Detection`.
pub(crate) type Found<'py> =
    (u64, [usize; 4], Option<Keypoints>, Option<Bound<'py, PyAny>>, Vec<u64>);

/// The part of a box that lies in a frame.
fn rect(edges: Edges, frame: Size) -> Rect {
    let [left, top, right, bottom] = edges.map(|edge| edge.round() as usize);
    let (x, y) = (|x: usize| x.min(frame.width), |y: usize| y.min(frame.height));
    Rect::from_edges(x(left), y(top), x(right), y(bottom))
}

/// The people who are at least partly in a frame.
pub(crate) fn detections(people: &[Given<'_>], frame: Size) -> PyResult<Vec<Detection>> {
    let detection = |person: &Given<'_>| {
        let mut detection = Detection::new(person.id, rect(person.edges, frame));
        detection.skeletons.extend(person.keypoints.map(Skeleton::from_coco));
        detection.members.clone_from(&person.members);
        if let Some(mask) = person.mask.as_ref().map(mask_from).transpose()? {
            if mask.size() != frame {
                return Err(invalid(format!("a mask is {} but its frame is {frame}", mask.size())));
            }
            detection.silhouette = Some(Silhouette::from_mask(&mask));
        }
        Ok(detection)
    };
    let mut detections = people.iter().map(detection).collect::<PyResult<Vec<_>>>()?;
    detections.retain(|detection| detection.bounds.area() > 0);
    Ok(detections)
}

fn found<'py>(py: Python<'py>, person: &Detection, frame: Size) -> PyResult<Found<'py>> {
    let Detection { id, bounds, silhouette, skeletons, members, .. } = person;
    let row = |Keypoint { position, visibility }| [position.x, position.y, visibility];
    let mask = silhouette.as_ref().map(|pixels| mask_to(py, &pixels.to_mask(frame), true));
    let keypoints = skeletons.first().map(|skeleton| skeleton.keypoints.map(row));
    let edges = [bounds.x, bounds.y, bounds.right(), bounds.bottom()];
    Ok((*id, edges, keypoints, mask.transpose()?, members.clone()))
}

#[pyclass(module = "sagoma._native")]
pub(crate) struct Tracker(sagoma::segment::Tracker);

#[pymethods]
impl Tracker {
    #[new]
    fn new(settings: &str) -> PyResult<Self> {
        sagoma::segment::Tracker::new(json::parse(settings)?).map(Self).map_err(invalid)
    }

    fn update<'py>(&mut self, mask: &Bound<'py, PyAny>, time: f64) -> PyResult<Vec<Found<'py>>> {
        let (py, mask, time) = (mask.py(), mask_from(mask)?, timestamp(time)?);
        let tracks = jobs::briefly(py, || Ok(self.0.update(&mask, time).to_vec()))?;
        let person = |track: sagoma::segment::Track| {
            let mut person = Detection::from_silhouette(track.id, track.silhouette);
            person.members = track.members;
            found(py, &person, mask.size())
        };
        tracks.into_iter().map(person).collect()
    }
}

#[pyclass(module = "sagoma._native")]
pub(crate) struct PoseTracker(Mutex<sagoma_pose::PoseTracker>);

#[pymethods]
impl PoseTracker {
    #[new]
    fn new(py: Python<'_>, settings: &str) -> PyResult<Self> {
        let settings: sagoma_pose::PoseSettings = json::parse(settings)?;
        settings.check().map_err(invalid)?;
        let estimator = py.detach(PoseEstimator::installed).map_err(unavailable)?;
        Ok(Self(sagoma_pose::PoseTracker::new(estimator, settings).map_err(invalid)?.into()))
    }

    fn update<'py>(
        &mut self,
        image: &Bound<'py, PyAny>,
        channels: Option<&str>,
        time: f64,
        proposals: Vec<Edges>,
    ) -> PyResult<Vec<Found<'py>>> {
        let (py, image, time) = (image.py(), Image::new(image, channels)?, timestamp(time)?);
        let (frame, tracker) = (image.frame(), self.0.get_mut().map_err(invalid)?);
        let proposals =
            Vec::from_iter(proposals.into_iter().map(|edges| rect(edges, frame.size())));
        let people = jobs::briefly(py, || {
            Ok(tracker.update(&frame, time, &proposals).map_err(invalid)?.to_vec())
        })?;
        people.iter().map(|person| found(py, person, frame.size())).collect()
    }
}

#[pyfunction]
pub(crate) fn install_pose(py: Python<'_>, files: Vec<PathBuf>) -> PyResult<PathBuf> {
    jobs::interruptibly(py, None, move |_| {
        let folder = sagoma_pose::default_folder().map_err(unavailable)?;
        let source = if files.is_empty() { Source::Pip } else { Source::Files(&files) };
        sagoma_pose::install(&folder, source).map_err(unavailable)?;
        Ok(folder)
    })
}

fn unavailable(error: sagoma_pose::Error) -> PyErr {
    PyOSError::new_err(error.to_string())
}
