//! The plain adaptive mixture of Gaussians.

use fearless_simd::{mask16x32, prelude::*};
use fearless_simd_macros::simd;
use sagoma_core::{Frame, FrameBuf, InstructionSet, Mask, Segmenter, Timestamp};
use serde::{Deserialize, Serialize};

use crate::channels::{dispatch_channels, split_word};
use crate::clock::Clock;
use crate::layout::Layout;
use crate::mixture::{LANES, MAX_COMPONENTS, Mixture, Row, Rule, Vector, load_sample};
use crate::{Error, Region, WORD};

/// The settings of a [`Gmm`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GmmSettings {
    /// Gaussians for each pixel, from 1 to 5.
    pub components: usize,
    /// How fast the model changes, per second: a frame `t` seconds after the last has a share of
    /// `1 - exp(-learning_rate t)`, at most a half. With 0 the first frame stays the background.
    pub learning_rate: f32,
    /// A pixel matches a component within this many standard deviations, from 1 to 10.
    pub threshold: f32,
    /// The heaviest components are background until their weights add up to this, from 0.01 to 1.
    pub background_share: f32,
    /// The standard deviation of a new component in each channel, in grey levels from 1 to 64.
    pub initial_deviation: f32,
    /// The least standard deviation in each channel, in grey levels from 1 to 64.
    pub least_deviation: f32,
    /// Parts of the frame that are never foreground.
    pub ignore: Vec<Region>,
}

impl Default for GmmSettings {
    fn default() -> Self {
        Self {
            components: 5,
            learning_rate: 0.05,
            threshold: 2.5,
            background_share: 0.8,
            initial_deviation: 8.0,
            least_deviation: 4.0,
            ignore: Vec::new(),
        }
    }
}

impl GmmSettings {
    fn validate(&self) -> Result<(), Error> {
        Error::check_setting("components", self.components as f32, 1.0..=MAX_COMPONENTS as f32)?;
        Error::check_setting("learning_rate", self.learning_rate, 0.0..=f32::INFINITY)?;
        Error::check_setting("threshold", self.threshold, 1.0..=10.0)?;
        Error::check_setting("background_share", self.background_share, 0.01..=1.0)?;
        Error::check_setting("initial_deviation", self.initial_deviation, 1.0..=64.0)?;
        Error::check_setting("least_deviation", self.least_deviation, 1.0..=64.0)?;
        self.ignore.iter().try_for_each(Region::validate)
    }

    fn rule(&self, layout: Layout) -> Rule {
        let spread = (layout.channels() as f32).sqrt();
        let (initial, least) = (self.initial_deviation * spread, self.least_deviation * spread);
        Rule::new(self.threshold, initial, least, self.background_share)
    }
}

/// Background subtraction with a mixture of Gaussians for each pixel, after Stauffer and Grimson,
/// "Adaptive background mixture models for real-time tracking", CVPR 1999.
///
/// It has no clean-up and no notion of people, shadows or exposure: for those, use
/// [`SceneSegmenter`](crate::SceneSegmenter). Save and restore it with serde.
///
/// ```
/// use sagoma_segment::{Frame, Mask, PixelFormat, Segmenter, Size, Timestamp};
/// use sagoma_segment::{Gmm, GmmSettings};
///
/// let (mut gmm, mut mask) = (Gmm::new(GmmSettings::default())?, Mask::default());
/// for (index, pixels) in [[50, 50, 50, 50], [52, 200, 190, 47]].iter().enumerate() {
///     let frame = Frame::new(pixels, Size::new(4, 1), PixelFormat::Grey)?;
///     gmm.segment(&frame, Timestamp::of_frame(index, 25.0), &mut mask)?;
/// }
/// assert_eq!(mask, Mask::from_picture(".##."));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Equations
///
/// A component has a weight `w`, a mean `m` and one variance `v` for all channels. A pixel `x`
/// matches the first component with `|x - m|² <= threshold² v`, trying the heaviest first. It is
/// background if the components heavier than that one weigh less than `background_share`. With
/// the frame's share `a`:
///
/// ```text
/// w <- w + a ([matched] - w)     every component
/// m <- m + r (x - m)             the matched one, with r = a / w
/// v <- v + r (|x - m|² - v)
/// ```
///
/// With no match, the lightest component starts again at `x` with weight `a`.
///
/// # Departures from the paper
///
/// As in Zivkovic's form, components are ranked by weight alone, `r` is `a / w` (here to within a
/// factor of two), components that fade are dropped, and frame `n` has a share of at least
/// `1 / 2n`. The state is 16-bit fixed point, so results are the same on every processor; a
/// distance of 64 levels or more never matches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Gmm {
    settings: GmmSettings,
    state: Option<State>,
    frozen: bool,
    #[serde(skip)]
    instructions: InstructionSet,
    #[serde(skip)]
    packed: FrameBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    mixture: Mixture,
    clock: Clock,
    /// Frames learned so far.
    steps: u32,
    /// Whether the model began as a known empty scene, which needs no quick start.
    given: bool,
}

impl Gmm {
    /// A model that takes its first frame as the background.
    pub fn new(settings: GmmSettings) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self { settings, ..Self::default() })
    }

    /// Runs on `instructions` in place of the preferred set. The results are the same.
    #[must_use]
    pub fn with_instructions(self, instructions: InstructionSet) -> Self {
        Self { instructions, ..self }
    }

    /// The settings.
    pub fn settings(&self) -> &GmmSettings {
        &self.settings
    }

    /// Starts again from a picture of the empty scene, in the size and format of the frames to come.
    pub fn set_background(&mut self, empty: &Frame<'_>) {
        let empty = empty.converted(empty.format().packed());
        let start = State::new(&empty.view(), &self.settings, self.instructions);
        self.state = Some(State { given: true, ..start });
    }

    /// The mean of each pixel's heaviest component, once there has been a frame.
    pub fn background(&self) -> Option<FrameBuf> {
        let mixture = &self.state.as_ref()?.mixture;
        let (Layout { size, format }, channels) = (mixture.layout(), mixture.layout().channels());
        let mut picture = FrameBuf::new(size, format);
        for y in 0..size.height {
            for (index, byte) in picture.row_mut(y).iter_mut().enumerate() {
                *byte = mixture.dominant(index / channels, y, index % channels);
            }
        }
        Some(picture)
    }

    /// Stops learning. Frames are still segmented.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    /// Learns again after [`Gmm::freeze`].
    pub fn thaw(&mut self) {
        self.frozen = false;
    }
}

impl State {
    fn new(frame: &Frame<'_>, settings: &GmmSettings, instructions: InstructionSet) -> Self {
        let layout = Layout::of(frame);
        let (mut mixture, rule) =
            (Mixture::new(layout, settings.components), settings.rule(layout));
        for (y, pixels) in frame.rows().enumerate() {
            let row = &mut mixture.row(y);
            dispatch_channels!(instructions, layout.channels(), start_row(row, pixels, &rule));
        }
        Self { mixture, clock: Clock::default(), steps: 0, given: false }
    }
}

impl Segmenter for Gmm {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), sagoma_core::Error> {
        let Self { settings, state, frozen, instructions, packed } = self;
        let frame = &frame.packed(packed);
        let state = state.get_or_insert_with(|| State::new(frame, settings, *instructions));
        let layout = state.mixture.layout();
        layout.admit(frame)?;

        let seconds = state.clock.advance(time);
        let mut share = 0.0;
        if !*frozen && settings.learning_rate > 0.0 {
            // The count must keep moving, for the dither, long after the quick start is over.
            state.steps = state.steps.checked_add(1).unwrap_or(u32::MAX / 2);
            let quick_start = if state.given { 0.0 } else { 0.5 / state.steps as f32 };
            share = quick_start.max(-(-settings.learning_rate * seconds).exp_m1());
        }
        let rule = settings.rule(layout).learning(share, state.steps);

        mask.reset(layout.size);
        state.mixture.for_each_row(mask.words_mut(), |y, mut row, words| {
            let (row, pixels) = (&mut row, frame.row(y));
            dispatch_channels!(
                instructions,
                layout.channels(),
                update_row(row, pixels, words, &rule)
            );
        });
        mask.clear_padding();
        settings.ignore.iter().for_each(|region| region.erase(mask));
        Ok(())
    }

    fn reset(&mut self) {
        self.state = None;
    }
}

#[simd]
fn start_row<S: Simd, const C: usize>(simd: S, row: &mut Row<'_>, pixels: &[u8], rule: &Rule) {
    for word in 0..pixels.len().div_ceil(WORD * C) {
        let channels = split_word::<S, C>(simd, pixels, word);
        for half in 0..WORD / LANES {
            let sample = load_sample(simd, channels.each_ref().map(|bytes| &bytes[..]), half);
            let variance = Vector::splat(simd, rule.initial_variance);
            row.restart(2 * word + half, &sample, variance, mask16x32::splat(simd, true));
        }
    }
}

#[simd]
fn update_row<S: Simd, const C: usize>(
    simd: S,
    row: &mut Row<'_>,
    pixels: &[u8],
    words: &mut [u64],
    rule: &Rule,
) {
    let (rule, learners) = (*rule, mask16x32::splat(simd, rule.learns()));
    for (word, bits) in words.iter_mut().enumerate() {
        let channels = split_word::<S, C>(simd, pixels, word);
        for half in 0..WORD / LANES {
            let sample = load_sample(simd, channels.each_ref().map(|bytes| &bytes[..]), half);
            let foreground = row.update(2 * word + half, &sample, learners, &rule);
            *bits |= foreground.to_bitmask() << (half * LANES);
        }
    }
}

#[derive(Deserialize)]
struct Unchecked {
    settings: GmmSettings,
    state: Option<State>,
    frozen: bool,
}

impl TryFrom<Unchecked> for Gmm {
    type Error = Error;

    fn try_from(Unchecked { settings, state, frozen }: Unchecked) -> Result<Self, Error> {
        let fresh = Self::new(settings)?;
        state.iter().try_for_each(|state| state.mixture.validate(fresh.settings.components))?;
        Ok(Self { state, frozen, ..fresh })
    }
}
