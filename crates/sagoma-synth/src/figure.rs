//! Body shape, appearance and style of movement.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Colour;

const SKINS: &[[u8; 3]] =
    &[[246, 205, 174], [226, 172, 132], [192, 134, 92], [141, 92, 60], [98, 64, 46]];
const HAIR: &[[u8; 3]] = &[[34, 28, 26], [78, 50, 32], [150, 74, 36], [208, 166, 84], [60, 60, 66]];
const SHIRTS: &[[u8; 3]] = &[
    [214, 58, 52],
    [242, 140, 30],
    [246, 204, 48],
    [46, 158, 92],
    [24, 158, 172],
    [48, 108, 212],
    [134, 76, 190],
    [228, 92, 152],
];
const TROUSERS: &[[u8; 3]] =
    &[[44, 66, 122], [40, 42, 50], [66, 104, 160], [58, 84, 52], [104, 42, 56]];
const SHOES: &[[u8; 3]] = &[[30, 30, 34], [72, 44, 28], [244, 244, 248]];

/// A body model: a person's build, clothes and style of movement.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Standing height in metres.
    pub height: f32,
    /// Thickness of the trunk and limbs; 1 is average.
    pub girth: f32,
    /// Speed of movement; 1 is average.
    pub tempo: f32,
    /// Size of movement; 1 is average.
    pub vigour: f32,
    /// The share of the height that is leg.
    pub(crate) legs: f32,
    /// Degrees of habitual stoop.
    pub(crate) stoop: f32,
    /// The side that waves and reaches: 0 is left.
    pub(crate) hand: usize,
    pub(crate) appearance: Appearance,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Appearance {
    pub(crate) skin: Colour,
    pub(crate) hair: Colour,
    pub(crate) shirt: Colour,
    pub(crate) trousers: Colour,
    pub(crate) shoes: Colour,
    /// Sleeve or skin.
    pub(crate) forearms: Colour,
    /// Trouser leg or skin.
    pub(crate) shins: Colour,
    /// How far the hair hangs, as a share of the height.
    pub(crate) hair_length: f32,
}

impl Figure {
    /// The person with this number.
    pub fn from_seed(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let [skin, hair, shirt, trousers, shoes] =
            [SKINS, HAIR, SHIRTS, TROUSERS, SHOES].map(|choices| {
                let colour = choices.choose(&mut random).expect("no list is empty");
                Colour::from(colour.map(f32::from))
            });
        let appearance = Appearance {
            skin,
            hair,
            shirt,
            trousers,
            shoes,
            forearms: if random.gen_bool(0.5) { shirt } else { skin },
            shins: if random.gen_bool(0.8) { trousers } else { skin },
            hair_length: if random.gen_bool(0.4) { random.gen_range(0.05..0.11) } else { 0.0 },
        };
        Self {
            height: random.gen_range(1.55..1.92),
            girth: random.gen_range(0.88..1.25),
            tempo: random.gen_range(0.85..1.18),
            vigour: random.gen_range(0.85..1.15),
            legs: random.gen_range(0.505..0.545),
            stoop: random.gen_range(-2.0..6.0),
            hand: usize::from(random.gen_bool(0.7)),
            appearance,
        }
    }
}
