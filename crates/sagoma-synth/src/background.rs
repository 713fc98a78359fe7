//! The empty scene: a paved courtyard inside a round brick wall with a hedge behind it.

use sagoma_core::{FrameBuf, PixelFormat, Size};

use crate::camera::Projection;
use crate::{Colour, Vector, ease};

/// Metres from the middle of the floor to the wall.
const RADIUS: f32 = 9.0;
const WALL_HEIGHT: f32 = 1.15;
const SKY: Colour = Colour::new(196.0, 222.0, 242.0);

pub(crate) fn paint(seed: u64, projection: &Projection, size: Size) -> FrameBuf {
    let courtyard = Courtyard { seed: (seed ^ seed >> 32) as u32 };
    let mut frame = FrameBuf::new(size, PixelFormat::Rgb);
    for y in 0..size.height {
        for (x, pixel) in frame.row_mut(y).as_chunks_mut().0.iter_mut().enumerate() {
            // A rotated grid of samples, which keeps near-level joints smooth.
            let samples = [(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)];
            let rays =
                samples.map(|(across, down)| projection.ray(x as f32 + across, y as f32 + down));
            let sum: Colour = rays.iter().map(|ray| courtyard.seen(projection.position, ray)).sum();
            *pixel = <[f32; 3]>::from(sum / 4.0).map(|level| level as u8);
        }
    }
    frame
}

struct Courtyard {
    seed: u32,
}

impl Courtyard {
    fn seen(&self, origin: Vector, ray: &Vector) -> Colour {
        // Where the ray leaves the wall's cylinder.
        let (from, along) = (origin.xz(), ray.xz());
        let (a, b) = (along.norm_squared(), from.dot(&along));
        let reach = ((b * b - a * (from.norm_squared() - RADIUS * RADIUS)).sqrt() - b) / a;
        let point = origin + ray * reach;
        if point.y > 0.0 {
            self.wall(point)
        } else if ray.y < 0.0 {
            self.floor(origin - ray * (origin.y / ray.y))
        } else {
            SKY
        }
    }

    fn floor(&self, point: Vector) -> Colour {
        const SLAB: f32 = 0.9;
        let warmth = self.random(-1, -1);
        let stone =
            Colour::new(178.0, 180.0, 182.0).lerp(&Colour::new(200.0, 186.0, 164.0), warmth);
        // The slabs lie askew, by the sides of a 3-4-5 triangle.
        let (u, v) = (0.8 * point.x + 0.6 * point.z, 0.8 * point.z - 0.6 * point.x);
        let near_wall = 1.0 - 0.25 * ease((point.xz().norm() - RADIUS + 1.2) / 1.2);
        let grain = 0.96 + 0.08 * self.smooth(7.0 * u, 7.0 * v);
        stone * self.masonry(u / SLAB, v / SLAB, 0.025) * grain * near_wall
    }

    fn wall(&self, point: Vector) -> Colour {
        const BRICK: [f32; 2] = [0.5, 0.21];
        const COPING: f32 = 0.1;
        let (along, height) = (point.x.atan2(-point.z) * RADIUS, point.y);
        if height < WALL_HEIGHT - COPING {
            let course = height / BRICK[1];
            let shade = self.masonry(along / BRICK[0] + 0.5 * course.floor(), course, 0.08);
            let tint = self.random(-2, -2);
            Colour::new(196.0, 160.0, 136.0).lerp(&Colour::new(170.0, 166.0, 160.0), tint) * shade
        } else if height < WALL_HEIGHT {
            Colour::new(214.0, 208.0, 196.0)
        } else {
            let leaves = 0.6 * self.smooth(9.0 * along, 9.0 * height)
                + 0.4 * self.smooth(2.5 * along, 2.5 * height);
            if height > 1.7 + 0.9 * self.smooth(0.6 * point.x, 0.6 * point.z) + 0.35 * leaves {
                return SKY;
            }
            Colour::new(92.0, 122.0, 88.0).lerp(&Colour::new(150.0, 178.0, 122.0), leaves)
        }
    }

    /// The shade of unit blocks, each a little different, with dark joints between them.
    fn masonry(&self, u: f32, v: f32, joint: f32) -> f32 {
        let (column, row) = (u.floor(), v.floor());
        if (u - column).min(v - row) < joint {
            return 0.8;
        }
        0.93 + 0.12 * self.random(column as i32, row as i32)
    }

    /// Value noise from 0 to 1, with features one unit wide.
    fn smooth(&self, u: f32, v: f32) -> f32 {
        let (column, row) = (u.floor(), v.floor());
        let mix = |from: f32, to: f32, share| from + (to - from) * ease(share);
        let [upper, lower] = [row, row + 1.0].map(|row| {
            let corner = |column: f32| self.random(column as i32, row as i32);
            mix(corner(column), corner(column + 1.0), u - column)
        });
        mix(upper, lower, v - row)
    }

    /// A hash of a grid point, from 0 to 1.
    fn random(&self, column: i32, row: i32) -> f32 {
        let mix = |hash: u32, value: u32| (hash ^ hash >> 15 ^ value).wrapping_mul(0x9E37_79B1);
        let hash = [self.seed, column as u32, row as u32, 0].into_iter().fold(1, mix);
        (hash >> 8) as f32 / (1 << 24) as f32
    }
}
