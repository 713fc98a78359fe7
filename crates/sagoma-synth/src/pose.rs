//! Joint angles, in degrees. All zeros is standing to attention.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pose {
    /// The whole body tips forward.
    pub(crate) pitch: f32,
    /// The whole body tips to its right.
    pub(crate) roll: f32,
    /// The whole body turns to the left about its own long axis.
    pub(crate) spin: f32,
    /// The trunk bends forward from the hips.
    pub(crate) bend: f32,
    /// The trunk bends to the right.
    pub(crate) lean: f32,
    /// The head tips forward.
    pub(crate) nod: f32,
    /// The shoulders turn to the left.
    pub(crate) twist: f32,
    /// The gap below the lowest point, as a share of the height.
    pub(crate) lift: f32,
    /// The least height of the hips, as on a bed, as a share of the height.
    pub(crate) seat: f32,
    /// 0 rests the body on the floor, and 1 hangs it by the hands from a bar.
    pub(crate) hang: f32,
    /// 0 lets the limbs bear the body, and 1 rests the trunk on the floor, which the limbs yield
    /// to.
    pub(crate) limp: f32,
    /// 0 holds the feet over the actor's position, and 1 the hips.
    pub(crate) carried: f32,
    /// Left, then right.
    pub(crate) legs: [Limb; 2],
    pub(crate) arms: [Limb; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Limb {
    /// Forward from the hip or shoulder.
    pub(crate) swing: f32,
    /// Sideways, away from the body.
    pub(crate) spread: f32,
    /// At the knee or elbow.
    pub(crate) flex: f32,
    /// The toes point down, or the forearm goes on sideways.
    pub(crate) tip: f32,
}

pub(crate) const fn limb(swing: f32, spread: f32, flex: f32, tip: f32) -> Limb {
    Limb { swing, spread, flex, tip }
}

impl Pose {
    /// Standing at ease.
    pub(crate) const REST: Self = Self {
        pitch: 0.0,
        roll: 0.0,
        spin: 0.0,
        bend: 0.0,
        lean: 0.0,
        nod: 0.0,
        twist: 0.0,
        lift: 0.0,
        seat: 0.0,
        hang: 0.0,
        limp: 0.0,
        carried: 0.0,
        legs: [limb(2.0, 3.0, 4.0, 0.0); 2],
        arms: [limb(-2.0, 7.0, 14.0, -3.0); 2],
    };

    /// A pose whose two sides are alike.
    pub(crate) const fn even(pitch: f32, bend: f32, leg: Limb, arm: Limb) -> Self {
        Self { pitch, bend, legs: [leg; 2], arms: [arm; 2], ..Self::REST }
    }

    /// The pose `share` of the way to `other`, or beyond it.
    pub(crate) fn towards(&self, other: &Self, share: f32) -> Self {
        self.zip(other, |from, to| from + share * (to - from))
    }

    /// Combines each value with its like in `other`.
    pub(crate) fn zip(&self, other: &Self, mix: impl Fn(f32, f32) -> f32) -> Self {
        let limbs = |from: [Limb; 2], to: [Limb; 2]| {
            [(from[0], to[0]), (from[1], to[1])].map(|(from, to)| Limb {
                swing: mix(from.swing, to.swing),
                spread: mix(from.spread, to.spread),
                flex: mix(from.flex, to.flex),
                tip: mix(from.tip, to.tip),
            })
        };
        Self {
            pitch: mix(self.pitch, other.pitch),
            roll: mix(self.roll, other.roll),
            spin: mix(self.spin, other.spin),
            bend: mix(self.bend, other.bend),
            lean: mix(self.lean, other.lean),
            nod: mix(self.nod, other.nod),
            twist: mix(self.twist, other.twist),
            lift: mix(self.lift, other.lift),
            seat: mix(self.seat, other.seat),
            hang: mix(self.hang, other.hang),
            limp: mix(self.limp, other.limp),
            carried: mix(self.carried, other.carried),
            legs: limbs(self.legs, other.legs),
            arms: limbs(self.arms, other.arms),
        }
    }

    /// The same pose with left and right exchanged.
    pub(crate) fn mirrored(mut self) -> Self {
        self.legs.reverse();
        self.arms.reverse();
        Self { roll: -self.roll, spin: -self.spin, lean: -self.lean, twist: -self.twist, ..self }
    }
}
