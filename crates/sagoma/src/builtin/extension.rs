//! Teaching the built-in model more, from clips that have been described.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use sagoma_learn::quantile;
use sagoma_represent::Kinematics;

use super::adapter::{Adapter, Exemplar};
use super::rebuild::{calibrated, rendered_windows};
use super::recogniser::{Class, KinematicsRecogniser, Moments};
use crate::corpus::{distinct, rank};
use crate::model::Label;
use crate::{Error, Model};

/// The rounds of rendered clips that the user's are set against: about a thousand windows.
const ROUNDS: u64 = 7;
/// The most windows of the user's that are kept, which bounds the model's size and its speed.
const MOST_EXEMPLARS: usize = 1500;
/// A window shows its clip's action if it has this share of the evidence of the clip's better ones.
const SHOWS: f32 = 0.5;

/// A clip's windows, and the index of its label.
pub(crate) type Taught<'a> = (&'a Array2<f32>, usize);

/// A built-in model, or one made from it, with room for more labels.
pub(crate) struct Extension<'a> {
    base: &'a Model,
    pub(crate) labels: Vec<Label>,
    recogniser: KinematicsRecogniser,
    earlier: Vec<Exemplar>,
    /// Descriptors, and the class of each.
    rendered: (Array2<f32>, Vec<usize>),
}

impl<'a> Extension<'a> {
    pub(crate) fn new(
        base: &'a Model,
        names: &[String],
        ignores: impl Fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let old = (&*base.windows.recogniser as &dyn Any).downcast_ref::<KinematicsRecogniser>();
        let old = old.ok_or_else(|| Error::ForeignMethod { method: base.method().into() })?;
        let names = distinct(base.labels.iter().map(|label| &label.name).chain(names));
        let place = |class: usize| rank(&names, &&base.label(&base.windows, class).name);
        let mut labels = Vec::from_iter(
            names.iter().map(|&name| Label { name: name.clone(), ignored: ignores(name) }),
        );
        let mut classes = vec![Class::TAUGHT; names.len()];
        for (index, &class) in old.classes.iter().enumerate() {
            classes[place(index)] = class;
            labels[place(index)].ignored |= base.label(&base.windows, index).ignored;
        }
        let earlier = old.adapter.iter().flat_map(|adapter| adapter.exemplars());
        let earlier = earlier.map(|(row, class)| (row, place(class))).collect();
        let (samples, outputs) = rendered_windows(0..ROUNDS);
        let class_of = |output: usize| classes.iter().position(|c| c.output == Some(output as u32));
        let rendered = outputs.into_iter().map(class_of).collect::<Option<_>>();
        let rendered =
            (samples, rendered.ok_or_else(|| Error::damaged("it lacks a built-in action"))?);
        let recogniser = KinematicsRecogniser {
            descriptor: Moments::All,
            classes,
            adapter: None,
            ..old.clone()
        };
        Ok(Self { base, labels, recogniser, earlier, rendered })
    }

    /// A recogniser of whole clips that knows these too.
    pub(crate) fn fit(&self, clips: &[Taught<'_>]) -> Result<KinematicsRecogniser, Error> {
        let mut by_class = BTreeMap::<usize, Vec<Vec<f32>>>::new();
        for (row, class) in &self.earlier {
            by_class.entry(*class).or_default().push(row.clone());
        }
        for &(windows, class) in clips {
            let rows =
                self.recogniser.ensemble.standardise(self.showing(windows, class)?.view())?;
            by_class
                .entry(class)
                .or_default()
                .extend(rows.rows().into_iter().map(|row| row.to_vec()));
        }
        let each = MOST_EXEMPLARS.div_ceil(by_class.len().max(1));
        let thinned = by_class.iter().flat_map(|(&class, rows)| {
            rows.iter()
                .step_by(rows.len().div_ceil(each).max(1))
                .map(move |row| (row.clone(), class))
        });
        // Rendered idling stays, whatever is taught as `ignore`, since it surrounds every action.
        let (samples, classes) = &self.rendered;
        let others = (0..classes.len()).filter(|&row| {
            self.labels[classes[row]].ignored || !by_class.contains_key(&classes[row])
        });
        let others = self
            .recogniser
            .ensemble
            .standardise(samples.select(Axis(0), &Vec::from_iter(others)).view())?;
        let adapter = Adapter::fit(&Vec::from_iter(thinned), others.view())?;
        Ok(KinematicsRecogniser { adapter: Some(Arc::new(adapter)), ..self.recogniser.clone() })
    }

    /// The model that knows these clips too.
    pub(crate) fn model(&self, clips: &[Taught<'_>]) -> Result<Model, Error> {
        let whole = self.fit(clips)?;
        let last = KinematicsRecogniser { descriptor: Moments::Last, ..whole.clone() };
        let (mut samples, mut classes) = self.rendered.clone();
        for &(windows, class) in clips {
            samples
                .append(Axis(0), self.showing(windows, class)?.view())
                .map_err(Error::damaged)?;
            classes.resize(samples.nrows(), class);
        }
        let rows = samples.axis_chunks_iter(Axis(0), 1).map(|row| row.to_owned());
        let mut windows = calibrated(last, rows.zip(classes))?;
        // These samples were all trained on, so the base's confidences and thresholds are kept.
        let sum = &mut windows.calibration.combiners.sum;
        let sharpness = self.base.windows.calibration.combiners.sum.sharpness();
        *sum = sagoma_fuse::Sum::from_parts(sharpness, sum.priors().to_vec())?;
        windows.threshold = windows.threshold.max(self.base.windows.threshold);
        let mut clips = windows.clone();
        clips.recogniser = Arc::new(whole);
        Ok(Model { labels: self.labels.clone(), clips, windows, ..self.base.clone() })
    }

    /// The windows in which a clip shows its action, and not the walking or waiting around it:
    /// by the networks' own probability if they know the action, or else by how much moves.
    fn showing(&self, windows: &Array2<f32>, class: usize) -> Result<Array2<f32>, Error> {
        if self.labels[class].ignored {
            return Ok(windows.clone());
        }
        let ensemble = &self.recogniser.ensemble;
        let evidence: Vec<f32> = match self.recogniser.classes[class].output {
            Some(output) => ensemble
                .probabilities(ensemble.standardise(windows.view())?.view())?
                .column(output as usize)
                .to_vec(),
            None => {
                windows.rows().into_iter().map(|row| Kinematics::movement(&row.to_vec())).collect()
            }
        };
        let least = SHOWS * quantile(evidence.clone(), 0.9).unwrap_or(0.0);
        Ok(windows.select(
            Axis(0),
            &Vec::from_iter((0..evidence.len()).filter(|&row| evidence[row] >= least)),
        ))
    }
}
