//! What a site can bear: live cameras in one process, simulated nodes at one hub, faults, and a day
//! of video. It runs the `sagoma` command, `ffmpeg` and `mosquitto`, and needs Linux.
//!
//! ```sh
//! cargo build --release && cargo bench --bench site -- cameras 32
//! ```

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rumqttc::{Client, MqttOptions, QoS};
use sagoma::io::{Output, VideoWriter};
use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{FrameBuf, Mask, Size};
use serde_json::{Value, json};
use tempfile::TempDir;

const FPS: f64 = 10.0;
/// Seconds of the rendered clip: a walk, and a wave for the rest.
const SECONDS: f64 = 12.0;
/// Of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    trial: Trial,
    /// A model with the action `wave` [default: the demo's]
    #[arg(long, global = true)]
    model: Option<PathBuf>,
    /// A clip to loop [default: a rendered one]
    #[arg(long, global = true)]
    clip: Option<PathBuf>,
    /// Given by `cargo bench`
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(clap::Subcommand)]
enum Trial {
    /// Frames dropped and processor time, with so many live 360p H.264 cameras
    Cameras { count: usize },
    /// The delay of events, with so many simulated cameras at one hub
    Hub { count: usize },
    /// Recovery when a node, the broker and the hub are killed in the middle of an action
    Faults,
    /// Resident memory over so many hours of video, played fast
    Memory { hours: f64 },
}

fn main() -> Result<()> {
    let Arguments { trial, model, clip, .. } = Arguments::parse();
    let bench = Bench { folder: tempfile::tempdir()?, clip };
    match model {
        Some(model) => drop(std::fs::copy(model, bench.path("demo.sagoma"))?),
        None => ensure!(bench.sagoma("demo -q -o .")?.status()?.success()),
    }
    match trial {
        Trial::Cameras { count } => bench.cameras(count),
        Trial::Hub { count } => bench.hub(count),
        Trial::Faults => bench.faults(),
        Trial::Memory { hours } => bench.memory(hours),
    }
}

/// A child that is killed when dropped, and its lines with the times at which they came.
struct Process(Child, Arc<Mutex<Vec<(Instant, Value)>>>);

impl Process {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child =
            command.stdout(Stdio::piped()).spawn().with_context(|| format!("{command:?}"))?;
        let (output, lines) = (
            BufReader::new(child.stdout.take().context("no pipe")?),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let kept = Arc::clone(&lines);
        let values = output
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| serde_json::from_str(&line).ok());
        std::thread::spawn(move || {
            values.for_each(|value| kept.lock().unwrap().push((Instant::now(), value)))
        });
        Ok(Self(child, lines))
    }

    fn lines(&self) -> Vec<(Instant, Value)> {
        self.1.lock().unwrap().clone()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The processor seconds of a process, and of its living children.
fn processor_seconds(process: &Process) -> [f64; 2] {
    let mut seconds = [0.0; 2];
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let stat = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        let fields = Vec::from_iter(stat.rsplit(')').next().unwrap_or_default().split_whitespace());
        let number =
            |index: usize| fields.get(index).and_then(|field| field.parse().ok()).unwrap_or(0.0);
        let ids = [entry.file_name().to_string_lossy().parse().unwrap_or(0.0), number(1)];
        if let Some(which) = ids.iter().position(|&id| id == f64::from(process.0.id())) {
            seconds[which] += (number(11) + number(12)) / TICKS_PER_SECOND;
        }
    }
    seconds
}

/// The sum of the series whose lines start with `name`.
fn metric(port: u16, name: &str) -> f64 {
    let page = TcpStream::connect(("127.0.0.1", port)).and_then(|mut stream| {
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        std::io::read_to_string(stream)
    });
    let value = |line: &str| {
        line.strip_prefix("sagoma_")?.strip_prefix(name)?.rsplit(' ').next()?.parse::<f64>().ok()
    };
    page.unwrap_or_default().lines().filter_map(value).fold(0.0, |sum, value| sum + value)
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

fn sleep_until(origin: Instant, seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds).saturating_sub(origin.elapsed()));
}

/// The seconds until `holds`.
fn wait(mut holds: impl FnMut() -> bool) -> Result<f64> {
    let begun = Instant::now();
    while !holds() {
        ensure!(begun.elapsed().as_secs() < 120, "it did not happen in two minutes");
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(begun.elapsed().as_secs_f64())
}

struct Bench {
    folder: TempDir,
    clip: Option<PathBuf>,
}

impl Bench {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments.split(' ')).current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// The command of the same profile as this benchmark.
    fn sagoma(&self, arguments: &str) -> Result<Command> {
        let beside =
            std::env::current_exe()?.ancestors().nth(2).context("no target folder")?.join("sagoma");
        Ok(self.command(beside, arguments))
    }

    fn site(&self, text: &str) -> Result<()> {
        Ok(std::fs::write(
            self.path("site.toml"),
            format!("defaults.model = 'demo.sagoma'\n{text}"),
        )?)
    }

    fn broker(&self, port: u16) -> Result<Process> {
        std::fs::write(
            self.path("conf"),
            format!(
                "listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\nlog_dest none"
            ),
        )?;
        let broker = Process::start(&mut self.command("mosquitto", "-c conf"))?;
        wait(|| TcpStream::connect(("127.0.0.1", port)).is_ok()).map(|_| broker)
    }

    /// Writes `clip.y4m`: a walk, and then a wave.
    fn render(&self, size: Size, seconds: f64, as_masks: bool) -> Result<()> {
        let actor = Actor::new(Figure::from_seed(7)).facing(20.0).then(Action::Walk, 3.0);
        let scene = Scene::new(7, vec![actor.then(Action::Wave, seconds - 3.0).centred()]);
        let mut film = scene.film(&Camera { size, ..Camera::default() })?;
        let mut video = VideoWriter::create(&Output::new(self.path("clip.y4m")))?;
        let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
        for time in scene.times(FPS) {
            film.render(time, &mut frame, &mut mask);
            if as_masks {
                mask.paint_into(&mut frame);
            }
            video.write(&frame.view(), time)?;
        }
        Ok(video.finish()?)
    }

    /// Converts the given clip or a rendered one, with ffmpeg's `options` for the output.
    fn convert(&self, size: Size, options: &str) -> Result<()> {
        let source = match &self.clip {
            Some(clip) => clip.canonicalize()?,
            None => self.render(size, SECONDS, false).map(|()| self.path("clip.y4m"))?,
        };
        let mut ffmpeg = self.command("ffmpeg", "-v error -i");
        let output = format!("-an -r {FPS} -s {size} -pix_fmt yuv420p {options}");
        ensure!(ffmpeg.arg(source).args(output.split(' ')).status()?.success());
        Ok(())
    }

    /// Serves `pieces` in a loop, one each frame, after `header`, to each connection.
    fn camera_server(header: Vec<u8>, pieces: Vec<Vec<u8>>) -> Result<u16> {
        let (listener, stream, epoch) =
            (TcpListener::bind("127.0.0.1:0")?, Arc::new((header, pieces)), Instant::now());
        let port = listener.local_addr()?.port();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let stream = Arc::clone(&stream);
                std::thread::spawn(move || -> std::io::Result<()> {
                    let ((header, pieces), begun) = (&*stream, Instant::now());
                    // H.264 must start at its key frame, and raw video goes on in real time.
                    let first = if header.is_empty() {
                        0
                    } else {
                        (epoch.elapsed().as_secs_f64() * FPS) as usize
                    };
                    connection.write_all(header)?;
                    pieces.iter().cycle().skip(first).zip(0..).try_for_each(|(piece, frame)| {
                        sleep_until(begun, f64::from(frame) / FPS);
                        connection.write_all(piece)
                    })
                });
            }
        });
        Ok(port)
    }

    fn cameras(&self, count: usize) -> Result<()> {
        const MEASURED: f64 = 20.0;
        const DELIMITER: [u8; 5] = [0, 0, 0, 1, 9];
        self.convert(Size::new(640, 360), "-b:v 500k -g 20 -bf 0 -x264-params aud=1 clip.h264")?;
        let stream = std::fs::read(self.path("clip.h264"))?;
        let mut starts =
            Vec::from_iter((0..stream.len()).filter(|&at| stream[at..].starts_with(&DELIMITER)));
        starts.push(stream.len());
        let port = Self::camera_server(
            Vec::new(),
            starts.windows(2).map(|ends| stream[ends[0]..ends[1]].into()).collect(),
        )?;
        self.site(&String::from_iter(
            (0..count).map(|n| format!("cameras.c{n}.source = 'tcp://127.0.0.1:{port}'\n")),
        ))?;
        let metrics = free_port()?;
        let serve = Process::start(
            &mut self.sagoma(&format!("serve site.toml -q --json --metrics {metrics}"))?,
        )?;
        wait(|| metric(metrics, "camera_online") == count as f64)?;
        sleep_until(Instant::now(), 5.0);
        let sample = || {
            (
                metric(metrics, "frames_total"),
                metric(metrics, "frames_dropped"),
                processor_seconds(&serve),
            )
        };
        let (before, begun) = (sample(), Instant::now());
        sleep_until(begun, MEASURED);
        let (after, seconds) = (sample(), begun.elapsed().as_secs_f64());
        let (frames, dropped) = (after.0 - before.0, after.1 - before.1);
        let own = 1e3 * (after.2[0] - before.2[0]) / frames;
        let decoding = 1e3 * (after.2[1] - before.2[1]) / (frames + dropped);
        println!(
            "{count} cameras: {:.1} frames a second each, {dropped} dropped, {} events",
            frames / seconds / count as f64,
            serve.lines().len()
        );
        println!(
            "Processor time for a frame: {own:.2} ms in sagoma and {decoding:.2} ms in ffmpeg, or {:.0} cameras on two cores",
            2e3 / FPS / (own + decoding)
        );
        Ok(())
    }

    fn hub(&self, count: usize) -> Result<()> {
        const CAMERAS_PER_NODE: usize = 100;
        let (port, metrics) = (free_port()?, free_port()?);
        let (broker, mut site) =
            (self.broker(port)?, format!("mqtt.url = 'mqtt://127.0.0.1:{port}'\n"));
        self.render(Size::new(320, 180), SECONDS, true)?;
        self.site(&format!("{site}cameras.real = {{ source = 'clip.y4m', node = 'n' }}"))?;
        let subscriber = Process::start(&mut self.command(
            "mosquitto_sub",
            &format!("-h 127.0.0.1 -p {port} -t sagoma/hubs/+/scores/+"),
        ))?;
        ensure!(self.sagoma("serve site.toml -q --node n")?.status()?.success());
        wait(|| {
            subscriber.lines().iter().any(|(_, message)| message["update"]["news"] == "ended")
        })?;
        let mut recorded =
            Vec::from_iter(subscriber.lines().into_iter().map(|(_, message)| message));
        drop((subscriber, recorded.pop()));
        recorded.iter_mut().for_each(|message| {
            (message["update"]["live"], message["age"]) = (json!(true), json!(0))
        });
        let seconds = |message: &Value| message["update"]["time"].as_f64().unwrap_or(0.0) / 1e9;

        (0..count)
            .try_for_each(|n| writeln!(site, "cameras.c{n} = {{ source = 'none', node = 'n' }}"))?;
        self.site(&format!("defaults.offline_after = 999\n{site}"))?;
        let hub = Process::start(
            &mut self.sagoma(&format!("serve site.toml -q --hub --metrics {metrics}"))?,
        )?;
        let events = Process::start(
            &mut self.command("mosquitto_sub", &format!("-h 127.0.0.1 -p {port} -t sagoma/events")),
        )?;
        let nodes = Vec::from_iter((0..count.div_ceil(CAMERAS_PER_NODE)).map(|node| {
            let (client, mut connection) =
                Client::new(MqttOptions::new(format!("n{node}"), "127.0.0.1", port), 1000);
            connection.eventloop.network_options.set_tcp_nodelay(true);
            std::thread::spawn(move || connection.iter().take_while(Result::is_ok).count());
            client
        }));
        sleep_until(Instant::now(), 6.0 + count as f64 / 500.0);

        // The cameras start one after another over two seconds, and each message is sent on time.
        let offset = |camera: usize| 2.0 * camera as f64 / count as f64;
        let payloads =
            Vec::from_iter(recorded.iter().map(|message| (seconds(message), message.to_string())));
        let mut schedule = Vec::from_iter((0..count).flat_map(|camera| {
            payloads.iter().map(move |(at, text)| (at + offset(camera), camera, text))
        }));
        schedule.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (begun, before) =
            (Instant::now(), [&hub, &broker].map(|process| processor_seconds(process)[0]));
        for &(at, camera, text) in &schedule {
            sleep_until(begun, at);
            nodes[camera / CAMERAS_PER_NODE].publish(
                format!("sagoma/hubs/main/scores/c{camera}"),
                QoS::AtLeastOnce,
                false,
                text.clone(),
            )?;
        }
        sleep_until(Instant::now(), 2.0);
        let delay = |(arrived, event): &(Instant, Value)| {
            let camera: usize = event["camera_name"].as_str()?[1..].parse().ok()?;
            Some(
                1e3 * ((*arrived - begun).as_secs_f64()
                    - offset(camera)
                    - event["time"].as_f64()?),
            )
        };
        let mut delays = Vec::from_iter(events.lines().iter().filter_map(delay));
        delays.sort_by(f64::total_cmp);
        ensure!(!delays.is_empty(), "there were no events");
        let [median, high, most] =
            [0.5, 0.99, 1.0].map(|share| delays[(share * (delays.len() - 1) as f64) as usize]);
        let accepted = metric(metrics, "hub_messages_total{outcome=\"accepted");
        println!(
            "{count} cameras: {accepted} of {} messages taken, {} events",
            schedule.len(),
            delays.len()
        );
        println!(
            "From scores to a subscriber: median {median:.0} ms, 99% {high:.0} ms, most {most:.0} ms"
        );
        let [hub, broker] = [(&hub, before[0]), (&broker, before[1])]
            .map(|(process, before)| 1e6 * (processor_seconds(process)[0] - before) / accepted);
        println!(
            "Processor time for a message: {hub:.0} µs in the hub and {broker:.0} µs in the broker"
        );
        Ok(())
    }

    fn faults(&self) -> Result<()> {
        const SIZE: Size = Size::new(160, 90);
        self.render(SIZE, 120.0, true)?;
        let video = std::fs::read(self.path("clip.y4m"))?;
        let (header, frames) =
            video.split_at(1 + video.iter().position(|&byte| byte == b'\n').context("no header")?);
        let camera = Self::camera_server(
            header.into(),
            frames.chunks("FRAME\n".len() + SIZE.area()).map(Vec::from).collect(),
        )?;
        let (port, metrics) = (free_port()?, free_port()?);
        let cameras = [("left", "hall", "a"), ("right", "hall", "b"), ("one", "one", "a"), ("other", "other", "b")]
            .map(|(name, scene, node)| format!("cameras.{name} = {{ source = 'tcp://127.0.0.1:{camera}', scene = '{scene}', node = '{node}' }}\n"));
        self.site(&format!("mqtt.url = 'mqtt://127.0.0.1:{port}'\n{}", cameras.concat()))?;
        let node = |name: &str| {
            Process::start(&mut self.sagoma(&format!("serve site.toml -q --node {name}"))?)
        };
        let start_hub = || {
            Process::start(
                &mut self
                    .sagoma(&format!("serve site.toml -q --json --hub --metrics {metrics}"))?,
            )
        };
        let (broker, hub, first, _second) =
            (self.broker(port)?, start_hub()?, node("a")?, node("b")?);
        let flowing = || {
            let count = || metric(metrics, "hub_messages_total{outcome=\"accepted");
            let before = count();
            sleep_until(Instant::now(), 0.5);
            // More than two cameras give in half a second.
            count() - before >= 9.0 && metric(metrics, "camera_online") == 4.0
        };
        let pause = |seconds| sleep_until(Instant::now(), seconds);
        wait(|| hub.lines().iter().filter(|(_, event)| event["action"] == "wave").count() >= 3)?;
        pause(5.0);
        let earlier = hub.lines().len();

        drop(first);
        pause(2.0);
        let _first = node("a")?;
        println!("A node killed: all cameras are heard {:.1} s after its start", wait(flowing)?);
        pause(8.0);
        drop(broker);
        pause(4.0);
        let _broker = self.broker(port)?;
        println!("The broker killed: {:.1} s", wait(flowing)?);
        pause(8.0);
        let mut events = hub.lines().split_off(earlier);
        drop(hub);
        pause(4.0);
        let hub = start_hub()?;
        println!("The hub killed: {:.1} s", wait(flowing)?);
        pause(8.0);
        events.extend(hub.lines());
        println!("Events while the three waves went on, of which none is wanted: {}", events.len());
        events.iter().for_each(|(_, event)| println!("{event}"));
        Ok(())
    }

    fn memory(&self, hours: f64) -> Result<()> {
        const SAMPLES: usize = 8;
        self.convert(Size::new(160, 90), "small.y4m")?;
        let video = std::fs::read(self.path("small.y4m"))?;
        let (header, frames) =
            video.split_at(1 + video.iter().position(|&byte| byte == b'\n').context("no header")?);
        let frames = frames.chunks("FRAME\n".len() + 160 * 90 * 3 / 2);
        let alarm = "[[alarms]]\nsnapshot = true\n[archive]\nsnapshots = 'saved'\nmegabytes = 1";
        self.site(&format!("defaults.still_down = 5\ndefaults.still_down_actions = ['wave']\ncameras.c.source = '-'\n{alarm}"))?;
        let mut serve =
            Process::start(self.sagoma("serve site.toml -q --json")?.stdin(Stdio::piped()))?;
        let (mut pipe, mut frames) = (serve.0.stdin.take().context("no pipe")?, frames.cycle());
        pipe.write_all(header)?;
        for sample in 1..=SAMPLES {
            frames
                .by_ref()
                .take((hours * 3600.0 * FPS) as usize / SAMPLES)
                .try_for_each(|frame| pipe.write_all(frame))?;
            let status = std::fs::read_to_string(format!("/proc/{}/status", serve.0.id()))?;
            let resident = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))
                .unwrap_or_default()
                .trim();
            println!(
                "{:5.1} h: {resident}, after {} events",
                hours * sample as f64 / SAMPLES as f64,
                serve.1.lock().unwrap().len()
            );
        }
        Ok(())
    }
}
