//! `watch` on files, pipes and addresses.

use std::fs::File;
use std::net::TcpListener;

use sagoma::core::Silhouette;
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
fn events_keep_the_times_of_the_file_after_a_start() {
    let folder = Folder::new();
    folder.stranger("a.gif", &SCRIPT, Kind::Masks);
    let events = folder.json("watch @/model a.gif --start 3 --events e.vtt");
    assert_eq!(actions_ended(&events), ["wave"]);
    assert!(events.iter().all(|event| event["start"].as_f64() >= Some(3.0)), "{events:?}");
    assert!(!folder.text("e.vtt").contains("00:00:00."));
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
    let events = folder.json("watch @/model short.gif a.gif --together --overlay seen.y4m");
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

#[test]
fn sources_are_watched_alone_unless_they_are_together() {
    let folder = Folder::new();
    folder.stranger("a.gif", &SCRIPT, Kind::Masks);
    folder.stranger("b.gif", &[Action::Bend], Kind::Masks);
    let output = folder
        .sagoma("watch @/model a.gif none.gif b.gif --json --events e.csv --events e.vtt")
        .output()
        .unwrap();
    let (stdout, stderr) = printed(&output);
    assert!(output.status.code() == Some(1) && stderr.contains("none.gif"), "{stderr}");
    for (camera, source) in [(0, "a.gif"), (2, "b.gif")] {
        let mut alone = folder.json(&format!("watch @/model {source}"));
        alone
            .iter_mut()
            .for_each(|event| (event["camera"], event["source"]) = (json!(camera), json!(source)));
        assert_eq!(
            Vec::from_iter(lines(&stdout).into_iter().filter(|event| event["source"] == source)),
            alone
        );
    }
    let log = folder.text("e.csv");
    assert!(log.contains("\na.gif,wave,") && log.contains("\nb.gif,bend,"), "{log}");
    assert!(!folder.text("e.vtt").contains("bend") && folder.text("e-3.vtt").contains("bend"));
    folder.refusal("watch @/model none.gif --events e.csv", 1);
    assert_eq!(folder.text("e.csv"), log);
}

#[test]
fn the_summary_adds_up_each_action() {
    let folder = Folder::new();
    folder.stranger("a.gif", &SCRIPT, Kind::Masks);
    let mut events = folder.json("watch @/model a.gif a.gif --summary");
    let (summary, wave) =
        (events.pop().unwrap(), events.iter().rfind(|event| event["action"] == "wave").unwrap());
    let seconds = wave["end"].as_f64().unwrap() - wave["start"].as_f64().unwrap();
    assert!(
        (summary["actions"]["wave"]["seconds"].as_f64().unwrap() - 2.0 * seconds).abs() < 0.01,
        "{summary}"
    );
    let waves = Vec::from_iter(
        summary["people"].as_array().unwrap().iter().filter(|person| person["action"] == "wave"),
    );
    assert_eq!(
        json!([waves[0]["camera"], waves[1]["camera"], waves[1]["repetitions"]]),
        json!([0, 1, wave["repetitions"]])
    );
}

#[test]
fn another_trackers_people_keep_their_ids_and_boxes() {
    let folder = Folder::new();
    let save = |name: &str, figure, actions: &[Action]| {
        let (scene, path) = (performance(figure, actions), folder.path(name));
        render(&scene, SIZE, Kind::Video, &path);
        let mut film = scene.film(&Camera { size: SIZE, ..Camera::default() }).unwrap();
        let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
        let rows = scene.times(FPS).zip(1..).map(|(time, number)| {
            film.render(time, &mut frame, &mut mask);
            let sagoma::Rect { x, y, width, height } = Silhouette::from_mask(&mask).bounds();
            format!(
                "{number},42,{x},{y},{width},{height},0.9,0,-1\n{number},5,0,0,30,60,0.9,16,-1\n"
            )
        });
        std::fs::write(path.with_extension("tracks.txt"), String::from_iter(rows)).unwrap();
    };
    for (figure, action) in
        (0..3).flat_map(|figure| [Action::Walk, Action::Wave].map(|action| (figure, action)))
    {
        save(&format!("clips/{action}/{figure}.y4m"), figure, &[action]);
    }
    folder.run("train clips -o model");
    save("a.y4m", 7, &SCRIPT);
    std::fs::rename(folder.path("a.tracks.txt"), folder.path("a.txt")).unwrap();
    let scores = &folder.json("predict model a.y4m --tracks . --start 3")[0]["scores"];
    assert!(scores["wave"].as_f64() > scores["walk"].as_f64(), "{scores}");
    let events = folder.json("watch model a.y4m --tracks a.txt --start 3 --working-size 72");
    assert!(!events.is_empty() && events.iter().all(|event| event["track"] == 42), "{events:?}");
    let rows = folder.text("a.txt");
    let last = Vec::from_iter(
        rows.lines().nth_back(1).unwrap().split(',').filter_map(|cell| cell.parse::<u64>().ok()),
    );
    let bounds = &events.last().unwrap()["box"];
    assert!(
        [1, 3].iter().all(|&side| bounds[side].as_u64().unwrap().abs_diff(last[2 + side]) <= 4),
        "{bounds} {last:?}"
    );
}
