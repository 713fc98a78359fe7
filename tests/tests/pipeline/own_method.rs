//! Methods made of a descriptor and a linfa classifier.

use linfa::ParamGuard;
use linfa_bayes::GaussianNb;
use linfa_logistic::{LogisticRegression, MultiLogisticRegression};
use linfa_trees::DecisionTree;
use proptest::prelude::*;
use sagoma::core::{Descriptor, Sighting, Silhouette, Skeleton, Timed, strategies};
use sagoma::learn::{NearestParams, RidgeParams, SvmParams};
use sagoma::method::{Lesson, MeanRow, Method, Pipeline, Recogniser, Scoring};
use sagoma::represent::{EmhiDescriptor, MomentDescriptor};
use sagoma::{Answer, Phase};
use serde::{Deserialize, Serialize};

use super::*;

/// Gives the number of skeletons in each frame.
#[derive(Clone, Serialize, Deserialize)]
struct Skeletons;

impl Descriptor for Skeletons {
    type Feature = f32;
    type Output = Vec<f32>;

    fn observe(&self, _: &Sighting<'_>) -> f32 {
        0.0
    }

    fn observe_with_joints(&self, _: &Sighting<'_>, joints: &[Skeleton]) -> f32 {
        joints.len() as f32
    }

    fn describe(&self, window: &[Timed<f32>]) -> Option<Vec<f32>> {
        Some(window.iter().map(|frame| frame.value).collect())
    }
}

/// Near one of three corners, whose axes are in very different units.
fn corner(class: usize, [x, y]: [f32; 2]) -> Vec<f32> {
    vec![1e3 * (f32::from(class == 1) + x), 1e-3 * (f32::from(class == 2) + y)]
}

fn names_corners<C: Scoring>(method: Pipeline<Skeletons, C>, noise: &[[f32; 2]]) {
    let samples = Vec::from_iter(noise.iter().enumerate().map(|(i, &at)| corner(i % 3, at)));
    let angles = (0..samples.len()).map(|i| Some(if i % 3 == 2 { 450 } else { 0 }));
    let lesson = Lesson::new(samples.iter().zip((0..3).cycle())).unwrap();
    let lesson = lesson.with_angles(angles).unwrap();
    assert_eq!(lesson.angles, [0, 90]);
    let fitted = method.fit(&lesson).unwrap();
    let stored = serde_json::to_vec(&fitted.store()).unwrap();
    let restored = Recogniser::restore(serde_json::from_slice(&stored).unwrap(), 3, 2).unwrap();
    for recogniser in [fitted, restored] {
        for class in 0..3 {
            let verdict = recogniser.judge(&corner(class, [0.0; 2])).unwrap();
            assert_eq!((verdict.scores.best(), verdict.view), (Some(class), Some(class / 2)));
            assert!(verdict.strangeness < 10.0);
        }
        assert!(recogniser.judge(&corner(0, [3.0; 2])).unwrap().strangeness > 10.0);
        for unfit in [vec![0.0], vec![f32::NAN, 0.0], vec![0.0, 1e14]] {
            assert!(recogniser.judge(&unfit).is_err());
        }
    }
}

proptest! {
    #![proptest_config(strategies::seeded(4))]

    #[test]
    fn classifiers_of_every_kind_fit(noise in prop::collection::vec([-0.1..0.1_f32, -0.1..0.1], 24)) {
        names_corners(Pipeline::new(Skeletons, DecisionTree::<f32, _>::params()), &noise);
        names_corners(Pipeline::new(Skeletons, MultiLogisticRegression::<f64>::new()), &noise);
        let checked = GaussianNb::<f64, _>::params().check().unwrap();
        names_corners(Pipeline::new(Skeletons, checked), &noise);
        names_corners(Pipeline::one_vs_rest(Skeletons, LogisticRegression::<f32>::new()), &noise);
        names_corners(Pipeline::new(Skeletons, NearestParams::default()), &noise);
        names_corners(Pipeline::with_scores(Skeletons, SvmParams::default()), &noise);
    }
}

#[test]
fn unfit_training_sets_are_refused() {
    let samples = [vec![0.0], vec![1.0, 2.0]];
    let lesson = |labels: [usize; 2]| Lesson::new(samples.iter().zip(labels));
    assert!(lesson([1, 1]).is_err() && lesson([0, 2]).is_err());
    assert!(lesson([0, 1]).unwrap().with_groups([0]).is_err());
    let method = Pipeline::new(Skeletons, NearestParams::default());
    let refusal = method.fit(&lesson([0, 1]).unwrap()).err().unwrap();
    assert_eq!(refusal.to_string(), "expected 1 features, but got 2");
}

#[test]
fn combined_descriptors_are_each_given_the_joints() {
    let (silhouette, scene) = (Silhouette::default(), camera().size);
    let (sighting, both) =
        (Sighting { silhouette: &silhouette, scene, frames: None }, (Skeletons, Skeletons));
    let value = both.observe_with_joints(&sighting, &[Skeleton::default()]);
    let window = [Timed { time: Timestamp::default(), value }];
    assert_eq!(both.describe(&window), Some((vec![1.0], vec![1.0])));
}

#[test]
fn a_combination_is_saved_loaded_and_watched_with_unknown() {
    let descriptor = (EmhiDescriptor::default(), MeanRow(MomentDescriptor::default()));
    let method = Pipeline::with_scores(descriptor, RidgeParams::default());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("own.sagoma");
    Trainer::default().train_with(&method, &MASKS).unwrap().0.save(&path).unwrap();
    let model = Model::load_for(&method, &path).unwrap();

    let answer = |action| model.predict(&clip(STRANGER, action, Kind::Masks)).unwrap().answer;
    for action in TAUGHT {
        assert_eq!(answer(action).action(), Some(action.name()));
    }
    assert_eq!(answer(Action::Fall), Answer::Unknown);
    let events = watch(&model, &frames_of(&clip(STRANGER, Action::Wave, Kind::Masks)));
    let begun = events.into_iter().filter(|(_, event)| event.phase == Phase::Start);
    assert_eq!(Vec::from_iter(begun.map(|(_, event)| event.action)), [Some("wave".into())]);

    let other = Pipeline::with_scores(Skeletons, RidgeParams::default());
    let refusal = Model::load_for(&other, &path).unwrap_err().to_string();
    assert!(refusal.contains("another descriptor or classifier"), "{refusal}");
    assert!(Model::load(&path).is_err());
}
