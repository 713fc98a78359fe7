//! Augmentation: warped copies of clips, in place of the other people that a small corpus lacks.
//!
//! The threshold for `unknown` has to let through the difference between one person and the
//! next. Where too few people show that difference, it is measured on copies of another build,
//! lean and tempo. Nothing is fitted to the copies but the threshold and the confidences.

use sagoma_core::{FrameBuf, Timestamp};

use crate::corpus::{Tag, distinct};
use crate::{Annotation, Error, Example, Footage, Viewer};

/// People who must perform an action for the differences between them to be trusted.
const ENOUGH_PEOPLE: usize = 2;
/// Clips to copy: enough for a steady median, and a small share of the training time.
const MOST_CLIPS: usize = 24;

/// A shear and a change of width and of tempo.
#[derive(Clone, Copy)]
pub(super) struct Warp {
    /// Scales widths.
    girth: f32,
    /// Sideways shift for each pixel of height.
    lean: f32,
    /// Scales durations.
    slowness: f64,
}

/// Neither is wider than the original, so nobody is pushed out of the frame.
pub(super) const WARPS: [Warp; 2] = [
    Warp { girth: 0.75, lean: 0.1, slowness: 0.8 },
    Warp { girth: 0.85, lean: -0.15, slowness: 1.25 },
];

/// Which of the training `clips` to copy: the first few of each action, so that the choice seldom
/// changes when one is added, and none if most actions have enough people.
pub(crate) fn choose(clips: &[usize], tags: &[Tag]) -> Vec<usize> {
    let performers = distinct(clips.iter().map(|&clip| (tags[clip].action, tags[clip].subject)));
    let actions = performers.chunk_by(|a, b| a.0 == b.0);
    let (crowded, sparse): (Vec<_>, Vec<_>) = actions.partition(|a| a.len() >= ENOUGH_PEOPLE);
    if crowded.len() >= sparse.len() {
        return Vec::new();
    }
    let by_action = distinct(clips.iter().map(|&clip| (tags[clip].action, clip)));
    let turns = by_action.chunk_by(|a, b| a.0 == b.0).flat_map(|clips| clips.iter().enumerate());
    let first = distinct(turns.map(|(turn, &(_, clip))| (turn, clip))).into_iter().take(MOST_CLIPS);
    distinct(first.map(|(_, clip)| clip))
}

impl Warp {
    /// The example with its events at the copy's times. Its footage is not warped.
    pub(super) fn retime(self, example: &Example) -> Example {
        let retimed = |event: &Annotation| Annotation {
            action: event.action.clone(),
            start: event.start * self.slowness,
            end: event.end * self.slowness,
        };
        Example { events: example.events.iter().map(retimed).collect(), ..example.clone() }
    }
}

pub(super) struct Warped<'a> {
    pub(super) original: &'a dyn Footage,
    pub(super) warp: Warp,
}

impl Footage for Warped<'_> {
    fn name(&self) -> String {
        self.original.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let Warp { girth, lean, slowness } = self.warp;
        let (mut packed, mut copy, mut first) = (FrameBuf::default(), FrameBuf::default(), None);
        self.original.play(&mut |frame, time| {
            let frame = frame.packed(&mut packed);
            let (size, channels) = (frame.size(), frame.format().channels());
            let (middle_x, middle_y) = (size.width as f32 / 2.0, size.height as f32 / 2.0);
            copy.reshape(size, frame.format());
            for (y, row) in frame.rows().enumerate() {
                let left = middle_x * (1.0 - 1.0 / girth) + lean * (y as f32 - middle_y);
                for (x, pixel) in copy.row_mut(y).chunks_exact_mut(channels).enumerate() {
                    let source = ((left + x as f32 / girth) as usize).min(size.width - 1);
                    pixel.copy_from_slice(&row[source * channels..][..channels]);
                }
            }
            let seconds = time.seconds_since(*first.get_or_insert(time));
            viewer(&copy.view(), Timestamp::from_seconds(seconds * slowness))
        })
    }
}
