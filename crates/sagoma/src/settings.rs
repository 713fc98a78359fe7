//! Everything that can be set, in a shape that suits a settings file.

use std::fmt;
use std::str::FromStr;

use sagoma_fuse::{Fusion, FusionSettings};
use serde::{Deserialize, Serialize};

use crate::method::{IcaSettings, MomentsSettings, SomSettings, TemplatesSettings};
use crate::{Error, IGNORE, Vision};

/// One of the built-in methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MethodName {
    /// Templates of outline and optical flow, with kernel ridge regression.
    #[default]
    Templates,
    /// Posture prototypes on a self-organising map, with a perceptron.
    Som,
    /// Affine moment invariants, with support vector machines.
    Moments,
    /// Motion history in a basis of independent components, with the nearest template.
    Ica,
}

impl MethodName {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Templates, Self::Som, Self::Moments, Self::Ica];

    /// The name on the command line and in files.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Templates => "templates",
            Self::Som => "som",
            Self::Moments => "moments",
            Self::Ica => "ica",
        }
    }
}

/// Evaluates `$body` with `$method` bound to the settings of the method that `$settings` name.
macro_rules! with_method {
    ($settings:expr, $method:ident => $body:expr) => {
        match ($settings.method, $settings) {
            ($crate::MethodName::Templates, $crate::Settings { templates: $method, .. }) => $body,
            ($crate::MethodName::Som, $crate::Settings { som: $method, .. }) => $body,
            ($crate::MethodName::Moments, $crate::Settings { moments: $method, .. }) => $body,
            ($crate::MethodName::Ica, $crate::Settings { ica: $method, .. }) => $body,
        }
    };
}
pub(crate) use with_method;

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for MethodName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let allowed = "templates, som, moments or ica";
        let found = Self::ALL.into_iter().find(|method| method.name() == name);
        found.ok_or_else(|| Error::Setting { name: "method", allowed, value: name.into() })
    }
}

/// How a model is trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Which of the methods below is used.
    pub method: MethodName,
    /// The same seed gives the same model, on any number of threads.
    pub seed: u64,
    /// Actions that are learnt only so that they are never reported.
    pub ignore: Vec<String>,
    /// The share of clips of trained actions that should escape being called unknown, above 0
    /// and up to 1. At 1, nothing is called unknown for being strange.
    pub keep: f32,
    /// How the answers of several cameras become one.
    pub fusion: Fusion,
    /// How the combiners are fitted. Priors follow the sorted names of the clips' actions.
    pub combiners: FusionSettings,
    /// How people are found in frames.
    pub vision: Vision,
    /// The default method.
    pub templates: TemplatesSettings,
    /// The `som` method.
    pub som: SomSettings,
    /// The `moments` method.
    pub moments: MomentsSettings,
    /// The `ica` method.
    pub ica: IcaSettings,
}

/// Losing one known clip in sixteen turns away most untrained actions.
const KEEP: f32 = 0.94;

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: MethodName::default(),
            seed: 0,
            ignore: vec![IGNORE.into()],
            keep: KEEP,
            fusion: Fusion::default(),
            combiners: FusionSettings::default(),
            vision: Vision::default(),
            templates: TemplatesSettings::default(),
            som: SomSettings::default(),
            moments: MomentsSettings::default(),
            ica: IcaSettings::default(),
        }
    }
}

impl Settings {
    /// The best settings that we know for a method.
    pub fn new(method: MethodName) -> Self {
        Self { method, ..Self::default() }
    }

    /// The settings of a method's paper. `templates` has no paper, and keeps its defaults.
    pub fn paper(method: MethodName) -> Self {
        let (som, moments, ica) =
            (SomSettings::paper(), MomentsSettings::paper(), IcaSettings::paper());
        Self { som, moments, ica, ..Self::new(method) }
    }

    /// Whether an action is learnt only so that it is never reported.
    pub(crate) fn ignores(&self, action: &str) -> bool {
        action.eq_ignore_ascii_case(IGNORE) || self.ignore.iter().any(|name| name == action)
    }

    /// Checks what can be checked before any clip is read.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(self.keep > 0.0 && self.keep <= 1.0) {
            let (allowed, value) = ("above 0 and at most 1", self.keep.to_string());
            return Err(Error::Setting { name: "keep", allowed, value });
        }
        self.vision.check()
    }
}
