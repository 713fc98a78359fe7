use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::landmarks::{self, BATCH_ROWS, Mirror, QuantisedLandmarks};
use super::solve::{InverseRoot, product};
use super::{Response, Ridge, RidgeParts};
use crate::{Error, check};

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
        Ok(self.fit_ridge(samples, labels, groups)?.model)
    }

    /// Fits as [`Self::train_in_groups`] does, and gives each sample's response with its group
    /// left out, in closed form; `None` where no other group has its class. The kernel's width,
    /// the reaches and the weights of the classes stay those of the whole.
    ///
    /// There must be no more samples than [`Self::landmarks`].
    pub fn train_and_test(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<(Ridge, Vec<Option<Response>>), Error> {
        check::limit("samples to test in closed form", samples.nrows(), self.landmarks)?;
        let Fitted { model, root, weights, targets, nearest } =
            self.fit_ridge(samples, labels, groups)?;
        let mut responses = vec![None; labels.len()];
        for (group, members) in members_by(groups) {
            // Leaving a group out leaves the residuals (G_gg)⁻¹ α_g, where G is the system's
            // inverse.
            let columns = root.0.select(Axis(1), &members);
            let block = InverseRoot::of(product(columns.t(), columns.view()).view())?;
            let residuals = block.solve(weights.select(Axis(0), &members).view());
            let usable = |j: usize| groups[j] != group;
            for (&i, residual) in members.iter().zip(residuals.rows()) {
                if (0..labels.len()).any(|j| usable(j) && labels[j] == labels[i]) {
                    let scores = (&targets.row(i) - &residual).iter().map(|&s| s as f32).collect();
                    responses[i] = Some(model.respond(scores, nearest.row(i), usable));
                }
            }
        }
        Ok((model, responses))
    }

    fn fit_ridge(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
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
        let mut right = targets.clone();
        if chosen.len() == labels.len() {
            system.diag_mut().zip_mut_with(&importance, |cell, share| *cell += lambda / share);
        } else {
            // The normal equations, (KᵀWK + λ K_zz) α = KᵀWY, gathered a batch at a time.
            system.diag_mut().mapv_inplace(|cell| cell + JITTER);
            (system, right) = (system * lambda, Array2::zeros((chosen.len(), classes)));
            for first in (0..labels.len()).step_by(BATCH_ROWS) {
                let last = labels.len().min(first + BATCH_ROWS);
                let kernel = quantised.measure(samples.slice(s![first..last, ..])).kernel(gamma);
                let weighted = &kernel * &importance.slice(s![first..last]).insert_axis(Axis(1));
                system += &product(weighted.t(), kernel.view());
                right += &product(weighted.t(), targets.slice(s![first..last, ..]));
            }
        }
        let root = InverseRoot::of(system.view())?;
        let weights = root.solve(right.view());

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
        Ok(Fitted { model, root, weights, targets, nearest })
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
    root: InverseRoot,
    weights: Array2<f64>,
    targets: Array2<f64>,
    nearest: Array2<f32>,
}

fn members_by(keys: &[usize]) -> BTreeMap<usize, Vec<usize>> {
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
