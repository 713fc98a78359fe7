//! What is written reads back, and nothing else is harmed.

use std::fs;

use sagoma_core::Rect;
use sagoma_io::{
    Entry, EventRecord, EventWriter, MaskFolder, Source, TrueEvent, png, write_descriptors,
};
use tempfile::tempdir;

use super::*;

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn masks_are_exact_and_colour_is_close() {
    let (folder, size) = (tempdir().unwrap(), Size::new(65, 47));
    for name in ["a.gif", "a.y4m"] {
        let path = folder.path().join(name);
        write(&path, 20.0, (0..9).map(|step| disc(size, step).to_frame()));
        let expected: Vec<_> =
            (0..9).map(|n| (n as f64 / 20.0, disc(size, n).to_frame())).collect();
        assert_eq!(read(&path), expected);
        write(&path, 20.0, (0..9).map(|step| scene(size, step)));
        assert!(difference(&read(&path)[8].1, &scene(size, 8)) < 4.0, "{name}");
    }
}

#[test]
fn a_steady_rate_keeps_time_and_size_when_the_source_does_not() {
    let folder = tempdir().unwrap();
    let (path, size) = (folder.path().join("a.y4m"), Size::new(64, 48));
    let mut video = VideoWriter::create(&Output::new(&path)).unwrap();
    for slot in (0..30).chain((30..=60).step_by(3)) {
        let time = Timestamp::from_seconds(1.8e9).after(slot as f64 / 30.0);
        let frame =
            if slot == 33 { scene(Size::new(48, 64), 0) } else { disc(size, slot / 2).to_frame() };
        video.write(&frame.view(), time).unwrap();
    }
    video.finish().unwrap();
    assert_eq!(read(&path).last(), Some(&(2.0, disc(size, 30).to_frame())));
}

#[test]
fn an_unfinished_output_leaves_the_earlier_file() {
    let folder = tempdir().unwrap();
    let output = Output::new(folder.path().join("a.gif"));
    output.write("earlier").unwrap();
    let mut video = VideoWriter::create(&output).unwrap();
    video.write(&scene(Size::new(8, 8), 0).view(), Timestamp::ZERO).unwrap();
    drop(video);
    assert_eq!(fs::read(output.path()).unwrap(), b"earlier");
    assert_eq!(names(folder.path()), ["a.gif"]);
}

#[test]
fn no_output_lands_on_an_input() {
    let folder = tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    Output::new(path("frames/1.png")).write("").unwrap();
    fs::write(path("clip.gif"), "").unwrap();
    let spares = |name| Output::new(path(name)).sparing([path("clip.gif"), path("frames")]).is_ok();
    assert!(!spares("frames/../clip.gif") && !spares("frames/") && !spares("frames/2.png"));
    assert!(spares("other.gif") && spares("frames/overlay.gif"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(path("clip.gif"), path("link.gif")).unwrap();
        assert!(!spares("link.gif"));
    }
}

#[test]
fn a_mask_folder_replaces_earlier_masks_but_never_pictures() {
    let (folder, size) = (tempdir().unwrap(), Size::new(20, 12));
    let output = Output::new(folder.path().join("new/masks"));
    for count in [3, 2] {
        let mut masks = MaskFolder::create(&output).unwrap();
        (0..count).for_each(|step| masks.write(&disc(size, step)).unwrap());
        masks.finish().unwrap();
    }
    assert_eq!(names(output.path()), ["000001.png", "000002.png"]);
    assert_eq!(read(output.path())[1].1, disc(size, 1).to_frame());
    fs::write(folder.path().join("000001.png"), png(&scene(size, 0).view()).unwrap()).unwrap();
    assert!(MaskFolder::create(&Output::new(folder.path())).is_err());
}

#[test]
fn labels_stay_text_in_tables_and_subtitles() {
    let folder = tempdir().unwrap();
    let clip = folder.path().join("hall.mp4");
    let save = |name: &str| {
        let output = Output::new(folder.path().join(name));
        let mut events = EventWriter::create(&output, &Source::parse(&clip)).unwrap();
        for (action, start) in [(Some("=1+1"), 3661.5), (Some("<b>-->"), 2.0), (None, 4.0)] {
            let (action, bounds) = (action.map(String::from), Rect::new(1, 2, 3, 4));
            let event =
                EventRecord { track: 7, action, start, end: start + 1.0, confidence: 0.9, bounds };
            events.write(&event).unwrap();
        }
        events.finish().unwrap();
        fs::read_to_string(output.path()).unwrap()
    };
    assert!(save("events.csv").contains("\nhall.mp4,'=1+1,3661.500,3662.500,7,0.900,1,2,3,4\n"));
    let events = TrueEvent::read_all(folder.path().join("events.csv")).unwrap();
    assert!(events[0].action == "=1+1" && events[0].is_in(&clip));
    let cues = "WEBVTT\n\n00:00:02.000 --> 00:00:03.000\n#7 &lt;b&gt;--&gt; 90%\n\n\
                00:00:04.000 --> 00:00:05.000\n#7 unknown 90%\n\n\
                01:01:01.500 --> 01:01:02.500\n#7 =1+1 90%\n";
    assert_eq!(save("events.vtt"), cues);
}

#[test]
fn descriptors_are_saved_for_numpy_and_as_a_table() {
    let folder = tempdir().unwrap();
    let entry =
        Entry { path: folder.path().join("a.gif"), action: "@run".into(), ..Entry::default() };
    let save = |name: &str| {
        let output = Output::new(folder.path().join(name));
        write_descriptors(&output, &[(&entry, &[1.5, -2.0]), (&entry, &[])]).unwrap();
        fs::read(output.path()).unwrap()
    };
    let npy = save("d.npy");
    assert!(npy[10..].starts_with(b"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2)} "));
    assert_eq!(
        npy[10 + usize::from(npy[8])..],
        [1.5, -2.0, f32::NAN, f32::NAN].map(f32::to_le_bytes).concat()
    );
    assert!(
        save("d.csv").ends_with(b"d0,d1\na.gif,'@run,,,,,,,,1.5,-2\na.gif,'@run,,,,,,,,NaN,NaN\n")
    );
}
