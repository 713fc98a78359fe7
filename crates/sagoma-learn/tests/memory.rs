//! This has a process to itself, so that no other test's memory is counted.

use ndarray::Array2;
use peak_alloc::PeakAlloc;
use sagoma_learn::{Lattice, SomParams, SomRule};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[test]
fn a_large_map_of_many_samples_takes_bounded_memory() {
    // The distances from every sample to every unit would take 360 MB.
    const MOST_BYTES: usize = 24 << 20;

    let samples = Array2::from_shape_fn((100_000, 3), |(i, j)| ((i * (j + 1)) as f32).sin());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for rule in [SomRule::Online, SomRule::Batch] {
        let lattice = Lattice { width: 30, height: 30 };
        let params = SomParams { lattice, rule, passes: 1, ..SomParams::default() };
        let winners = pool.install(|| params.train(samples.view())?.winners(samples.view()));
        assert_eq!(winners.unwrap().hit_map().sum(), 100_000);
        assert!(HEAP.peak_usage() < MOST_BYTES, "{rule:?} took {} bytes", HEAP.peak_usage());
    }
}
