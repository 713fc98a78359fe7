//! What the tracker remembers of one person.

use sagoma_core::Silhouette;

use super::extent::Extent;
use super::figures::is_upright;

/// Velocity is averaged over about this many seconds, which smooths out the swing of limbs.
const VELOCITY_SECONDS: f32 = 0.2;
/// The usual area and width are averaged over about this many seconds.
const BUILD_SECONDS: f32 = 0.5;
/// Pieces of a body seldom stay apart for this many seconds.
const ESTABLISHED_SECONDS: f32 = 0.2;
/// Nor do they keep the shape of someone standing for this many.
const UPRIGHT_SECONDS: f32 = 0.4;
/// Nobody covers more body heights than this in a second. A longer step is a cut or a break-up.
const TOP_SPEED: f32 = 8.0;
/// The envelope and the peak area fade over about this many seconds: one repetition of an exercise.
const ENVELOPE_SECONDS: f32 = 1.0;
/// A box has moved once its edges are this share of its length from where they began. Noise frays
/// those of a ghost or a light by less.
const MOVED: f32 = 0.1;
/// It has travelled once it is this share of its length from there. A limb or a curtain stays.
const TRAVELLED: f32 = 0.75;

#[derive(Clone, Debug, Default)]
pub(super) struct Person {
    /// Given when the person is first reported.
    pub id: Option<u64>,
    /// Where they are, or are expected.
    pub extent: Extent,
    /// The box around where they have lately been.
    pub envelope: Extent,
    /// Their largest area of late.
    pub peak_area: f32,
    /// Whether their box has changed since they were first seen.
    pub has_moved: bool,
    /// Whether they have left the place where they were first seen.
    pub has_travelled: bool,
    /// Seconds for which they have had the shape of someone standing.
    upright: f32,
    /// Their first box, and their greatest length.
    origin: Extent,
    longest: f32,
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
    pub(super) fn in_figure(figure: usize, origin: Extent) -> Self {
        Self { figure: Some(figure), origin, envelope: origin, ..Self::default() }
    }

    /// Whether they have been on their own for long enough not to be a stray piece of someone else.
    pub(super) fn is_established(&self) -> bool {
        self.id.is_some() && self.seen >= ESTABLISHED_SECONDS
    }

    /// Whether they are known to be a whole person, and not some of the limbs of one.
    pub(super) fn is_whole(&self) -> bool {
        self.is_established() && (self.has_travelled || self.has_stood())
    }

    /// Whether they have had the shape of someone standing, for longer than by chance.
    pub(super) fn has_stood(&self) -> bool {
        self.upright >= UPRIGHT_SECONDS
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
        let fading = -(-seconds / ENVELOPE_SECONDS).exp_m1();
        self.envelope.enclose(self.extent, fading);
        self.peak_area = (self.peak_area * (1.0 - fading / 2.0)).max(body.area() as f32);
        self.longest = self.longest.max(self.extent.length());
        self.has_moved |= self.extent.mismatch(self.origin) > MOVED * self.longest;
        self.has_travelled |= self.extent.travel(self.origin) > TRAVELLED * self.longest;
        if is_upright(self.extent, body.area() as f32) {
            self.upright += seconds;
        }
        self.usual_area += (body.area() as f32 - self.usual_area) * blend(BUILD_SECONDS);
        self.usual_width += (self.extent.sides[0] - self.usual_width) * blend(BUILD_SECONDS);
        (self.seen, self.hidden, self.group) = (self.seen + seconds, 0.0, None);
    }
}
