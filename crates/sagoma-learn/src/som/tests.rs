use ndarray::{Array2, Axis, array};
use proptest::prelude::*;
use sagoma_core::{InstructionSet, strategies};

use super::params::Order;
use super::*;
use crate::testing::{assert_close, squared_distances, uniform};

/// Rows with runs of every length.
fn binary(rows: usize, width: usize, seed: u64) -> BinaryRows {
    let mut samples = BinaryRows::new(width);
    for row in uniform(rows, width, seed).rows() {
        let flip = |bit: &mut bool, &draw: &f32| {
            *bit ^= draw > 0.6;
            Some(*bit)
        };
        samples.push_bits(row.iter().scan(row[0] > 0.0, flip)).unwrap();
    }
    samples
}

/// The rules as they are written, and the least lead that a winner had.
fn naive(params: &SomParams, samples: &Array2<f32>) -> (Array2<f32>, f32) {
    let lattice = params.lattice;
    let mut order = Order::new(samples.nrows(), params.seed);
    let mut prototypes = order.first_prototypes(&samples.view(), lattice);
    let mut least_lead = f32::INFINITY;
    for (radius, rate) in params.schedule() {
        let mut sums = Array2::<f32>::zeros(prototypes.dim());
        let mut weights = Array2::<f32>::zeros((lattice.units(), 1));
        for &row in order.shuffled() {
            let sample = samples.select(Axis(0), &[row]);
            let squares = squared_distances(&sample, &prototypes).remove_axis(Axis(0));
            let mut units = Vec::from_iter(0..lattice.units());
            units.sort_by(|&a, &b| squares[a].total_cmp(&squares[b]));
            least_lead = least_lead.min(squares[units[1]] - squares[units[0]]);
            let (x, y) = lattice.position(units[0]);
            let pulls = Array2::from_shape_fn(weights.dim(), |(unit, _)| {
                let (column, row) = lattice.position(unit);
                let square = column.abs_diff(x).pow(2) + row.abs_diff(y).pow(2);
                (-(square as f32) / (2.0 * radius * radius)).exp()
            });
            match params.rule {
                SomRule::Online => prototypes += &((&sample - &prototypes) * pulls * rate),
                SomRule::Batch => (sums, weights) = (sums + &sample * &pulls, weights + pulls),
            }
        }
        if params.rule == SomRule::Batch {
            prototypes = sums / weights;
        }
    }
    (prototypes, least_lead)
}

/// A winner that leads by less is a matter of rounding, and all that follows depends on it.
const CLEAR_LEAD: f32 = 1e-4;

fn small_params() -> impl Strategy<Value = SomParams> {
    let rule = prop_oneof![Just(SomRule::Online), Just(SomRule::Batch)];
    (2..8_usize, 1..5_usize, rule, any::<u64>()).prop_map(|(width, height, rule, seed)| {
        let lattice = Lattice { width, height };
        SomParams { lattice, rule, passes: 3, seed, ..SomParams::paper() }
    })
}

proptest! {
    #![proptest_config(strategies::seeded(24))]

    #[test]
    fn dense_training_matches_the_naive_rule(params in small_params(), width in 2..90_usize) {
        let samples = uniform(100, width, params.seed);
        let (expected, lead) = naive(&params, &samples);
        prop_assume!(lead > CLEAR_LEAD);
        for set in InstructionSet::available() {
            let som = params.train_with(set, &samples.view()).unwrap();
            assert_close(som.prototypes(), expected.view(), 1e-4);
        }
    }

    #[test]
    fn binary_training_matches_the_naive_rule(params in small_params(), width in 60..200_usize) {
        let samples = binary(70, width, params.seed);
        let (expected, lead) = naive(&params, &samples.to_dense());
        // Whole distances tie exactly in the first batch pass, and every path takes the first.
        prop_assume!(lead > CLEAR_LEAD || lead == 0.0 && params.rule == SomRule::Batch);
        for set in InstructionSet::available() {
            let som = params.train_with(set, &samples).unwrap();
            assert_close(som.prototypes(), expected.view(), 1e-4);
        }
    }

    #[test]
    fn binary_distances_match_their_twin(
        units in 1..40_usize,
        width in prop_oneof![1..200_usize, Just(64), Just(128)],
        seed: u64,
    ) {
        let (samples, prototypes) = (binary(9, width, seed), uniform(units, width, seed));
        let expected = squared_distances(&samples.to_dense(), &prototypes);
        for set in InstructionSet::available() {
            let found = RunTables::new(set, prototypes.view()).measure(&samples, 0..9);
            assert_close(found.view(), expected.view(), 1e-3);
        }
    }
}

#[test]
fn the_schedule_of_the_paper_falls_by_e() {
    let (radius, rate) = SomParams::paper().schedule().nth(30).unwrap();
    let fall = (-0.5_f32).exp();
    assert!((radius - 6.0 * fall).abs() < 1e-5 && (rate - 0.1 * fall).abs() < 1e-7);
}

#[test]
fn errors_and_hits_match_a_map_worked_by_hand() {
    let (lattice, convergence) = (Lattice { width: 3, height: 1 }, Convergence::default());
    let prototypes = array![[0.0], [10.0], [2.0]];
    let som = Som::from_parts(SomParts { lattice, prototypes, convergence }).unwrap();
    let winners = som.winners(array![[0.5], [9.0], [12.0], [2.5]].view()).unwrap();
    assert_eq!(Vec::from_iter(winners.units()), [0, 1, 1, 2]);
    assert_eq!(winners.hit_map(), array![[1, 2, 1]]);
    assert_eq!((winners.quantisation_error(), winners.topographic_error()), (1.0, 0.5));
}

#[test]
fn both_rules_unfold_a_square() {
    let samples = uniform(1000, 2, 0);
    for rule in [SomRule::Online, SomRule::Batch] {
        let params = SomParams { lattice: Lattice { width: 8, height: 8 }, rule, ..<_>::default() };
        let som = params.train(samples.view()).unwrap();
        let winners = som.winners(samples.view()).unwrap();
        assert!(som.convergence().converged, "{:?}", som.convergence());
        // An even grid of 8x8 would give 0.096.
        assert!(winners.quantisation_error() < 0.11 && winners.topographic_error() < 0.05);
    }
}

#[test]
fn binary_training_is_the_same_on_one_thread_and_two() {
    let samples = binary(400, 256, 0);
    for rule in [SomRule::Online, SomRule::Batch] {
        let params = SomParams { rule, passes: 3, ..SomParams::default() };
        let [one, two] = crate::testing::on_one_thread_and_two(|| params.train_binary(&samples));
        let som = one.unwrap();
        assert_eq!(som, two.unwrap());
        let dense = som.squared_distances(samples.to_dense().view()).unwrap();
        assert_close(som.squared_distances_binary(&samples).unwrap().view(), dense.view(), 1e-2);
        assert_eq!(som.winners_binary(&samples).unwrap().hit_map().sum(), 400);
    }
}

#[test]
fn unfit_binary_rows_are_refused() {
    let mut rows = BinaryRows::new(65);
    assert!(matches!(SomParams::default().train_binary(&rows), Err(Error::Empty { .. })));
    assert!(rows.push(&[0]).is_err() && rows.push_bits([true]).is_err() && rows.is_empty());
    rows.push(&[0, u64::MAX]).unwrap();
    assert_eq!(rows.runs(0), [[64, 65]]);
    let som = SomParams::default().train_binary(&rows).unwrap();
    let refusal = som.squared_distances_binary(&BinaryRows::new(64));
    assert_eq!(refusal, Err(Error::Width { expected: 65, found: 64 }));
}
