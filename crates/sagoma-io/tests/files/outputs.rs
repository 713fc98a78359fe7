//! What is written reads back, and nothing else is harmed.

use std::fs;

use sagoma_core::Rect;
use sagoma_io::{
    Content, Entry, EventRecord, EventWriter, MaskFolder, Source, TrueEvent, png, write_descriptors,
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
fn a_mask_folder_replaces_earlier_masks_and_no_others() {
    let (folder, size) = (tempdir().unwrap(), Size::new(20, 12));
    let output = Output::new(folder.path().join("new/masks"));
    for count in [3, 2] {
        let mut masks = MaskFolder::create(&output).unwrap();
        (0..count).for_each(|step| masks.write(&disc(size, step)).unwrap());
        masks.finish().unwrap();
    }
    assert_eq!(names(output.path()), ["000001.png", "000002.png"]);
    assert_eq!(read(output.path())[1].1, disc(size, 1).to_frame());
    let drawn_by_hand = png(&disc(size, 0).to_frame().view()).unwrap();
    fs::write(output.path().join("000007.png"), drawn_by_hand).unwrap();
    assert!(MaskFolder::create(&output).unwrap_err().to_string().contains("000007.png"));
    assert!(MaskFolder::create(&output.forced(true)).is_ok());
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
            let event = EventRecord { action, bounds, ..event(7, start) };
            events.write(&event).unwrap();
        }
        events.finish().unwrap();
        fs::read_to_string(output.path()).unwrap()
    };
    assert!(save("events.csv").contains("\nhall.mp4,'=1+1,3661.500,3662.500,7,0.900,1,2,3,4,,\n"));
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

fn event(track: u64, start: f64) -> EventRecord {
    let action = Some("fall".into());
    EventRecord { track, action, start, end: start + 1.0, confidence: 0.9, ..Default::default() }
}

#[test]
fn a_log_keeps_every_event_of_runs_that_overlap_or_are_killed() {
    let folder = tempdir().unwrap();
    for name in ["log.csv", "log.vtt"] {
        let output = Output::new(folder.path().join(name));
        let run = |track| {
            let mut log = EventWriter::create(&output, &Source::Stdin).unwrap();
            (0..9).rev().for_each(|start| log.write(&event(track, start.into())).unwrap());
            log
        };
        drop(run(0));
        std::thread::scope(|scope| {
            for track in 1..4 {
                scope.spawn(move || run(track).finish().unwrap());
            }
        });
        EventWriter::create(&output.clone().forced(true), &Source::Stdin)
            .unwrap()
            .finish()
            .unwrap();
        let text = fs::read_to_string(output.path()).unwrap();
        assert_eq!(text.matches("fall").count(), 36, "{text}");
        if name == "log.csv" {
            assert!(
                text.lines().all(|row| row.split(',').count() == 12) && text.lines().count() == 37
            );
        } else {
            assert!(text.lines().filter(|line| line.contains("-->")).is_sorted());
        }
    }
}

#[test]
fn a_log_continues_an_older_one_and_spares_other_files() {
    let folder = tempdir().unwrap();
    let log = |name: &str, before: &str| {
        let output = Output::new(folder.path().join(name));
        output.write(before).unwrap();
        let written =
            EventWriter::create(&output, &Source::Stdin).map(|mut log| log.write(&event(1, 2.0)));
        let after = fs::read_to_string(output.path()).unwrap();
        (written.is_ok(), after.strip_prefix(before).unwrap().to_owned())
    };
    let older = "path,action,start,end,track,confidence,x,y,width,height\r\na,b,1,2,1,1,0,0,0,0";
    assert_eq!(log("a.csv", older).1, "\nstandard input,fall,2.000,3.000,1,0.900,0,0,0,0\n");
    assert_eq!(log("a.csv", "path,action,start,end\n"), (false, String::new()));
    assert_eq!(log("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nfall\n"), (false, String::new()));
}

fn only_the_same_output_is_replaced(extension: &str) {
    let folder = tempdir().unwrap();
    let output = |name: &str| Output::new(folder.path().join(name).with_extension(extension));
    for _ in 0..2 {
        let mut video =
            VideoWriter::create(&output("a").holding(Content::Overlay).unwrap()).unwrap();
        for step in 0..3 {
            video
                .write(&scene(Size::new(32, 32), step).view(), Timestamp::of_frame(step, 25.0))
                .unwrap();
        }
        video.finish().unwrap();
    }
    assert_eq!(read(output("a").path()).len(), 3);
    fs::copy(output("a").path(), output("kept").path()).unwrap();
    assert!(output("kept").holding(Content::Overlay).is_err());
    assert!(output("a").holding(Content::Masks).is_err());
}

#[test]
fn a_video_replaces_only_its_earlier_self() {
    ["gif", "y4m"].into_iter().for_each(only_the_same_output_is_replaced);
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_encoded_video_replaces_only_its_earlier_self() {
    ["mp4", "mov", "mkv", "avi", "ts"].into_iter().for_each(only_the_same_output_is_replaced);
}

#[test]
fn a_file_that_appears_during_a_run_is_spared() {
    let folder = tempdir().unwrap();
    let output = Output::new(folder.path().join("model")).holding(Content::Model).unwrap();
    fs::write(output.path(), "mine").unwrap();
    assert!(output.write("SAGOMA\r\n").is_err());
    assert_eq!(fs::read(output.path()).unwrap(), b"mine");
}
