//! `watch` on files, pipes and addresses.

use std::fs::File;
use std::net::TcpListener;

use sagoma::io::png;
use serde_json::json;

use super::*;

const SCRIPT: [Action; 3] = [Action::Walk, Action::Wave, Action::Wave];

fn actions_ended(events: &[Value]) -> Vec<&str> {
    events
        .iter()
        .filter(|event| event["event"] == "end")
        .filter_map(|event| event["action"].as_str())
        .collect()
}

#[test]
fn events_are_printed_saved_drawn_and_scored() {
    let folder = Folder::new();
    folder.stranger("a.gif", &SCRIPT, Kind::Masks);
    folder
        .write("true.csv", "path,action,start,end\na.gif,walk,0,2\na.gif,wave,2,6\nb.gif,bend,0,1");
    let outputs = "--overlay seen.gif --events e.csv --events e.vtt --truth true.csv";
    let (stdout, stderr) = folder.run(&format!("watch @/model a.gif --json {outputs}"));
    let (events, totals) = (lines(&stdout), &lines(&stderr)[0]);
    assert_eq!(actions_ended(&events), ["walk", "wave"]);
    for [start, end] in events.as_chunks().0 {
        assert_eq!(
            (&start["event"], &start["end"], &start["track"]),
            (&json!("start"), &json!(null), &end["track"])
        );
        assert!(end["end"].as_f64() > end["start"].as_f64() && end["confidence"].is_number());
    }
    assert_eq!(
        json!([totals["frames"], totals["score"]["recall"], totals["score"]["false"]]),
        json!([120, 1.0, 0])
    );
    assert_eq!(folder.frames("seen.gif").len(), 120);
    assert!(
        folder.text("e.csv").contains("\na.gif,wave,") && folder.text("e.vtt").contains("#1 wave")
    );
}

#[test]
fn boxes_are_in_the_pixels_of_the_source() {
    let folder = Folder::new();
    render(
        &performance(7, &[Action::Wave]),
        Size::new(640, 360),
        Kind::Masks,
        &folder.path("a.gif"),
    );
    let bounds = &folder.json("watch @/model a.gif --working-size 90")[0]["box"];
    assert!(
        (250..320).contains(&bounds[0].as_u64().unwrap()) && bounds[3].as_u64() > Some(130),
        "{bounds}"
    );
}

#[test]
fn standard_input_gives_the_events_of_the_file() {
    let folder = Folder::new();
    folder.stranger("a.y4m", &SCRIPT, Kind::Masks);
    let mut piped = folder.sagoma("watch @/model - --json");
    piped.stdin(File::open(folder.path("a.y4m")).unwrap()).env("PATH", "");
    assert_eq!(lines(&succeed(piped).0), folder.json("watch @/model a.y4m"));
    assert!(folder.refusal("watch @/model -", 1).contains("standard input has no frames"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn other_formats_on_standard_input_go_through_ffmpeg() {
    let folder = Folder::new();
    folder.stranger("a.mkv", &SCRIPT, Kind::Masks);
    let mut piped = folder.sagoma("watch @/model - --json --input masks --overlay seen.mp4");
    piped.stdin(File::open(folder.path("a.mkv")).unwrap());
    assert_eq!(actions_ended(&lines(&succeed(piped).0)), ["walk", "wave"]);
    assert_eq!(folder.frames("seen.mp4").len(), 120);
}

#[test]
fn several_sources_give_one_series_and_go_on_when_one_ends() {
    let folder = Folder::new();
    folder.stranger("a.gif", &SCRIPT, Kind::Masks);
    folder.stranger("short.gif", &SCRIPT[..1], Kind::Masks);
    let events = folder.json("watch @/model short.gif a.gif --overlay seen.y4m");
    assert_eq!(actions_ended(&events), ["walk", "wave"]);
    assert_eq!([folder.frames("seen.y4m").len(), folder.frames("seen-2.y4m").len()], [40, 120]);
}

#[test]
fn a_change_of_size_resets_the_scene_and_says_so() {
    let folder = Folder::new();
    for (number, size) in
        [Size::new(64, 48), Size::new(48, 64), Size::new(48, 64)].into_iter().enumerate()
    {
        folder.write(
            &format!("frames/{number}.png"),
            png(&Mask::new(size).to_frame().view()).unwrap(),
        );
    }
    let (stdout, stderr) = folder.run("watch @/model frames --overlay seen.gif");
    assert!(
        stdout.is_empty()
            && ["64x48", "48x64", "reset", "3 frames"].iter().all(|s| stderr.contains(s)),
        "{stderr}"
    );
}

#[test]
fn a_truncated_file_closes_its_events_and_then_fails() {
    let folder = Folder::new();
    folder.stranger("a.y4m", &SCRIPT, Kind::Masks);
    let bytes = std::fs::read(folder.path("a.y4m")).unwrap();
    folder.write("a.y4m", &bytes[..bytes.len() - 99]);
    let output = folder.sagoma("watch @/model a.y4m --json").output().unwrap();
    let (stdout, stderr) = printed(&output);
    assert_eq!(actions_ended(&lines(&stdout)), ["walk", "wave"]);
    assert!(output.status.code() == Some(1) && stderr.contains("a.y4m is truncated"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_password_is_in_no_output() {
    let folder = Folder::new();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("rtsp://admin:hunter2@127.0.0.1:{port}/live");
    for (command, code) in [
        ("watch @/model --events e.csv", 1),
        ("watch", 2),
        ("predict @/model", 1),
        ("inspect", 1),
        ("demo", 2),
    ] {
        assert!(
            !folder.refusal(&format!("{command} {url}"), code).contains("hunter2"),
            "{command}"
        );
    }
    assert!(!folder.text("e.csv").contains("hunter2"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs ffmpeg"]
fn ctrl_c_closes_the_open_event_and_leaves_playable_video() {
    use std::io::{BufRead, BufReader, Write};

    let folder = Folder::new();
    folder.stranger("a.y4m", &[Action::Wave; 2], Kind::Masks);
    let mut command = folder.sagoma("watch @/model - --json --overlay seen.mp4");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // The pipe stays open, as a camera's would.
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&std::fs::read(folder.path("a.y4m")).unwrap()).unwrap();
    let mut events = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(events.next().unwrap().starts_with(r#"{"event":"start""#));

    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(events.last().unwrap().starts_with(r#"{"event":"end""#));
    assert!(child.wait().unwrap().success());
    assert!(folder.frames("seen.mp4").len() > 20);
}
