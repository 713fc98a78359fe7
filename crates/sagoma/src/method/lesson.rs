use crate::Error;
use crate::corpus::{Tag, distinct, rank};

/// What the samples of a [`Lesson`] describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Whole clips.
    Clips,
    /// Short, overlapping windows. Their recogniser is asked several times a second about each
    /// person in view, so it should be quick.
    Windows,
}

/// A training set: labelled samples for a [`Method`](super::Method) to learn. The lists run in step.
///
/// A [`Trainer`](crate::Trainer) makes them from clips. To test a method alone, build one by hand:
///
/// ```
/// use sagoma::method::{Lesson, Method, MomentsSettings, Recogniser};
/// use sagoma::represent::ndarray::Array2;
///
/// let samples = [0.0, 0.1, 1.0, 1.1].map(|level| Array2::from_elem((1, 72), level));
/// let lesson = Lesson::new(samples.iter().zip([0, 0, 1, 1]))?.with_groups([0, 1, 0, 1])?;
/// let recogniser = MomentsSettings::default().fit(&lesson)?;
/// assert_eq!(recogniser.judge(&samples[3])?.scores.best(), Some(1));
/// # Ok::<(), sagoma::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Lesson<'a, S> {
    /// Descriptions of clips, or of windows of clips.
    pub samples: Vec<&'a S>,
    /// Which of the two they are.
    pub extent: Extent,
    /// The class of each sample.
    pub labels: Vec<usize>,
    /// The number of classes: at least two, each with at least one sample.
    pub classes: usize,
    /// Samples of one group are too alike to test each other. A group is a subject, or a take if
    /// there is only one subject.
    pub groups: Vec<usize>,
    /// The view of each sample, where it is known.
    pub view_labels: Vec<Option<usize>>,
    /// The number of views: none, or at least two, each with at least one sample.
    pub views: usize,
    /// The angle of each view, in whole degrees from 0 to 359.
    pub angles: Vec<usize>,
    /// What to call each sample's clip. Empty if that is not known.
    pub names: Vec<String>,
    /// The seed for anything random.
    pub seed: u64,
}

impl<'a, S> Lesson<'a, S> {
    /// Descriptions of clips, each with its class and in a group of its own. The classes are
    /// numbered from 0 with no gap, and there are at least two.
    pub fn new(labelled: impl IntoIterator<Item = (&'a S, usize)>) -> Result<Self, Error> {
        let (samples, labels): (Vec<_>, Vec<_>) = labelled.into_iter().unzip();
        let classes = distinct(labels.iter().copied());
        if classes.len() < 2 || classes.last() != Some(&(classes.len() - 1)) {
            let allowed = "two or more classes, numbered from 0 with no gap";
            return Err(Error::Setting { name: "labels", allowed, value: format!("{classes:?}") });
        }
        Ok(Self {
            extent: Extent::Clips,
            classes: classes.len(),
            groups: (0..samples.len()).collect(),
            view_labels: vec![None; samples.len()],
            views: 0,
            angles: Vec::new(),
            names: Vec::new(),
            seed: 0,
            samples,
            labels,
        })
    }

    /// The same, with the group of each sample, such as its subject.
    pub fn with_groups(self, groups: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        Ok(Self { groups: self.one_for_each("groups", groups)?, ..self })
    }

    /// The same, with the angle in degrees that each sample is seen from, where it is known.
    pub fn with_angles(self, angles: impl IntoIterator<Item = Option<u16>>) -> Result<Self, Error> {
        let angles = angles.into_iter().map(|angle| Some(usize::from(angle? % 360)));
        let view_labels = self.one_for_each("angles", angles)?;
        let all = Vec::from_iter(0..self.samples.len());
        Ok(Self { view_labels, angles: (0..360).collect(), ..self }.part(&all).0)
    }

    fn one_for_each<T>(
        &self,
        what: &'static str,
        items: impl IntoIterator<Item = T>,
    ) -> Result<Vec<T>, Error> {
        let items = Vec::from_iter(items);
        let (expected, found) = (self.samples.len(), items.len());
        if found != expected {
            return Err(sagoma_learn::Error::Count { what, expected, found }.into());
        }
        Ok(items)
    }

    /// A lesson of tagged samples, with the action of each of its classes and the angle of each
    /// of its views.
    pub(crate) fn of(
        tagged: &[(&'a S, Tag)],
        extent: Extent,
        seed: u64,
    ) -> (Self, Vec<usize>, Vec<usize>) {
        let tags = || tagged.iter().map(|(_, tag)| tag);
        let groups = if distinct(tags().map(|tag| tag.subject)).len() > 1 {
            tags().map(|tag| tag.subject).collect()
        } else {
            // Numbered action by action, so that dealing them into folds shares out each action.
            let takes = distinct(tags().map(|tag| (tag.action, tag.take)));
            let mut turns = vec![0; tags().map(|tag| tag.take + 1).max().unwrap_or(0)];
            takes.iter().enumerate().for_each(|(turn, &(_, take))| turns[take] = turn);
            tags().map(|tag| turns[tag.take]).collect()
        };
        let sparse = Self {
            samples: tagged.iter().map(|&(sample, _)| sample).collect(),
            labels: tags().map(|tag| tag.action).collect(),
            view_labels: tags().map(|tag| tag.view.map(usize::from)).collect(),
            extent,
            groups,
            classes: 0,
            views: 0,
            angles: (0..360).collect(),
            names: Vec::new(),
            seed,
        };
        sparse.part(&Vec::from_iter(0..tagged.len()))
    }

    /// The chosen samples with their classes and views numbered afresh, and the old numbers.
    pub(super) fn part(&self, chosen: &[usize]) -> (Self, Vec<usize>, Vec<usize>) {
        let classes = distinct(chosen.iter().map(|&i| self.labels[i]));
        let mut views = distinct(chosen.iter().filter_map(|&i| self.view_labels[i]));
        if views.len() < 2 {
            views.clear();
        }
        let view = |&i: &usize| views.binary_search(&self.view_labels[i]?).ok();
        let part = Self {
            samples: chosen.iter().map(|&i| self.samples[i]).collect(),
            labels: chosen.iter().map(|&i| rank(&classes, &self.labels[i])).collect(),
            classes: classes.len(),
            groups: chosen.iter().map(|&i| self.groups[i]).collect(),
            view_labels: chosen.iter().map(view).collect(),
            views: views.len(),
            angles: views.iter().map(|&view| self.angles[view]).collect(),
            names: chosen.iter().filter_map(|&i| self.names.get(i).cloned()).collect(),
            extent: self.extent,
            seed: self.seed,
        };
        (part, classes, views)
    }
}
