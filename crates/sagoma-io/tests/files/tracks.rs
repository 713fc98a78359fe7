//! Track files as trackers and ground truth write them.

use sagoma_core::Rect;
use sagoma_io::Tracks;

use super::*;

const SIZE: Size = Size::new(100, 50);

fn tracks(text: &str) -> Result<Tracks, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Tracks::read(&file).map_err(|error| error.to_string())
}

#[test]
fn every_dialect_gives_the_same_people() {
    for text in [
        "1,3,10,5,20,30",
        "2,4,0,0,9,9,0.9,-1,-1,-1\r\n1,3,10.2,4.9,19.9,30.1,0.31,-1,-1,-1\r\n1,-1,0,0,9,9,0.1,-1,-1,-1",
        "1,3,10,5,20,30,1,7,0.5\n1,4,0,0,9,9,0,1,1\n1,5,0,0,9,9,1,3,1",
        "1,3,10,5,20,30,1,4.48,5.5,0\n1,4,0,0,9,9,0,1.1,2,0",
        "1 3 10 5  20 30 0.9 0 12\n1 4 0 0 9 9 0.9 1 13",
        "frame;id;x;y;w;h;conf\n0;3;10,0;5;20;30;0\n\n",
        "1.000e+00,3.000e+00,10,5,20,30,0.8,person\n1,4,0,0,9,9,0.8,dog",
        "1,3,10,5,20,30\n1,4,100,0,9,9\n1,5,-9,0,9,9\n1,6,5,5,0,-3",
    ] {
        let people = tracks(text).unwrap().in_frame(0, SIZE, SIZE);
        let found = Vec::from_iter(people.iter().map(|person| (person.id, person.bounds)));
        assert_eq!(found, [(3, Rect::new(10, 5, 20, 30))], "{text}");
    }
    for (text, expected) in [
        ("1,3,10,5,20,30\n2,3,10,5,20", "line 2"),
        ("0 0.5 0.5 0.1 0.2 0.9", "whole numbers"),
        ("1,3,nan,5,20,30", "line 1"),
        ("1,-1,10,5,20,30", "detections"),
        ("1,3,10,5,20,30,0.9,(1)", "not a number"),
        ("my notes", "line 1"),
    ] {
        assert!(tracks(text).unwrap_err().contains(expected), "{text}");
    }
}

#[test]
fn boxes_follow_their_frames_under_a_start_and_a_working_size() {
    let folder = tempfile::tempdir().unwrap();
    let clip = folder.path().join("a.gif");
    write(&clip, 10.0, (0..20).map(|step| disc(SIZE, step).to_frame()));
    let rows = |count| String::from_iter((1..=count).map(|n| format!("{n},1,{},0,20,50\n", 2 * n)));
    let settings = ReadSettings { start: Some(0.95), working_size: 25, ..ReadSettings::default() };
    let timed = tracks(&rows(20)).unwrap().timed(&clip, &settings).unwrap();
    let clip_read = Clip::open(&clip, &settings).unwrap();
    assert_eq!(timed.origin(&settings), clip_read.origin());
    assert_eq!(timed.at(clip_read.origin(), clip_read.size())[0].bounds, Rect::new(11, 0, 10, 25));
    let error = tracks(&rows(40)).unwrap().timed(&clip, &settings).unwrap_err();
    assert!(error.to_string().contains("frame 40"), "{error}");
}
