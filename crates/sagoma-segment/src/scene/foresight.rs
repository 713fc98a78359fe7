//! A model made from samples of a whole clip.

use sagoma_core::{FrameBuf, Mask};

use super::model::Model;
use super::picture::Picture;
use super::review::GHOST_SECONDS;
use super::workspace::Workspace;
use super::{SceneSettings, history};
use crate::sampler::median;

/// This many samples are searched for a body that the median shares with them.
const SEARCHES: usize = 6;
/// A pixel is a resident's when this many searches agree. One who walks past furniture is joined to
/// it only for a moment.
const AGREEMENT: usize = 3;

/// The model for a clip with these samples, if there are any.
pub(super) fn model_of(
    samples: &[FrameBuf],
    settings: &SceneSettings,
    work: &mut Workspace,
) -> Option<Model> {
    let mut first = Model::from_frame(&samples.first()?.view(), settings, work);
    let register = |sample: &FrameBuf| {
        first.register(&sample.view(), work);
        work.picture.clone()
    };
    let pictures: Vec<_> = samples.iter().map(register).collect();
    let bytes: Vec<_> = pictures.iter().map(Picture::bytes).collect();
    median(work.instructions, &bytes, work.picture.bytes_mut());
    let mut model = Model::from_picture(settings, work);

    // Someone who never leaves is in the median, but for their moving limbs. Level `n` has the
    // pixels that more than `n` searches have found.
    let no_haunts = Mask::new(work.picture.size());
    let mut levels = vec![no_haunts.clone(); AGREEMENT];
    for picture in pictures.iter().step_by(pictures.len().div_ceil(SEARCHES)) {
        work.picture.clone_from(picture);
        model.detect(settings, work);
        work.residents.find(
            picture,
            &model.background.picture,
            [&model.foreground, &no_haunts],
            &mut work.picked,
        );
        for (index, &found) in work.picked.words().iter().enumerate() {
            levels.iter_mut().fold(found, |carry, level| {
                let before = level.words()[index];
                level.words_mut()[index] |= carry;
                before & carry
            });
        }
        model.find_residents(settings, work);
    }
    work.picked = levels.pop()?;
    model.evict(settings, work);

    // Someone who stays for most of the clip is in it too, and a ghost in the other samples.
    for picture in &pictures {
        work.picture.clone_from(picture);
        model.detect(settings, work);
        model.review(GHOST_SECONDS, settings, work);
    }

    // The limbs of anyone who is still in it mark out a region from the first frame on, and
    // may yet lead to the body.
    for picture in pictures.iter().step_by(pictures.len().div_ceil(history::LENGTH)) {
        work.picture.clone_from(picture);
        model.detect(settings, work);
        model.remember(true, work);
    }
    model.find_residents(settings, work);
    Some(model.rewound())
}
