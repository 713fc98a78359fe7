//! The learners on made-up data, for comparing one version with the next.

use criterion::{Criterion, Throughput};
use ndarray::Array2;
use sagoma_learn::{BinaryRows, IcaParams, MlpParams, SomParams, SomRule, SvmParams};

const SAMPLES: usize = 500;

/// Ellipses of many shapes in a 64x64 picture, which have about as many runs as a body.
fn ellipses() -> BinaryRows {
    let mut rows = BinaryRows::new(64 * 64);
    for index in 0..SAMPLES {
        let [width, height, lean] = [0.37, 0.71, 1.13].map(|pace| (index as f32 * pace).sin());
        let inside = |cell: usize| {
            let [x, y] = [cell / 64, cell % 64].map(|at| at as f32 / 32.0 - 1.0);
            ((x - 0.3 * lean * y) / (0.5 + 0.2 * width)).hypot(y / (0.7 + 0.2 * height)) < 1.0
        };
        rows.push_bits((0..64 * 64).map(inside)).unwrap();
    }
    rows
}

/// Ten classes that overlap.
fn classes(features: usize) -> (Array2<f32>, Vec<usize>) {
    let cell =
        |(i, j): (usize, usize)| ((i % 10 * j) as f32).sin() + ((i * i + j * i) as f32).sin();
    (Array2::from_shape_fn((SAMPLES, features), cell), (0..SAMPLES).map(|i| i % 10).collect())
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("learn");
    group.throughput(Throughput::Elements(SAMPLES as u64));

    let (bits, floats) = (ellipses(), ellipses().to_dense());
    for (name, rule) in [("online", SomRule::Online), ("batch", SomRule::Batch)] {
        let params = SomParams { rule, passes: 5, ..SomParams::default() };
        group.bench_function(format!("som/{name}/binary"), |b| {
            b.iter(|| params.train_binary(&bits))
        });
        group.bench_function(format!("som/{name}/dense"), |b| {
            b.iter(|| params.train(floats.view()))
        });
    }
    let som = SomParams::default().train_binary(&bits).unwrap();
    group.bench_function("som/distances", |b| b.iter(|| som.squared_distances_binary(&bits)));

    let (samples, labels) = classes(144);
    for (name, params) in [("online", MlpParams::paper()), ("batch", MlpParams::default())] {
        let params = MlpParams { passes: 10, tolerance: 0.0, ..params };
        let train = || params.train(samples.view(), &labels);
        group.bench_function(format!("mlp/{name}"), |b| b.iter(train));
    }
    let mlp = MlpParams::default().train(samples.view(), &labels).unwrap();
    group.bench_function("mlp/classify", |b| b.iter(|| mlp.classify(samples.view())));

    let (samples, labels) = classes(24);
    let train = || SvmParams::default().train(samples.view(), &labels).unwrap();
    group.bench_function("svm/train", |b| b.iter(train));
    let svm = train();
    group.bench_function("svm/classify", |b| b.iter(|| svm.classify(samples.view())));

    let params = IcaParams { components: Some(20), iterations: 20, ..IcaParams::default() };
    group.bench_function("ica/train", |b| b.iter(|| params.train(floats.view())));
    group.finish();
    criterion.final_summary();
}
