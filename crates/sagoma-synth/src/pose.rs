//! Joint angles, in degrees. All zeros is standing to attention.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pose {
    /// The whole body tips forward.
    pub(crate) pitch: f32,
    /// The trunk bends forward from the hips.
    pub(crate) bend: f32,
    /// The shoulders turn to the left.
    pub(crate) twist: f32,
    /// The gap below the lowest point, as a share of the height.
    pub(crate) lift: f32,
    /// 0 holds the feet over the actor's position, and 1 the hips.
    pub(crate) carried: f32,
    /// Left, then right.
    pub(crate) legs: [Limb; 2],
    pub(crate) arms: [Limb; 2],
}

#[derive(Clone, Copy, Debug, Default)]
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
        bend: 0.0,
        twist: 0.0,
        lift: 0.0,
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
        let mix = |from: f32, to: f32| from + share * (to - from);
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
            bend: mix(self.bend, other.bend),
            twist: mix(self.twist, other.twist),
            lift: mix(self.lift, other.lift),
            carried: mix(self.carried, other.carried),
            legs: limbs(self.legs, other.legs),
            arms: limbs(self.arms, other.arms),
        }
    }

    /// The same pose with left and right exchanged.
    pub(crate) fn mirrored(mut self) -> Self {
        self.legs.reverse();
        self.arms.reverse();
        Self { twist: -self.twist, ..self }
    }
}
