//! A real broker and a real HTTP server on loopback, and programs that run in the background.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;

/// Far longer than anything takes, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let begun = Instant::now();
    while !holds() {
        assert!(begun.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub(crate) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A program whose output is collected as it comes. It is killed when dropped.
pub(crate) struct Background {
    pub(crate) child: Child,
    /// Standard output and standard error.
    printed: [Arc<Mutex<String>>; 2],
}

impl Background {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pipes: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        let printed = pipes.map(|pipe| {
            let text = Arc::new(Mutex::new(String::new()));
            let (shared, lines) = (Arc::clone(&text), BufReader::new(pipe).lines());
            std::thread::spawn(move || {
                lines
                    .map_while(Result::ok)
                    .for_each(|line| *shared.lock().unwrap() += &(line + "\n"))
            });
            text
        });
        Self { child, printed }
    }

    pub(crate) fn stdout(&self) -> String {
        self.printed[0].lock().unwrap().clone()
    }

    pub(crate) fn stderr(&self) -> String {
        self.printed[1].lock().unwrap().clone()
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, text: &str) {
        wait_until(text, || self.stdout().contains(text) || self.stderr().contains(text));
    }

    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub(crate) fn signal(&self, name: &str) {
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", self.child.id())])
            .status()
            .unwrap();
    }

    /// Closes its input, and waits for its exit code and the last of its output.
    pub(crate) fn finish(&mut self) -> Option<i32> {
        self.child.stdin = None;
        wait_until("the end", || self.child.try_wait().unwrap().is_some());
        wait_until("the output", || self.printed.iter().all(|text| Arc::strong_count(text) == 1));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            eprintln!("{}{}", self.stdout(), self.stderr());
        }
    }
}

/// A `mosquitto` that keeps its sessions through a restart.
pub(crate) struct Mosquitto {
    pub(crate) port: u16,
    folder: Folder,
    process: Option<Background>,
}

impl Mosquitto {
    /// `settings` follow those of its plain listener.
    pub(crate) fn new(settings: &str) -> Self {
        let (port, folder) = (free_port(), Folder::new());
        let persistence =
            format!("persistence true\npersistence_location {}/", folder.0.path().display());
        // Started as root, it would change to a user who cannot read the folder.
        let general =
            format!("user root\nallow_anonymous true\nmax_queued_messages 0\n{persistence}");
        folder.write("conf", format!("{general}\nlistener {port} 127.0.0.1\n{settings}\n"));
        let mut broker = Self { port, folder, process: None };
        broker.start();
        broker
    }

    pub(crate) fn url(&self) -> String {
        format!("mqtt://127.0.0.1:{}", self.port)
    }

    pub(crate) fn start(&mut self) {
        let program = ["/usr/sbin/mosquitto"].into_iter().find(|path| Path::new(path).exists());
        let mut command = Command::new(program.unwrap_or("mosquitto"));
        self.process = Some(Background::start(command.arg("-c").arg(self.folder.path("conf"))));
        wait_until("the broker", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub(crate) fn stop(&mut self) {
        let mut process = self.process.take().unwrap();
        process.signal("TERM");
        process.finish();
    }

    fn client(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string(), "-q", "1"]);
        command
    }

    /// Prints each message of every topic as `topic payload`.
    pub(crate) fn subscribe(&self) -> Background {
        let session = ["-v", "-t", "#", "-c", "-i", &format!("test{}", free_port())];
        let subscriber = Background::start(self.client("mosquitto_sub").args(session));
        assert!(
            self.client("mosquitto_pub")
                .args(["-r", "-t", "ready", "-m", "now"])
                .status()
                .unwrap()
                .success()
        );
        subscriber.wait_for("ready now");
        subscriber
    }

    pub(crate) fn publish(&self, topic: &str, payloads: impl IntoIterator<Item = String>) {
        let mut command = self.client("mosquitto_pub");
        let mut publisher =
            Background::start(command.args(["-l", "-t", topic]).stdin(Stdio::piped()));
        payloads.into_iter().for_each(|payload| publisher.feed((payload + "\n").as_bytes()));
        assert_eq!(publisher.finish(), Some(0));
    }
}

/// The payloads that a subscriber has had on a topic.
pub(crate) fn messages(subscriber: &Background, topic: &str) -> Vec<Value> {
    let text = subscriber.stdout();
    let payloads = text.lines().filter_map(|line| line.strip_prefix(topic)?.strip_prefix(' '));
    payloads.map(|payload| serde_json::from_str(payload).unwrap_or(payload.into())).collect()
}

/// An HTTP server that keeps what is posted, with its `Authorization`.
pub(crate) struct Receiver {
    pub(crate) port: u16,
    pub(crate) posts: Arc<Mutex<Vec<(Value, String)>>>,
}

impl Receiver {
    /// It answers its first requests with `refusals`.
    pub(crate) fn start(refusals: &'static [u16]) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let (port, posts) =
            (server.server_addr().to_ip().unwrap().port(), Arc::<Mutex<Vec<_>>>::default());
        let kept = Arc::clone(&posts);
        std::thread::spawn(move || {
            let statuses = refusals.iter().copied().chain(std::iter::repeat(204));
            for (mut request, status) in server.incoming_requests().zip(statuses) {
                let login =
                    request.headers().iter().find(|header| header.field.equiv("Authorization"));
                let login = login.map(|header| header.value.to_string()).unwrap_or_default();
                let body = serde_json::from_reader(request.as_reader()).unwrap();
                kept.lock().unwrap().extend((status == 204).then_some((body, login)));
                request.respond(tiny_http::Response::empty(status)).unwrap();
            }
        });
        Self { port, posts }
    }

    pub(crate) fn events(&self) -> Vec<Value> {
        self.posts.lock().unwrap().iter().map(|(body, _)| body.clone()).collect()
    }
}

/// `start walk`, `end walk`, `offline` and so on, without unknown actions.
pub(crate) fn outline(events: &[Value]) -> Vec<String> {
    let named = events.iter().filter(|event| event.get("action") != Some(&Value::Null));
    let words = |event: &Value| {
        Vec::from_iter(["event", "action"].iter().filter_map(|key| event[key].as_str())).join(" ")
    };
    named.map(words).collect()
}
