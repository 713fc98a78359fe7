//! Damaged bytes must give frames or an error, never a panic, a hang or a huge allocation.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use sagoma_core::strategies;
use sagoma_io::{Dataset, TrueEvent};
use tempfile::tempdir;

use super::*;

/// The name and the bytes of a small file for each reader of pictures.
static SAMPLES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let (folder, size) = (tempdir().unwrap(), Size::new(9, 6));
    let sample = |name: &'static str| {
        let path = folder.path().join(name);
        if name.starts_with("grey") {
            write(&path, 25.0, (0..3).map(|step| disc(size, step).to_frame()));
        } else if name.starts_with("colour") {
            write(&path, 25.0, (0..3).map(|step| scene(size, step)));
        } else {
            image::save_buffer(&path, scene(size, 0).bytes(), 9, 6, image::ColorType::Rgb8)
                .unwrap();
        }
        (name, fs::read(path).unwrap())
    };
    let names =
        ["grey.gif", "grey.y4m", "colour.gif", "colour.y4m", "a.png", "a.jpg", "a.bmp", "a.ppm"];
    names.map(sample).into()
});

/// Changes to bytes, half of them in the first few, where headers are.
fn changes() -> impl Strategy<Value = Vec<(usize, u8)>> {
    let byte = prop_oneof![any::<u8>(), b'0'..=b'9', Just(0), Just(255)];
    prop::collection::vec((prop_oneof![0..48_usize, any::<usize>()], byte), 1..5)
}

fn damaged(bytes: &[u8], changes: &[(usize, u8)], spared: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let rest = &mut bytes[spared..];
    changes.iter().for_each(|&(at, byte)| rest[at % rest.len()] = byte);
    bytes
}

proptest! {
    #![proptest_config(strategies::seeded(600))]

    #[test]
    fn pictures_with_changed_bytes(sample: Index, changes in changes()) {
        let ((name, bytes), folder) = (sample.get(&SAMPLES), tempdir().unwrap());
        // With its signature changed, a clip would be left to ffmpeg.
        let spared = if name.ends_with("y4m") { 9 } else { 4 };
        fs::write(folder.path().join(name), damaged(bytes, &changes, spared)).unwrap();
        match read_with(&folder.path().join(name), &ReadSettings::default()) {
            Ok(frames) => prop_assert!(frames.iter().all(|(_, frame)| frame.size().area() > 0)),
            Err(error) => prop_assert!(error.to_string().contains(name), "{error}"),
        }
    }

    #[test]
    fn pictures_cut_short(sample: Index, cut: Index) {
        let ((name, bytes), folder) = (sample.get(&SAMPLES), tempdir().unwrap());
        // The last bytes of a PNG come after its pixels, and Y4M may end between frames.
        let (kept, lost) = bytes.split_at(9 + cut.index(bytes.len() - 9 - 20));
        prop_assume!(!lost.starts_with(b"FRAME"));
        fs::write(folder.path().join(name), kept).unwrap();
        refusal(&folder.path().join(name));
    }

    #[test]
    fn tables_with_changed_bytes(changes in changes()) {
        let folder = tempdir().unwrap();
        let table = folder.path().join("clips.csv");
        let text = b"path,action,start,end,view,fps,take\na,\"b\",0:00:01.5,2,45,30,t\na,c,1,2e1,,,u\n";
        fs::write(folder.path().join("a"), "").unwrap();
        fs::write(&table, damaged(text, &changes, 0)).unwrap();
        for error in [Dataset::open(&table).err(), TrueEvent::read_all(&table).err()].iter().flatten() {
            prop_assert!(error.to_string().contains("clips.csv"), "{error}");
        }
    }
}
