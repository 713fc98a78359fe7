//! The learners, on what they meet in the silhouettes of `weizmann-masks`.

use anyhow::Result;
use ndarray::{Array1, Array2, Axis};
use sagoma_benches::data::{self, MaskClip};
use sagoma_benches::peers::{Bench, Peer};
use sagoma_core::{Descriptor, Sighting, Silhouette, Timed};
use sagoma_learn::{
    BinaryRows, IcaParams, Lattice, MlpParams, ScalerParams, SomParams, SomRule, SvmParams,
};
use sagoma_represent::{Emhi, EmhiDecay, Posture, PostureDescriptor, PostureSettings};

pub(crate) fn run(bench: &mut Bench) -> Result<()> {
    som(bench)?;
    mlp(bench)?;
    svm(bench)?;
    ica(bench)
}

fn som(bench: &mut Bench) -> Result<()> {
    const MINISOM: (&str, &str) = ("MiniSom", "learn.minisom");
    const XPYSOM: (&str, &str) = ("XPySom", "learn.xpysom");
    enum Cells {
        Bits,
        Floats,
    }
    use {Cells::*, SomRule::*};

    // Each size and number of passes is one that the peer gets through in a few seconds.
    for (name, rule, cells, (peer, function), every, copies, passes) in [
        ("SOM, online rule, 1,138 postures", Online, Bits, MINISOM, 5, 1, 2),
        ("SOM, online rule, 5,687 postures", Online, Bits, XPYSOM, 1, 1, 10),
        ("SOM, online rule, 56,870 postures", Online, Bits, XPYSOM, 1, 10, 2),
        ("SOM, batch rule, 5,687 postures", Batch, Bits, XPYSOM, 1, 1, 10),
        ("SOM, batch rule, 5,687 dense rows", Batch, Floats, XPYSOM, 1, 1, 10),
        ("SOM, batch rule, 56,870 dense rows", Batch, Floats, XPYSOM, 1, 10, 2),
    ] {
        bench.job(name, |job| {
            let postures = Vec::from_iter(postures()?.0.into_iter().step_by(every));
            let distinct = rows(&postures)?;
            let samples = rows(postures.iter().cycle().take(copies * postures.len()))?;
            let dense = matches!(cells, Floats).then(|| samples.to_dense());
            let bytes = distinct.to_dense().mapv(|cell| cell as u8);
            let peer = Peer::new(peer, function).array("postures", &bytes)?;
            let peer = peer.value("copies", copies).value("passes", passes);
            // As in XPySom, the radius falls from 3 units in the first pass to a half in the last.
            let final_radius = 3.0 * (0.5_f32 / 3.0).powf(passes as f32 / (passes - 1) as f32);
            let (radius, final_radius) = (Some(3.0), Some(final_radius));
            let params = SomParams { rule, passes, radius, final_radius, ..SomParams::paper() };
            job.per(samples.len() * passes, "sample").against(peer).run(|watch| {
                let som = watch.time(|| match &dense {
                    Some(dense) => params.train(dense.view()),
                    None => params.train_binary(&samples),
                })?;
                let error = som.winners_binary(&distinct)?.quantisation_error();
                watch.note(format!("quantisation error {error:.2}"));
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn mlp(bench: &mut Bench) -> Result<()> {
    let lattice = SomParams::paper().lattice;
    for (name, hidden, batch, rate, count, passes) in [
        ("MLP training, 144-10, online, 568 rows", vec![], 1, 0.0005, 568, 5),
        ("MLP training, 144-64-10, batch 16, 568 rows", vec![64], 16, 0.005, 568, 50),
        ("MLP training, 144-64-10, batch 16, 5,687 rows", vec![64], 16, 0.005, 5687, 10),
        ("MLP training, 144-256-10, batch 200, 5,687 rows", vec![256], 200, 0.005, 5687, 20),
    ] {
        bench.job(name, |job| {
            let set = Labelled::new(lattice, count)?;
            let peer = set.peer("learn.mlp_training")?.value("hidden", &hidden);
            let peer = peer.value("batch", batch).value("rate", rate).value("passes", passes);
            let params =
                MlpParams { hidden, batch, rate, passes, tolerance: 0.0, ..<_>::default() };
            job.per(count * passes, "sample").against(peer).run(|watch| {
                let mlp = watch.time(|| params.train(set.samples.view(), &set.labels))?;
                watch.note(set.accuracy(&mlp.classify(set.samples.view())?));
                Ok(())
            })
        })?;
    }
    for (name, count, rows) in [
        ("MLP prediction, 144-64-10, a row at a time", 568, 1),
        ("MLP prediction, 144-64-10, 568 rows", 568, 568),
        ("MLP prediction, 144-64-10, 5,687 rows", 5687, 5687),
    ] {
        bench.job(name, |job| {
            let set = Labelled::new(lattice, count)?;
            let params = MlpParams { passes: 1, ..MlpParams::default() };
            let mlp = params.train(set.samples.view(), &set.labels)?;
            let peer = set.peer("learn.mlp_prediction")?.value("rows", rows);
            job.per(count, "sample").against(peer).run(|watch| {
                let mut chunks = set.samples.axis_chunks_iter(Axis(0), rows);
                Ok(watch.time(|| chunks.try_for_each(|chunk| mlp.classify(chunk).map(drop)))?)
            })
        })?;
    }
    Ok(())
}

fn svm(bench: &mut Bench) -> Result<()> {
    let (lattice, params) = (Lattice { width: 6, height: 4 }, SvmParams::default());
    for (size, count) in [("568", 568), ("5,687", 5687)] {
        bench.job(&format!("SVM fitting, {size} x 24, 10 classes"), |job| {
            let set = Labelled::new(lattice, count)?;
            job.without_avx2().against(set.peer("learn.svm_fitting")?).run(|watch| {
                let svm = watch.time(|| params.train(set.samples.view(), &set.labels))?;
                watch.note(format!("support vectors {}", svm.parts().support.nrows()));
                Ok(())
            })
        })?;
        bench.job(&format!("SVM prediction, {size} x 24, 10 classes"), |job| {
            let set = Labelled::new(lattice, count)?;
            let svm = params.train(set.samples.view(), &set.labels)?;
            // scikit-learn has no way to predict on more.
            let job = job.on_one_thread().per(count, "sample");
            job.against(set.peer("learn.svm_prediction")?).run(|watch| {
                let guesses = watch.time(|| svm.classify(set.samples.view()))?;
                watch.note(set.accuracy(&guesses));
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn ica(bench: &mut Bench) -> Result<()> {
    // Neither side converges on these images in its usual 200 steps, so both take the same few.
    const STEPS: usize = 20;
    for components in [20, 90] {
        bench.job(
            &format!("FastICA, 90 x 25,920, {components} sources, {STEPS} steps"),
            |job| {
                let mut images = Array2::zeros((0, 180 * 144));
                for MaskClip { masks, .. } in &data::weizmann_masks()?[..90] {
                    let mut history = Emhi::new(masks[0].value.size(), EmhiDecay::default())?;
                    masks.iter().try_for_each(|mask| history.update(&mask.value, mask.time))?;
                    images.push_row(history.image().flatten().view())?;
                }
                let peer = Peer::new("scikit-learn", "learn.fast_ica").array("images", &images)?;
                let peer = peer.value("components", components).value("steps", STEPS);
                let (components, tolerance) = (Some(components), f32::MIN_POSITIVE);
                let params =
                    IcaParams { components, iterations: STEPS, tolerance, ..<_>::default() };
                job.without_avx2()
                    .against(peer)
                    .run(|watch| Ok(watch.time(|| params.train(images.view())).map(drop)?))
            },
        )?;
    }
    Ok(())
}

/// The 64x64 posture of every frame, and its action.
fn postures() -> Result<(Vec<Posture>, Vec<usize>)> {
    let descriptor = PostureDescriptor::new(PostureSettings::paper())?;
    let (mut postures, mut actions) = (Vec::new(), Vec::new());
    for MaskClip { action, masks } in data::weizmann_masks()? {
        let outlines = Vec::from_iter(masks.iter().map(|Timed { time, value: mask }| {
            let silhouette = &Silhouette::from_mask(mask);
            let sighting = Sighting { silhouette, scene: mask.size(), frames: None };
            Timed { time: *time, value: descriptor.observe(&sighting) }
        }));
        postures.extend(descriptor.describe(&outlines).unwrap_or_default());
        actions.resize(postures.len(), action);
    }
    Ok((postures, actions))
}

fn rows<'a>(postures: impl IntoIterator<Item = &'a Posture>) -> Result<BinaryRows> {
    let mut rows = BinaryRows::new(64 * 64);
    postures.into_iter().try_for_each(|posture| rows.push(posture.words()))?;
    Ok(rows)
}

/// Frames as their standardised distances to the prototypes of a map, with their actions.
struct Labelled {
    samples: Array2<f32>,
    labels: Vec<usize>,
}

impl Labelled {
    fn new(lattice: Lattice, count: usize) -> Result<Self> {
        let (postures, actions) = postures()?;
        let som =
            SomParams { lattice, passes: 10, ..<_>::default() }.train_binary(&rows(&postures)?)?;
        let chosen = (0..count).map(|index| index * postures.len() / count);
        let distances =
            som.squared_distances_binary(&rows(chosen.clone().map(|i| &postures[i]))?)?;
        let samples =
            ScalerParams::default().train(distances.view())?.standardise(distances.view())?;
        Ok(Self { samples, labels: chosen.map(|index| actions[index]).collect() })
    }

    fn peer(&self, function: &'static str) -> Result<Peer> {
        let labels = Array1::from_iter(self.labels.iter().map(|&label| label as u32));
        Peer::new("scikit-learn", function)
            .array("samples", &self.samples)?
            .array("labels", &labels)
    }

    fn accuracy(&self, guesses: &[usize]) -> String {
        let right = guesses.iter().zip(&self.labels).filter(|(guess, label)| guess == label);
        format!("training accuracy {:.1}%", 100.0 * right.count() as f64 / guesses.len() as f64)
    }
}
