//! The posture prototypes, and action vectors in their terms.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use sagoma_learn::{BinaryRows, Som, SomParams, balanced_subset};
use sagoma_represent::{Fuzzifier, Posture, PostureDescriptor};
use serde::{Deserialize, Serialize};

use super::SomSettings;
use crate::Error;
use crate::method::frozen::{self, Frozen};
use crate::method::{Lesson, Method, Picture};

/// Finer than this, a phase of a short action would hold a frame or two.
const MOST_PHASES: usize = 8;

/// How the postures of a clip become its action vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pooling {
    /// How distances from the prototypes become memberships.
    pub fuzzifier: Fuzzifier,
    /// Memberships are averaged over this many overlapping phases of the clip, from 1 to 8. With
    /// more than one, the order of postures counts, as it must to tell sitting down from getting up.
    pub phases: usize,
    /// The averages are raised to this power, above 0 and at most 1. Below 1, a posture that is
    /// held for long does not drown those that are passed through.
    pub power: f32,
}

impl Default for Pooling {
    fn default() -> Self {
        Self { fuzzifier: Fuzzifier::default(), phases: 3, power: 0.5 }
    }
}

impl Pooling {
    /// The paper's plain mean.
    pub fn paper() -> Self {
        Self { fuzzifier: Fuzzifier::paper(), phases: 1, power: 1.0 }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let refuse = |name, allowed, value| Err(Error::Setting { name, allowed, value });
        if !(1..=MOST_PHASES).contains(&self.phases) {
            return refuse("phases", "from 1 to 8", self.phases.to_string());
        }
        if !(self.power > 0.0 && self.power <= 1.0) {
            return refuse("power", "above 0 and at most 1", self.power.to_string());
        }
        Ok(self.fuzzifier.validate()?)
    }

    /// For each phase, the weight of each posture: triangles that peak at even steps through the
    /// clip, each of which sums to about 1.
    fn weights(&self, postures: usize) -> Array2<f32> {
        let steps = (self.phases - 1) as f32;
        let weights = Array2::from_shape_fn((self.phases, postures), |(phase, posture)| {
            let place = (posture as f32 + 0.5) / postures as f32 * steps;
            (1.0 - (place - phase as f32).abs()).max(f32::EPSILON)
        });
        &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Vocabulary {
    descriptor: PostureDescriptor,
    pooling: Pooling,
    map: Som,
    /// For each class, how many of its postures each unit won.
    hits: Array2<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredVocabulary {
    postures: frozen::PostureSettings,
    pooling: frozen::Pooling,
    map: frozen::Som,
    hits: Array2<u32>,
}

impl Vocabulary {
    pub(super) fn fit(
        settings: &SomSettings,
        lesson: &Lesson<'_, Vec<Posture>>,
    ) -> Result<Self, Error> {
        let descriptor = settings.descriptor()?;
        let (postures, labels): (Vec<&Posture>, Vec<usize>) =
            (lesson.samples.iter().zip(&lesson.labels))
                .flat_map(|(postures, &label)| postures.iter().map(move |posture| (posture, label)))
                .unzip();
        let kept = balanced_subset(&labels, settings.map_postures);
        let rows = binary_rows(descriptor.bits(), kept.iter().map(|&index| postures[index]))?;
        let params = SomParams { seed: settings.map.seed ^ lesson.seed, ..settings.map.clone() };
        let map = params.train_binary(&rows)?;

        let mut hits = Array2::zeros((lesson.classes, map.lattice().units()));
        for (&index, unit) in kept.iter().zip(map.winners_binary(&rows)?.units()) {
            hits[[labels[index], unit]] += 1;
        }
        Ok(Self { descriptor, pooling: settings.pooling, map, hits })
    }

    pub(super) fn descriptor(&self) -> &PostureDescriptor {
        &self.descriptor
    }

    /// The length of an action vector.
    pub(super) fn features(&self) -> usize {
        self.pooling.phases * self.map.lattice().units()
    }

    pub(super) fn action_vector(&self, postures: &[Posture]) -> Result<Array1<f32>, Error> {
        let rows = binary_rows(self.descriptor.bits(), postures.iter())?;
        let distances = self.map.squared_distances_binary(&rows)?;
        let memberships = self.pooling.fuzzifier.memberships(distances.view())?;
        let means = self.pooling.weights(postures.len()).dot(&memberships);
        Ok(means.iter().map(|mean| mean.powf(self.pooling.power)).collect())
    }

    /// The lattice of prototypes, then for each class the same lattice with each prototype as
    /// bright as the class's share of hits there.
    pub(super) fn pictures(&self) -> Vec<Picture> {
        let (side, columns) = (self.descriptor.settings().side, self.map.lattice().width);
        let upright = |bits: ArrayView1<'_, f32>| {
            Array2::from_shape_fn((side, side), |(y, x)| bits[x * side + y])
        };
        let tiles: Vec<_> = self.map.prototypes().outer_iter().map(upright).collect();
        let hit_map = |(class, hits): (usize, ArrayView1<'_, u32>)| {
            let most = hits.fold(1, |most, &count| most.max(count)) as f32;
            let lit = |(tile, &count): (&Array2<f32>, &u32)| {
                (tile * 0.7 + 0.3) * (count as f32 / most).sqrt()
            };
            Picture::montage(
                "hits",
                Some(class),
                &Vec::from_iter(tiles.iter().zip(hits).map(lit)),
                columns,
            )
        };
        let lattice = Picture::montage("lattice", None, &tiles, columns);
        lattice.into_iter().chain(self.hits.outer_iter().enumerate().filter_map(hit_map)).collect()
    }

    pub(super) fn store(&self) -> StoredVocabulary {
        StoredVocabulary {
            postures: Frozen::freeze(self.descriptor.settings()),
            pooling: Frozen::freeze(&self.pooling),
            map: Frozen::freeze(self.map.parts()),
            hits: self.hits.clone(),
        }
    }

    pub(super) fn restore(stored: StoredVocabulary, classes: usize) -> Result<Self, Error> {
        let StoredVocabulary { postures, pooling, map, hits } = stored;
        let (descriptor, map) =
            (PostureDescriptor::new(postures.thaw())?, Som::from_parts(map.thaw())?);
        let pooling = pooling.thaw();
        pooling.validate()?;
        if map.features() != descriptor.bits() || hits.dim() != (classes, map.lattice().units()) {
            return Err(Error::damaged("its map does not fit its postures"));
        }
        Ok(Self { descriptor, pooling, map, hits })
    }
}

fn binary_rows<'a>(
    bits: usize,
    mut postures: impl Iterator<Item = &'a Posture>,
) -> Result<BinaryRows, Error> {
    let mut rows = BinaryRows::new(bits);
    postures.try_for_each(|posture| rows.push(posture.words()))?;
    Ok(rows)
}
