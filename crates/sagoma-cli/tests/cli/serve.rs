//! `serve`: one process, and nodes with a hub.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::alarms::{EVENTS, SCRIPT, with_clip};
use super::servers::*;
use super::*;

fn write_site(folder: &Folder, rest: &str) {
    folder.write("site.toml", format!("defaults.model = {:?}\n{rest}", SHARED.join("model")));
}

/// The events of one scene, without what differs from run to run.
fn of_scene(events: &[Value], scene: &str) -> Vec<Value> {
    let mut events = Vec::from_iter(events.iter().filter(|event| event["scene"] == scene).cloned());
    events
        .iter_mut()
        .for_each(|event| (event["id"], event["reported_at"]) = (json!(null), json!(null)));
    events
}

fn metrics(process: &Background) -> String {
    process.wait_for("/metrics");
    let stderr = process.stderr();
    let address = stderr.split("http://").find_map(|rest| rest.split_once("/metrics")).unwrap().0;
    let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).map(|_| page).unwrap()
}

#[test]
fn a_site_gives_the_events_of_watch_and_a_broken_camera_touches_no_other() {
    let (folder, receiver) = (with_clip(), Receiver::start(&[]));
    folder.write("broken.gif", "GIF89a");
    let cameras = "cameras.door = { source = 'a.y4m', scene = 'hall', zones.all = [0, 0, 1, 1] }\n\
                   cameras.broken = { source = 'broken.gif', scene = 'hall' }\n\
                   cameras.missing.source = 'missing.gif'\ncameras.desk.source = 'a.y4m'";
    let alarm = format!(
        "[[alarms]]\nzones = ['all']\nactions = ['wave']\nwebhook = 'http://127.0.0.1:{}'",
        receiver.port
    );
    write_site(&folder, &format!("{cameras}\n{alarm}"));
    let output = folder.sagoma("serve site.toml --json").output().unwrap();
    let (stdout, stderr) = printed(&output);
    assert!(
        output.status.code() == Some(1)
            && stderr.contains("broken.gif")
            && stderr.contains("missing.gif")
    );
    let times = |events: &[Value]| {
        Vec::from_iter(events.iter().map(|e| json!([e["action"], e["start"], e["end"]])))
    };
    assert_eq!(
        times(&of_scene(&lines(&stdout), "desk")),
        times(&folder.json("watch @/model a.y4m"))
    );
    assert_eq!(outline(&of_scene(&lines(&stdout), "hall")), EVENTS);
    assert_eq!(outline(&receiver.events()), EVENTS[2..]);
}

#[test]
fn a_wrong_site_file_is_refused_with_its_cause_and_no_secret() {
    let folder = with_clip();
    let camera = "cameras.a.source = 'a.y4m'\n";
    for (text, expected) in [
        ("cameras.b.source = 'rtsp://ann:hunter2@door.example", "line 3"),
        ("cameras.b = 'rtsp://ann:hunter2@door.example'", "line 3"),
        ("cameras.a.zone = 1", "unknown field `zone`"),
        ("cameras.a.zones.bed = [0, 0, 2, 1]", "zone bed"),
        ("cameras.'a/b'.source = 'a.y4m'", "a/b"),
        ("cameras.b.source = 'b.y4m'", "b.y4m"),
        ("cameras.b.source = '{env:SAGOMA_UNSET}'", "SAGOMA_UNSET"),
        ("scenes.hall.still_down = 5", "scene hall: has no camera"),
        ("scenes.a.model = 'none'", "none"),
        ("defaults.sensitivity.fal = 0.9", "fal"),
        ("[[alarms]]\nactions = ['fal']\nexec = ['true']", "alarm 1"),
        ("[[alarms]]\nmqtt = true", "[mqtt]"),
        ("[[alarms]]\nsnapshot = true", "[archive]"),
        ("[[alarms]]\nactions = ['wave']", "does nothing"),
    ] {
        write_site(&folder, &format!("{camera}{text}"));
        let message = folder.refusal("serve site.toml --check", 1);
        assert!(message.contains(expected) && !message.contains("hunter2"), "{text}: {message}");
    }
    write_site(&folder, camera);
    assert_eq!(folder.json("serve site.toml --check")[0]["cameras"], 1);
}

#[test]
#[cfg(unix)]
fn a_reload_starts_only_what_changed_and_a_wrong_file_changes_nothing() {
    let (folder, first) =
        (with_clip(), "defaults.offline_after = 999\ncameras.pipe.source = '-'\n");
    write_site(&folder, first);
    let mut serve = Background::start(
        folder.sagoma("serve site.toml --json --metrics 0").stdin(Stdio::piped()),
    );
    serve.feed(&std::fs::read(folder.path("a.y4m")).unwrap());
    wait_until("the frames", || {
        metrics(&serve).contains("\nsagoma_frames_total{camera=\"pipe\"} 120\n")
    });
    for (rest, said) in
        [("cameras.desk = 1", "not reloaded"), ("cameras.desk.source = 'a.y4m'", "afresh: 1")]
    {
        write_site(&folder, &format!("{first}{rest}"));
        serve.signal("HUP");
        serve.wait_for(said);
    }
    let outlines =
        || ["pipe", "desk"].map(|scene| outline(&of_scene(&lines(&serve.stdout()), scene)));
    wait_until("the new camera", || outlines()[1] == EVENTS);
    assert_eq!(outlines()[0], EVENTS[..3]);
    assert!(metrics(&serve).contains("sagoma_events_total{scene=\"pipe\",action=\"wave\"} 1"));
    serve.signal("TERM");
    wait_until("the last event", || outlines()[0] == EVENTS);
    assert_eq!(serve.finish(), Some(0));
}

#[test]
#[ignore = "needs mosquitto"]
fn nodes_and_a_hub_give_the_events_of_one_process() {
    let (folder, broker) = (with_clip(), Mosquitto::new(""));
    let mut film = performance(7, &SCRIPT);
    film.actors[0] = film.actors[0].clone().facing(100.0);
    render(&film, Size::new(200, 112), Kind::Masks, &folder.path("b.y4m"));
    let cameras = "cameras.left = { source = 'a.y4m', scene = 'hall', node = 'one' }\n\
                   cameras.right = { source = 'b.y4m', scene = 'hall', node = 'two' }\n\
                   cameras.desk = { source = 'b.y4m', node = 'one' }\ndefaults.offline_after = 999";
    write_site(&folder, cameras);
    let expected = folder.json("serve site.toml");
    assert!(outline(&of_scene(&expected, "hall")).contains(&"end wave".into()));

    write_site(&folder, &format!("mqtt.url = '{}'\n{cameras}", broker.url()));
    let (subscriber, hub) =
        (broker.subscribe(), Background::start(&mut folder.sagoma("serve site.toml --hub --json")));
    subscriber.wait_for("sagoma/hubs/main/available online");
    let nodes = ["one", "two"].map(|node| {
        Background::start(&mut folder.sagoma(&format!("serve site.toml --node {node}")))
    });
    assert_eq!(nodes.map(|mut node| node.finish()), [Some(0); 2]);
    wait_until("the events", || lines(&hub.stdout()).len() >= expected.len());
    for scene in ["hall", "desk"] {
        assert_eq!(of_scene(&lines(&hub.stdout()), scene), of_scene(&expected, scene));
    }
    wait_until("the alarms", || {
        messages(&subscriber, "sagoma/events").len() == outline(&expected).len()
    });
}

#[test]
#[ignore = "needs mosquitto"]
fn a_hub_ignores_bad_messages_and_doubles_no_event_through_restarts() {
    const TOPIC: &str = "sagoma/hubs/main/scores/door";
    let (folder, mut broker) = (Folder::new(), Mosquitto::new(""));
    folder.stranger("a.y4m", &[Action::Wave; 8], Kind::Masks);
    let camera = "cameras.door = { source = 'a.y4m', node = 'one' }\ndefaults.offline_after = 999";
    write_site(&folder, &format!("mqtt.url = '{}'\n{camera}", broker.url()));
    let subscriber = broker.subscribe();
    folder.run("serve site.toml --node one");
    subscriber.wait_for(r#""news":"ended""#);

    // The node's messages are played back as a live camera's, a quarter at a time.
    let mut recorded = messages(&subscriber, TOPIC);
    recorded
        .iter_mut()
        .for_each(|message| (message["update"]["live"], message["age"]) = (json!(true), json!(0)));
    let quarters = Vec::from_iter(recorded.chunks(recorded.len().div_ceil(4)));
    let edited = |part: &[Value], key: &str, value: Value| {
        Vec::from_iter(part.iter().cloned().map(|mut message| {
            message[key] = value.clone();
            message.to_string()
        }))
    };
    let play = |broker: &Mosquitto, hub: &Background, part: usize, run: u32, total: usize| {
        broker.publish(TOPIC, edited(quarters[part], "run", run.into()));
        wait_until("the scores", || metrics(hub).contains(&format!("\"accepted\"}} {total}\n")));
    };
    let online = |times: usize| {
        let said = || messages(&subscriber, "sagoma/hubs/main/available");
        wait_until("the hub", || said().iter().filter(|&said| said == "online").count() >= times);
    };
    let start_hub = || Background::start(&mut folder.sagoma("serve site.toml --hub --metrics 0"));
    let (hub, quarter) = (start_hub(), quarters[0].len());
    online(1);
    play(&broker, &hub, 0, 1, quarter);
    subscriber.wait_for("handover/door [{");

    let one = &quarters[1][..1];
    let bad = [
        edited(&quarters[0][..1], "run", json!(1)),
        edited(one, "model", json!(1)),
        edited(one, "version", json!(2)),
        edited(one, "update", json!([])),
    ];
    broker.publish(TOPIC, bad.concat().into_iter().chain(["x".repeat(2 << 20)]));
    for outcome in ["repeated", "other_model", "other_version", "malformed", "oversized"] {
        wait_until(outcome, || metrics(&hub).contains(&format!("\"{outcome}\"}} 1\n")));
    }
    broker.stop();
    broker.start();
    online(2);
    hub.wait_for("works again");
    play(&broker, &hub, 1, 1, 2 * quarter);
    drop(hub);
    wait_until("the will", || {
        messages(&subscriber, "sagoma/hubs/main/available").last().unwrap() == "offline"
    });
    let hub = start_hub();
    wait_until("the hub", || {
        messages(&subscriber, "sagoma/hubs/main/available").last().unwrap() == "online"
    });
    play(&broker, &hub, 2, 1, quarter);
    // The node restarts.
    play(&broker, &hub, 3, 2, quarter + quarters[3].len());
    subscriber.wait_for(r#"sagoma/events {"event":"end""#);
    let mut events = messages(&subscriber, "sagoma/events");
    events.retain(|event| event["action"] == "wave");
    assert!(outline(&events) == EVENTS[2..] && events[0]["id"] == events[1]["id"], "{events:?}");
}
