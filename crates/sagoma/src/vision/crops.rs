//! Crops from another tracker, whose size follows its box.

use sagoma_core::{Frame, FrameBuf, Size};

use super::{Input, Vision};

/// Brings each crop to the size of the first, by bilinear interpolation. Other input passes as it is.
pub(crate) struct CropScaler {
    is_active: bool,
    size: Option<Size>,
    packed: FrameBuf,
    scaled: FrameBuf,
}

impl CropScaler {
    /// Frames that come with a detector's boxes are whole, even for a model of crops.
    pub(crate) fn new(vision: &Vision, has_detector: bool) -> Self {
        let (size, packed, scaled) = Default::default();
        Self { is_active: vision.input == Input::Crops && !has_detector, size, packed, scaled }
    }

    pub(crate) fn fit<'a>(&'a mut self, frame: &Frame<'a>) -> Frame<'a> {
        let (from, to) = (frame.size(), *self.size.get_or_insert(frame.size()));
        if !self.is_active || from == to || from.area() == 0 {
            return *frame;
        }
        let source = frame.packed(&mut self.packed);
        let channels = source.format().channels();
        // The two pixels around a place, and the share of the second.
        let between = |at: usize, from: usize, to: usize| {
            let place =
                ((at as f32 + 0.5) * from as f32 / to as f32 - 0.5).clamp(0.0, (from - 1) as f32);
            (place as usize, place.ceil() as usize, place.fract())
        };
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        self.scaled.reshape(to, source.format());
        for y in 0..to.height {
            let (above, below, down) = between(y, from.height, to.height);
            for (index, level) in self.scaled.row_mut(y).iter_mut().enumerate() {
                let (left, right, across) = between(index / channels, from.width, to.width);
                let at =
                    |x: usize, y: usize| f32::from(source.row(y)[x * channels + index % channels]);
                let [upper, lower] = [above, below].map(|y| mix(at(left, y), at(right, y), across));
                *level = mix(upper, lower, down).round() as u8;
            }
        }
        self.scaled.view()
    }
}
