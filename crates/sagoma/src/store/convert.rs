//! Between a [`Model`] and the stored types of the current format, with the checks of loading.

use std::sync::Arc;

use sagoma_core::{Scores, Size};
use sagoma_fuse::{Bayes, Combiners, Sum, ViewBayes};

use super::format2::{self, Body, Kind, Scene, Table};
use crate::builtin::KinematicsRecogniser;
use crate::cadence::Cadence;
use crate::calibrated::{CalibratedRecogniser, Calibration};
use crate::domain::Domain;
use crate::method::{Method, Recogniser};
use crate::model::Label;
use crate::settings::with_method;
use crate::timing::Timing;
use crate::vision::SceneSignature;
use crate::{Error, Input, Model, Sensitivity, Settings, Vision, codec};

impl Body {
    pub(super) fn of(model: &Model) -> Result<Self, Error> {
        let input = if model.vision.input == Input::Crops { Input::Crops } else { Input::Auto };
        let vision = Vision { input, ..model.vision.clone() };
        let scene = |SceneSignature { size, thumbnail }: &SceneSignature| Scene {
            width: size.width as u32,
            height: size.height as u32,
            thumbnail: thumbnail.clone().into(),
        };
        Ok(Self {
            method: model.method().into(),
            labels: model.labels.iter().map(|label| (label.name.clone(), label.ignored)).collect(),
            vision: serde_json::to_string(&vision).map_err(|error| Error::Other(error.into()))?,
            fusion: model.fusion.name().into(),
            trained_on: match model.domain.input {
                Input::Auto => Kind::Several,
                Input::Masks => Kind::Masks,
                Input::Video => Kind::Video,
                Input::Crops => Kind::Boxes,
            },
            scenes: model.domain.scenes.iter().map(scene).collect(),
            window_seconds: model.cadence.windows.clone(),
            filter_answers: model.cadence.filter.map(|answers| answers as u32),
            action_seconds: model.timing.seconds.clone(),
            transitions: model.timing.transitions.clone(),
            clips: format2::Recogniser::of(&model.clips)?,
            windows: format2::Recogniser::of(&model.windows)?,
        })
    }

    pub(super) fn restore_built_in(self) -> Result<Model, Error> {
        fn restore<M: Method>(_: &M, body: Body) -> Result<Model, Error> {
            body.restore::<M::Recogniser>()
        }
        if self.method == KinematicsRecogniser::NAME {
            return self.restore::<KinematicsRecogniser>();
        }
        let foreign = |_| Error::ForeignMethod { method: self.method.clone() };
        let settings = Settings::new(self.method.parse().map_err(foreign)?);
        with_method!(&settings, method => restore(method, self))
    }

    pub(super) fn restore<R: Recogniser>(self) -> Result<Model, Error> {
        if self.method != R::NAME {
            return Err(Error::ForeignMethod { method: self.method });
        }
        let mut revisions = [self.clips.revision, self.windows.revision].into_iter();
        if let Some(found) = revisions.find(|&revision| revision != R::REVISION) {
            return Err(Error::OtherRevision { method: self.method, found, expected: R::REVISION });
        }
        self.checked::<R>().map_err(|error| match error {
            Error::DamagedModel { .. } => error,
            _ => Error::damaged(error),
        })
    }

    fn checked<R: Recogniser>(self) -> Result<Model, Error> {
        let vision: Vision = serde_json::from_str(&self.vision).map_err(Error::damaged)?;
        vision.check()?;
        let filter = self.filter_answers.map(|answers| answers as usize);
        let scene = |Scene { width, height, thumbnail }| SceneSignature {
            size: Size::new(width as usize, height as usize),
            thumbnail: thumbnail.into_vec(),
        };
        let input = match self.trained_on {
            Kind::Several => Input::Auto,
            Kind::Masks => Input::Masks,
            Kind::Video => Input::Video,
            Kind::Boxes => Input::Crops,
        };
        Ok(Model {
            vision,
            fusion: self.fusion.parse()?,
            sensitivity: Sensitivity::default(),
            timing: Timing { seconds: self.action_seconds, transitions: self.transitions }
                .checked(self.labels.len())?,
            clips: self.clips.restore::<R>(self.labels.len())?,
            windows: self.windows.restore::<R>(self.labels.len())?,
            labels: self
                .labels
                .into_iter()
                .map(|(name, ignored)| Label { name, ignored })
                .collect(),
            cadence: Cadence { windows: self.window_seconds, filter }.checked()?,
            domain: Domain { input, scenes: self.scenes.into_iter().map(scene).collect() },
        })
    }
}

impl format2::Recogniser {
    fn of(calibrated: &CalibratedRecogniser) -> Result<Self, Error> {
        let CalibratedRecogniser { recogniser, calibration, threshold } = calibrated;
        let Calibration { actions, angles, combiners: Combiners { bayes, sum } } = calibration;
        let table = |bayes: &Bayes| bayes.table().iter().map(|row| row.to_vec()).collect();
        Ok(Self {
            actions: actions.iter().map(|&action| action as u32).collect(),
            angles: angles.iter().map(|&angle| angle as u32).collect(),
            threshold: *threshold,
            sharpness: sum.sharpness(),
            priors: sum.priors().to_vec(),
            any_view: table(bayes.any_view()),
            by_view: bayes.by_view().iter().map(table).collect(),
            revision: recogniser.revision(),
            parameters: recogniser.encode()?.into(),
        })
    }

    fn restore<R: Recogniser>(self, labels: usize) -> Result<CalibratedRecogniser, Error> {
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
        let recogniser = Arc::new(R::restore(codec::decode(&self.parameters)?, classes, views)?);
        Ok(CalibratedRecogniser { recogniser, calibration, threshold: self.threshold })
    }
}
