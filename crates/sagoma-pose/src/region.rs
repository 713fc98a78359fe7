//! The rotated square that the landmark network looks at.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use sagoma_core::{Point, Rect, Size};

/// The side of a region over the distance from the hips to the point above the head, as the
/// network was trained.
const SIDE_PER_RADIUS: f32 = 2.5;
/// The side of a first guess over the length of a proposed box.
const SIDE_PER_LENGTH: f32 = 1.3;

/// A region of interest: a square centred on a person's hips, turned so that they are upright.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    /// In the frame's pixels.
    pub centre: Point,
    /// In the frame's pixels.
    pub side: f32,
    /// How far the head is turned from straight up, clockwise, in radians.
    pub angle: f32,
}

impl Region {
    /// The upright region of a person who fills `bounds`.
    pub fn around(bounds: Rect) -> Self {
        let side = SIDE_PER_LENGTH * bounds.width.max(bounds.height) as f32;
        Self { centre: bounds.centre(), side, angle: 0.0 }
    }

    /// The regions in which a box may hold a person, the likeliest first. A wide box may show
    /// someone lying down, or several people side by side.
    pub(crate) fn guesses(bounds: Rect) -> Vec<Self> {
        let upright = Self::around(bounds);
        let [right, left, inverted] =
            [FRAC_PI_2, -FRAC_PI_2, PI].map(|angle| Self { angle, ..upright });
        if 3 * bounds.width < 2 * bounds.height {
            return vec![upright, inverted];
        }
        let width = bounds.height / 2;
        let [first, last] =
            [bounds.x, bounds.right() - width].map(|x| Self::around(Rect { x, width, ..bounds }));
        if bounds.width > bounds.height {
            vec![right, left, upright, first, last]
        } else {
            vec![upright, first, last, right, left, inverted]
        }
    }

    /// The same square, turned by each of the other three right angles.
    pub(crate) fn turned(self) -> [Self; 3] {
        [PI, FRAC_PI_2, -FRAC_PI_2].map(|turn| Self { angle: self.angle + turn, ..self })
    }

    /// From the two alignment points that both networks give.
    pub(crate) fn aligned(hips: Point, above: Point) -> Self {
        let angle = (above.x - hips.x).atan2(hips.y - above.y);
        Self { centre: hips, side: SIDE_PER_RADIUS * distance(hips, above), angle }
    }

    /// The smallest upright square that holds a whole frame.
    pub(crate) fn letterbox(size: Size) -> Self {
        let side = size.width.max(size.height) as f32;
        Self { centre: Rect::from(size).centre(), side, angle: 0.0 }
    }

    /// The map from the pixels of a crop that is `pixels` wide to those of the frame.
    pub(crate) fn to_frame(self, pixels: usize) -> Similarity {
        let ((sin, cos), scale) = (self.angle.sin_cos(), self.side / pixels as f32);
        let half = pixels as f32 / 2.0;
        let about_centre = Similarity { cos: cos * scale, sin: sin * scale, origin: self.centre };
        Similarity { origin: about_centre.apply(-half, -half), ..about_centre }
    }

    /// How unlike another region it is: the shift in sides, the change of scale in octaves and
    /// the turn in half turns, whichever is most.
    pub(crate) fn mismatch(self, other: Self) -> f32 {
        let shift = distance(self.centre, other.centre) / self.side.min(other.side);
        let turn = ((self.angle - other.angle + PI).rem_euclid(TAU) - PI).abs() / PI;
        (2.0 * shift).max((self.side / other.side).log2().abs()).max(2.0 * turn)
    }
}

/// A rotation, a scaling and a shift. The sine and cosine carry the scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Similarity {
    pub cos: f32,
    pub sin: f32,
    pub origin: Point,
}

impl Similarity {
    #[inline]
    pub(crate) fn apply(self, x: f32, y: f32) -> Point {
        let Self { cos, sin, origin } = self;
        Point { x: origin.x + cos * x - sin * y, y: origin.y + sin * x + cos * y }
    }

    pub(crate) fn inverse(self) -> Self {
        let square = self.cos * self.cos + self.sin * self.sin;
        let turn =
            Self { cos: self.cos / square, sin: -self.sin / square, origin: Point::default() };
        Self { origin: turn.apply(-self.origin.x, -self.origin.y), ..turn }
    }
}

pub(crate) fn distance(a: Point, b: Point) -> f32 {
    (a.x - b.x).hypot(a.y - b.y)
}

pub(crate) fn distance_to_segment(point: Point, [from, to]: [Point; 2]) -> f32 {
    let (x, y) = (to.x - from.x, to.y - from.y);
    let along = ((point.x - from.x) * x + (point.y - from.y) * y) / (x * x + y * y).max(1e-6);
    let along = along.clamp(0.0, 1.0);
    distance(point, Point { x: from.x + along * x, y: from.y + along * y })
}

/// The box around some points and a margin, as far as the frame reaches.
pub(crate) fn enclose(points: impl IntoIterator<Item = Point>, margin: f32, frame: Size) -> Rect {
    let [mut left, mut top, mut right, mut bottom] = [f32::MAX, f32::MAX, f32::MIN, f32::MIN];
    for Point { x, y } in points {
        [left, top, right, bottom] = [left.min(x), top.min(y), right.max(x), bottom.max(y)];
    }
    let column = |x: f32| (x as usize).min(frame.width);
    let row = |y: f32| (y as usize).min(frame.height);
    let (right, bottom) = ((right + margin).ceil(), (bottom + margin).ceil());
    Rect::from_edges(column(left - margin), row(top - margin), column(right), row(bottom))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies::seeded;

    use super::*;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn the_crop_shows_the_head_straight_above_the_hips(x in -90f32..90.0, y in 5f32..90.0, flip: bool) {
            let hips = Point { x: 200.0, y: 100.0 };
            let above = Point { x: hips.x + x, y: hips.y + if flip { y } else { -y } };
            let to_crop = Region::aligned(hips, above).to_frame(250).inverse();
            let error = |point: Point, x, y| distance(to_crop.apply(point.x, point.y), Point { x, y });
            prop_assert!(error(hips, 125.0, 125.0) < 0.01 && error(above, 125.0, 25.0) < 0.01);
        }
    }

    #[test]
    fn a_full_turn_is_no_mismatch() {
        let region = Region::around(Rect::new(0, 0, 10, 20));
        assert!(Region { angle: 3.1, ..region }.mismatch(Region { angle: -3.1, ..region }) < 0.1);
        assert_eq!(region.mismatch(Region { side: 52.0, ..region }), 1.0);
    }

    #[test]
    fn a_box_stops_at_the_frame() {
        let points = [Point { x: -5.0, y: 3.5 }, Point { x: 4.2, y: 1e9 }];
        assert_eq!(enclose(points, 1.0, Size::new(10, 8)), Rect::from_edges(0, 2, 6, 8));
    }
}
