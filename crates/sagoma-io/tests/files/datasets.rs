//! Action folders, `clips.csv`, `events.csv` and patterns of names.

use std::fs;

use sagoma_io::{Dataset, Entry, Index, TrueEvent};
use tempfile::{TempDir, tempdir};

use super::*;

/// A folder of empty files.
fn folder_of(files: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    files.iter().for_each(|file| Output::new(folder.path().join(file)).write("").unwrap());
    folder
}

fn open(folder: &TempDir, table: impl AsRef<[u8]>) -> Result<Dataset, Error> {
    fs::write(folder.path().join("clips.csv"), table).unwrap();
    Dataset::open(folder.path())
}

#[test]
fn folders_name_the_actions() {
    let files =
        ["run/10.MP4", "run/2.gif", "run/Thumbs.db", "run/cover.jpg", "wave/ann/1/0.png", "README"];
    let folder = folder_of(&files);
    let (root, entries) =
        (folder.path().canonicalize().unwrap(), Dataset::open(&folder).unwrap().entries);
    let found: Vec<_> =
        entries.iter().map(|entry| (entry.action.as_str(), entry.path.clone())).collect();
    let expected = [("run", "run/2.gif"), ("run", "run/10.MP4"), ("wave", "wave/ann/1")];
    assert_eq!(found, expected.map(|(action, path)| (action, root.join(path))));
    assert!(Dataset::open(root.join("run")).unwrap_err().to_string().contains("for each action"));
}

#[test]
fn a_spreadsheet_gives_the_same_entries_as_a_clean_file() {
    let folder = folder_of(&["a/x y.gif"]);
    let clean = open(&folder, "path,action,start,end,view\na/x y.gif,salué,1.5,62,315\n").unwrap();
    assert_eq!((clean.entries[0].start, clean.entries[0].view), (Some(1.5), Some(315.0)));
    for table in [
        "\u{feff}Path;Action;Start;End;View\r\n;;;;\r\n\r\na\\x y.gif;salué;1,5;62;315\r\n",
        "My clips\n\nview\taction\tpath\tend\tstart\tnotes\n-45\t salue\u{301} \t./a/../a/x y.gif\t0:01:02\t1.5\n",
        "sep=,\r\"path\",action,start,end,view\r\"a/x y.gif\",salué,1.5,62,315,,",
    ] {
        assert_eq!(open(&folder, table).unwrap(), clean, "{table}");
    }
}

#[test]
fn a_wrong_table_is_refused_with_its_line_and_cause() {
    let folder = folder_of(&["a.gif"]);
    for (rows, expected) in [
        ("\r\n\r\nb.gif,run", "line 4: cannot read"),
        ("a.gif,", "line 2: `action` is empty"),
        ("a.gif,run,soon", "line 2: `start` is \"soon\""),
        ("a.gif,run,1:30", "line 2: `start` is \"1:30\""),
        ("a.gif,run,2,1", "line 2: `end` is 1"),
        ("a.gif,run,1,5,2,5", "line 2: has more cells"),
        ("a.gif,\u{1b}[2Jrun", "control character"),
        ("a.gif,run,,,1\na.gif,sit,,,1", "line 3: take \"1\""),
        ("a.gif,run\na.gif,sit", "line 3: line 2 gives this clip the action"),
        ("", "no clips"),
    ] {
        let error = open(&folder, format!("path,action,start,end,take\n{rows}")).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(open(&folder, "file,label\n").unwrap_err().to_string().contains("names path"));
    assert!(open(&folder, "path,label\na.gif,run").unwrap_err().to_string().contains("`action`"));
}

#[test]
fn events_match_their_clips_however_paths_are_spelled() {
    let folder = folder_of(&["a/x.gif"]);
    let clip = folder.path().join("a/../a/x.gif");
    let events = format!("path,action,start,end\n{},fall,1,2", clip.display());
    fs::write(folder.path().join("events.csv"), events).unwrap();
    let Dataset { entries, events } = open(&folder, "path,action\na/x.gif,fall").unwrap();
    assert_eq!((&events[0].path, events[0].end), (&entries[0].path, 2.0));
    assert!(events[0].is_in(clip) && !events[0].is_in("x.gif"));
}

#[test]
fn names_become_a_table_that_reads_back() {
    let folder = folder_of(&[
        "x/ann_=1+1_cam0_45.gif",
        "x/ann_=1+1_cam1_90.gif",
        "-bo_run_cam0_0/1.png",
        "odd.avi",
    ]);
    let Index { dataset, skipped } =
        Index::from_names(&folder, "{subject}_{action}_{camera}_{view}").unwrap();
    assert_eq!(skipped, [folder.path().join("odd.avi")]);
    let [bo, first, second]: &[Entry; 3] = dataset.entries[..].try_into().unwrap();
    assert_eq!((bo.subject.as_deref(), second.view), (Some("-bo"), Some(90.0)));
    assert!(first.take == second.take && first.take != bo.take);

    let table = folder.path().join("clips.csv");
    dataset.write_table(&Output::new(&table)).unwrap();
    assert!(fs::read_to_string(&table).unwrap().contains("\nx/ann_=1+1_cam0_45.gif,'=1+1,ann,"));
    assert_eq!(Dataset::open(table).unwrap(), dataset);
    for pattern in ["{subject}", "{action}_{who}", "{action}{action}", "none-{action}"] {
        assert!(Index::from_names(&folder, pattern).unwrap_err().to_string().contains(pattern));
    }
}

#[test]
fn wildcards_skip_the_parts_of_a_name_that_mean_nothing() {
    let folder = folder_of(&["ann2_05_get-up_cam3_frames_0350_0424.avi"]);
    let entry =
        &Index::from_names(&folder, "{subject}?_*_{action}_{camera}_*").unwrap().dataset.entries[0];
    let found = (entry.subject.as_deref(), &*entry.action, entry.camera.as_deref());
    assert_eq!(found, (Some("ann"), "get-up", Some("cam3")));
}

fn put(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) {
    Output::new(folder.path().join(name)).write(bytes).unwrap();
}

/// The entries as `file action`, the events as `file action start end`, and the warnings.
fn summary(path: impl AsRef<Path>) -> (String, String) {
    let (dataset, warnings) = Dataset::read(path, &ReadSettings::default()).unwrap();
    let stem = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let entries = dataset.entries.iter().map(|e| format!("{} {}", stem(&e.path), e.action));
    let events = (dataset.events.iter())
        .map(|e| format!("{} {} {} {}", stem(&e.path), e.action, e.start, e.end));
    (Vec::from_iter(entries.chain(events)).join(", "), warnings.join("\n"))
}

#[test]
fn recorders_files_are_clips_and_file_servers_folders_are_not() {
    let folder = folder_of(&[
        "run/a.264",
        "run/b.DAV",
        "run/c.odd",
        "run/@eaDir/a.264/SYNOPHOTO_THUMB_M.jpg",
        "@eaDir/run@SynoEAStream",
        "#recycle/old.mp4",
    ]);
    let (found, warnings) = summary(&folder);
    assert_eq!(found, "a run, b run");
    assert!(warnings.contains("c.odd"), "{warnings}");
}

#[test]
fn legacy_encodings_and_other_spellings_of_a_path_are_read() {
    let folder = folder_of(&["cafe\u{301}/Jos\u{e9}.gif"]);
    let clean =
        open(&folder, "path,action\ncafe\u{301}/Jos\u{e9}.gif,s\u{2019}asseoir à côté").unwrap();
    let windows = b"path;action\r\nCaf\xe9\\jos\xe9.GIF;s\x92asseoir \xe0 c\xf4t\xe9\r\n";
    assert_eq!(open(&folder, windows).unwrap(), clean);
}

#[test]
fn spellings_of_a_label_are_one_and_repeats_count_once() {
    let folder = folder_of(&["a.gif", "b.gif", "e.gif", "f.gif"]);
    ["c.gif", "c copy.gif"].iter().for_each(|name| put(&folder, name, "same"));
    put(&folder, "d.gif", "else");
    let rows = "a.gif,Sit down,Ann\nb.gif,sit-down,ann\nb.gif,sit-down,ann\nc.gif,run\n\
                c copy.gif,Run\nd.gif,run\ne.gif,Ignore\nf.gif,unknown";
    let dataset = open(&folder, format!("path,action,subject\n{rows}")).unwrap();
    assert_eq!(dataset.entries[0].subject, dataset.entries[1].subject);
    let (found, warnings) = summary(&folder);
    assert_eq!(found, "a sit-down, b sit-down, c run, d run, e ignore");
    assert!(warnings.contains("repeats in all: 2") && warnings.contains("`unknown`"), "{warnings}");

    let mut test = open(&folder, "path,action,start\nc copy.gif,RUN,1\nf.gif,run,").unwrap();
    test.respell_as(&dataset);
    assert_eq!(test.entries[0].action, "run");
    assert_eq!(dataset.overlaps(&test), [(&dataset.entries[2], &test.entries[0])]);
    let [early, late] = ["0,2", "2,4"]
        .map(|span| open(&folder, format!("path,action,start,end\nc.gif,run,{span}")).unwrap());
    assert!(early.overlaps(&late).is_empty());
}

#[test]
fn an_events_table_alone_makes_a_data_set() {
    let folder = folder_of(&["day1/a.mp4", "day1/c.mp4", "day2/b.mp4", "ignore/cat.mp4"]);
    let rows =
        "day1/a.mp4,Fall,1,2\nday2/b.mp4,fall,3,4\nday2/b.mp4,fall,3,4\nday2/b.mp4,unknown,5,5";
    put(&folder, "Events.CSV", format!("path,action,start,end\n{rows}"));
    let (found, warnings) = summary(&folder);
    assert_eq!(found, "a ignore, b ignore, cat ignore, a Fall 1 2, b Fall 3 4");
    assert!(warnings.contains("c.mp4"), "{warnings}");
    let table = folder.path().join("Events.CSV");
    assert_eq!((summary(&table).0, TrueEvent::read_all(&table).unwrap().len()), (found, 2));
    assert_eq!(summary(folder.path().join("day1/../Events.CSV")).0, summary(&folder).0);

    put(&folder, "clips.csv", "path,subject\nday1/a.mp4,ann\nday1/c.mp4,bo");
    let (found, warnings) = summary(&folder);
    assert_eq!(found, "a ignore, c ignore, a Fall 1 2");
    assert!(warnings.contains("line 3") && warnings.contains("b.mp4"), "{warnings}");
}

#[test]
fn folders_of_actions_keep_their_names_beside_events() {
    let folder = folder_of(&["falls/a.mp4", "daily/b.mp4", "sit/c.mp4"]);
    put(&folder, "events.csv", "path,action,start,end\nfalls/a.mp4,fall,1,2");
    put(&folder, "daily/b.srt", "1\n00:00:01,000 --> 00:00:02,000\nGood morning");
    assert_eq!(summary(&folder).0, "b daily, a falls, c sit, a fall 1 2");
}

#[test]
fn subtitles_beside_recordings_are_their_events() {
    let folder = folder_of(&["a.mp4", "b.mp4", "c.mp4"]);
    let cues = "WEBVTT\n\nNOTE by\nme\n\nfirst\n01:02.500 --> 01:04.000 line:0\n<b>walk</b>\n\n\
                00:02:00.000 --> 00:02:01.000\n#7 a &amp; b 90%\n#8 unknown 50%\n";
    put(&folder, "a.vtt", cues);
    put(
        &folder,
        "B.en.SRT",
        "\u{feff}1\r\n00:00:01,000 --> 00:00:02,500\r\nWalk\r\n2\r\n0:0:3 --> 0:0:4\r\n{\\an8}sit",
    );
    put(&folder, "c.mp4.vtt", "WEBVTT\n");
    let expected =
        "a ignore, b ignore, c ignore, a walk 62.5 64, a a & b 120 121, b walk 1 2.5, b sit 3 4";
    assert_eq!(summary(&folder), (expected.into(), String::new()));
    assert_eq!(summary(folder.path().join("c.mp4")).0, "c ignore");
    for cue in ["00:02.000 --> 00:01.000\nwalk", "00:01.000 -> 00:02.000\nwalk"] {
        put(&folder, "a.vtt", format!("WEBVTT\n\n{cue}"));
        assert!(Dataset::open(&folder).unwrap_err().to_string().contains("a.vtt, line 3"));
    }
}

#[test]
fn an_event_outside_any_file_is_refused_with_its_line() {
    let folder = tempdir().unwrap();
    write(&folder.path().join("a.gif"), 10.0, (0..30).map(|n| disc(Size::new(9, 9), n).to_frame()));
    let with = |row: &str| {
        put(&folder, "events.csv", format!("path,action,start,end\na.gif,fall,2,3.5\n{row}"));
        Dataset::open(&folder).map_err(|error| error.to_string())
    };
    assert_eq!(with("").unwrap().events.len(), 1);
    for (row, expected) in [
        ("aa.gif,fall,1,2", "aa.gif"),
        ("a.gif,fall,3.1,4", "3.00 s"),
        ("a.gif,fall,1,25", "3.00 s"),
    ] {
        let message = with(row).unwrap_err();
        assert!(message.contains("line 3") && message.contains(expected), "{message}");
    }
}
