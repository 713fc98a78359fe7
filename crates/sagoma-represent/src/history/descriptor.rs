//! The exponential motion history of a window, on a grid of fixed size.

use ndarray::{Array2, Array3, Axis, Zip};
use sagoma_core::{Descriptor, Sighting, Size, Timed};
use serde::{Deserialize, Serialize};

use crate::error::{check_positive, check_setting};
use crate::{EmhiDecay, Error, Framing, Outline, window};

/// Finer than any history is worth, and small enough for a matrix of them to fit in memory.
const LONGEST_SIDE: usize = 512;
/// An image whose peak is fainter than this holds only rounding, which must not be stretched.
const FAINTEST_PEAK: f32 = 0.05;

/// The normalisation of the finished motion history image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    /// Nothing: a longer clip has more energy.
    Raw,
    /// Each image is divided by its peak, which takes out the clip's length. Then comes a square
    /// root, so that the faint trace of a limb counts beside the trunk.
    Levelled,
}

/// How an [`EmhiDescriptor`] makes its images.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmhiSettings {
    /// The grid, up to 512 cells each way.
    pub size: Size,
    /// How the body is cropped.
    pub framing: Framing,
    /// How fast energy fades.
    pub decay: EmhiDecay,
    /// If set, a second image gathers how much each cell has changed over this many seconds.
    pub change_seconds: Option<f32>,
    /// What is done to each finished image.
    pub scaling: Scaling,
}

impl Default for EmhiSettings {
    fn default() -> Self {
        Self {
            size: Size::new(24, 24),
            framing: Framing::Steady,
            decay: EmhiDecay::default(),
            change_seconds: Some(0.16),
            scaling: Scaling::Levelled,
        }
    }
}

impl EmhiSettings {
    /// The images of Chiu and Tsai (2012): whole frames, at the size of the Weizmann videos.
    pub fn paper() -> Self {
        Self {
            size: Size::new(180, 144),
            framing: Framing::Scene,
            decay: EmhiDecay::default(),
            change_seconds: None,
            scaling: Scaling::Raw,
        }
    }
}

/// Describes a window as its last [`Emhi`](crate::Emhi), by image, row and column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "EmhiSettings", into = "EmhiSettings")]
pub struct EmhiDescriptor {
    settings: EmhiSettings,
}

impl TryFrom<EmhiSettings> for EmhiDescriptor {
    type Error = Error;

    fn try_from(settings: EmhiSettings) -> Result<Self, Error> {
        Self::new(settings)
    }
}

impl From<EmhiDescriptor> for EmhiSettings {
    fn from(descriptor: EmhiDescriptor) -> Self {
        descriptor.settings
    }
}

impl EmhiDescriptor {
    /// Checks the settings.
    pub fn new(settings: EmhiSettings) -> Result<Self, Error> {
        for (name, side) in [("width", settings.size.width), ("height", settings.size.height)] {
            check_setting((1..=LONGEST_SIDE).contains(&side), name, "from 1 to 512", side as f64)?;
        }
        settings.decay.validate()?;
        settings.change_seconds.map_or(Ok(()), |lag| check_positive("change_seconds", lag))?;
        Ok(Self { settings })
    }

    /// The settings.
    pub fn settings(&self) -> &EmhiSettings {
        &self.settings
    }

    /// The images, rows and columns of each description.
    pub fn shape(&self) -> (usize, usize, usize) {
        let EmhiSettings { size, change_seconds, .. } = self.settings;
        (1 + usize::from(change_seconds.is_some()), size.height, size.width)
    }
}

impl Descriptor for EmhiDescriptor {
    type Feature = Outline;
    type Output = Array3<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> Outline {
        sighting.into()
    }

    fn describe(&self, frames: &[Timed<Outline>]) -> Option<Array3<f32>> {
        let EmhiSettings { size, framing, decay, change_seconds, scaling } = self.settings;
        let (crops, mut energy) = (framing.crops(frames), Array3::zeros(self.shape()));
        let lag = change_seconds.map(|seconds| window::steps(frames, seconds));
        let mut cover = Array2::zeros((size.height, size.width));
        let mut earlier = cover.clone();
        for (index, frame) in frames.iter().enumerate() {
            let elapsed =
                index.checked_sub(1).map(|last| frame.time.seconds_since(frames[last].time));
            let step = decay.step(elapsed.map(|seconds| seconds.max(0.0)));
            crops[index].sample(&frame.value.silhouette, &mut cover);
            energy.index_axis_mut(Axis(0), 0).zip_mut_with(&cover, |e, &m| *e = step.apply(*e, m));
            if let Some(partner) = lag.map(|lag| window::reference_frame(index, lag)) {
                crops[partner].sample(&frames[partner].value.silhouette, &mut earlier);
                Zip::from(energy.index_axis_mut(Axis(0), 1))
                    .and(&cover)
                    .and(&earlier)
                    .for_each(|e, now, then| *e = step.apply(*e, (now - then).abs()));
            }
        }
        if scaling == Scaling::Levelled {
            for mut image in energy.outer_iter_mut() {
                let peak = image.fold(FAINTEST_PEAK, |peak, &energy| peak.max(energy));
                image.mapv_inplace(|energy| (energy / peak).sqrt());
            }
        }
        (!frames.is_empty()).then_some(energy)
    }
}

#[cfg(test)]
mod tests {
    use sagoma_core::Timestamp;

    use super::*;
    use crate::Emhi;
    use crate::window::testing::{describe, waver};

    #[test]
    fn on_whole_frames_it_is_the_history_kept_frame_by_frame() {
        let (size, figure) = (Size::new(200, 100), |t: f64| waver(t, 1, (30.0 * t) as usize));
        let descriptor =
            EmhiDescriptor::new(EmhiSettings { size, ..EmhiSettings::paper() }).unwrap();
        let mut history = Emhi::new(size, EmhiDecay::default()).unwrap();
        for time in (0..=20).map(|frame| Timestamp::of_frame(frame, 10.0)) {
            history.update(&figure(time.seconds()).to_mask(size), time).unwrap();
        }
        let gap = describe(&descriptor, 10, figure).unwrap() - history.image();
        assert!(gap.iter().all(|gap| gap.abs() < 1e-3));
    }

    #[test]
    fn place_size_and_frame_rate_matter_far_less_than_the_action() {
        let descriptor = EmhiDescriptor::default();
        let waving = describe(&descriptor, 25, |t| waver(t, 1, 0)).unwrap();
        let gap = |other: Option<Array3<f32>>| (other.unwrap() - &waving).pow2().sum();
        let to_stillness = gap(describe(&descriptor, 25, |_| waver(0.0, 1, 0)));
        assert!(gap(describe(&descriptor, 50, |t| waver(t, 2, 90))) < to_stillness / 50.0);
        assert!(gap(describe(&descriptor, 12, |t| waver(t, 1, 0))) < to_stillness / 20.0);
        assert_eq!(descriptor.describe(&[]), None);
    }
}
