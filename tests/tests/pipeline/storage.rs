//! The model file.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use sagoma::core::strategies;
use sagoma::{ClipFile, Error, FORMAT_VERSION, MAX_MODEL_BYTES, MethodName};

use super::*;

fn fixture(version: u32, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/format-{version}/{name}"))
}

fn stored(method: MethodName) -> Vec<u8> {
    std::fs::read(fixture(FORMAT_VERSION, &format!("{method}.sagoma"))).unwrap()
}

/// Makes the checksum right again, so that damage reaches the checks behind it.
fn reseal(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&[&bytes[8..12], &bytes[16..]].concat());
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn models_of_every_format_version_give_their_recorded_answers() {
    for (version, method) in (1..=FORMAT_VERSION).flat_map(|v| MethodName::ALL.map(|m| (v, m))) {
        let model = Model::load(fixture(version, &format!("{method}.sagoma"))).unwrap();
        let expected = std::fs::read(fixture(version, &format!("{method}.json"))).unwrap();
        let expected: Vec<(String, String, f32, Vec<String>)> =
            serde_json::from_slice(&expected).unwrap();
        assert_eq!(expected.len(), 2);
        for (name, answer, confidence, events) in expected {
            let clip = ClipFile::new(fixture(version, &name));
            let prediction = model.predict(&clip).unwrap();
            assert_eq!(prediction.answer.to_string(), answer, "{method} {name}");
            assert!((prediction.confidence - confidence).abs() < 0.01, "{method} {name}");
            let watched =
                watch(&model, &frames_of(&clip)).into_iter().filter_map(|(_, e)| e.action);
            assert_eq!(Vec::from_iter(watched), events, "{method} {name}");
        }
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_number_of_threads_and_after_loading() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let [one, three] =
        [1, 3].map(|threads| pool(threads).install(|| train(&MASKS).to_bytes().unwrap()));
    assert!(one == three);
    assert!(one == Model::from_bytes(&one).unwrap().to_bytes().unwrap());
}

#[test]
fn saving_replaces_a_model_whole_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    std::fs::write(&path, "earlier").unwrap();
    MASK_MODEL.save(&path).unwrap();
    let probe = clip(STRANGER, Action::Wave, Kind::Masks);
    assert_eq!(
        Model::load(&path).unwrap().predict(&probe).unwrap(),
        MASK_MODEL.predict(&probe).unwrap()
    );

    let taken = folder.path().join("folder");
    std::fs::create_dir(&taken).unwrap();
    assert!(MASK_MODEL.save(&taken).unwrap_err().to_string().contains("folder"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn files_that_cannot_be_read_are_named_with_the_cause() {
    let (folder, good) = (tempfile::tempdir().unwrap(), stored(MethodName::Templates));
    let mut newer = good.clone();
    newer[8] += 1;
    reseal(&mut newer);
    let (length, huge) = (good.len() as u64, MAX_MODEL_BYTES + 1);
    let cases = [
        (&b"text"[..], 4, "not a Sagoma model"),
        (&good, 0, "not a Sagoma model"),
        (&good, 10, "cut short"),
        (&good, length - 1, "cut short"),
        (&good, huge, "past the limit"),
        (&newer, length, "upgrade Sagoma"),
    ];
    for (bytes, length, cause) in cases {
        let path = folder.path().join("odd.model");
        std::fs::write(&path, bytes).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        let error = Model::load(&path).unwrap_err().to_string();
        assert!(error.contains("odd.model") && error.contains(cause), "{error}");
    }
    let foreign = Model::load_with::<sagoma::method::SomRecogniser>(fixture(1, "ica.sagoma"));
    assert!(foreign.unwrap_err().to_string().contains("`ica`"));
}

/// Lengths and settings sit near the ends of a file and of each head, among far more weights.
fn place(length: usize) -> impl Strategy<Value = usize> {
    let anywhere = any::<Index>().prop_map(move |index| 16 + index.index(length - 16));
    prop_oneof![anywhere, 16..1200.min(length), length.saturating_sub(300).max(16)..length]
}

fn damaged() -> impl Strategy<Value = Vec<u8>> {
    prop::sample::select(MethodName::ALL.map(stored).to_vec()).prop_flat_map(|bytes| {
        let flip = prop_oneof![1..=255_u8, Just(0x80), Just(0xfd)];
        (place(bytes.len()), flip).prop_map(move |(at, flip)| {
            let mut bytes = bytes.clone();
            bytes[at] ^= flip;
            bytes
        })
    })
}

proptest! {
    #![proptest_config(strategies::seeded(600))]

    #[test]
    fn a_changed_byte_is_caught_and_harmless_even_behind_a_right_checksum(mut bytes in damaged()) {
        let caught = matches!(Model::from_bytes(&bytes), Err(Error::DamagedModel { .. }));
        prop_assert!(caught);
        reseal(&mut bytes);
        if let Ok(model) = Model::from_bytes(&bytes) {
            let clip = ClipFile::new(fixture(FORMAT_VERSION, "wave.gif"));
            let confidence = model.predict(&clip).map_or(0.0, |prediction| prediction.confidence);
            prop_assert!((0.0..=1.0).contains(&confidence));
        }
    }
}
