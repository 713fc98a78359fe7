//! The takes that went wrong, with pictures of what the recogniser saw.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sagoma::core::{Silhouette, Skeleton};
use sagoma::io::{Colour, Entry, Overlay, png};
use sagoma::{
    Corpus, Error, Evaluation, Footage, Frame, FrameBuf, PixelFormat, Rect, Size, Vision,
};

/// Only so many mistakes get pictures, which keeps the page to a few megabytes.
const PICTURED: usize = 48;
/// Pictures of one clip.
const STRIP: usize = 8;
/// The side of a picture, in pixels.
const SIDE: usize = 96;

pub(crate) struct Mistake<'a> {
    pub(super) clip: String,
    pub(super) entry: &'a Entry,
    pub(super) truth: &'a str,
    /// Each wrong guess, and in how many folds it was made.
    pub(super) guesses: BTreeMap<&'a str, usize>,
    /// PNG files.
    pub(super) strip: Vec<Vec<u8>>,
}

pub(crate) fn mistakes<'a>(
    evaluation: &'a Evaluation,
    entries: &'a [Entry],
    corpus: &Corpus,
    vision: &Vision,
) -> Result<Vec<Mistake<'a>>, Error> {
    let mut wrong = BTreeMap::<(usize, usize), BTreeMap<&str, usize>>::new();
    for take in evaluation.takes.iter().filter(|take| !take.is_right()) {
        let guess = take.guess.map_or("nobody", |guess| &evaluation.labels[guess]);
        *wrong.entry((take.clips[0], take.truth)).or_default().entry(guess).or_default() += 1;
    }
    let mistake = |(place, ((clip, truth), guesses)): (usize, ((usize, usize), _))| {
        // An event of a whole recording is too small a part of it to show in a strip.
        let strip = if place < PICTURED && entries[clip].action == evaluation.labels[truth] {
            strip(&*corpus.examples[clip].footage, vision)?
        } else {
            Vec::new()
        };
        Ok(Mistake {
            clip: entries[clip].name(),
            entry: &entries[clip],
            truth: &evaluation.labels[truth],
            guesses,
            strip,
        })
    };
    Vec::from_iter(wrong).into_par_iter().enumerate().map(mistake).collect()
}

pub(super) fn strip(footage: &dyn Footage, vision: &Vision) -> Result<Vec<Vec<u8>>, Error> {
    let (mut kept, mut stride, mut seen) = (Vec::new(), 1, 0);
    vision.actor_with_joints(footage, |frame, _, actor, skeletons| {
        if seen % stride == 0 {
            kept.push(thumbnail(frame, actor, skeletons));
        }
        seen += 1;
        // Halve a long clip's pictures, and take half as many from here on.
        if kept.len() == 8 * STRIP {
            (kept, stride) = (kept.drain(..).step_by(2).collect(), 2 * stride);
        }
    })?;
    let count = STRIP.min(kept.len());
    let spread = (0..count).map(|place| &kept[(2 * place + 1) * kept.len() / (2 * count)]);
    Ok(spread.filter_map(|picture| png(&picture.view())).collect())
}

/// The square around the actor, with their pixels tinted and their skeletons.
fn thumbnail(frame: &Frame<'_>, actor: &Silhouette, skeletons: &[Skeleton]) -> FrameBuf {
    let mut overlay = Overlay::default();
    overlay.begin(frame);
    overlay.tint(actor.runs().iter().copied(), Colour::nth(1));
    skeletons.iter().for_each(|joints| overlay.skeleton(joints, Colour::WHITE));
    let (bounds, whole) = (actor.bounds(), Rect::from(frame.size()));
    let step = 1.2 * bounds.width.max(bounds.height) as f32 / SIDE as f32;
    let source = |centre: f32, at: usize| {
        (centre + (at as f32 + 0.5 - SIDE as f32 / 2.0) * step).floor() as isize
    };
    let mut picture = FrameBuf::new(Size::new(SIDE, SIDE), PixelFormat::Rgb);
    for (index, pixel) in picture.bytes_mut().as_chunks_mut().0.iter_mut().enumerate() {
        let (x, y) =
            (source(bounds.centre().x, index % SIDE), source(bounds.centre().y, index / SIDE));
        if (0..whole.width as isize).contains(&x) && (0..whole.height as isize).contains(&y) {
            *pixel = overlay.frame().rgb(x as usize, y as usize);
        }
    }
    picture
}
