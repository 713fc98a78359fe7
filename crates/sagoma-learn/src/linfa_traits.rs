//! linfa's traits, and [`sagoma_core::Classifier`], written once over each learner's own calls.

use ref_cast::{RefCastCustom, ref_cast_custom};

/// Settings that have passed linfa's [`ParamGuard`](linfa::ParamGuard).
#[derive(Clone, Debug, PartialEq, RefCastCustom)]
#[repr(transparent)]
pub struct Valid<Params>(pub(crate) Params);

impl<Params> Valid<Params> {
    #[ref_cast_custom]
    pub(crate) fn wrap(params: &Params) -> &Self;
}

/// `ParamGuard` and `Fit`, from `Params::validate` and a way to train on a data set.
macro_rules! learner {
    ($params:ty => $model:ty, $targets:path, |$this:ident, $set:ident| $train:expr) => {
        impl linfa::ParamGuard for $params {
            type Checked = $crate::Valid<Self>;
            type Error = $crate::Error;

            fn check_ref(&self) -> Result<&Self::Checked, Self::Error> {
                self.validate().map(|()| $crate::Valid::wrap(self))
            }

            fn check(self) -> Result<Self::Checked, Self::Error> {
                self.validate().map(|()| $crate::Valid(self))
            }
        }

        impl<D: ndarray::Data<Elem = f32>, T: $targets>
            linfa::traits::Fit<ndarray::ArrayBase<D, ndarray::Ix2>, T, $crate::Error>
            for $crate::Valid<$params>
        {
            type Object = $model;

            fn fit(
                &self,
                $set: &linfa::DatasetBase<ndarray::ArrayBase<D, ndarray::Ix2>, T>,
            ) -> Result<$model, $crate::Error> {
                let $this = &self.0;
                $train
            }
        }
    };
}

/// Makes a classifier of `Params::{validate, train}` and `Model::{classes, decision_values}`.
macro_rules! classifier {
    ($params:ty => $model:ty) => {
        $crate::linfa_traits::learner!(
            $params => $model,
            linfa::dataset::AsSingleTargets<Elem = usize>,
            |params, set| {
                params.train(set.records.view(), &set.targets.as_single_targets().to_vec())
            }
        );

        impl $model {
            /// The class with the highest decision value for each row, and the first of several.
            pub fn classify(
                &self,
                samples: ndarray::ArrayView2<'_, f32>,
            ) -> Result<Vec<usize>, $crate::Error> {
                Ok($crate::linfa_traits::best_of_rows(self.decision_values(samples)?.view()))
            }
        }

        /// The scores are the decision values.
        impl sagoma_core::Classifier for $model {
            type Error = $crate::Error;

            fn classes(&self) -> usize {
                <$model>::classes(self)
            }

            fn scores(&self, input: &[f32]) -> Result<sagoma_core::Scores, Self::Error> {
                let sample = ndarray::aview1(input).insert_axis(ndarray::Axis(0));
                Ok(self.decision_values(sample)?.into_iter().collect())
            }
        }

        /// linfa's prediction has no way to fail, so this panics where `classify` gives an error.
        impl<D: ndarray::Data<Elem = f32>>
            linfa::traits::PredictInplace<
                ndarray::ArrayBase<D, ndarray::Ix2>,
                ndarray::Array1<usize>,
            > for $model
        {
            fn predict_inplace(
                &self,
                samples: &ndarray::ArrayBase<D, ndarray::Ix2>,
                labels: &mut ndarray::Array1<usize>,
            ) {
                *labels = self.classify(samples.view()).expect("samples that fit the model").into();
            }

            fn default_target(
                &self,
                samples: &ndarray::ArrayBase<D, ndarray::Ix2>,
            ) -> ndarray::Array1<usize> {
                ndarray::Array1::zeros(samples.nrows())
            }
        }
    };
}

/// Makes a transformer of `Params::{validate, train}` and the named method of the model.
macro_rules! transformer {
    ($params:ty => $model:ty, $method:ident) => {
        $crate::linfa_traits::learner!(
            $params => $model,
            Sized,
            |params, set| params.train(set.records.view())
        );

        #[doc = concat!("The same as [`Self::", stringify!($method), "`].")]
        impl<D: ndarray::Data<Elem = f32>>
            linfa::traits::Transformer<
                &ndarray::ArrayBase<D, ndarray::Ix2>,
                Result<ndarray::Array2<f32>, $crate::Error>,
            > for $model
        {
            fn transform(
                &self,
                samples: &ndarray::ArrayBase<D, ndarray::Ix2>,
            ) -> Result<ndarray::Array2<f32>, $crate::Error> {
                self.$method(samples.view())
            }
        }
    };
}

pub(crate) use {classifier, learner, transformer};

/// The column of the highest value in each row, and the first of several.
pub(crate) fn best_of_rows(values: ndarray::ArrayView2<'_, f32>) -> Vec<usize> {
    let best = |row: ndarray::ArrayView1<'_, f32>| {
        let higher =
            |best: (usize, f32), (i, &value)| if value > best.1 { (i, value) } else { best };
        row.iter().enumerate().fold((0, f32::NEG_INFINITY), higher).0
    };
    values.rows().into_iter().map(best).collect()
}
