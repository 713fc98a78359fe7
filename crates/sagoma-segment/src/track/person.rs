//! What the tracker remembers of one person.

use sagoma_core::{Rect, Silhouette};

/// Velocity is averaged over about this many seconds, which smooths out the swing of limbs.
const VELOCITY_SECONDS: f32 = 0.2;
/// The usual area and width are averaged over about this many seconds.
const BUILD_SECONDS: f32 = 0.5;
/// Pieces of a body seldom stay apart for this many seconds.
const ESTABLISHED_SECONDS: f32 = 0.2;
/// Nobody covers more body heights than this in a second. A longer step is a cut or a break-up.
const TOP_SPEED: f32 = 8.0;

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
        let along = |axis: usize| {
            let grown = (self.sides[axis] - other.sides[axis]).abs() / 2.0;
            (self.centre[axis] - other.centre[axis]).abs().max(grown)
        };
        along(0).hypot(along(1))
    }

    fn area(self) -> f32 {
        self.sides[0] * self.sides[1]
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Person {
    /// Given when the person is first reported.
    pub id: Option<u64>,
    /// Where they are, or are expected.
    pub extent: Extent,
    /// Pixels a second.
    pub velocity: [f32; 2],
    pub usual_area: f32,
    pub usual_width: f32,
    /// Seconds for which they have been seen on their own.
    pub seen: f32,
    /// Seconds since they were last seen, alone or in a group.
    pub hidden: f32,
    /// The id of their group.
    pub group: Option<u64>,
    /// The figure of the current frame in which they are.
    pub figure: Option<usize>,
    /// The centre of mass in the previous frame, if they were alone in it.
    centroid: Option<[f32; 2]>,
}

impl Person {
    /// Someone new.
    pub(super) fn in_figure(figure: usize) -> Self {
        Self { figure: Some(figure), ..Self::default() }
    }

    /// Whether they have been on their own for long enough not to be a stray piece of someone else.
    pub(super) fn is_established(&self) -> bool {
        self.seen >= ESTABLISHED_SECONDS
    }

    /// Moves on to where the person should be after `seconds`.
    pub(super) fn coast(&mut self, seconds: f32) {
        for (centre, velocity) in self.extent.centre.iter_mut().zip(self.velocity) {
            *centre += velocity * seconds;
        }
    }

    /// Notes a frame in which the person was not seen on their own.
    pub(super) fn lose_sight(&mut self) {
        self.centroid = None;
        // Bobbing and jumping do not carry on.
        self.velocity[1] = 0.0;
    }

    /// Notes a frame in which the person was alone.
    pub(super) fn observe(&mut self, body: &Silhouette, seconds: f32) {
        self.extent = body.bounds().into();
        let now = [body.centroid().x, body.centroid().y];
        let blend = |memory: f32| seconds / (seconds + memory.min(self.seen));
        if let Some(before) = self.centroid.replace(now) {
            let step = [0, 1].map(|axis| (now[axis] - before[axis]) / seconds);
            if step[0].hypot(step[1]) < TOP_SPEED * self.extent.length() {
                let blend = blend(VELOCITY_SECONDS);
                self.velocity = [0, 1].map(|i| self.velocity[i] * (1.0 - blend) + step[i] * blend);
            }
        }
        self.usual_area += (body.area() as f32 - self.usual_area) * blend(BUILD_SECONDS);
        self.usual_width += (self.extent.sides[0] - self.usual_width) * blend(BUILD_SECONDS);
        (self.seen, self.hidden, self.group) = (self.seen + seconds, 0.0, None);
    }
}
