//! Named parts of a camera's picture.

use sagoma::{Rect, Size};

use crate::Error;

/// A named polygon. A person is in it if the middle of their box's lower edge is.
///
/// ```
/// use sagoma::{Rect, Size};
/// use sagoma_site::Zone;
///
/// let floor = Zone::new("floor", &[0.0, 0.5, 1.0, 1.0])?;
/// assert!(floor.holds(Rect::new(10, 20, 20, 80), Size::new(100, 100)));
/// let stairs = Zone::new("stairs", &[0.0, 0.0, 1.0, 0.0, 1.0, 1.0])?;
/// assert!(!stairs.holds(Rect::new(10, 20, 20, 60), Size::new(100, 100)));
/// # Ok::<(), sagoma_site::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    name: String,
    corners: Vec<[f64; 2]>,
}

impl Zone {
    /// A box of four edges (left, top, right, bottom), or a polygon of three or more x and y. All
    /// are shares of the frame, from 0 to 1.
    pub fn new(name: impl Into<String>, shares: &[f64]) -> Result<Self, Error> {
        let name = name.into();
        let in_range = shares.iter().all(|share| (0.0..=1.0).contains(share));
        let corners = match (shares, shares.as_chunks()) {
            (&[left, top, right, bottom], _) if in_range && left < right && top < bottom => {
                vec![[left, top], [right, top], [right, bottom], [left, bottom]]
            }
            (_, (corners, [])) if in_range && corners.len() >= 3 => corners.to_vec(),
            _ => {
                let cause =
                    "expected LEFT,TOP,RIGHT,BOTTOM or X,Y of three or more corners, from 0 to 1";
                return Err(Error::setting(format!("zone {name}"), cause));
            }
        };
        Ok(Self { name, corners })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the person in `bounds` stands in it, by the even-odd rule.
    pub fn holds(&self, bounds: Rect, frame: Size) -> bool {
        let x = (bounds.x as f64 + bounds.width as f64 / 2.0) / frame.width as f64;
        // The middle of the last row, so that someone cut off by the frame's edge is inside it.
        let y = (bounds.y as f64 + bounds.height as f64 - 0.5) / frame.height as f64;
        let edges = self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        let crossed = edges.filter(|&(&[x0, y0], &[x1, y1])| {
            (y0 > y) != (y1 > y) && x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        });
        crossed.count() % 2 == 1
    }
}
