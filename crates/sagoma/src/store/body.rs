//! The types of format version 1. Changing a field here changes the format.

use std::sync::Arc;

use sagoma_core::Scores;
use sagoma_fuse::{Bayes, Combiners, Sum, ViewBayes};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::{decode, encode};
use crate::head::{Calibration, Head};
use crate::method::{Method, Recogniser};
use crate::model::Label;
use crate::settings::with_method;
use crate::stream::Cadence;
use crate::{Error, Input, Model, Settings, Vision};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel<'a> {
    method: &'a str,
    /// Each name, and whether it is ignored.
    labels: Vec<(&'a str, bool)>,
    /// JSON, whose named fields let later releases add settings.
    vision: &'a str,
    fusion: &'a str,
    /// Whether the training clips were masks, unless they were of both kinds.
    on_masks: Option<bool>,
    window_seconds: Vec<f64>,
    filter_answers: Option<u32>,
    #[serde(borrow)]
    clips: StoredHead<'a>,
    #[serde(borrow)]
    windows: StoredHead<'a>,
}

#[derive(Serialize, Deserialize)]
struct StoredHead<'a> {
    actions: Vec<u32>,
    angles: Vec<u32>,
    threshold: f32,
    sharpness: f32,
    priors: Vec<f32>,
    any_view: Table,
    by_view: Vec<Table>,
    /// The method's own stored type, in bincode.
    #[serde(borrow)]
    recogniser: &'a Bytes,
}

type Table = Vec<Vec<f32>>;

impl StoredModel<'_> {
    pub(super) fn encode(model: &Model) -> Result<Vec<u8>, Error> {
        let vision = Vision { input: Input::Auto, ..model.vision.clone() };
        encode(&StoredModel {
            method: model.method(),
            labels: model.labels.iter().map(|label| (&*label.name, label.ignored)).collect(),
            vision: &serde_json::to_string(&vision).map_err(|error| Error::Other(error.into()))?,
            fusion: model.fusion.name(),
            on_masks: (model.trained_on != Input::Auto).then_some(model.trained_on == Input::Masks),
            window_seconds: model.cadence.windows.clone(),
            filter_answers: model.cadence.filter.map(|answers| answers as u32),
            clips: StoredHead::of(&model.clips, &model.clips.recogniser.encode()?),
            windows: StoredHead::of(&model.windows, &model.windows.recogniser.encode()?),
        })
    }

    pub(super) fn restore_built_in(self) -> Result<Model, Error> {
        fn restore<M: Method>(_: &M, stored: StoredModel<'_>) -> Result<Model, Error> {
            stored.restore::<M::Recogniser>()
        }
        let foreign = |_| Error::ForeignMethod { method: self.method.into() };
        let settings = Settings::new(self.method.parse().map_err(foreign)?);
        with_method!(&settings, method => restore(method, self))
    }

    pub(super) fn restore<R: Recogniser>(self) -> Result<Model, Error> {
        if self.method != R::NAME {
            return Err(Error::ForeignMethod { method: self.method.into() });
        }
        self.checked::<R>().map_err(|error| match error {
            Error::DamagedModel { .. } => error,
            _ => Error::damaged(error),
        })
    }

    fn checked<R: Recogniser>(self) -> Result<Model, Error> {
        let vision: Vision = serde_json::from_str(self.vision).map_err(Error::damaged)?;
        vision.check()?;
        let filter = self.filter_answers.map(|answers| answers as usize);
        let label = |&(name, ignored): &(&str, bool)| Label { name: name.into(), ignored };
        Ok(Model {
            vision,
            fusion: self.fusion.parse()?,
            trained_on: match self.on_masks {
                Some(true) => Input::Masks,
                Some(false) => Input::Video,
                None => Input::Auto,
            },
            labels: self.labels.iter().map(label).collect(),
            clips: self.clips.restore::<R>(self.labels.len())?,
            windows: self.windows.restore::<R>(self.labels.len())?,
            cadence: Cadence { windows: self.window_seconds, filter }.checked()?,
        })
    }
}

impl<'a> StoredHead<'a> {
    fn of(head: &Head, recogniser: &'a [u8]) -> Self {
        let Calibration { actions, angles, combiners: Combiners { bayes, sum } } =
            &head.calibration;
        let table = |bayes: &Bayes| bayes.table().iter().map(|row| row.to_vec()).collect();
        Self {
            actions: actions.iter().map(|&action| action as u32).collect(),
            angles: angles.iter().map(|&angle| angle as u32).collect(),
            threshold: head.threshold,
            sharpness: sum.sharpness(),
            priors: sum.priors().to_vec(),
            any_view: table(bayes.any_view()),
            by_view: bayes.by_view().iter().map(table).collect(),
            recogniser: Bytes::new(recogniser),
        }
    }

    fn restore<R: Recogniser>(self, labels: usize) -> Result<Head, Error> {
        let (classes, views) = (self.actions.len(), self.angles.len());
        let shapes = [self.priors.len(), self.any_view.len(), self.by_view.len()];
        let named = self.actions.iter().all(|&action| (action as usize) < labels);
        if shapes != [classes, classes, views] || !named {
            return Err(Error::damaged("its tables do not fit its actions"));
        }
        if !(self.threshold > 0.0 && self.threshold.is_finite()) {
            return Err(Error::damaged("its threshold is not a positive number"));
        }
        let bayes = |table: Table| Bayes::from_parts(table.into_iter().map(Scores::from).collect());
        let by_view = self.by_view.into_iter().map(bayes).collect::<Result<_, _>>()?;
        let calibration = Calibration {
            actions: self.actions.iter().map(|&action| action as usize).collect(),
            angles: self.angles.iter().map(|&angle| angle as usize).collect(),
            combiners: Combiners {
                bayes: ViewBayes::from_parts(bayes(self.any_view)?, by_view)?,
                sum: Sum::from_parts(self.sharpness, self.priors)?,
            },
        };
        let recogniser = Arc::new(R::restore(decode(self.recogniser)?, classes, views)?);
        Ok(Head { recogniser, calibration, threshold: self.threshold })
    }
}
