//! What format 1 of the model file holds of settings and learners.
//!
//! Each type here has the fields, in the same order, that its live counterpart had when the format
//! was fixed, and must never change. A field added to a live type breaks no file: it only stops
//! this module compiling, until a conversion says what old files mean by it.

use ndarray::{Array, Array1, Array2, Dimension};
use serde::{Deserialize, Serialize};
use {sagoma_learn as learn, sagoma_represent as represent};

/// The stored form of a live type.
pub(super) trait Frozen {
    type Live;

    fn freeze(live: &Self::Live) -> Self;

    /// Checks nothing: the live type's own constructor does.
    fn thaw(self) -> Self::Live;
}

/// Types whose encoding is bincode's or ndarray's to keep.
macro_rules! stored_as_they_are {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Frozen for $type {
            type Live = Self;

            fn freeze(live: &Self) -> Self {
                live.clone()
            }

            fn thaw(self) -> Self {
                self
            }
        }
    )*};
}

stored_as_they_are!([] bool, [] f32, [] usize, [D: Dimension] Array<f32, D>);

impl<T: Frozen> Frozen for Vec<T> {
    type Live = Vec<T::Live>;

    fn freeze(live: &Self::Live) -> Self {
        live.iter().map(T::freeze).collect()
    }

    fn thaw(self) -> Self::Live {
        self.into_iter().map(T::thaw).collect()
    }
}

impl<T: Frozen> Frozen for Option<T> {
    type Live = Option<T::Live>;

    fn freeze(live: &Self::Live) -> Self {
        live.as_ref().map(T::freeze)
    }

    fn thaw(self) -> Self::Live {
        self.map(T::thaw)
    }
}

/// Declares stored types, each converted field by field to and from its live type.
macro_rules! frozen {
    ($(struct $name:ident = $live:ty { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Serialize, Deserialize)]
        pub(super) struct $name {
            $($field: $type),*
        }

        impl Frozen for $name {
            type Live = $live;

            fn freeze(live: &$live) -> Self {
                Self { $($field: Frozen::freeze(&live.$field)),* }
            }

            fn thaw(self) -> $live {
                Self::Live { $($field: self.$field.thaw()),* }
            }
        }
    )*};
    ($(enum $name:ident = $live:ty { $($variant:ident $(($value:ident: $type:ty))?),* })*) => {$(
        #[derive(Debug, Serialize, Deserialize)]
        pub(super) enum $name {
            $($variant $(($type))?),*
        }

        impl Frozen for $name {
            type Live = $live;

            fn freeze(live: &$live) -> Self {
                type Live = $live;
                match *live {
                    $(Live::$variant $(($value))? => Self::$variant $(($value))?),*
                }
            }

            fn thaw(self) -> $live {
                type Live = $live;
                match self {
                    $(Self::$variant $(($value))? => Live::$variant $(($value))?),*
                }
            }
        }
    )*};
}

frozen! {
    enum Anchor = represent::Anchor { Scene, Body }
    enum BodyPart = represent::BodyPart { Whole, Upper, Lower }
    enum Framing = represent::Framing { Scene, Tight, Steady }
    enum Norm = represent::Norm { L1, L2 }
    enum Scaling = represent::Scaling { Raw, Levelled }
    enum Span = represent::Span { Cycle, Seconds(seconds: f32) }
}

frozen! {
    struct Size = sagoma_core::Size { width: usize, height: usize }
    struct EmhiDecay = represent::EmhiDecay { rate: f32, frames_per_second: f32 }
    struct EmhiSettings = represent::EmhiSettings {
        size: Size, framing: Framing, decay: EmhiDecay, change_seconds: Option<f32>,
        scaling: Scaling,
    }
    struct MomentSettings = represent::MomentSettings {
        span: Span, most_spans: usize, parts: Vec<BodyPart>, anchors: Vec<Anchor>,
    }
    struct PostureSettings = represent::PostureSettings {
        side: usize, framing: Framing, change_seconds: Option<f32>, most_postures: usize,
    }
    struct Fuzzifier = represent::Fuzzifier { fuzziness: f32, norm: Norm }
    struct Pooling = super::Pooling { fuzzifier: Fuzzifier, phases: usize, power: f32 }

    struct Convergence = learn::Convergence { converged: bool, residual: f32 }
    struct Ica = learn::IcaParts { basis: Array2<f32>, rank: usize, convergence: Convergence }
    struct Layer = learn::Layer { weights: Array2<f32>, biases: Array1<f32> }
    struct Mlp = learn::MlpParts { layers: Vec<Layer>, convergence: Convergence }
    struct Nearest = learn::NearestParts {
        templates: Array2<f32>, labels: Vec<usize>, threshold: Option<f32>,
    }
    struct Scaler = learn::ScalerParts { mean: Array1<f32>, scale: Array1<f32> }
    struct Lattice = learn::Lattice { width: usize, height: usize }
    struct Som = learn::SomParts {
        lattice: Lattice, prototypes: Array2<f32>, convergence: Convergence,
    }
    struct Svm = learn::SvmParts {
        support: Array2<f32>, coefficients: Array2<f32>, intercepts: Array1<f32>, gamma: f32,
        convergence: Convergence,
    }
}

/// The stored form of a [`learn::Novelty`].
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Novelty {
    nearest: Nearest,
    spacings: Vec<f32>,
}

impl Novelty {
    pub(super) fn freeze(novelty: &learn::Novelty) -> Self {
        let learn::NoveltyParts { nearest, spacings } = novelty.parts();
        Self { nearest: Nearest::freeze(nearest.parts()), spacings: spacings.to_vec() }
    }

    /// Checks it, and that it was fitted on this many `features` and `classes`.
    pub(super) fn restore(
        self,
        features: usize,
        classes: usize,
    ) -> Result<learn::Novelty, crate::Error> {
        let nearest = learn::NearestTemplate::from_parts(self.nearest.thaw())?;
        if (nearest.features(), nearest.classes()) != (features, classes) {
            return Err(crate::Error::damaged("its exemplars do not fit its actions"));
        }
        let parts = learn::NoveltyParts { nearest, spacings: self.spacings.into() };
        Ok(learn::Novelty::from_parts(parts)?)
    }
}

/// Checks stored templates of views, and that they have this many `features` and `views`.
pub(super) fn restore_views(
    stored: Option<Nearest>,
    features: usize,
    views: usize,
) -> Result<Option<learn::NearestTemplate>, crate::Error> {
    match stored.thaw().map(learn::NearestTemplate::from_parts).transpose()? {
        Some(nearest) if nearest.features() != features || nearest.classes() > views => {
            Err(crate::Error::damaged("its templates do not fit its views"))
        }
        nearest => Ok(nearest),
    }
}
