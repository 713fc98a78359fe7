//! Sharing out short clips among batches, each of which is one ffmpeg.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::decode::{Batch, Decoder, Member};
use crate::{ReadSettings, lock};

/// A clip is held whole until it is known to be sound. A larger one also takes much longer to
/// decode than ffmpeg does to start.
const CLIP_BYTES: usize = 96 << 20;
/// The most clips that are looked at for one batch.
const LONGEST_BATCH: usize = 128;
/// Decoding more unwanted clips than this may take longer than starting again.
const MOST_SKIPPED: usize = 2;
/// Clips of different encodings need different batches. This many stay open for each reader.
const BATCHES_PER_READER: usize = 4;

/// The open batches, the latest used last.
#[derive(Default)]
pub(super) struct Batches(Mutex<Vec<Open>>);

struct Open {
    batch: Arc<Mutex<Batch>>,
    /// The clips that have not been asked for, each with its place in the batch.
    waiting: VecDeque<(usize, usize)>,
}

impl Open {
    fn position(&self, clip: usize) -> Option<usize> {
        self.waiting.binary_search_by_key(&clip, |&(_, own)| own).ok()
    }
}

impl Batches {
    /// The frames of a clip, unless it is better read alone.
    pub(super) fn open(
        &self,
        clips: &[(PathBuf, ReadSettings)],
        index: usize,
        readers: usize,
    ) -> Option<Box<dyn Decoder>> {
        let mut all = lock(&self.0);
        let found = all.extract_if(.., |open| open.position(index).is_some()).next();
        let near = found.filter(|open| open.position(index) <= Some(MOST_SKIPPED));
        let mut open = near.or_else(|| plan(clips, index, readers, &all))?;
        let (place, _) = open.waiting.drain(..=open.position(index)?).next_back()?;
        let batch = Arc::clone(&open.batch);
        all.extend((!open.waiting.is_empty()).then_some(open));
        if all.len() > BATCHES_PER_READER * readers {
            all.remove(0);
        }
        drop(all);
        Some(Box::new(lock(&batch).read(place)?))
    }
}

/// A batch of `first` and the like clips after it, if there are any. It takes one clip in
/// `readers`, so that they seldom wait for each other.
fn plan(
    clips: &[(PathBuf, ReadSettings)],
    first: usize,
    readers: usize,
    others: &[Open],
) -> Option<Open> {
    let short = |index: usize| Member::of(&clips[index].0).filter(|m| m.bytes() <= CLIP_BYTES);
    let (mut indices, mut members) = (vec![first], vec![short(first)?]);
    for index in (first..clips.len()).step_by(readers).take(LONGEST_BATCH).skip(1) {
        let is_alone_in_file =
            |other: usize| clips.get(other).is_none_or(|o| o.0 != clips[index].0);
        if is_alone_in_file(index - 1)
            && is_alone_in_file(index + 1)
            && clips[index].1.whole() == clips[first].1.whole()
            && others.iter().all(|open| open.position(index).is_none())
            && let Some(member) = short(index).filter(|member| member.matches(&members[0]))
        {
            indices.push(index);
            members.push(member);
        }
    }
    (members.len() > 1).then(|| Open {
        batch: Arc::new(Mutex::new(Batch::new(members, clips[first].1.clone()))),
        waiting: indices.into_iter().enumerate().collect(),
    })
}
