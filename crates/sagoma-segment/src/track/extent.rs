//! Boxes with fractional edges.

use sagoma_core::Rect;

/// A box that can lie between pixels, and outside the frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub centre: [f32; 2],
    pub sides: [f32; 2],
}

impl From<Rect> for Extent {
    fn from(rect: Rect) -> Self {
        let centre = rect.centre();
        Self { centre: [centre.x, centre.y], sides: [rect.width as f32, rect.height as f32] }
    }
}

impl Extent {
    /// The length that two boxes share along an axis. A gap is negative.
    pub(super) fn shared(self, other: Self, axis: usize) -> f32 {
        let (a, b) = (self.sides[axis], other.sides[axis]);
        ((a + b) / 2.0 - (self.centre[axis] - other.centre[axis]).abs()).min(a).min(b)
    }

    /// The same, as a share of the shorter side on that axis.
    pub(super) fn overlap(self, other: Self, axis: usize) -> f32 {
        self.shared(other, axis) / self.sides[axis].min(other.sides[axis])
    }

    /// The share of this box that lies in `other`.
    pub(super) fn share_in(self, other: Self) -> f32 {
        self.shared(other, 0).max(0.0) * self.shared(other, 1).max(0.0) / self.area()
    }

    /// The wider of the horizontal and the vertical gap. It is negative if the boxes overlap.
    pub(super) fn gap(self, other: Self) -> f32 {
        -self.shared(other, 0).min(self.shared(other, 1))
    }

    /// The longer side: a person's height, whether they stand or lie.
    pub(super) fn length(self) -> f32 {
        self.sides[0].max(self.sides[1])
    }

    /// How far apart the edges of two boxes are on average.
    pub(super) fn mismatch(self, other: Self) -> f32 {
        let [x, y] = [0, 1].map(|axis| {
            let (shift, growth) = self.change(other, axis);
            shift.max(growth)
        });
        x.hypot(y)
    }

    /// How far both of two opposite edges have moved. Growing or shrinking counts for nothing.
    pub(super) fn travel(self, other: Self) -> f32 {
        let [x, y] = [0, 1].map(|axis| {
            let (shift, growth) = self.change(other, axis);
            (shift - growth).max(0.0)
        });
        x.hypot(y)
    }

    /// Grows at once to hold `other`, and shrinks towards it by `share` of the way.
    pub(super) fn enclose(&mut self, other: Self, share: f32) {
        for axis in 0..2 {
            let [low, high] = [-1.0, 1.0].map(|way: f32| {
                let [own, new] =
                    [*self, other].map(|of| way * of.centre[axis] + of.sides[axis] / 2.0);
                way * new.max(own + share * (new - own))
            });
            (self.centre[axis], self.sides[axis]) = (low.midpoint(high), high - low);
        }
    }

    pub(super) fn area(self) -> f32 {
        self.sides[0] * self.sides[1]
    }

    /// The distance between the centres along an axis, and half the difference of the sides.
    fn change(self, other: Self, axis: usize) -> (f32, f32) {
        let growth = (self.sides[axis] - other.sides[axis]).abs() / 2.0;
        ((self.centre[axis] - other.centre[axis]).abs(), growth)
    }
}
