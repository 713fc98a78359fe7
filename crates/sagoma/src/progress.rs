//! Telling the caller how far a long job is, and hearing whether to stop.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::Error;

/// A part of training or evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Decoding, segmenting and describing clips.
    Clips,
    /// Fitting the recogniser of the short windows that a stream is cut into.
    Windows,
    /// Fitting recognisers: one for each fold of an evaluation.
    Fitting,
    /// Watching the recordings under test.
    Watching,
}

/// How far a stage is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The stage under way.
    pub stage: Stage,
    /// Steps finished. A stage is announced with 0.
    pub done: usize,
    /// Steps in the stage.
    pub total: usize,
}

pub(crate) type Listener<'a> = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a;

/// Does `work` on each item in parallel. Of several errors, the earliest item's is returned.
pub(crate) fn map_reporting<T: Sync, U: Send>(
    listener: &Listener<'_>,
    stage: Stage,
    items: &[T],
    work: impl Fn(&T) -> Result<U, Error> + Sync,
) -> Result<Vec<U>, Error> {
    let (done, failed) = (Mutex::new(0), AtomicBool::new(false));
    let report = |steps: usize| {
        let mut done = done.lock().expect("the callback does not panic");
        *done += steps;
        match listener(Progress { stage, done: *done, total: items.len() }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    };
    report(0)?;
    // Items are handed out in order, so all those before a failure have been started.
    let queue = items.iter().enumerate().take_while(|_| !failed.load(Ordering::Relaxed));
    let step = |(index, item)| {
        let result = work(item).and_then(|output| report(1).map(|()| output));
        failed.fetch_or(result.is_err(), Ordering::Relaxed);
        (index, result)
    };
    let mut results: Vec<_> = queue.par_bridge().map(step).collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A stage of one step.
pub(crate) fn once_reporting<U>(
    listener: &Listener<'_>,
    stage: Stage,
    work: impl FnOnce() -> Result<U, Error>,
) -> Result<U, Error> {
    let report = |done| match listener(Progress { stage, done, total: 1 }) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => Err(Error::Cancelled),
    };
    report(0)?;
    let output = work()?;
    report(1).map(|()| output)
}

/// [`map_reporting`] that starts the items in order of `rank`, and gives the results in their own.
pub(crate) fn map_by_rank<T: Sync, U: Send>(
    listener: &Listener<'_>,
    stage: Stage,
    items: &[T],
    rank: impl Fn(&T) -> usize,
    work: impl Fn(&T) -> Result<U, Error> + Sync,
) -> Result<Vec<U>, Error> {
    let mut order = Vec::from_iter(0..items.len());
    order.sort_by_key(|&index| rank(&items[index]));
    let mut results = map_reporting(listener, stage, &order, |&i| Ok((i, work(&items[i])?)))?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
