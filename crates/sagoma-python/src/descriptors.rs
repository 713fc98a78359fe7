//! The descriptors, from one person's masks to an array.

use pyo3::prelude::*;
use sagoma::core::{Descriptor, FramePair, Sighting, Silhouette, Skeleton, Timed};
use sagoma::represent::ndarray::{Array1, Array2, ArrayD};
use sagoma::represent::{
    EmhiDescriptor, JointDescriptor, JointFrame, MomentDescriptor, MotionTemplates, Posture,
    PostureDescriptor,
};
use sagoma::{FrameBuf, Mask, PixelFormat, Timestamp};

use crate::arrays::{Image, mask_from, shaped, timestamp};
use crate::error::invalid;
use crate::people::Keypoints;
use crate::{jobs, json};

struct Observed {
    mask: Mask,
    image: Option<Image>,
    time: Timestamp,
}

fn description<D: Descriptor>(descriptor: &D, clip: &[Observed]) -> PyResult<D::Output> {
    let (mut features, mut last) = (Vec::new(), None::<(FrameBuf, Timestamp)>);
    for &Observed { ref mask, ref image, time } in clip {
        let grey = match image {
            Some(image) => image.frame().converted(PixelFormat::Grey),
            None => mask.to_frame(),
        };
        let scene = clip[0].mask.size();
        if let Some(size) = [mask.size(), grey.size()].into_iter().find(|&size| size != scene) {
            return Err(invalid(format!(
                "the masks and frames differ in size: {scene} and {size}"
            )));
        }
        let frames = last.as_ref().map(|(before, then)| FramePair {
            before: before.view(),
            after: grey.view(),
            seconds: time.seconds_since(*then) as f32,
        });
        if !mask.is_empty() {
            let sighting = Sighting { silhouette: &Silhouette::from_mask(mask), scene, frames };
            features.push(Timed { time, value: descriptor.observe(&sighting) });
        }
        last = Some((grey, time));
    }
    let described = if features.is_empty() { None } else { descriptor.describe(&features) };
    described.ok_or_else(|| invalid("too few of the masks show anyone to describe an action"))
}

fn array(name: &str, settings: &str, clip: &[Observed]) -> PyResult<ArrayD<f32>> {
    Ok(match name {
        "templates" => Array1::from(description(&MotionTemplates, clip)?).into_dyn(),
        "history" => description(&json::parse::<EmhiDescriptor>(settings)?, clip)?.into_dyn(),
        "moments" => description(&json::parse::<MomentDescriptor>(settings)?, clip)?.into_dyn(),
        "postures" => {
            let descriptor = PostureDescriptor::new(json::parse(settings)?).map_err(invalid)?;
            let postures = description(&descriptor, clip)?;
            let cells = postures.iter().flat_map(Posture::values).collect();
            let shape = (postures.len(), descriptor.bits());
            Array2::from_shape_vec(shape, cells).map_err(invalid)?.into_dyn()
        }
        _ => return Err(invalid(format!("there is no descriptor `{name}`"))),
    })
}

/// `clip` has a mask, an optional frame and a time for each frame.
#[pyfunction]
#[allow(clippy::type_complexity, reason = "its items are Python's tuples")]
pub(crate) fn describe<'py>(
    py: Python<'py>,
    name: String,
    settings: String,
    clip: Vec<(Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, f64)>,
    channels: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let observed = |(mask, image, time): &(_, Option<_>, f64)| {
        let image = image.as_ref().map(|image| Image::new(image, channels)).transpose()?;
        Ok(Observed { mask: mask_from(mask)?, image, time: timestamp(*time)? })
    };
    let clip = clip.iter().map(observed).collect::<PyResult<Vec<_>>>()?;
    let array = jobs::interruptibly(py, None, move |_| array(&name, &settings, &clip))?;
    shaped(py, array.iter().copied().collect(), array.shape())
}

#[pyfunction]
pub(crate) fn describe_joints(
    py: Python<'_>,
    track: Vec<(Keypoints, f64)>,
) -> PyResult<Option<Vec<f32>>> {
    let timed = |(keypoints, time)| {
        Ok(Timed {
            time: timestamp(time)?,
            value: JointFrame::of(&[Skeleton::from_coco(keypoints)]),
        })
    };
    let window = track.into_iter().map(timed).collect::<PyResult<Vec<_>>>()?;
    jobs::briefly(py, || Ok(JointDescriptor.describe(&window)))
}
