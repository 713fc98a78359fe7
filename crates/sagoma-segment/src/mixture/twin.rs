//! The kernel's naive twin: one pixel at a time, with no blocks and no short cuts.

use fearless_simd::{dispatch, mask16x32, prelude::*};
use proptest::collection::vec;
use proptest::prelude::*;
use sagoma_core::{InstructionSet, PixelFormat, Size, strategies};

use super::kernel::{QUARTER_SHIFT, WEIGHT_STEPS};
use super::*;

#[derive(Clone, Copy, Debug, Default)]
struct Component {
    weight: i32,
    mean: [i32; 3],
    variance: i32,
}

impl Component {
    fn new(weight: i16, sample: &[u8], rule: &Rule) -> Self {
        let mean = std::array::from_fn(|c| sample.get(c).map_or(0, |&x| i32::from(x) << MEAN_BITS));
        Self { weight: weight.into(), mean, variance: rule.initial_variance.into() }
    }

    fn distance(&self, other: &Self, zoom: u32, rule: &Rule) -> i32 {
        let square = |channel: usize| {
            let shift = QUARTER_SHIFT + zoom - if channel == 0 { 0 } else { rule.chroma_shift };
            ((self.mean[channel] - other.mean[channel]).abs() >> shift).pow(2)
        };
        (0..3).map(square).sum::<i32>().min(u16::MAX.into()) / 2
    }

    fn limit(&self, rule: &Rule) -> i32 {
        self.variance / 8 * i32::from(rule.threshold)
    }
}

fn is_background(pixel: &[Component], weight: i32, rule: &Rule) -> bool {
    let heavier = pixel.iter().map(|other| other.weight).filter(|&other| other > weight);
    heavier.sum::<i32>() < rule.background_weight.into()
}

fn mismatch(pixel: &[Component], sample: &Component, rule: &Rule) -> i16 {
    let points = |own: &Component| {
        let (distance, limit) = (own.distance(sample, 1, rule), own.limit(rule) / 4);
        [1, 2, 4].iter().filter(|&times| distance / times > limit).count() as i16
    };
    let counts = |own: &&Component| own.weight > 0 && is_background(pixel, own.weight, rule);
    pixel[1..].iter().filter(counts).map(points).fold(points(&pixel[0]), i16::min)
}

/// Learns `sample`, and tells whether it was foreground.
fn update(pixel: &mut [Component], sample: &Component, rule: &Rule) -> bool {
    let scaled = |value: i32, rate: i16| (value * i32::from(rate) + i32::from(!rule.dither)) >> 16;
    let matches =
        |own: &Component| own.weight > 0 && own.distance(sample, 0, rule) <= own.limit(rule);
    let winner = pixel.iter().position(matches);
    let is_foreground = winner.is_none_or(|index| !is_background(pixel, pixel[index].weight, rule));
    for (index, own) in pixel.iter_mut().enumerate() {
        let mut target = 0;
        if winner == Some(index) {
            let steps = WEIGHT_STEPS.iter().filter(|&&step| own.weight < step.into()).count();
            own.variance += scaled(own.distance(sample, 0, rule) - own.variance, rule.rates[steps]);
            own.variance =
                own.variance.clamp(rule.least_variance.into(), rule.most_variance.into());
            for (mean, level) in own.mean.iter_mut().zip(sample.mean) {
                *mean += scaled(level - *mean, rule.rates[steps]);
            }
            target = WEIGHT_ONE.into();
        }
        own.weight += scaled(target - own.weight, rule.rates[0]);
        if own.weight < rule.least_weight.into() {
            own.weight = 0;
        }
    }
    if winner.is_none() {
        *pixel.iter_mut().min_by_key(|own| own.weight).unwrap() = *sample;
    }
    for index in 1..pixel.len() {
        if pixel[index].weight > pixel[0].weight {
            pixel.swap(0, index);
        }
    }
    is_foreground
}

/// Sends one block of `frames` through the kernel and through the twin.
fn compare<S: Simd, const C: usize>(
    simd: S,
    frames: &[Vec<u8>],
    components: usize,
    rate: f32,
    rule: Rule,
) {
    let format = if C == 1 { PixelFormat::Grey } else { PixelFormat::Rgb };
    let mut mixture = Mixture::new(Layout { size: Size::new(LANES, 1), format }, components);
    let mut twins = vec![vec![Component::default(); components]; LANES];
    let all = mask16x32::splat(simd, true);
    for (step, frame) in (0..).zip(frames) {
        let (rule, mut row) = (rule.learning(rate, step), mixture.row(0));
        let sample = load_sample::<S, C>(simd, std::array::from_fn(|c| &frame[c * LANES..]), 0);
        let pixel = |x: usize| std::array::from_fn::<u8, C, _>(|c| frame[c * LANES + x]);
        if step == 0 {
            row.restart(0, &sample, Vector::splat(simd, rule.initial_variance), all);
            (0..LANES).for_each(|x| twins[x][0] = Component::new(WEIGHT_ONE, &pixel(x), &rule));
        }
        let (points, foreground) =
            (row.mismatch(0, &sample, &rule), row.update(0, &sample, all, &rule));
        for (x, twin) in twins.iter_mut().enumerate() {
            let sample = Component::new(rule.newborn_weight(), &pixel(x), &rule);
            assert_eq!(points[x], mismatch(twin, &sample, &rule), "frame {step}, pixel {x}");
            assert_eq!(foreground.test(x), update(twin, &sample, &rule), "frame {step}, pixel {x}");
            let mean = row.dominant::<S, C>(simd, 0).map(|channel| i32::from(channel[x]));
            assert_eq!(mean, twin[0].mean[..C], "frame {step}, pixel {x}");
        }
    }
    mixture.validate(components).unwrap();
}

/// Frames that switch between a few scenes, with noise.
fn frames() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let scene = prop_oneof![6 => Just(0), 3 => 0..3_usize, 1 => 0..8_usize];
    let frame = (scene, vec(-9..=9_i8, 3 * LANES));
    (vec(vec(any::<u8>(), 3 * LANES), 8), vec(frame, 1..150)).prop_map(|(scenes, frames)| {
        let noisy = |(scene, noise): (usize, Vec<i8>)| {
            scenes[scene]
                .iter()
                .zip(noise)
                .map(|(level, by)| level.saturating_add_signed(by))
                .collect()
        };
        frames.into_iter().map(noisy).collect()
    })
}

proptest! {
    #![proptest_config(strategies::seeded(48))]

    #[test]
    fn the_kernel_matches_its_twin(
        frames in frames(),
        components in 1..=MAX_COMPONENTS,
        rate in prop_oneof![1e-5..0.01_f32, 0.01..1.0_f32],
        threshold in 1.0..10.0_f32,
        (initial, least) in (1.0..20.0_f32, 1.0..10.0_f32),
        share in 0.01..1.0_f32,
        chroma_shift in 0..2_u32,
    ) {
        let rule = Rule { chroma_shift, ..Rule::new(threshold, initial, least, share) };
        for instructions in InstructionSet::available() {
            dispatch!(instructions.level(), simd => compare::<_, 1>(simd, &frames, components, rate, rule));
            dispatch!(instructions.level(), simd => compare::<_, 3>(simd, &frames, components, rate, rule));
        }
    }
}
