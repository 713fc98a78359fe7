//! The samples of one kernel ridge regression.

use ndarray::{ArrayView2, aview1};
use sagoma_learn::{Response, Ridge, RidgeParams};
use sagoma_represent::{BodyCurves, MotionTemplates};

use super::{Block, Blocks};
use crate::Error;
use crate::corpus::distinct;
use crate::method::{Extent, Lesson};

/// The curves of each window are also learnt with their displacements scaled by these, as another
/// viewpoint or tempo would show them.
const AMPLITUDES: [f32; 2] = [0.6, 1.4];

pub(super) struct Task {
    length: usize,
    cells: Vec<f32>,
    labels: Vec<usize>,
    groups: Vec<usize>,
    /// For each row, its sample's index in the lesson; the altered copies at the end have none.
    origins: Vec<usize>,
}

impl Task {
    fn new(length: usize) -> Self {
        Self {
            length,
            cells: Vec::new(),
            labels: Vec::new(),
            groups: Vec::new(),
            origins: Vec::new(),
        }
    }

    fn push(&mut self, values: impl Iterator<Item = f32>, label: usize, group: usize) {
        self.cells.extend(values);
        self.labels.push(label);
        self.groups.push(group);
    }

    /// The samples that have a block, with their actions.
    pub(super) fn actions(lesson: &Lesson<'_, Blocks>, block: Block) -> Self {
        let mut task = Self::new(block.length());
        for (index, sample) in lesson.samples.iter().enumerate() {
            let Some(values) = sample.get(block) else { continue };
            task.push(values.iter().copied(), lesson.labels[index], lesson.groups[index]);
            task.origins.push(index);
        }
        let amplifies = block == Block::Curves && lesson.extent == Extent::Windows;
        for factor in AMPLITUDES.into_iter().filter(|_| amplifies) {
            for index in task.origins.clone() {
                let values = BodyCurves::amplified(
                    lesson.samples[index].get(block).unwrap_or_default(),
                    factor,
                );
                task.push(values, lesson.labels[index], lesson.groups[index]);
            }
        }
        task
    }

    /// The samples that have a view, in order, and then their mirror images wherever the opposite
    /// angle is a view too and there is `room`.
    pub(super) fn views(lesson: &Lesson<'_, Blocks>, room: usize) -> Self {
        let (mut task, partners) =
            (Self::new(MotionTemplates::LENGTH), MotionTemplates::mirror_partners());
        let viewed = (0..lesson.samples.len()).filter_map(|index| {
            Some((index, lesson.view_labels[index]?, lesson.samples[index].get(Block::Templates)?))
        });
        for (index, view, values) in viewed.clone() {
            task.push(values.iter().copied(), view, lesson.groups[index]);
            task.origins.push(index);
        }
        for (index, view, values) in viewed.take(room.saturating_sub(task.labels.len())) {
            if let Ok(opposite) = lesson.angles.binary_search(&((360 - lesson.angles[view]) % 360))
            {
                let mirrored = partners.iter().filter_map(|&partner| values.get(partner).copied());
                task.push(mirrored, opposite, lesson.groups[index]);
            }
        }
        task
    }

    /// Whether there are classes to tell apart, in at least so many samples.
    pub(super) fn teaches(&self, samples: f32) -> bool {
        self.labels.len() as f32 >= samples && distinct(&self.labels).len() > 1
    }

    fn samples(&self) -> Result<ArrayView2<'_, f32>, Error> {
        let shape = (self.labels.len(), self.length);
        aview1(&self.cells).into_shape_with_order(shape).map_err(|error| Error::Other(error.into()))
    }

    /// The regression, and for each of a lesson's `count` samples its response without its group.
    pub(super) fn train_and_test(
        &self,
        params: &RidgeParams,
        count: usize,
    ) -> Result<(Ridge, Vec<Option<Response>>), Error> {
        let (ridge, by_row) = params.train_and_test(self.samples()?, &self.labels, &self.groups)?;
        let mut responses = vec![None; count];
        self.origins.iter().zip(by_row).for_each(|(&index, response)| responses[index] = response);
        Ok((ridge, responses))
    }
}
