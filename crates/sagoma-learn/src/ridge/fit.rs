use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::held_out::{Exact, Folded};
use super::landmarks::{self, BATCH_ROWS, Mirror, QuantisedLandmarks};
use super::solve::InverseRoot;
use super::{Response, Ridge, RidgeParts};
use crate::{Error, Fold, check};

/// A class `r` times smaller than the largest has targets `r` to this power. A regression that
/// nearly interpolates ignores weights, and would favour the class that covers more ground.
const SMALL_CLASS_BOOST: f64 = 0.25;
/// How far a class's reach is drawn towards that of all classes, as few samples measure it.
const REACH_POOLING: f32 = 0.5;
/// The least reach, as a share of the mean squared distance between landmarks. Near copies of
/// one another say nothing of how far the next sample will lie.
const LEAST_REACH: f32 = 0.1;
/// Keeps the landmarks' own kernel positive definite when two of them coincide.
const JITTER: f64 = 1e-4;

/// Enough folds for each to train on most of the samples, and few enough to be quick.
const FOLDS: usize = 4;

/// The settings of a [`Ridge`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RidgeParams {
    /// λ. Larger is smoother.
    pub regularisation: f32,
    /// γ times the mean squared distance between landmarks. Near 0 the model is linear, and far
    /// above 1 it is a nearest-neighbour rule.
    pub locality: f32,
    /// The most samples to keep, up to [`Self::MAX_LANDMARKS`].
    pub landmarks: usize,
    /// The symmetry of the features, if they have one.
    pub mirror: Option<Mirror>,
    /// Chooses the landmarks when there are too many samples to keep.
    pub seed: u64,
}

impl Default for RidgeParams {
    fn default() -> Self {
        Self { regularisation: 0.02, locality: 0.5, landmarks: 2048, mirror: None, seed: 0 }
    }
}

impl RidgeParams {
    /// Fitting holds a few square matrices of this side, at 8 bytes a cell.
    pub const MAX_LANDMARKS: usize = 8192;

    pub(super) fn validate(&self) -> Result<(), Error> {
        check::positive("regularisation", self.regularisation)?;
        check::positive("locality", self.locality)?;
        check::at_least_one("landmarks", self.landmarks)?;
        check::limit("landmarks", self.landmarks, Self::MAX_LANDMARKS)
    }

    /// Fits a classifier to samples that are each a group of their own.
    pub fn train(&self, samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<Ridge, Error> {
        self.train_in_groups(samples, labels, &Vec::from_iter(0..labels.len()))
    }

    /// Fits a classifier whose strangeness is in terms of the distances between groups, such as
    /// people.
    pub fn train_in_groups(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<Ridge, Error> {
        Ok(self.fit_ridge(samples, labels, groups, 0)?.model)
    }

    /// Fits as [`Self::train_in_groups`] does, and gives each sample's response with its group
    /// left out; `None` where no other group has its class. The kernel's width, the reaches and
    /// the weights of the classes stay those of the whole.
    ///
    /// While every sample is a landmark, each group is left out alone, in closed form. Beyond that
    /// the groups are dealt into four folds, each of which takes its landmarks with it.
    pub fn train_and_test(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<(Ridge, Vec<Option<Response>>), Error> {
        let Fitted { model, workings } = self.fit_ridge(samples, labels, groups, FOLDS)?;
        let responses = match workings {
            Workings::Exact(exact) => exact.held_out(&model, labels, groups)?,
            Workings::Folded(folded) => folded.held_out(&model, labels)?,
        };
        Ok((model, responses))
    }

    /// With more samples than landmarks, what is needed to test them is kept for `folds` folds.
    fn fit_ridge(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
        folds: usize,
    ) -> Result<Fitted, Error> {
        self.validate()?;
        let classes = check::labelled(samples, labels)?;
        check::count("groups", labels.len(), groups.len())?;
        landmarks::check_features(samples.ncols(), self.mirror.as_ref())?;
        let by_class = members_by(labels);
        check::limit("classes for so few landmarks", by_class.len(), self.landmarks)?;

        let extremes = |(low, high): (f32, f32), &value: &f32| (low.min(value), high.max(value));
        let (origin, highest) = samples.fold((f32::MAX, f32::MIN), extremes);
        let step = ((highest - origin) / f32::from(u8::MAX)).max(f32::MIN_POSITIVE);
        let chosen = self.choose_landmarks(&by_class, labels.len());
        let kept = samples.select(Axis(0), &chosen);
        let landmarks = kept.as_standard_layout().mapv(|v| landmarks::steps(v, origin, step) as u8);
        let (norms, mirror) = (&landmarks::norms(landmarks.view()), self.mirror.as_ref());
        let quantised =
            QuantisedLandmarks { landmarks: landmarks.view(), norms, origin, step, mirror };
        let among = quantised.measure(kept.view());
        let nearest = among.nearest();
        let spread =
            nearest.fold(0.0, |sum, &square| sum + f64::from(square)) / nearest.len() as f64;
        let gamma = self.locality / (spread as f32).max(1.0);

        let size = |i: usize| by_class[&labels[i]].len() as f64;
        let largest = by_class.values().map(Vec::len).max().unwrap_or(1) as f64;
        let mut targets = Array2::zeros((labels.len(), classes));
        (0..labels.len())
            .for_each(|i| targets[[i, labels[i]]] = (largest / size(i)).powf(SMALL_CLASS_BOOST));
        let even = labels.len() as f64 / by_class.len() as f64;
        let importance = Array1::from_shape_fn(labels.len(), |i| even / size(i));

        let (mut system, lambda) = (among.kernel(gamma), f64::from(self.regularisation));
        drop((kept, among));
        let (weights, workings) = if chosen.len() == labels.len() {
            system.diag_mut().zip_mut_with(&importance, |cell, share| *cell += lambda / share);
            let root = InverseRoot::of(system.view())?;
            let weights = root.solve(targets.view());
            (
                weights.clone(),
                Workings::Exact(Exact { root, weights, targets, nearest: nearest.clone() }),
            )
        } else {
            system.diag_mut().mapv_inplace(|cell| cell + JITTER);
            let mut folded = Folded::new(system * lambda, chosen.clone());
            let tested =
                Vec::from_iter(Fold::by_group(groups, folds).into_iter().map(|fold| fold.test));
            let (everything, keeps) = ([Vec::from_iter(0..labels.len())], !tested.is_empty());
            for rows in if keeps { &tested[..] } else { &everything } {
                let batches = rows.chunks(BATCH_ROWS).map(|rows| {
                    let distances = quantised.measure(samples.select(Axis(0), rows).view());
                    (rows.to_vec(), distances)
                });
                folded.add(batches, gamma, (&importance, &targets), keeps);
            }
            (folded.solve(None)?.1, Workings::Folded(folded))
        };

        let [labels, groups] = [labels, groups].map(|all| chosen.iter().map(|&i| all[i]).collect());
        let (labels, groups): (Vec<usize>, Vec<usize>) = (labels, groups);
        let model = Ridge::from_parts(RidgeParts {
            reach: reach(nearest.view(), &labels, &groups, classes),
            weights: weights.mapv(|weight| weight as f32),
            mirror: self.mirror.clone(),
            landmarks,
            origin,
            step,
            labels,
            gamma,
        })?;
        Ok(Fitted { model, workings })
    }

    /// Takes a random sample from each class in turn, and gives them in their first order.
    fn choose_landmarks(&self, by_class: &BTreeMap<usize, Vec<usize>>, count: usize) -> Vec<usize> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut turns = Vec::with_capacity(count);
        for mut members in by_class.values().cloned() {
            members.shuffle(&mut random);
            turns.extend(members.into_iter().enumerate());
        }
        turns.sort_by_key(|&(turn, _)| turn);
        let mut chosen = Vec::from_iter(turns.iter().take(self.landmarks).map(|&(_, i)| i));
        chosen.sort_unstable();
        chosen
    }
}

/// A model, and the workings that leaving a group out needs.
struct Fitted {
    model: Ridge,
    workings: Workings,
}

enum Workings {
    Exact(Exact),
    Folded(Folded),
}

pub(super) fn members_by(keys: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    keys.iter().enumerate().for_each(|(i, &key)| members.entry(key).or_default().push(i));
    members
}

/// A class with only one group takes the reach of the others.
fn reach(
    squares: ArrayView2<'_, f32>,
    labels: &[usize],
    groups: &[usize],
    classes: usize,
) -> Array1<f32> {
    let mean = |values: Vec<f32>| Array1::from(values).mean();
    let mut own = vec![None; classes];
    for (class, members) in members_by(labels) {
        let nearest = |&i: &usize| {
            let others = members.iter().filter(|&&j| groups[j] != groups[i]);
            others.map(|&j| squares[[i, j]]).reduce(f32::min)
        };
        own[class] = mean(members.iter().filter_map(nearest).collect());
    }
    let least = (LEAST_REACH * squares.mean().unwrap_or(0.0)).max(1.0);
    let pooled = mean(own.iter().flatten().copied().collect()).unwrap_or(least);
    let drawn = |own: f32| own.powf(1.0 - REACH_POOLING) * pooled.powf(REACH_POOLING);
    own.into_iter().map(|own| own.map_or(pooled, drawn).max(least)).collect()
}
