//! One id for each person, whether the network or only the segmenter sees them.

use sagoma_core::{Detection, Rect, Timestamp};

/// Someone whom neither has seen for this many seconds is forgotten. It is as long as the pose
/// tracker keeps an id.
const MEMORY: f64 = 2.0;
/// A blob takes over from someone seen within this many seconds…
const HANDOVER: f64 = 0.5;
/// …if its box is within this factor of theirs in area.
const AREA_RATIO: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Identities {
    last_id: u64,
    known: Vec<Identity>,
}

#[derive(Debug)]
struct Identity {
    id: u64,
    /// Their id in the pose tracker, if it has ever confirmed them.
    track: Option<u64>,
    bounds: Rect,
    seen: Timestamp,
}

/// Whether a good part of the smaller box lies in the other.
fn overlap(a: Rect, b: Rect) -> bool {
    3 * a.intersection(b).area() > a.area().min(b.area())
}

impl Identities {
    pub(super) fn reset(&mut self) {
        self.known.clear();
    }

    /// Everyone in view, in order of id: the `posed` people, a blob for each whom the network has
    /// lost, and, while it sees nobody who moves, the blobs whose box `counts` unconfirmed.
    pub(super) fn update(
        &mut self,
        time: Timestamp,
        mut posed: Vec<Detection>,
        mut blobs: Vec<Detection>,
        counts: impl Fn(Rect) -> bool,
    ) -> Vec<Detection> {
        self.known.retain(|known| time.seconds_since(known.seen) <= MEMORY);
        let tracks = Vec::from_iter(posed.iter().map(|person| Some(person.id)));
        for person in &mut posed {
            let track = Some(person.id);
            let was_lost_here = |known: &Identity| {
                !tracks.contains(&known.track) && overlap(known.bounds, person.bounds)
            };
            let own = self.known.iter().position(|known| known.track == track);
            let index = own.or_else(|| self.known.iter().position(was_lost_here));
            self.observe(index, person, time).track = track;
        }

        let all = blobs.len();
        blobs.retain(|blob| !posed.iter().any(|person| overlap(person.bounds, blob.bounds)));
        let sees_nobody_move = blobs.len() == all;
        blobs.sort_by_key(|blob| std::cmp::Reverse(blob.bounds.area()));
        for mut blob in blobs {
            let (bounds, area) = (blob.bounds, blob.bounds.area());
            let index = self.known.iter().position(|known| {
                known.seen < time
                    && time.seconds_since(known.seen) <= HANDOVER
                    && overlap(known.bounds, bounds)
                    && area.max(known.bounds.area()) < AREA_RATIO * area.min(known.bounds.area())
            });
            let is_confirmed = index.is_some_and(|index| self.known[index].track.is_some());
            if is_confirmed || sees_nobody_move && counts(bounds) {
                blob.members.clear();
                self.observe(index, &mut blob, time);
                posed.push(blob);
            }
        }
        posed.sort_by_key(|person| person.id);
        posed
    }

    /// Gives a person the id of a known identity, or a new one.
    fn observe(
        &mut self,
        index: Option<usize>,
        person: &mut Detection,
        seen: Timestamp,
    ) -> &mut Identity {
        let bounds = person.bounds;
        let index = index.unwrap_or_else(|| {
            self.last_id += 1;
            self.known.push(Identity { id: self.last_id, track: None, bounds, seen });
            self.known.len() - 1
        });
        let known = &mut self.known[index];
        (person.id, known.bounds, known.seen) = (known.id, bounds, seen);
        known
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The network's people, each with an id and a place, and the places of the blobs.
    type Round<'a> = (&'a [(u64, usize)], &'a [usize]);

    /// Each round gives the tracks and left edges of the posed, and the left edges of the blobs.
    /// The result has the ids and left edges of each round's people.
    fn play(rounds: &[Round<'_>], unconfirmed: bool) -> Vec<Vec<(u64, usize)>> {
        let (mut identities, at) =
            (Identities::default(), |id, x| Detection::new(id, Rect::new(x, 0, 20, 60)));
        let round = |(index, (posed, blobs)): (usize, &Round<'_>)| {
            let posed = posed.iter().map(|&(track, x)| at(track, x)).collect();
            let blobs = blobs.iter().map(|&x| at(99, x)).collect();
            let people =
                identities.update(Timestamp::of_frame(index, 10.0), posed, blobs, |_| unconfirmed);
            people.iter().map(|person| (person.id, person.bounds.x)).collect()
        };
        rounds.iter().enumerate().map(round).collect()
    }

    #[test]
    fn a_blob_carries_on_for_someone_lost_and_a_pet_is_nobody() {
        let rounds: [(&[_], &[_]); 4] =
            [(&[(7, 10)], &[10, 200]), (&[], &[18, 205]), (&[], &[26, 210]), (&[(8, 30)], &[30])];
        assert_eq!(play(&rounds, false), [[(1, 10)], [(1, 18)], [(1, 26)], [(1, 30)]]);
    }

    #[test]
    fn an_unconfirmed_blob_counts_only_while_the_network_sees_nobody_move() {
        let rounds: [(&[_], &[_]); 3] =
            [(&[], &[10]), (&[(5, 14)], &[14, 200]), (&[(5, 14)], &[200])];
        assert_eq!(play(&rounds, true), [vec![(1, 10)], vec![(1, 14)], vec![(1, 14), (2, 200)]]);
    }
}
