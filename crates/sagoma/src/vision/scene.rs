//! Whether two cameras show the same scene.

use sagoma_core::{FrameBuf, Size, Timestamp};

/// Cells along each side of a thumbnail: enough for a room's layout, and too few to show a person.
const SIDE: usize = 12;
/// Pixels sampled along each side of a cell.
const SAMPLES: usize = 4;
/// Seconds between the frames that are averaged.
const INTERVAL: f64 = 0.5;
/// The running mean forgets after about this many frames, so that it follows a camera that is moved.
const MEMORY: f32 = 60.0;
/// Over this range of correlation between thumbnails, another scene becomes the same one.
const SAME_SCENE: std::ops::Range<f32> = 0.6..0.85;

/// A frame size and a thumbnail of the mean frame.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct SceneSignature {
    pub(crate) size: Size,
    /// Grey levels, row by row. Masks and crops show no scene, and have none.
    pub(crate) thumbnail: Vec<u8>,
}

impl SceneSignature {
    /// From 0 for another scene to 1 for the same. Brightness and contrast do not count. Where
    /// there is no thumbnail, the size of the frames is all that tells cameras apart.
    pub(crate) fn similarity(&self, other: &Self) -> f32 {
        let (ours, theirs) = (&self.thumbnail, &other.thumbnail);
        if ours.len() != theirs.len() || ours.is_empty() {
            return f32::from(ours.len() == theirs.len() && self.size == other.size);
        }
        let mut sums = [0.0; 5];
        for (a, b) in ours.iter().zip(theirs).map(|(&a, &b)| (f32::from(a), f32::from(b))) {
            sums.iter_mut().zip([a, b, a * a, b * b, a * b]).for_each(|(sum, term)| *sum += term);
        }
        let [a, b, aa, bb, ab] = sums.map(|sum| sum / ours.len() as f32);
        // The 1 makes two plain walls alike, whose variance is only noise.
        let correlation = (ab - a * b + 1.0) / ((aa - a * a + 1.0) * (bb - b * b + 1.0)).sqrt();
        ((correlation - SAME_SCENE.start) / (SAME_SCENE.end - SAME_SCENE.start)).clamp(0.0, 1.0)
    }
}

/// A running mean of thumbnails.
#[derive(Clone, Debug, Default)]
pub(crate) struct SceneEstimator {
    size: Size,
    mean: Vec<f32>,
    count: f32,
    latest: Option<Timestamp>,
}

impl SceneEstimator {
    /// Offers a grey frame, and tells whether it was used.
    pub(crate) fn push(&mut self, grey: &FrameBuf, time: Timestamp) -> bool {
        self.size = grey.size();
        let early = self.latest.is_some_and(|latest| time.seconds_since(latest) < INTERVAL);
        if early || self.size.area() == 0 {
            return false;
        }
        (self.latest, self.count) = (Some(time), MEMORY.min(self.count + 1.0));
        self.mean.resize(SIDE * SIDE, 0.0);
        let place = |cell: usize, sample: usize, length: usize| {
            (2 * (cell * SAMPLES + sample) + 1) * length / (2 * SIDE * SAMPLES)
        };
        for (cell, mean) in self.mean.iter_mut().enumerate() {
            let levels = (0..SAMPLES * SAMPLES).map(|sample| {
                let y = place(cell / SIDE, sample / SAMPLES, self.size.height);
                f32::from(grey.view().row(y)[place(cell % SIDE, sample % SAMPLES, self.size.width)])
            });
            *mean += (levels.sum::<f32>() / (SAMPLES * SAMPLES) as f32 - *mean) / self.count;
        }
        true
    }

    /// The signature of frames of this kind.
    pub(crate) fn signature(&self, input: super::Input) -> SceneSignature {
        let cells = self.mean.iter().filter(|_| input == super::Input::Video);
        SceneSignature {
            size: self.size,
            thumbnail: cells.map(|mean| mean.round() as u8).collect(),
        }
    }
}
