//! Batch initialisation: a model made from samples of a whole clip.

use sagoma_core::{FrameBuf, Mask};

use super::bootstrap::Bootstrap;
use super::ghosts::GHOST_SECONDS;
use super::model::{Model, Stages};
use super::picture::Picture;
use super::{SceneSettings, history, register};
use crate::sampler::median;

/// This many samples are searched for a body that the median shares with them.
const SEARCHES: usize = 6;
/// A pixel is a body's when this many searches agree. One who walks past furniture is joined to it
/// only for a moment.
const AGREEMENT: usize = 3;

/// The model for a clip with these samples, if there are any.
pub(super) fn model_of(
    samples: &[FrameBuf],
    settings: &SceneSettings,
    stages: &mut Stages,
) -> Option<Model> {
    let mut picture = Picture::default();
    register::convert(stages.instructions, &samples.first()?.view(), &mut picture);
    let mut first = Model::new(&picture, Bootstrap::default(), settings, stages);
    let register = |sample: &FrameBuf| {
        let mut registered = Picture::default();
        first.register(&sample.view(), stages, &mut registered);
        registered
    };
    let pictures: Vec<_> = samples.iter().map(register).collect();
    let bytes: Vec<_> = pictures.iter().map(Picture::bytes).collect();
    median(stages.instructions, &bytes, picture.bytes_mut());
    let mut model = Model::new(&picture, Bootstrap::default(), settings, stages);
    let spread = |count: usize| pictures.iter().step_by(pictures.len().div_ceil(count));

    // Someone who never leaves is in the median, but for their moving limbs. Level `n` has the
    // pixels that more than `n` searches have found.
    let nothing = Mask::new(picture.size());
    let mut levels = vec![nothing.clone(); AGREEMENT];
    for picture in spread(SEARCHES) {
        model.detect(picture, settings, stages);
        let found =
            stages.bodies.find(picture, &model.background.picture, &model.foreground, &nothing);
        let mut carry = found.unwrap_or(&nothing).clone();
        for level in &mut levels {
            let before = level.clone();
            level.union_with(&carry);
            carry.intersect_with(&before);
        }
        model.recover_bodies(picture, settings, stages);
    }
    model.inpaint(levels.last()?, settings, stages);

    // Someone who stays for most of the clip is in it too, and a ghost in the other samples.
    for picture in &pictures {
        model.detect(picture, settings, stages);
        model.remove_ghosts(picture, GHOST_SECONDS, settings, stages);
    }

    // The limbs of anyone who is still in it give an envelope from the first frame on, and may yet
    // lead to the body.
    for picture in spread(history::LENGTH) {
        model.detect(picture, settings, stages);
        model.find_repetitions(stages);
    }
    model.recover_bodies(spread(history::LENGTH).next_back()?, settings, stages);
    Some(model.rewound())
}
