//! The shape of a pixel, and the size at which a frame is worked on.

use sagoma_core::{MAX_SIDE, Size};

/// No camera's pixels are more oblong than this. A tag that says so is damaged.
const MOST_OBLONG: f64 = 8.0;

/// How a frame is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Geometry {
    pub(crate) size: Size,
    /// A pixel's width over its height, where the file says.
    pub(crate) pixel_aspect: Option<f64>,
}

impl Geometry {
    /// The size with square pixels, and with a shorter side of at most `limit` unless that is 0.
    ///
    /// Oblong pixels are stretched along their longer side, which loses no detail.
    pub(crate) fn working_size(self, limit: usize) -> Size {
        let sane = |aspect: &f64| (1.0 / MOST_OBLONG..=MOST_OBLONG).contains(aspect);
        let aspect = self.pixel_aspect.filter(sane).unwrap_or(1.0);
        let width = self.size.width as f64 * aspect.max(1.0);
        let height = self.size.height as f64 / aspect.min(1.0);
        let factor = (shorter_side(limit) / width.min(height))
            .min(MAX_SIDE as f64 / width.max(height))
            .min(1.0);
        let [width, height] = [width, height].map(|side| (side * factor).round().max(1.0) as usize);
        Size::new(width, height)
    }
}

/// [`Geometry::working_size`] as the options of ffmpeg's `scale` filter, which only ever shrinks.
///
/// Only video with subsampled colour, as from any camera, is scaled by ffmpeg. The rest may be
/// masks, which its scaler would blur.
pub(crate) fn scale_options(limit: usize) -> String {
    let aspect = format!("if(between(sar,1/{MOST_OBLONG},{MOST_OBLONG}),sar,1)");
    let (width, height) = (format!("iw*max({aspect},1)"), format!("ih/min({aspect},1)"));
    let factor = format!("{}/min({width},{height})", shorter_side(limit));
    let side =
        |stored, shown| format!("if(gt(hsub,1),min({stored},round({shown}*{factor})),{stored})");
    format!("w='{}':h='{}'", side("iw", &width), side("ih", &height))
}

fn shorter_side(limit: usize) -> f64 {
    if limit == 0 { MAX_SIDE as f64 } else { limit as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_are_made_square_before_the_limit_applies() {
        let working = |width, height, aspect, limit| {
            let geometry = Geometry { size: Size::new(width, height), pixel_aspect: Some(aspect) };
            geometry.working_size(limit).to_string()
        };
        assert_eq!(working(1920, 1080, 1.0, 270), "480x270");
        assert_eq!(working(720, 576, 64.0 / 45.0, 270), "480x270");
        assert_eq!(working(90, 144, 2.0, 270), "180x144");
        assert_eq!(working(704, 288, 0.5, 0), "704x576");
        assert_eq!(working(8192, 4096, 2.0, 0), "8192x2048");
        for damaged in [0.0, 1000.0, f64::NAN] {
            assert_eq!(working(64, 48, damaged, 270), "64x48");
        }
    }
}
