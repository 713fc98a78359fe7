//! Real clips as cameras and editors write them get the answers of the originals. Run with
//! `--nocapture` for the figures.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use sagoma::{Corpus, Protocol, Trainer};
use sagoma_io::{Dataset, ReadSettings};

struct Variant {
    name: &'static str,
    filter: &'static str,
    extension: &'static str,
    start: Option<f64>,
}

const fn mp4(name: &'static str, filter: &'static str) -> Variant {
    Variant { name, filter, extension: "mp4", start: None }
}

const VARIANTS: [Variant; 5] = [
    mp4("a black first frame", "tpad=start=1:color=black"),
    mp4("a half-second fade", "tpad=start_duration=0.5:start_mode=clone,fade=in:d=0.5"),
    mp4("pixels of 16:11", "scale=round(iw*11/16):ih,setsar=16/11"),
    mp4("pixels of 2:1", "scale=iw/2:ih,setsar=2"),
    // The start lies between two key frames.
    Variant { extension: "ts", start: Some(2.0), ..mp4("MPEG-TS", "tpad=start_duration=2") },
];

/// Writes every variant of each clip into `folder`, and gives a corpus for each variant.
fn variants(originals: &Dataset, folder: &Path) -> Vec<Corpus> {
    let path = |variant: usize, clip: usize| {
        folder.join(format!("{variant}-{clip}.{}", VARIANTS[variant].extension))
    };
    originals.entries.par_iter().enumerate().for_each(|(clip, entry)| {
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-nostdin", "-i"]).arg(&entry.path);
        for (index, variant) in VARIANTS.iter().enumerate() {
            let encoding = "-pix_fmt yuv444p -preset ultrafast -crf 10 -g 125 -threads 1";
            ffmpeg.args(["-vf", variant.filter]).args(encoding.split(' ')).arg(path(index, clip));
        }
        assert!(ffmpeg.status().unwrap().success());
    });
    let corpus = |(index, variant): (usize, &Variant)| {
        let mut dataset = originals.clone();
        for (clip, entry) in dataset.entries.iter_mut().enumerate() {
            (entry.path, entry.start) = (path(index, clip), variant.start);
        }
        Corpus::from_dataset(&dataset, &ReadSettings::default())
    };
    VARIANTS.iter().enumerate().map(corpus).collect()
}

#[test]
#[ignore = "needs ffmpeg and real data"]
fn each_variant_is_answered_within_one_clip_of_the_originals() {
    let dataset = Dataset::open(sagoma_tests::real_data("weizmann-videos")).unwrap();
    let (originals, folder) =
        (Corpus::from_dataset(&dataset, &ReadSettings::default()), tempfile::tempdir().unwrap());
    let right = |trained: &Corpus, tested: Option<&Corpus>| {
        let evaluation = Trainer::default().evaluate(trained, Protocol::LeaveOneSubjectOut, tested);
        evaluation.unwrap().answered().right
    };
    let expected = right(&originals, None);
    println!("originals: {expected} right");
    assert!(expected > dataset.entries.len() / 2);

    let mut worse = Vec::new();
    for (variant, corpus) in VARIANTS.iter().zip(variants(&dataset, folder.path())) {
        let (tested, trained) = (right(&originals, Some(&corpus)), right(&corpus, None));
        println!("{}: {tested} right, and {trained} when trained on", variant.name);
        worse.extend((tested.min(trained) + 1 < expected).then_some(variant.name));
    }
    assert!(worse.is_empty(), "{worse:?}");
}
