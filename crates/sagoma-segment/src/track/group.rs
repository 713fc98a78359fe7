//! Keeping people apart in mind while their silhouettes are one.

use super::figures::Figure;
use super::person::Person;

/// People can change sides only while the group is narrower than the widest of them plus this
/// share of the others.
const OVERLAP_SHARE: f32 = 0.6;
/// People who overlap for longer than this many seconds have stopped, and are not passing.
const PASSING_SECONDS: f32 = 1.0;
/// A group with no more than this many times the area of its largest member may be one person.
const LONE_AREA: f32 = 1.15;
/// After this many seconds of that, it is.
const LONE_SECONDS: f32 = 3.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    pub id: u64,
    /// The ids of the members, in order.
    pub members: Vec<u64>,
    /// Seconds for which the members have overlapped.
    overlapped: f32,
    /// Seconds for which the group has been no larger than one person.
    lone: f32,
}

impl Group {
    pub(super) fn new(id: u64, members: Vec<u64>) -> Self {
        Self { id, members, ..Self::default() }
    }

    /// Whether all but one of the members seem to have gone unseen.
    pub(super) fn is_one_person(&self) -> bool {
        self.lone > LONE_SECONDS
    }

    /// Places the members within the group's `figure`, so that each is found again on parting.
    ///
    /// Side by side, the outermost hold its edges. While they overlap they keep their pace, which
    /// takes those who pass to the far side; those who linger are taken to go back.
    pub(super) fn place(&mut self, figure: &Figure, people: &mut [Person], seconds: f32) {
        let (whole, id) = (figure.extent(), Some(self.id));
        let (mut widest, mut widths, mut largest) = (0.0_f32, 0.0, 0.0_f32);
        let (mut leftmost, mut rightmost) = (f32::MAX, f32::MIN);
        for person in people.iter().filter(|person| person.group == id) {
            (widest, widths) = (widest.max(person.usual_width), widths + person.usual_width);
            largest = largest.max(person.usual_area);
            let before = person.extent.centre[0] - person.velocity[0] * seconds;
            (leftmost, rightmost) = (leftmost.min(before), rightmost.max(before));
        }
        self.lone = if figure.area < LONE_AREA * largest { self.lone + seconds } else { 0.0 };
        let overlap = whole.sides[0] < widest + OVERLAP_SHARE * (widths - widest);
        let was_passing = self.overlapped <= PASSING_SECONDS;
        self.overlapped += if overlap { seconds } else { 0.0 };
        let turn_back = was_passing && self.overlapped > PASSING_SECONDS;

        for person in people.iter_mut().filter(|person| person.group == id) {
            let before = person.extent.centre[0] - person.velocity[0] * seconds;
            person.extent.sides[0] = person.usual_width;
            if turn_back {
                person.velocity[0] = -person.velocity[0];
            } else if !overlap && before == leftmost {
                person.extent.centre[0] = f32::MIN;
            } else if !overlap && before == rightmost {
                person.extent.centre[0] = f32::MAX;
            }
            for axis in 0..2 {
                // At least a pixel of play, so that the order from left to right is never lost.
                let play = ((whole.sides[axis] - person.extent.sides[axis]) / 2.0).max(1.0);
                let centre = &mut person.extent.centre[axis];
                *centre = centre.clamp(whole.centre[axis] - play, whole.centre[axis] + play);
            }
        }
    }
}
