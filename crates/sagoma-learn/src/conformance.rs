//! What every learner must do. A new one joins with a line at the foot of this file.

use std::fmt::Debug;

use linfa::traits::{Fit, Predict, Transformer};
use linfa::{DatasetBase, ParamGuard};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use sagoma_core::Classifier;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::testing::{assert_close, clumps, on_one_thread_and_two};
use crate::*;

const FEATURES: usize = 12;
const CLASSES: usize = 3;

/// Settings, with the calls that differ in name between learners.
trait Subject: ParamGuard<Error = Error> + Serialize + DeserializeOwned + PartialEq + Sync {
    type Model: Serialize + DeserializeOwned + PartialEq + Debug + Send + Sync;

    fn learn(&self, samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<Self::Model, Error>;

    fn apply(model: &Self::Model, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error>;
}

/// Enough rows to be shared between threads.
fn training_set() -> (Array2<f32>, Vec<usize>) {
    clumps(150, FEATURES, CLASSES, 0)
}

fn trained<P: Subject>(params: &P) -> P::Model {
    let (samples, labels) = training_set();
    params.learn(samples.view(), &labels).unwrap()
}

fn refuses_empty_input<P: Subject>(params: &P) {
    for (rows, columns) in [(0, 0), (0, 4), (4, 0)] {
        let outcome = params.learn(Array2::zeros((rows, columns)).view(), &[0, 1, 0, 1][..rows]);
        assert_eq!(outcome, Err(Error::Empty { array: "samples", rows, columns }));
    }
}

fn names_an_unfit_cell<P: Subject>(params: &P) {
    let (model, (mut samples, labels)) = (trained(params), training_set());
    for value in [f32::NAN, f32::NEG_INFINITY, f32::MAX] {
        samples[[71, 5]] = value;
        let in_training = params.learn(samples.view(), &labels).unwrap_err();
        for error in [in_training, P::apply(&model, samples.view()).unwrap_err()] {
            assert!(error.to_string().contains("row 71, column 5"), "{error}");
        }
    }
}

fn refuses_the_wrong_width<P: Subject>(params: &P) {
    let outcome = P::apply(&trained(params), Array2::zeros((2, FEATURES + 1)).view());
    assert_eq!(outcome, Err(Error::Width { expected: FEATURES, found: FEATURES + 1 }));
}

/// One sample, one feature, identical rows and extreme scales give finite results or an error.
fn survives_degenerate_samples<P: Subject>(params: &P) {
    let samples = clumps(6, FEATURES, CLASSES, 0).0;
    let cases = [
        samples.select(Axis(0), &[0]),
        samples.select(Axis(1), &[0]),
        samples.select(Axis(0), &[0; 6]),
        &samples * 0.0,
        &samples * 1e-30,
        &samples * 5e14,
    ];
    for case in cases {
        if let Ok(model) = params.learn(case.view(), &[0, 1, 2, 0, 1, 2][..case.nrows()]) {
            assert!(P::apply(&model, case.view()).unwrap().iter().all(|value| value.is_finite()));
        }
    }
}

fn is_the_same_on_one_thread_and_two<P: Subject>(params: &P) {
    let [one, two] = on_one_thread_and_two(|| {
        let model = trained(params);
        (serde_json::to_vec(&model).unwrap(), P::apply(&model, training_set().0.view()).unwrap())
    });
    assert!(one == two);
}

fn treats_each_row_alone_and_in_any_layout<P: Subject>(params: &P) {
    let (model, (samples, labels)) = (trained(params), training_set());
    let all = P::apply(&model, samples.view()).unwrap();
    for rows in [s![..0, ..], s![77..78, ..], s![5..;-3, ..]] {
        assert_close(P::apply(&model, samples.slice(rows)).unwrap().view(), all.slice(rows), 1e-5);
    }
    let by_columns = samples.t().as_standard_layout().into_owned().reversed_axes();
    let model = params.learn(by_columns.view(), &labels).unwrap();
    assert_close(P::apply(&model, by_columns.view()).unwrap().view(), all.view(), 1e-2);
}

fn is_the_same_when_reloaded<P: Subject>(params: &P) {
    let (model, samples) = (trained(params), training_set().0);
    let reloaded = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    assert_eq!(P::apply(&model, samples.view()), P::apply(&reloaded, samples.view()));
    assert_eq!(model, reloaded);
    assert!(*params == serde_json::from_str(&serde_json::to_string(params).unwrap()).unwrap());
}

/// The JSON pointer of each stored array.
fn arrays(value: &Value, path: &str) -> Vec<String> {
    let inside = |key: String, value| arrays(value, &format!("{path}/{key}"));
    match value {
        Value::Object(fields) if fields.contains_key("dim") => vec![path.to_owned()],
        Value::Object(fields) => fields.iter().flat_map(|(k, v)| inside(k.clone(), v)).collect(),
        Value::Array(items) => {
            (0..).zip(items).flat_map(|(i, v)| inside(i.to_string(), v)).collect()
        }
        _ => Vec::new(),
    }
}

fn refuses_damaged_arrays<P: Subject>(params: &P) {
    let stored = serde_json::to_value(trained(params)).unwrap();
    let overflow = |array: &mut Value| array["data"][0] = 1e39.into();
    let empty = |array: &mut Value| (array["dim"][0], array["data"]) = (0.into(), [0; 0].into());
    let paths = arrays(&stored, "");
    assert!(!paths.is_empty());
    for path in paths {
        for damage in [overflow, empty] {
            let mut damaged = stored.clone();
            damage(damaged.pointer_mut(&path).unwrap());
            assert!(serde_json::from_value::<P::Model>(damaged).is_err(), "{path}");
        }
    }
}

fn refuses_unfit_settings<P: Subject>(unfit: &P) {
    let (samples, labels) = training_set();
    assert!(matches!(unfit.check_ref(), Err(Error::Setting { .. })));
    assert!(matches!(unfit.learn(samples.view(), &labels), Err(Error::Setting { .. })));
}

fn refuses_unfit_labels<P: Subject>(params: &P) {
    let samples = clumps(4, FEATURES, 2, 0).0;
    let outcome = |labels: &[usize]| params.learn(samples.view(), labels).unwrap_err();
    assert_eq!(outcome(&[2; 4]), Error::OneClass { class: 2 });
    assert_eq!(outcome(&[0, 1]), Error::Count { what: "labels", expected: 4, found: 2 });
    assert!(matches!(outcome(&[0, 1, 0, usize::MAX]), Error::Limit { what: "classes", .. }));
}

fn guesses<M: Classifier<Error = Error>>(model: &M, samples: &Array2<f32>) -> Vec<usize> {
    let guess = |sample: Vec<f32>| model.scores(&sample).unwrap().best().unwrap();
    samples.outer_iter().map(|sample| guess(sample.to_vec())).collect()
}

fn learns_from_one_sample_a_class<P: Subject<Model: Classifier<Error = Error>>>(params: &P) {
    let (samples, labels) = clumps(CLASSES, FEATURES, CLASSES, 0);
    let (unseen, truth) = clumps(30, FEATURES, CLASSES, 1);
    assert_eq!(guesses(&params.learn(samples.view(), &labels).unwrap(), &unseen), truth);
}

fn never_names_a_class_without_samples<P: Subject<Model: Classifier<Error = Error>>>(params: &P) {
    let (samples, labels) = training_set();
    let labels = Vec::from_iter(labels.iter().map(|label| 2 * label + 1));
    let model = params.learn(samples.view(), &labels).unwrap();
    assert_eq!((model.classes(), guesses(&model, &samples)), (2 * CLASSES, labels));
}

/// A test for each of the named checks.
macro_rules! checks {
    ($params:expr, $($check:ident),*) => {$(
        #[test]
        fn $check() {
            super::$check(&$params);
        }
    )*};
}

/// The whole suite, given settings that work and settings that must be refused. A model that is
/// not a classifier is introduced by the name of its method.
macro_rules! conforms {
    ($name:ident: classifier $model:ident, $params:ident, $fit:expr, $unfit:expr) => {
        conforms!($name, $model, $params, $fit, $unfit, decision_values, (labels => labels), {
            checks!(
                $fit,
                refuses_unfit_labels,
                learns_from_one_sample_a_class,
                never_names_a_class_without_samples
            );

            #[test]
            fn fits_and_predicts_through_linfa() {
                let ((samples, labels), (unseen, truth)) =
                    (training_set(), clumps(30, FEATURES, CLASSES, 1));
                let model = $fit.fit(&DatasetBase::new(samples, Array1::from(labels))).unwrap();
                let guesses: Array1<usize> = Predict::predict(&model, &unseen);
                assert_eq!((guesses.to_vec(), model), (truth, trained(&$fit)));
            }
        });
    };
    ($name:ident: $method:ident $model:ident, $params:ident, $fit:expr, $unfit:expr) => {
        conforms!($name, $model, $params, $fit, $unfit, $method, (_ =>), {
            #[test]
            fn fits_and_transforms_through_linfa() {
                let samples = training_set().0;
                let model = $fit.fit(&DatasetBase::from(samples.view())).unwrap();
                assert_eq!(model.transform(&samples), trained(&$fit).$method(samples.view()));
            }
        });
    };
    ($name:ident: labelled $method:ident $model:ident, $params:ident, $fit:expr, $unfit:expr) => {
        conforms!($name, $model, $params, $fit, $unfit, $method, (labels => labels), {
            checks!($fit, refuses_unfit_labels);
        });
    };
    (
        $name:ident, $model:ident, $params:ident, $fit:expr, $unfit:expr, $method:ident,
        ($labels:pat => $($argument:ident)?), { $($more:item)* }
    ) => {
        impl Subject for $params {
            type Model = $model;

            fn learn(&self, x: ArrayView2<'_, f32>, $labels: &[usize]) -> Result<$model, Error> {
                self.train(x, $($argument)?)
            }

            fn apply(model: &$model, x: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
                model.$method(x)
            }
        }

        mod $name {
            use super::*;

            checks!(
                $fit,
                refuses_empty_input,
                names_an_unfit_cell,
                refuses_the_wrong_width,
                survives_degenerate_samples,
                is_the_same_on_one_thread_and_two,
                treats_each_row_alone_and_in_any_layout,
                is_the_same_when_reloaded,
                refuses_damaged_arrays
            );
            checks!($unfit, refuses_unfit_settings);
            $($more)*
        }
    };
}

conforms!(ica: project IcaBasis, IcaParams, IcaParams { components: Some(2), ..<_>::default() },
    IcaParams { components: Some(0), ..<_>::default() });
conforms!(mlp: classifier Mlp, MlpParams, MlpParams::default(),
    MlpParams { momentum: 1.0, ..<_>::default() });
conforms!(nearest: classifier NearestTemplate, NearestParams,
    NearestParams { threshold: Threshold::Quantile(0.9) },
    NearestParams { threshold: Threshold::Distance(f32::NAN) });
conforms!(novelty: labelled scores Novelty, NoveltyParams, NoveltyParams::default(),
    NoveltyParams { shrinkage: 1.5, ..<_>::default() });
conforms!(scaler: standardise Scaler, ScalerParams, ScalerParams::default(),
    ScalerParams { floor: -1.0 });
conforms!(som: squared_distances Som, SomParams, SomParams::default(),
    SomParams { rate: 1.5, ..<_>::default() });
conforms!(svm: classifier Svm, SvmParams, SvmParams::default(),
    SvmParams { c: 0.0, ..<_>::default() });
conforms!(ridge: classifier Ridge, RidgeParams, RidgeParams::default(),
    RidgeParams { regularisation: 0.0, ..<_>::default() });
