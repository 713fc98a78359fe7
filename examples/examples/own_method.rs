//! Your own descriptor with a linfa classifier. It is never taught to fall, so a fall is unknown.
use sagoma::core::{Descriptor, Sighting, Timed};
use sagoma::{Footage, Model, Phase, Trainer, method::Pipeline, synth::Action::*};
use sagoma_examples::{Outcome, mask_corpus, masks};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct MeanAspectRatio;
impl Descriptor for MeanAspectRatio {
    type Feature = f32;
    type Output = f32;
    fn observe(&self, person: &Sighting<'_>) -> f32 {
        person.silhouette.bounds().width as f32 / person.silhouette.bounds().height as f32
    }
    fn describe(&self, window: &[Timed<f32>]) -> Option<f32> {
        Some(window.iter().map(|frame| frame.value).sum::<f32>() / window.len() as f32)
    }
}

fn main() -> Outcome {
    let method = Pipeline::new(MeanAspectRatio, linfa_bayes::GaussianNb::<f64, _>::params());
    let (corpus, file) = (mask_corpus(0..6, &[Stand, Bend])?, tempfile::NamedTempFile::new()?);
    Trainer::default().train_with(&method, &corpus)?.0.save(&file)?;
    let (mut watcher, mut events) = (Model::load_for(&method, &file)?.watcher(1)?, Vec::new());
    masks(9, &[Stand, Fall])?
        .play(&mut |f, time| watcher.push(f, time).map(|e| events.extend(e)))?;
    for event in events.iter().filter(|event| event.phase == Phase::Start) {
        println!("{} from {:.1} s", event.action.as_deref().unwrap_or("unknown"), event.start);
    }
    Ok(())
}
