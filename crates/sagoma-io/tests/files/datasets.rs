//! Action folders, `clips.csv`, `events.csv` and patterns of names.

use std::fs;

use sagoma_io::{Dataset, Entry, Index};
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
        ("", "no clips"),
    ] {
        let error = open(&folder, format!("path,action,start,end,take\n{rows}")).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(open(&folder, "file,label\n").unwrap_err().to_string().contains("path, action"));
    assert!(open(&folder, b"path,action\na.gif,\xe9").unwrap_err().to_string().contains("UTF-8"));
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
