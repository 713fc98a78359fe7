//! The rules and sinks of `watch`.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use super::servers::*;
use super::*;

pub(crate) const SCRIPT: [Action; 3] = [Action::Walk, Action::Wave, Action::Wave];
pub(crate) const EVENTS: [&str; 4] = ["start walk", "end walk", "start wave", "end wave"];

/// A folder with that script as `a.y4m`.
pub(crate) fn with_clip() -> Folder {
    let folder = Folder::new();
    folder.stranger("a.y4m", &SCRIPT, Kind::Masks);
    folder
}

#[test]
fn a_webhook_gets_each_event_once_and_in_order_despite_failures() {
    let (folder, receiver) = (with_clip(), Receiver::start(&[503, 500]));
    folder.write("secret", "hunter/2\n");
    let url = format!("http://ann:{{file:secret}}@127.0.0.1:{}/hunter?k=hunter", receiver.port);
    let (stdout, stderr) = folder.run(&format!("watch @/model a.y4m --json --webhook {url}"));
    let events = receiver.events();
    assert_eq!(outline(&events), EVENTS);
    assert!(events.iter().all(|event| lines(&stdout).contains(event)));
    assert!(events[0]["id"] == events[1]["id"] && events[1]["id"] != events[2]["id"]);
    assert!(
        events[0]["reported_at"].as_str().unwrap().ends_with('Z')
            && events[0]["camera_name"] == "a"
    );
    assert_eq!(receiver.posts.lock().unwrap()[0].1, "Basic YW5uOmh1bnRlci8y");
    assert!(stderr.contains("503") && !stderr.contains("hunter"), "{stderr}");
}

#[test]
fn rules_choose_what_is_sent() {
    let folder = with_clip();
    let sent = |rules: &str| {
        let receiver = Receiver::start(&[]);
        folder.run(&format!(
            "watch @/model a.y4m --webhook http://127.0.0.1:{} {rules}",
            receiver.port
        ));
        receiver.events()
    };
    assert_eq!(outline(&sent("--actions WAVE --send start")), ["start wave"]);
    let zones = "--zone ceiling=0,0,1,0.2 --zone floor=0,0.2,1,0.2,1,1,0,1";
    assert!(sent(&format!("{zones} --in-zones ceiling")).is_empty());
    assert_eq!(sent(&format!("{zones} --in-zones floor"))[3]["zones"], json!(["floor"]));
    let still = sent("--still-down 3 --still-down-actions wave --send still-down");
    assert_eq!(outline(&still), ["still-down wave"]);
    assert!(
        (3.0..3.3)
            .contains(&(still[0]["time"].as_f64().unwrap() - still[0]["start"].as_f64().unwrap()))
    );
    for wrong in [
        "--actions fal",
        "--in-zones bed",
        "--still-down 9",
        "--exec no-such-program",
        "--mqtt host",
    ] {
        folder.refusal(&format!("watch @/model a.y4m {wrong}"), 2);
    }
}

#[test]
fn a_sink_that_never_answers_stalls_nothing_and_its_loss_is_said() {
    let (folder, silent) = (with_clip(), TcpListener::bind("127.0.0.1:0").unwrap());
    let arguments =
        format!("watch @/model a.y4m --json --webhook http://{}", silent.local_addr().unwrap());
    let output = folder.sagoma(&arguments).output().unwrap();
    let (stdout, stderr) = printed(&output);
    assert_eq!(outline(&lines(&stdout)), EVENTS);
    assert!(output.status.code() == Some(1) && stderr.contains(r#""undelivered":4"#), "{stderr}");
}

#[test]
#[cfg(unix)]
fn a_program_gets_json_and_no_shell_reads_its_arguments() {
    let folder = with_clip();
    succeed({
        let mut command = folder.sagoma("watch @/model a.y4m --exec");
        command.arg("tee -a 'got $HOME; x'");
        command
    });
    assert_eq!(outline(&lines(&folder.text("got $HOME; x"))), EVENTS);
}

#[test]
fn a_snapshot_and_a_clip_show_the_action_and_the_seconds_before() {
    let folder = with_clip();
    let saving = "--snapshots saved --clips saved --clip-format y4m --clip-before 1 --actions wave";
    let events = folder.json(&format!("watch @/model a.y4m {saving}"));
    let [start, end] = Vec::from_iter(events.iter().filter(|event| event["action"] == "wave"))[..]
    else {
        panic!()
    };
    assert_eq!((&start["clip"], &start["snapshot"]), (&end["clip"], &end["snapshot"]));
    assert_eq!(folder.frames(start["snapshot"].as_str().unwrap())[0].size(), SIZE);
    let expected = 10.0 * (6.0 - start["start"].as_f64().unwrap() + 1.0);
    let frames = folder.frames(start["clip"].as_str().unwrap()).len();
    assert!((frames as f64 - expected).abs() <= 1.5, "{frames} frames, not {expected}");
    assert_eq!(std::fs::read_dir(folder.path("saved")).unwrap().count(), 2);
}

#[test]
fn a_camera_that_goes_silent_is_an_event_and_so_is_its_return() {
    let (folder, receiver) = (with_clip(), Receiver::start(&[]));
    let arguments = format!(
        "watch @/model - --offline-after 1 --send offline,online --webhook http://127.0.0.1:{}",
        receiver.port
    );
    let mut watch = Background::start(folder.sagoma(&arguments).stdin(Stdio::piped()));
    wait_until("the silence", || !receiver.events().is_empty());
    watch.feed(&std::fs::read(folder.path("a.y4m")).unwrap());
    assert_eq!(watch.finish(), Some(0));
    let events = receiver.events();
    assert!(outline(&events[..2]) == ["offline", "online"] && events[0]["id"] == events[1]["id"]);
}

#[test]
#[ignore = "needs mosquitto"]
fn mqtt_has_events_states_discovery_and_a_last_will() {
    let (folder, broker) = (with_clip(), Mosquitto::new(""));
    let subscriber = broker.subscribe();
    let arguments =
        format!("watch @/model - --names door --offline-after 999 --mqtt {}", broker.url());
    let mut watch = Background::start(folder.sagoma(&arguments).stdin(Stdio::piped()));
    watch.feed(&std::fs::read(folder.path("a.y4m")).unwrap());
    wait_until("the wave", || {
        messages(&subscriber, "sagoma/cameras/door/state").iter().any(|s| s["action"] == "wave")
    });
    wait_until("the events", || outline(&messages(&subscriber, "sagoma/events")) == EVENTS[..3]);
    drop(watch);
    subscriber.wait_for("sagoma/available offline");

    let latecomer = broker.subscribe();
    let config = "homeassistant/binary_sensor/sagoma_door/action_wave/config";
    ["sagoma/available offline", "sagoma/cameras/door/state", config]
        .iter()
        .for_each(|text| latecomer.wait_for(text));
    let config = &messages(&latecomer, config)[0];
    let state = &messages(&latecomer, config["state_topic"].as_str().unwrap())[0];
    assert_eq!(
        *state,
        json!({ "online": true, "people": 1, "action": "wave", "actions": ["wave"], "still_down": false })
    );
    assert_eq!(
        messages(&subscriber, config["availability_topic"].as_str().unwrap()),
        ["online", "offline"]
    );
}

#[test]
#[ignore = "needs mosquitto"]
fn a_broker_that_is_stopped_for_30_seconds_gets_every_event() {
    let (folder, mut broker) = (with_clip(), Mosquitto::new(""));
    let subscriber = broker.subscribe();
    let arguments = format!("watch @/model - --send start,end --mqtt {}", broker.url());
    let mut watch = Background::start(folder.sagoma(&arguments).stdin(Stdio::piped()));
    subscriber.wait_for("sagoma/available online");
    broker.stop();
    watch.feed(&std::fs::read(folder.path("a.y4m")).unwrap());
    watch.child.stdin = None;
    std::thread::sleep(Duration::from_secs(30));
    broker.start();
    assert_eq!(watch.finish(), Some(0));
    wait_until("the events", || outline(&messages(&subscriber, "sagoma/events")) == EVENTS);
}

#[test]
#[ignore = "needs mosquitto and openssl"]
fn tls_is_verified() {
    let (folder, port) = (with_clip(), free_port());
    let subject =
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let make = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert {subject}"
    );
    succeed({
        let mut command = Command::new("openssl");
        command.args(make.split(' ')).current_dir(&folder.0);
        command
    });
    let [key, cert] = ["key", "cert"].map(|name| folder.path(name).display().to_string());
    let broker =
        Mosquitto::new(&format!("listener {port} 127.0.0.1\nkeyfile {key}\ncertfile {cert}"));
    let (subscriber, login) = (broker.subscribe(), format!("ann:hunter2@127.0.0.1:{port}"));
    for sink in [format!("--mqtt mqtts://{login}"), format!("--webhook https://{login}")] {
        let watch = Background::start(&mut folder.sagoma(&format!("watch @/model a.y4m {sink}")));
        watch.wait_for("certificate");
        assert!(
            !watch.stderr().contains("hunter2")
                && messages(&subscriber, "sagoma/events").is_empty()
        );
    }
    folder.run(&format!("watch @/model a.y4m --mqtt mqtts://{login} --ca-file cert"));
    wait_until("the events", || outline(&messages(&subscriber, "sagoma/events")) == EVENTS);
}
