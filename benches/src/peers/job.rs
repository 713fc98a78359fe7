use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::python::Python;
use super::table::{Row, Timing};
use super::{Bench, Peer};

/// Each side repeats its work for this long in a turn, so that its caches and threads are warm.
const TURN: Duration = Duration::from_millis(100);
/// The turns that each side gets.
const ROUNDS: usize = 3;
/// A row that has taken this long starts no more rounds: work so slow is timed well by one.
const PATIENCE: Duration = Duration::from_secs(3);

/// Marks the part of one repetition that counts.
#[derive(Default)]
pub struct Stopwatch(Timing);

impl Stopwatch {
    /// Adds the time that `work` takes.
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.0.seconds += start.elapsed().as_secs_f64();
        result
    }

    /// Says in a few words what the work came to, to show that both sides did as well.
    pub fn note(&mut self, note: String) {
        self.0.note = note;
    }
}

/// One job, which gives a row for each number of threads.
#[must_use]
pub struct Job<'a> {
    bench: &'a mut Bench,
    name: &'a str,
    count: usize,
    unit: &'static str,
    peer: Option<Peer>,
    most_threads: usize,
}

impl<'a> Job<'a> {
    pub(super) fn new(bench: &'a mut Bench, name: &'a str) -> Self {
        Self { bench, name, count: 1, unit: "run", peer: None, most_threads: usize::MAX }
    }

    /// Reports the time for one of the `count` units that a repetition does.
    pub fn per(self, count: usize, unit: &'static str) -> Self {
        Self { count, unit, ..self }
    }

    /// The other side.
    pub fn against(self, peer: Peer) -> Self {
        Self { peer: Some(peer), ..self }
    }

    /// For work that neither side shares between threads.
    pub fn on_one_thread(self) -> Self {
        Self { most_threads: 1, ..self }
    }

    /// For a long job whose time is not the point, or is spent outside Sagoma's kernels.
    pub fn without_avx2(self) -> Self {
        self.bench.options.skip.push(self.name.to_owned());
        self
    }

    /// Times `ours`, which runs in a rayon pool of the row's threads, in turns with the peer.
    pub fn run(self, mut ours: impl FnMut(&mut Stopwatch) -> Result<()> + Send) -> Result<()> {
        let Bench { options, python, rows } = self.bench;
        let peer = self.peer.filter(|_| !options.alone);
        if peer.is_some() && python.is_none() {
            *python = Some(Python::start()?);
        }
        let counts = options.threads.iter().map(|&count| self.most_threads.min(count.into()));
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();
        counts.dedup();
        // A peer that more threads slow down keeps the time that it had on fewer.
        let mut their_times = Vec::new();
        for threads in counts {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            let (mut our_times, start) = (Vec::new(), Instant::now());
            for _ in (0..ROUNDS).take_while(|_| start.elapsed() < PATIENCE) {
                pool.install(|| {
                    take_turn(&mut our_times, || {
                        let mut watch = Stopwatch::default();
                        ours(&mut watch).map(|()| watch.0)
                    })
                })?;
                if let (Some(peer), Some(python)) = (&peer, &mut *python) {
                    take_turn(&mut their_times, || python.call(peer, threads))?;
                }
            }
            let row = Row {
                job: self.name.to_owned(),
                threads,
                unit: self.unit.to_owned(),
                sagoma: fastest(&our_times, self.count).expect("at least one turn"),
                avx2_seconds: None,
                peer_name: peer.as_ref().map(|peer| peer.name.to_owned()),
                peer: fastest(&their_times, self.count),
            };
            eprintln!("{row}");
            rows.push(row);
        }
        Ok(())
    }
}

fn take_turn(times: &mut Vec<Timing>, mut repeat: impl FnMut() -> Result<Timing>) -> Result<()> {
    let start = Instant::now();
    loop {
        let timing = repeat()?;
        ensure!(timing.seconds > 0.0, "one side timed nothing");
        times.push(timing);
        if start.elapsed() >= TURN {
            return Ok(());
        }
    }
}

/// Other work on the machine can only add time, so the least is the best estimate.
fn fastest(times: &[Timing], units: usize) -> Option<Timing> {
    let best = times.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
    Some(Timing { seconds: best.seconds / units as f64, note: best.note.clone() })
}
