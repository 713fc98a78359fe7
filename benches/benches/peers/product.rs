//! The whole product: the streaming API, and the `sagoma` program from start to exit.
//!
//! The program's jobs need Linux: `taskset` holds each side to its cores, and `/proc` gives memory.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sagoma::io::{Clip, Dataset, ReadSettings};
use sagoma::{FrameBuf, Model, Size, Timestamp};
use sagoma_benches::data;
use sagoma_benches::peak_megabytes;
use sagoma_benches::peers::{Bench, Peer, succeed};

/// Cargo's scratch folder for benchmarks, inside the target folder.
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub(crate) fn run(bench: &mut Bench) -> Result<()> {
    watch_frames(bench)?;
    watch_empty_scene(bench)?;
    watch_file(bench)?;
    watch_for_long(bench)?;
    train(bench)?;
    for (name, set, flags) in [
        ("93 mask clips", "weizmann-masks", &[][..]),
        ("1,650 crops in MP4", "ixmas", &["--input", "crops"]),
    ] {
        bench.job(&format!("`sagoma evaluate`, {name}"), |job| {
            let (Setup { program, .. }, clips) = (Setup::get()?, data::path(set)?);
            let evaluate =
                || finish(pinned(program).args(["evaluate", "--no-cache"]).arg(&clips).args(flags));
            job.without_avx2().run(|watch| {
                let peak = watch.time(evaluate)?;
                watch.note(format!("peak {peak:.0} MB"));
                Ok(())
            })
        })?;
    }
    bench.job("`sagoma predict`, one GIF of 84 frames", |job| {
        let Setup { program, model } = Setup::get()?;
        let clip = data::path("weizmann-masks/bend/daria_bend.gif")?;
        let predict = || finish(pinned(program).arg("predict").args([model, &clip]));
        job.run(|watch| watch.time(predict).map(drop))
    })
}

/// On one core, where the time taken is also the processor time with ffmpeg's counted.
fn train(bench: &mut Bench) -> Result<()> {
    for set in ["ucf-exercises", "urfall"] {
        bench.job(&format!("`sagoma train {set}`"), |job| {
            let (Setup { program, .. }, entries) =
                (Setup::get()?, Dataset::open(data::path(set)?)?.entries);
            let clips = Vec::from_iter(entries.iter().map(|entry| &entry.path));
            let peer =
                Peer::new("ffmpeg decoding each clip", "product.decode").value("clips", &clips);
            job.on_one_thread().without_avx2().against(peer).run(|watch| {
                let cache = tempfile::tempdir()?;
                let train = || {
                    let mut command = pinned(program);
                    command.env("SAGOMA_CACHE", cache.path()).arg("train").arg(data::path(set)?);
                    finish(command.arg("-o").arg(Path::new(SCRATCH).join("trained.sagoma")))
                };
                let peak = watch.time(train)?;
                // Without its entry in the cache, a clip is as new as one that has been added.
                let entry = cache.path().read_dir()?.next().context("nothing was cached")?;
                std::fs::remove_file(entry?.path())?;
                let begun = Instant::now();
                train()?;
                let again = begun.elapsed().as_secs_f64();
                watch.note(format!("peak {peak:.0} MB; {again:.1} s again with one new clip"));
                Ok(())
            })
        })?;
    }
    Ok(())
}

/// CDnet's `office`, before anyone comes in.
fn watch_empty_scene(bench: &mut Bench) -> Result<()> {
    const FRAMES: usize = 500;
    bench.job("`Watcher::push`, an empty room, 360x240", |job| {
        let model = Model::load(&Setup::get()?.model)?;
        let mut clip = Clip::open(data::path("cdnet/office/input")?, &ReadSettings::default())?;
        let mut frames = vec![FrameBuf::default(); FRAMES];
        frames.iter_mut().try_for_each(|frame| clip.read(frame).map(drop))?;
        job.on_one_thread().per(FRAMES, "frame").run(|watch| {
            let mut watcher = model.watcher(1)?;
            for (index, frame) in frames.iter().enumerate() {
                watch.time(|| watcher.push(&frame.view(), Timestamp::of_frame(index, 25.0)))?;
            }
            Ok(())
        })
    })
}

fn watch_frames(bench: &mut Bench) -> Result<()> {
    const FRAMES: usize = 900;
    bench.job("`Watcher::push`, all of it, 360x240", |job| {
        let model = Model::load(&Setup::get()?.model)?;
        let footage = data::footage(Size::new(360, 240), FRAMES)?;
        let frames = data::frames(footage.view())?;
        let peer = Peer::new("MOG2 alone", "product.mog2").array("frames", &footage)?;
        job.per(FRAMES, "frame").against(peer).run(|watch| {
            let mut watcher = model.watcher(1)?;
            for (index, frame) in (0..).zip(&frames) {
                watch.time(|| watcher.push(frame, Timestamp::of_frame(index, 25.0)))?;
            }
            Ok(())
        })
    })
}

fn watch_file(bench: &mut Bench) -> Result<()> {
    const FRAMES: usize = 200;
    let [clip, looped] =
        ["1080p.mp4", "1080p-looped.mp4"].map(|name| Path::new(SCRATCH).join(name));
    for (loops, flags) in [(1, &[][..]), (10, &[]), (10, &["--every-frame"])] {
        let command = [&["sagoma watch"], flags].concat().join(" ");
        bench.job(&format!("`{command}`, 1080p H.264, {} s", loops * FRAMES / 25), |job| {
            if !clip.exists() {
                let (mut ffmpeg, fresh) =
                    (data::bus_station(Size::new(1920, 1080), FRAMES)?, &looped);
                // A usual bit rate for a surveillance camera.
                ffmpeg.args("-c:v libx264 -preset veryfast -b:v 5M -pix_fmt yuv420p -y".split(' '));
                succeed(ffmpeg.arg(fresh))?;
                std::fs::rename(fresh, &clip)?;
            }
            let mut ffmpeg = Command::new("ffmpeg");
            ffmpeg.args(["-v", "error", "-y", "-stream_loop", &(loops - 1).to_string(), "-i"]);
            succeed(ffmpeg.arg(&clip).args(["-c", "copy"]).arg(&looped))?;

            let Setup { program, model } = Setup::get()?;
            let peer =
                Peer::new("ffmpeg decoding alone", "product.decode").value("clips", [&looped]);
            job.without_avx2().per(loops * FRAMES, "frame").against(peer).run(|watch| {
                let peak = watch.time(|| {
                    finish(pinned(program).arg("watch").args([model, &looped]).args(flags))
                })?;
                watch.note(format!("peak {peak:.0} MB, ffmpeg aside"));
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn watch_for_long(bench: &mut Bench) -> Result<()> {
    const SIZE: Size = Size::new(180, 120);
    bench.job("`sagoma watch`, 100,000 frames of 180x120 from a pipe", |job| {
        let (Setup { program, model }, footage) = (Setup::get()?, data::footage(SIZE, 900)?);
        let grey = |frame: sagoma::Frame<'_>| frame.converted(sagoma::PixelFormat::Grey);
        let frames = Vec::from_iter(data::frames(footage.view())?.into_iter().map(grey));
        job.on_one_thread().without_avx2().per(100_000, "frame").run(|watch| {
            let mut child =
                pinned(program).arg("watch").arg(model).arg("-").stdin(Stdio::piped()).spawn()?;
            let (mut pipe, mut frames) =
                (child.stdin.take().expect("a pipe"), frames.iter().cycle());
            writeln!(pipe, "YUV4MPEG2 W{} H{} F25:1 Cmono", SIZE.width, SIZE.height)?;
            let mut peak_after = |count| {
                for frame in frames.by_ref().take(count) {
                    pipe.write_all(&[b"FRAME\n", frame.bytes()].concat())?;
                }
                peak_megabytes(child.id()).context("cannot read the program's memory")
            };
            let (early, late) =
                (watch.time(|| peak_after(10_000))?, watch.time(|| peak_after(90_000))?);
            watch.note(format!(
                "peak {early:.1} MB after 10,000 frames and {late:.1} MB at the end"
            ));
            drop(pipe);
            wait(child)
        })
    })
}

/// The program, and a default model of `weizmann-masks`.
struct Setup {
    program: PathBuf,
    model: PathBuf,
}

impl Setup {
    fn get() -> Result<&'static Self> {
        static SETUP: OnceLock<Setup> = OnceLock::new();
        if let Some(setup) = SETUP.get() {
            return Ok(setup);
        }
        succeed(Command::new(env!("CARGO")).args([
            "build",
            "-q",
            "--release",
            "-p",
            "sagoma-cli",
        ]))?;
        let program = Path::new(SCRATCH).with_file_name("release").join("sagoma");
        let model = Path::new(SCRATCH).join("peers.sagoma");
        let mut train = Command::new(&program);
        finish(
            quiet(&mut train)
                .args(["train", "--no-cache"])
                .arg(data::path("weizmann-masks")?)
                .arg("-o")
                .arg(&model),
        )?;
        Ok(SETUP.get_or_init(|| Self { program, model }))
    }
}

/// The program, with as many cores for it and its ffmpeg as the current job has threads.
fn pinned(program: &Path) -> Command {
    let threads = rayon::current_num_threads();
    let mut command = Command::new("taskset");
    command.args(["-c", &format!("0-{}", threads - 1)]).arg(program);
    quiet(&mut command).args(["--threads", &threads.to_string()]);
    command
}

fn quiet(command: &mut Command) -> &mut Command {
    command.stdout(Stdio::null()).stderr(Stdio::piped())
}

/// Runs a command to its end, and gives its peak memory in MB, without that of its children.
fn finish(command: &mut Command) -> Result<f64> {
    let child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let process = child.id();
    // The figure goes with the process, so it is read until then.
    let peak = std::thread::spawn(move || {
        let readings = std::iter::from_fn(|| peak_megabytes(process));
        readings
            .inspect(|_| std::thread::park_timeout(Duration::from_millis(10)))
            .fold(0.0, f64::max)
    });
    wait(child)?;
    peak.thread().unpark();
    Ok(peak.join().expect("a thread that cannot panic"))
}

fn wait(child: Child) -> Result<()> {
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "sagoma: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
