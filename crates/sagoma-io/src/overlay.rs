//! Boxes, labels and tinted masks on a copy of a frame.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use sagoma_core::{Frame, FrameBuf, Joint, MAX_SIDE, PixelFormat, Rect, Run, Skeleton};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Bold, RasterHeight::Size16);
const LETTER_WIDTH: usize = get_raster_width(FONT.0, FONT.1);
const LINE_HEIGHT: usize = FONT.1.val();
/// Pixels left and right of a label's text.
const PADDING: usize = 3;
/// The opacity of a tint: enough to see, with the person still visible through it.
const TINT: u8 = 100;

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    /// For what has no label yet.
    pub const GREY: Self = Self([96, 100, 108]);
    /// For text and skeletons.
    pub const WHITE: Self = Self([255; 3]);

    /// One of a cycle of distinct colours, each dark enough to carry white text.
    pub const fn nth(index: usize) -> Self {
        const CYCLE: [u32; 8] =
            [0x0B6BCB, 0xD9480F, 0x1E8A3C, 0xC2255C, 0x7048E8, 0x0B7F8C, 0xC92A2A, 0x946200];
        let [_, red, green, blue] = CYCLE[index % CYCLE.len()].to_be_bytes();
        Self([red, green, blue])
    }
}

/// An RGB picture to draw on. Whatever falls outside it is left out.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    picture: FrameBuf,
    /// The labels drawn so far, which the next must not cover.
    labels: Vec<Rect>,
}

impl Overlay {
    /// Starts afresh from `frame`.
    pub fn begin(&mut self, frame: &Frame<'_>) {
        frame.convert_into(PixelFormat::Rgb, &mut self.picture);
        self.labels.clear();
    }

    /// The picture so far.
    pub fn frame(&self) -> Frame<'_> {
        self.picture.view()
    }

    /// Tints the runs of a mask or a silhouette.
    pub fn tint(&mut self, runs: impl IntoIterator<Item = Run>, colour: Colour) {
        for run in runs {
            self.fill(Rect::new(run.columns().start, run.row(), run.length(), 1), colour, TINT);
        }
    }

    /// Draws the edge of a box.
    pub fn outline(&mut self, bounds: Rect, colour: Colour) {
        let size = self.picture.size();
        let thickness = 1 + size.height / 240;
        let outer = bounds.grown(thickness, size);
        let (right, bottom) = (outer.right(), outer.bottom());
        for edge in [
            Rect { height: thickness, ..outer },
            Rect { width: thickness, ..outer },
            Rect::from_edges(right.saturating_sub(thickness), outer.y, right, bottom),
            Rect::from_edges(outer.x, bottom.saturating_sub(thickness), right, bottom),
        ] {
            self.fill(edge, colour, u8::MAX);
        }
    }

    /// Draws a stick figure, faint where its joints are hidden.
    pub fn skeleton(&mut self, skeleton: &Skeleton, colour: Colour) {
        let size = self.picture.size();
        let thickness = 1 + size.height / 240;
        let neck = [(Joint::Nose, Joint::LeftShoulder), (Joint::Nose, Joint::RightShoulder)];
        for (from, to) in Joint::BONES.into_iter().chain(neck) {
            let (visibility, a, b) = (
                skeleton[from].visibility.min(skeleton[to].visibility),
                skeleton[from].position,
                skeleton[to].position,
            );
            let steps = ((b.x - a.x).abs().max((b.y - a.y).abs()) as usize).clamp(1, 4 * MAX_SIDE);
            for step in (0..=steps).filter(|_| visibility > 0.0) {
                let share = step as f32 / steps as f32;
                let (x, y) = (a.x + share * (b.x - a.x), a.y + share * (b.y - a.y));
                if (0.0..size.width as f32).contains(&x) && (0.0..size.height as f32).contains(&y) {
                    let dot = Rect::new(x as usize, y as usize, thickness, thickness);
                    self.fill(dot, colour, if visibility < 0.5 { TINT } else { u8::MAX });
                }
            }
        }
    }

    /// Writes white text on `colour` above a box, or as near as there is room. Letters outside
    /// the Latin scripts are shown as `?`.
    pub fn label(&mut self, bounds: Rect, text: &str, colour: Colour) {
        let size = self.picture.size();
        let width = text.chars().count() * LETTER_WIDTH + 2 * PADDING;
        let x = bounds.x.saturating_sub(1).min(size.width.saturating_sub(width));
        let mut plate = Rect::new(x, bounds.y.saturating_sub(LINE_HEIGHT + 1), width, LINE_HEIGHT);
        while let Some(other) = self.labels.iter().find(|l| l.intersection(plate).area() > 0) {
            plate.y = other.bottom();
        }
        self.labels.push(plate);
        self.fill(plate, colour, u8::MAX);
        for (letter, left) in text.chars().zip((x + PADDING..size.width).step_by(LETTER_WIDTH)) {
            let glyph = [letter, '?'].into_iter().find_map(|c| get_raster(c, FONT.0, FONT.1));
            for (index, &ink) in glyph.iter().flat_map(|glyph| glyph.pixels()).enumerate() {
                let (across, down) = (index % LETTER_WIDTH, index / LETTER_WIDTH);
                self.fill(Rect::new(left + across, plate.y + down, 1, 1), Colour::WHITE, ink);
            }
        }
    }

    fn fill(&mut self, area: Rect, Colour(colour): Colour, opacity: u8) {
        let (area, opacity) = (area.intersection(self.picture.size().into()), u16::from(opacity));
        for y in (area.y..area.bottom()).filter(|_| area.width > 0) {
            let levels = &mut self.picture.row_mut(y)[3 * area.x..3 * area.right()];
            for (level, paint) in levels.iter_mut().zip(colour.into_iter().cycle()) {
                let mixed = u16::from(*level) * (255 - opacity) + u16::from(paint) * opacity;
                *level = (mixed / 255) as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sagoma_core::{Mask, Size};

    use super::*;

    fn drawn(size: Size, draw: impl FnOnce(&mut Overlay)) -> Mask {
        let mut overlay = Overlay::default();
        overlay.begin(&FrameBuf::new(size, PixelFormat::Grey).view());
        draw(&mut overlay);
        Mask::from_frame(&overlay.frame(), 0)
    }

    #[test]
    fn a_stick_figure_joins_its_known_joints() {
        let mut rows = [[0.0; 3]; 17];
        rows[Joint::LeftHip as usize] = [1.5, 0.5, 1.0];
        rows[Joint::LeftKnee as usize] = [1.5, 2.5, 1.0];
        rows[Joint::LeftAnkle as usize] = [9.5, 2.5, 1.0];
        let mask =
            drawn(Size::new(4, 4), |o| o.skeleton(&Skeleton::from_coco(rows), Colour::nth(0)));
        assert_eq!(mask, Mask::from_picture(".#.. .#.. .### ...."));
    }

    #[test]
    fn a_box_surrounds_its_pixels() {
        let mask = drawn(Size::new(6, 4), |o| o.outline(Rect::new(1, 1, 3, 1), Colour::nth(0)));
        assert_eq!(mask, Mask::from_picture("#####. #...#. #####. ......"));
    }

    #[test]
    fn labels_make_room_for_each_other() {
        let mask = drawn(Size::new(40, 40), |overlay| {
            overlay.label(Rect::new(39, 0, 1, 1), "é", Colour::nth(1));
            overlay.label(Rect::new(39, 0, 1, 1), "跑", Colour::nth(2));
        });
        assert_eq!(mask.count(), 2 * (LETTER_WIDTH + 2 * PADDING) * LINE_HEIGHT);
    }

    #[test]
    fn what_lies_outside_is_left_out() {
        let far = Rect::new(50, 50, 9, 9);
        let mask = drawn(Size::new(3, 2), |overlay| {
            overlay.outline(far, Colour::GREY);
            overlay.label(far, "far away", Colour::GREY);
            overlay.tint([Run::new(1, 2..70), Run::new(0, 5..9)], Colour::GREY);
        });
        assert_eq!(mask, Mask::from_picture("... ..#"));
    }
}
