//! Posture prototypes, fuzzy action vectors and a perceptron: Iosifidis, Tefas and Pitas,
//! "View-invariant action recognition based on artificial neural networks", IEEE TNNLS 23(3), 2012.

mod vocabulary;

use ndarray::{Array1, Array2, Axis};
use sagoma_core::Classifier;
use sagoma_learn::{Lattice, Mlp, MlpParams, Novelty, Scaler, ScalerParams, SomParams};
use sagoma_represent::{Posture, PostureDescriptor, PostureSettings};
use serde::{Deserialize, Serialize};

pub use self::vocabulary::Pooling;
use self::vocabulary::{StoredVocabulary, Vocabulary};
use super::frozen::{self, Frozen};
use super::{FixedCadence, Lesson, Method, Picture, Recogniser, Verdict, rows};
use crate::Error;

/// Settings of the `som` method. The default is the best that we know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SomSettings {
    /// How silhouettes become postures.
    pub postures: PostureSettings,
    /// Whether mirrored copies of the clips are learnt too, for each action that a mirror does not
    /// turn into another.
    pub mirror: bool,
    /// The map whose units are the prototypes.
    pub map: SomParams,
    /// The map learns from no more postures than this, shared evenly among the actions.
    pub map_postures: usize,
    /// How the postures of a clip become its action vector.
    pub pooling: Pooling,
    /// How action vectors are standardised.
    pub scaler: ScalerParams,
    /// The network that names the action, and the one that names the view.
    pub network: MlpParams,
    /// How a stream is cut into windows; `None` to follow the lengths of the training clips.
    pub cadence: Option<FixedCadence>,
}

impl Default for SomSettings {
    fn default() -> Self {
        Self {
            postures: PostureSettings::default(),
            mirror: true,
            map: SomParams {
                lattice: Lattice { width: 16, height: 16 },
                passes: 12,
                ..SomParams::default()
            },
            map_postures: 6000,
            pooling: Pooling::default(),
            scaler: ScalerParams { floor: 2.0 },
            network: MlpParams {
                hidden: Vec::new(),
                rate: 0.001,
                passes: 100,
                ..MlpParams::default()
            },
            cadence: None,
        }
    }
}

impl SomSettings {
    /// The paper's settings. Its window of 21 frames is taken at 25 frames a second.
    pub fn paper() -> Self {
        Self {
            postures: PostureSettings::paper(),
            mirror: false,
            map: SomParams::paper(),
            map_postures: 50_000,
            pooling: Pooling::paper(),
            scaler: ScalerParams::default(),
            network: MlpParams::paper(),
            cadence: Some(FixedCadence { seconds: 0.8, answers: 11 }),
        }
    }
}

/// A fitted `som` method.
#[derive(Clone, Debug)]
pub struct SomRecogniser {
    vocabulary: Vocabulary,
    scaler: Scaler,
    actions: Mlp,
    views: Option<Mlp>,
    novelty: Novelty,
}

/// What a model file holds of a [`SomRecogniser`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSom {
    vocabulary: StoredVocabulary,
    scaler: frozen::Scaler,
    actions: frozen::Mlp,
    views: Option<frozen::Mlp>,
    novelty: frozen::Novelty,
}

impl Method for SomSettings {
    type Recogniser = SomRecogniser;

    fn descriptor(&self) -> Result<PostureDescriptor, Error> {
        self.pooling.validate()?;
        Ok(PostureDescriptor::new(self.postures.clone())?)
    }

    fn fit(&self, lesson: &Lesson<'_, Vec<Posture>>) -> Result<SomRecogniser, Error> {
        let (descriptor, originals) = (self.descriptor()?, lesson.samples.len());
        let mirrored = |clip: &&Vec<Posture>| {
            clip.iter().map(|posture| descriptor.mirrored(posture)).collect()
        };
        let copies: Vec<_> = lesson.samples.iter().filter(|_| self.mirror).map(mirrored).collect();
        let lesson = lesson.with_copies(&copies);
        let vocabulary = Vocabulary::fit(self, &lesson)?;
        let vectors = rows::matrix(&lesson.samples, |postures| vocabulary.action_vector(postures))?;
        let (lesson, vectors) = lesson.without_misleading_copies(originals, vectors)?;

        let scaler = self.scaler.train(vectors.view())?;
        let standard: Array2<f32> = scaler.standardise(vectors.view())?;
        let network = MlpParams { seed: self.network.seed ^ lesson.seed, ..self.network.clone() };
        let (actions, views) = rayon::join(
            || network.train(standard.view(), &lesson.labels),
            || lesson.learn_views(standard.view(), usize::MAX, |x, y| network.train(x, y)),
        );
        let novelty = lesson.novelty(vectors.view())?;
        Ok(SomRecogniser { vocabulary, scaler, actions: actions?, views: views?, novelty })
    }

    fn cadence(&self) -> Option<FixedCadence> {
        self.cadence
    }
}

impl Recogniser for SomRecogniser {
    const NAME: &'static str = "som";
    type Descriptor = PostureDescriptor;
    type Stored = StoredSom;

    fn descriptor(&self) -> &PostureDescriptor {
        self.vocabulary.descriptor()
    }

    fn judge(&self, postures: &Vec<Posture>) -> Result<Verdict, Error> {
        let vector: Array1<f32> = self.vocabulary.action_vector(postures)?;
        let standard = Vec::from_iter(self.scaler.standardise(vector.view().insert_axis(Axis(0)))?);
        let scores = self.actions.scores(&standard)?;
        let views = self.views.as_ref().map(|network| network.scores(&standard)).transpose()?;
        let strangeness = rows::strangeness(&self.novelty, vector.view(), &scores)?;
        Ok(Verdict { scores, strangeness, view: views.and_then(|views| views.best()) })
    }

    fn export(&self, postures: &Vec<Posture>) -> Result<Vec<f32>, Error> {
        Ok(self.vocabulary.action_vector(postures)?.to_vec())
    }

    fn pictures(&self) -> Vec<Picture> {
        self.vocabulary.pictures()
    }

    fn store(&self) -> StoredSom {
        StoredSom {
            vocabulary: self.vocabulary.store(),
            scaler: Frozen::freeze(self.scaler.parts()),
            actions: Frozen::freeze(self.actions.parts()),
            views: self.views.as_ref().map(|network| Frozen::freeze(network.parts())),
            novelty: frozen::Novelty::freeze(&self.novelty),
        }
    }

    fn restore(stored: StoredSom, classes: usize, views: usize) -> Result<Self, Error> {
        let vocabulary = Vocabulary::restore(stored.vocabulary, classes)?;
        let features = vocabulary.features();
        let restored = Self {
            vocabulary,
            scaler: Scaler::from_parts(stored.scaler.thaw())?,
            actions: Mlp::from_parts(stored.actions.thaw())?,
            views: stored.views.thaw().map(Mlp::from_parts).transpose()?,
            novelty: stored.novelty.restore(features, classes)?,
        };
        let fits = restored.scaler.features() == features
            && (restored.actions.features(), restored.actions.classes()) == (features, classes)
            && restored
                .views
                .iter()
                .all(|net| net.features() == features && net.classes() <= views);
        fits.then_some(restored).ok_or_else(|| Error::damaged("its networks do not fit its map"))
    }
}
