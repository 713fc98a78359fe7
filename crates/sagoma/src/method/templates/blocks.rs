//! The blocks of the default method's descriptor. Each has a regression of its own.

use sagoma_core::{Descriptor, Sighting, Skeleton, Timed};
use sagoma_represent::{
    BodyCurves, BodyState, BoxFeatures, BoxTemplates, Glimpse, JointCurves, JointDescriptor,
    JointFrame, MotionTemplates, OverheadCurves,
};
use serde::{Deserialize, Serialize};

use crate::method::Extent;

/// One part of the default method's descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Block {
    /// [`MotionTemplates`], which every sample has.
    Templates,
    /// [`BodyCurves`].
    Curves,
    /// [`OverheadCurves`], for the windows of a stream.
    Overhead,
    /// [`BoxTemplates`], for people of whom only a box is known.
    Boxes,
    /// [`JointDescriptor`] without its values for a pair, for people with skeletons.
    Joints,
    /// The whole [`JointDescriptor`], for people who have a partner for most of the time.
    Pair,
    /// [`JointCurves`], for people with skeletons.
    JointCurves,
}

impl Block {
    pub(super) const ALL: [Self; 7] = [
        Self::Templates,
        Self::Curves,
        Self::Overhead,
        Self::Boxes,
        Self::Joints,
        Self::Pair,
        Self::JointCurves,
    ];

    /// Its name and its revision in a model file. A change to what a block computes is a new block.
    pub(super) const fn stored_name(self) -> &'static str {
        match self {
            Self::Templates => "templates/1",
            Self::Curves => "curves/1",
            Self::Overhead => "overhead/1",
            Self::Boxes => "boxes/1",
            Self::Joints => "joints/1",
            Self::Pair => "pair/1",
            Self::JointCurves => "joint-curves/1",
        }
    }

    /// The number of its values.
    pub const fn length(self) -> usize {
        match self {
            Self::Templates => MotionTemplates::LENGTH,
            Self::Curves => BodyCurves::LENGTH,
            Self::Overhead => OverheadCurves::LENGTH,
            Self::Boxes => BoxTemplates::LENGTH,
            Self::Joints => JointDescriptor::PAIR.start,
            Self::Pair => JointDescriptor::LENGTH,
            Self::JointCurves => JointCurves::LENGTH,
        }
    }

    /// For each value, the one that a mirror swaps it with; `None` if a mirror changes nothing.
    pub(super) fn mirror_partners(self) -> Option<Vec<usize>> {
        match self {
            Self::Templates => Some(MotionTemplates::mirror_partners()),
            Self::Curves | Self::Overhead | Self::JointCurves => None,
            Self::Boxes => Some(BoxTemplates::mirror_partners()),
            Self::Joints | Self::Pair => {
                Some(JointDescriptor::mirror_partners()[..self.length()].into())
            }
        }
    }

    /// Its weight beside the others before held-out samples have had their say.
    pub(super) const fn prior_weight(self, extent: Extent) -> f32 {
        match self {
            Self::Templates | Self::Boxes => 1.0,
            // A window is brief, so its curves line up with others; a clip's actions come at any time.
            Self::Curves if matches!(extent, Extent::Windows) => 1.0,
            Self::JointCurves if matches!(extent, Extent::Windows) => 1.5,
            Self::Curves | Self::JointCurves => 0.2,
            // It holds only for cameras that are mounted alike, so it has to earn its weight.
            Self::Overhead => 0.04,
            Self::Joints | Self::Pair => 1.5,
        }
    }

    /// How many times less it weighs in a new scene. Held-out samples share the scenes of training,
    /// and so overrate the histograms, which can tell those scenes and their viewpoints apart.
    pub(super) const fn new_scene_discount(self) -> f32 {
        if matches!(self, Self::Templates | Self::Joints | Self::Pair) { 2.5 } else { 1.0 }
    }

    /// Whether it is a few coarse numbers. Those vary little with the scene, but different actions
    /// share them, so they say nothing of whether an action was trained.
    pub(super) const fn is_coarse(self) -> bool {
        matches!(self, Self::Curves | Self::Overhead | Self::JointCurves)
    }

    /// The share of the training samples that must have it. Where few have a partner, those are
    /// bystanders, and say nothing of the action.
    pub(super) const fn least_share(self) -> f32 {
        if matches!(self, Self::Pair) { 1.0 / 3.0 } else { 0.0 }
    }
}

/// A sample of the default method: the values of each block that could be computed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blocks(pub Vec<(Block, Vec<f32>)>);

impl Blocks {
    /// The values of a block.
    pub fn get(&self, block: Block) -> Option<&[f32]> {
        self.0.iter().find(|(own, _)| *own == block).map(|(_, values)| &values[..])
    }
}

/// The per-frame features of a [`BlockDescriptor`].
#[derive(Clone, Debug)]
pub struct BlockFeatures {
    glimpse: Glimpse,
    body: BodyState,
    pixels: Option<BoxFeatures>,
    joints: Option<JointFrame>,
}

/// The descriptor of the default method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockDescriptor {
    pub(super) blocks: Vec<Block>,
}

impl Descriptor for BlockDescriptor {
    type Feature = BlockFeatures;
    type Output = Blocks;

    fn observe(&self, sighting: &Sighting<'_>) -> BlockFeatures {
        self.observe_with_joints(sighting, &[])
    }

    fn observe_with_joints(
        &self,
        sighting: &Sighting<'_>,
        skeletons: &[Skeleton],
    ) -> BlockFeatures {
        let glimpse = MotionTemplates.observe(sighting);
        let reads_box = self.blocks.contains(&Block::Boxes) && sighting.silhouette.is_box();
        let pixels = if reads_box { BoxTemplates.observe(sighting) } else { None };
        BlockFeatures {
            body: BodyState::new(&glimpse, sighting.scene),
            glimpse,
            pixels,
            joints: JointFrame::of(skeletons),
        }
    }

    fn describe(&self, window: &[Timed<BlockFeatures>]) -> Option<Blocks> {
        let frames = || window.iter().map(Timed::as_ref);
        let mostly = |has: fn(&JointFrame) -> bool, share: usize| {
            share * frames().filter(|f| f.value.joints.as_ref().is_some_and(has)).count()
                >= window.len()
        };
        let skeletons = mostly(|_| true, 3).then(|| frames().map(|f| f.map(|f| f.joints)));
        let skeletons = Vec::from_iter(skeletons.into_iter().flatten());
        let joints = JointDescriptor.describe(&skeletons);
        let bodies = Vec::from_iter(frames().map(|f| f.map(|f| f.body)));
        let describe = |&block: &Block| {
            let values = match block {
                Block::Templates => MotionTemplates::describe_borrowed(&Vec::from_iter(
                    frames().map(|f| f.map(|f| &f.glimpse)),
                )),
                Block::Curves => BodyCurves.describe(&bodies),
                Block::Overhead => OverheadCurves.describe(&bodies),
                Block::Joints => joints.as_ref().map(|values| values[..block.length()].into()),
                Block::Pair => joints.clone().filter(|_| mostly(JointFrame::has_partner, 2)),
                Block::JointCurves => JointCurves.describe(&skeletons),
                Block::Boxes => {
                    // A tiny silhouette fills its box now and then.
                    let boxes = Vec::from_iter(frames().flat_map(|frame| &frame.value.pixels));
                    BoxTemplates::describe_borrowed(&boxes)
                        .filter(|_| 2 * boxes.len() >= window.len())
                }
            };
            Some((block, values?))
        };
        let blocks = Blocks(self.blocks.iter().filter_map(describe).collect());
        blocks.get(Block::Templates).is_some().then_some(blocks)
    }
}
