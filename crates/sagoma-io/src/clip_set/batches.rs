//! Decoding short clips ahead of their readers, several to a process.

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::decode::{Buffered, Decoder, Member, decode_batch};
use crate::{ReadSettings, lock};

/// The frames of one batch: some sixty crops of a person. A clip of over half as much takes
/// longer to decode than ffmpeg does to start.
const BATCH_BYTES: usize = 32 << 20;
/// The frames of all the batches that wait, or are being decoded.
const WAITING_BYTES: usize = 8 * BATCH_BYTES;
/// The most clips that are looked at for one batch.
const LONGEST_BATCH: usize = 128;
/// Threads ask for neighbouring clips slightly out of order.
const NEIGHBOURS: usize = 4;

pub(super) struct Batches {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    slots: Vec<Slot>,
    /// The memory of the slots that are being decoded or are ready.
    bytes: usize,
    /// The clip last asked for, and how many before it were asked for in sequence. Whoever reads
    /// only a few clips here and there gets no batches.
    latest: usize,
    streak: usize,
}

enum Slot {
    Unread,
    Decoding,
    Ready(Buffered, usize),
    /// It needs an ffmpeg of its own.
    Alone,
}

impl Batches {
    pub(super) fn new(clips: usize) -> Self {
        let slots = std::iter::repeat_with(|| Slot::Unread).take(clips).collect();
        let state = Mutex::new(State { slots, bytes: 0, latest: 0, streak: 0 });
        Self { state, changed: Condvar::new() }
    }

    /// The frames of a clip, unless it is better read alone.
    pub(super) fn open(
        &self,
        clips: &[(PathBuf, ReadSettings)],
        index: usize,
    ) -> Option<Box<dyn Decoder>> {
        let mut state = lock(&self.state);
        let in_sequence = index.abs_diff(state.latest) <= NEIGHBOURS.max(state.streak / 2).min(64);
        (state.latest, state.streak) = (index, if in_sequence { state.streak + 1 } else { 0 });
        loop {
            let first = match std::mem::replace(&mut state.slots[index], Slot::Unread) {
                Slot::Ready(frames, bytes) => {
                    state.bytes -= bytes;
                    return Some(Box::new(frames));
                }
                Slot::Alone => {
                    state.slots[index] = Slot::Alone;
                    return None;
                }
                Slot::Unread => Some(index),
                // Rather than wait for another thread, decode what will be wanted next.
                Slot::Decoding => {
                    state.slots[index] = Slot::Decoding;
                    let unread = |&next: &usize| matches!(state.slots[next], Slot::Unread);
                    (index..clips.len()).find(unread).filter(|_| state.bytes < WAITING_BYTES)
                }
            };
            let batch = first.map(|first| state.claim(clips, first)).unwrap_or_default();
            if !batch.is_empty() {
                drop(state);
                self.decode(&clips[batch[0].0].1, batch);
                state = lock(&self.state);
            } else if first == Some(index) {
                return None;
            } else {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn decode(&self, settings: &ReadSettings, batch: Vec<(usize, Member)>) {
        let (indices, members): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let mut delivered = 0;
        decode_batch(&members, settings, |place, frames| {
            lock(&self.state).slots[indices[place]] = Slot::Ready(frames, members[place].bytes());
            self.changed.notify_all();
            delivered += 1;
        });
        let mut state = lock(&self.state);
        for (&index, member) in indices.iter().zip(&members).skip(delivered) {
            state.slots[index] = Slot::Alone;
            state.bytes -= member.bytes();
        }
        self.changed.notify_all();
    }
}

impl State {
    /// Takes `first` and the like clips after it for a batch, or none if there are not two.
    fn claim(&mut self, clips: &[(PathBuf, ReadSettings)], first: usize) -> Vec<(usize, Member)> {
        let short =
            |index: usize| Member::of(&clips[index].0).filter(|m| m.bytes() <= BATCH_BYTES / 2);
        let Some(leader) = short(first) else { return Vec::new() };
        let (mut bytes, mut batch) = (leader.bytes(), vec![(first, leader)]);
        let reach = (4 * self.streak).min(LONGEST_BATCH);
        for index in (first..clips.len()).take(reach).skip(1) {
            let eligible = matches!(self.slots[index], Slot::Unread)
                && clips[index].0 != clips[index - 1].0
                && clips[index].1.whole() == clips[first].1.whole();
            let member = eligible.then(|| short(index)).flatten();
            let Some(member) = member.filter(|member| member.matches(&batch[0].1)) else {
                continue;
            };
            if bytes + member.bytes() > BATCH_BYTES {
                break;
            }
            bytes += member.bytes();
            batch.push((index, member));
        }
        if batch.len() == 1 {
            return Vec::new();
        }
        if self.bytes >= WAITING_BYTES {
            self.forget();
        }
        self.bytes += bytes;
        batch.iter().for_each(|(index, _)| self.slots[*index] = Slot::Decoding);
        batch
    }

    /// Frees the clips that were decoded for nobody.
    fn forget(&mut self) {
        for slot in &mut self.slots {
            if let Slot::Ready(_, bytes) = slot {
                self.bytes -= *bytes;
                *slot = Slot::Unread;
            }
        }
    }
}
