//! Several sources at once, and live ones served by ffmpeg on loopback.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::thread::sleep;

use sagoma_io::{FeedSettings, Source};
use tempfile::tempdir;

use super::*;

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn source(port: u16) -> Source {
    Source::parse(format!("http://viewer:hunter2@127.0.0.1:{port}/live"))
}

/// An HTTP server, stopped when dropped.
struct Server(Child);

impl Server {
    fn start(port: u16) -> Self {
        Self::of(port, "testsrc=64x48:r=50 -g 5 -f mpegts")
    }

    fn of(port: u16, video: &str) -> Self {
        let stream =
            format!("-v quiet -nostdin -re -f lavfi -i {video} -flush_packets 1 -listen 1");
        let mut command = Command::new("ffmpeg");
        command.args(stream.split(' ')).arg(format!("http://127.0.0.1:{port}/live"));
        let server = Self(command.stdout(Stdio::null()).spawn().unwrap());
        // It serves one client, so the table of sockets is asked rather than the server.
        let (listening, begun) = (format!(":{port:04X} 00000000:0000 0A"), Instant::now());
        while !std::fs::read_to_string("/proc/net/tcp").unwrap().contains(&listening)
            && clients_of(port) == 0
        {
            assert!(begun.elapsed() < DEADLINE, "the server did not start");
            sleep(Duration::from_millis(10));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn next_loss(feeds: &mut Feeds) -> (usize, String) {
    until(feeds, |arrival| match arrival {
        Arrival::Lost { camera, cause } => Some((camera, format!("{cause} {cause:?}"))),
        _ => None,
    })
}

/// The connections that the server on `port` has accepted, and whose client is still there.
fn clients_of(port: u16) -> usize {
    let table = std::fs::read_to_string("/proc/net/tcp").unwrap();
    let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row[1].ends_with(&format!(":{port:04X}")) && row[3] == "01").count()
}

#[test]
fn files_are_merged_by_time_and_lose_nothing() {
    let folder = tempdir().unwrap();
    let sources = [("a.gif", 25.0, 100), ("b.y4m", 10.0, 20)].map(|(name, fps, frames)| {
        write(
            &folder.path().join(name),
            fps,
            (0..frames).map(|_| disc(Size::new(8, 8), 0).to_frame()),
        );
        Source::parse(folder.path().join(name))
    });
    let mut feeds = Feeds::open(&sources, &FeedSettings::default()).unwrap();
    let (mut frame, mut times, mut ended) = (FrameBuf::default(), vec![], vec![]);
    while let Some(arrival) = feeds.read(&mut frame) {
        match arrival {
            Arrival::Frame { time, .. } => times.push(time),
            Arrival::Ended { camera, error } => ended.push((camera, error.is_none())),
            _ => {}
        }
    }
    assert!(times.len() == 120 && times.is_sorted());
    assert_eq!((ended, feeds.dropped()), (vec![(1, true), (0, true)], vec![0, 0]));
    let crowd = vec![sources[0].clone(); 65];
    assert!(matches!(
        Feeds::open(&crowd, &FeedSettings::default()),
        Err(Error::SourceCount { .. })
    ));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_camera_that_drops_out_comes_back_while_the_other_goes_on() {
    let ports = [free_port(), free_port()];
    let [first, _second] = ports.map(Server::start);
    let settings = FeedSettings { retry: Duration::from_millis(200), ..Default::default() };
    let mut feeds = Feeds::open(&ports.map(source), &settings).unwrap();
    next_time(&mut feeds, 0);
    next_time(&mut feeds, 1);

    drop(first);
    let (camera, cause) = next_loss(&mut feeds);
    assert!(camera == 0 && cause.contains("viewer:***@") && !cause.contains("hunter2"), "{cause}");
    let outage = next_time(&mut feeds, 1);
    while next_time(&mut feeds, 1) < outage + 1.0 {}

    let _first = Server::start(ports[0]);
    until(&mut feeds, |arrival| matches!(arrival, Arrival::Restored { camera: 0 }).then_some(()));
    assert!(next_time(&mut feeds, 0) > outage, "time goes on through the outage");
    assert_eq!(ports.map(clients_of), [1, 1]);
    drop(feeds);
    let begun = Instant::now();
    while ports.map(clients_of) != [0, 0] {
        assert!(begun.elapsed() < DEADLINE, "a connection outlives its reader");
        sleep(Duration::from_millis(10));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_slow_reader_gets_recent_frames_and_a_count_of_the_rest() {
    let port = free_port();
    let _server = Server::start(port);
    let mut feeds = Feeds::open(&[source(port)], &FeedSettings::default()).unwrap();
    let (before, begun) = (next_time(&mut feeds, 0), Instant::now());
    while feeds.dropped()[0] < 50 && begun.elapsed() < DEADLINE {
        sleep(Duration::from_millis(50));
    }
    assert!(next_time(&mut feeds, 0) >= before.max(1.0));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_server_that_refuses_or_says_nothing_is_an_error() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (port, timeout, expected) in [
        (free_port(), DEADLINE, "Connection refused"),
        (silent.local_addr().unwrap().port(), Duration::from_millis(500), "silent for 0.5 s"),
    ] {
        let mut feeds =
            Feeds::open(&[source(port)], &FeedSettings { timeout, ..Default::default() }).unwrap();
        let error = until(&mut feeds, |arrival| match arrival {
            Arrival::Ended { error, .. } => error,
            _ => None,
        });
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_without_times_is_timed_by_its_arrival() {
    let port = free_port();
    let _server = Server::of(port, "testsrc=64x48:r=5 -f mpjpeg");
    let mut feeds = Feeds::open(&[source(port)], &FeedSettings::default()).unwrap();
    // At the 25 frames a second that ffmpeg assumes, a second would take 26 frames.
    let frames = (1..).take_while(|_| next_time(&mut feeds, 0) < 1.0).count();
    assert!(frames < 24, "{frames}");
}
