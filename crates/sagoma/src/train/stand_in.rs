//! Altered copies of clips, which stand in for the other people that a small corpus lacks.
//!
//! The threshold for `unknown` has to let through the difference between one person and the
//! next. Where too few people show that difference, it is measured on copies of another build,
//! lean and tempo. Nothing is fitted to the copies but the threshold and the confidences.

use std::sync::Arc;

use sagoma_core::{FrameBuf, Timestamp};

use crate::corpus::{Tag, distinct};
use crate::{Annotation, Corpus, Error, Example, Footage, Viewer};

/// People who must perform an action for the differences between them to be trusted.
const ENOUGH_PEOPLE: usize = 2;
/// Clips to copy: enough for a steady median, and a small share of the training time.
const MOST_CLIPS: usize = 24;

#[derive(Clone, Copy)]
struct Physique {
    /// Scales widths.
    girth: f32,
    /// Sideways shift for each pixel of height.
    lean: f32,
    /// Scales durations.
    slowness: f64,
}

/// Neither is wider than the original, so nobody is pushed out of the frame.
const PHYSIQUES: [Physique; 2] = [
    Physique { girth: 0.75, lean: 0.1, slowness: 0.8 },
    Physique { girth: 0.85, lean: -0.15, slowness: 1.25 },
];

/// Copies of some clips, with their tags; none if most actions have enough people.
pub(super) fn cast(corpus: &Corpus, tags: &[Tag]) -> (Vec<Example>, Vec<Tag>) {
    let performers = distinct(tags.iter().map(|tag| (tag.action, tag.subject)));
    let actions = performers.chunk_by(|a, b| a.0 == b.0);
    let (crowded, sparse): (Vec<_>, Vec<_>) = actions.partition(|a| a.len() >= ENOUGH_PEOPLE);
    if crowded.len() >= sparse.len() {
        return Default::default();
    }
    let mut by_action: Vec<usize> = (0..tags.len()).collect();
    by_action.sort_by_key(|&clip| tags[clip].action);
    let chosen = by_action.into_iter().step_by(tags.len().div_ceil(MOST_CLIPS));
    let copies = |clip: usize| PHYSIQUES.map(|p| (p.copy(&corpus.examples[clip]), tags[clip]));
    chosen.flat_map(copies).unzip()
}

impl Physique {
    fn copy(self, example: &Example) -> Example {
        let retimed = |event: &Annotation| Annotation {
            action: event.action.clone(),
            start: event.start * self.slowness,
            end: event.end * self.slowness,
        };
        Example {
            footage: Arc::new(StandIn { original: example.footage.clone(), physique: self }),
            events: example.events.iter().map(retimed).collect(),
            ..example.clone()
        }
    }
}

struct StandIn {
    original: Arc<dyn Footage>,
    physique: Physique,
}

impl Footage for StandIn {
    fn name(&self) -> String {
        self.original.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let Physique { girth, lean, slowness } = self.physique;
        let (mut copy, mut first) = (FrameBuf::default(), None);
        self.original.play(&mut |frame, time| {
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
