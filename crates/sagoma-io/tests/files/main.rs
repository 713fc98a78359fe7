//! Files and streams as users have them.

mod cameras;
mod clip_sets;
mod clips;
mod damage;
mod datasets;
mod outputs;
mod pictures;
#[cfg(target_os = "linux")]
mod streams;
mod times;
mod tracks;
mod videos;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use sagoma_core::{FrameBuf, Mask, PixelFormat, Size, Timestamp};
use sagoma_io::{Arrival, Clip, Error, Feeds, Output, ReadSettings, VideoWriter};

/// Far longer than any step takes, even on a busy machine.
const DEADLINE: Duration = Duration::from_secs(60);

/// Every frame of a clip, with its time in seconds.
fn read_with(path: &Path, settings: &ReadSettings) -> Result<Vec<(f64, FrameBuf)>, Error> {
    let (mut clip, mut frame, mut frames) =
        (Clip::open(path, settings)?, FrameBuf::default(), vec![]);
    while let Some(time) = clip.read(&mut frame)? {
        frames.push((time.seconds(), frame.clone()));
    }
    Ok(frames)
}

fn read(path: &Path) -> Vec<(f64, FrameBuf)> {
    read_with(path, &ReadSettings::default()).unwrap()
}

/// The message for a clip that must be refused, which must name it.
fn refusal(path: &Path) -> String {
    let message = read_with(path, &ReadSettings::default()).unwrap_err().to_string();
    assert!(message.contains(path.file_name().unwrap().to_str().unwrap()), "{message}");
    message
}

fn write(path: &Path, fps: f64, frames: impl IntoIterator<Item = FrameBuf>) {
    let mut video = VideoWriter::create(&Output::new(path)).unwrap();
    for (index, frame) in frames.into_iter().enumerate() {
        video.write(&frame.view(), Timestamp::of_frame(index, fps)).unwrap();
    }
    video.finish().unwrap();
}

/// A disc that moves right with `step`.
fn disc(size: Size, step: usize) -> Mask {
    let radius = size.height / 3;
    Mask::from_fn(size, |x, y| {
        x.abs_diff(radius + step).pow(2) + y.abs_diff(radius).pow(2) < radius.pow(2)
    })
}

/// That disc in orange, over a gradient.
fn scene(size: Size, step: usize) -> FrameBuf {
    let (disc, mut frame) = (disc(size, step), FrameBuf::new(size, PixelFormat::Rgb));
    for (index, pixel) in frame.bytes_mut().as_chunks_mut().0.iter_mut().enumerate() {
        let (x, y) = (index % size.width, index / size.width);
        let gradient = [40, (200 * y / size.height) as u8, (200 * x / size.width) as u8];
        *pixel = if disc.get(x, y) { [240, 150, 30] } else { gradient };
    }
    frame
}

/// The mean difference between the bytes of two frames of one size and format.
fn difference(one: &FrameBuf, other: &FrameBuf) -> f64 {
    assert_eq!((one.size(), one.format()), (other.size(), other.format()));
    let sum: f64 =
        one.bytes().iter().zip(other.bytes()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    sum / one.bytes().len() as f64
}

/// Runs ffmpeg in `folder`, with arguments separated by spaces.
fn ffmpeg(folder: &Path, arguments: &str) {
    static HAS_FPS_MODE: LazyLock<bool> = LazyLock::new(|| {
        let help = Command::new("ffmpeg").args(["-h", "long"]).output().unwrap();
        String::from_utf8_lossy(&help.stdout).contains("-fps_mode")
    });
    let arguments =
        arguments.replace("-fps_mode", if *HAS_FPS_MODE { "-fps_mode" } else { "-vsync" });
    let mut command = Command::new("ffmpeg");
    command.current_dir(folder).args(["-v", "error", "-nostdin", "-y"]).args(arguments.split(' '));
    assert!(command.status().unwrap().success(), "ffmpeg {arguments}");
}

/// Reads until `pick` takes an arrival.
fn until<T>(feeds: &mut Feeds, mut pick: impl FnMut(Arrival) -> Option<T>) -> T {
    let (mut frame, begun) = (FrameBuf::default(), Instant::now());
    loop {
        assert!(begun.elapsed() < DEADLINE, "it never arrived");
        if let Some(picked) = pick(feeds.read(&mut frame).expect("the feeds ended")) {
            return picked;
        }
    }
}

fn next_time(feeds: &mut Feeds, wanted: usize) -> f64 {
    until(feeds, |arrival| match arrival {
        Arrival::Frame { camera, time, .. } if camera == wanted => Some(time.seconds()),
        _ => None,
    })
}
