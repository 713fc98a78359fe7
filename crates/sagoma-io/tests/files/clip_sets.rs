//! Clips that are read together give what each gives alone, from fewer processes.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sagoma_io::ClipSet;
use tempfile::tempdir;

use super::*;

type Played = Result<(Timestamp, Vec<(Timestamp, FrameBuf)>), String>;

fn play(clip: Result<Clip, Error>) -> Played {
    let frames = clip.and_then(|mut clip| {
        let (mut frame, mut frames) = (FrameBuf::default(), Vec::new());
        while let Some(time) = clip.read(&mut frame)? {
            frames.push((time, frame.clone()));
        }
        Ok((clip.origin(), frames))
    });
    frames.map_err(|error| error.to_string())
}

fn alone(clips: &[(PathBuf, ReadSettings)]) -> Vec<Played> {
    clips.iter().map(|(path, settings)| play(Clip::open(path, settings))).collect()
}

fn by_rank(set: &ClipSet, count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.sort_by_key(|&index| set.rank(index));
    order
}

#[test]
#[ignore = "needs ffmpeg"]
fn short_clips_stay_the_same_in_batches_in_any_order() {
    let folder = tempdir().unwrap();
    let output = |index: usize| {
        let oddity = match index {
            5 => "-s 32x24",
            6 => "-vf setsar=2",
            7 => "-map 0 -map 1 -t 0.4",
            8 => "-use_editlist 0",
            9 => "-vf setpts=PTS*3 -fps_mode vfr",
            _ => "-map 0",
        };
        format!(
            " -ss 0.{index:02} -frames:v {} -pix_fmt yuv420p {oddity} it's{index}.mp4",
            5 + index
        )
    };
    let inputs = "-f lavfi -i testsrc=64x48:r=30000/1001:d=2 -f lavfi -i sine=d=2";
    ffmpeg(folder.path(), &format!("{inputs}{}", String::from_iter((0..14).map(output))));
    let path = |index| folder.path().join(format!("it's{index}.mp4"));
    let mut damaged = fs::read(path(11)).unwrap();
    let index = damaged.windows(4).position(|name| name == b"moov").unwrap();
    damaged[index - 200..index - 194].fill(0xFF);
    fs::write(path(11), damaged).unwrap();
    // Threads conceal a glitch differently from one run to the next.
    let settings = ReadSettings { threads: 1, ..Default::default() };
    let clips = Vec::from_iter((0..15).map(|index| (path(index), settings.clone())));
    let expected = alone(&clips);

    let (set, next) = (ClipSet::new(clips.clone()), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for index in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take(5) {
                    assert!(play(set.open(index)) == expected[index], "clip {index}");
                }
            });
        }
    });

    for readers in [1, 2] {
        let set = ClipSet::new(clips.clone()).with_readers(readers);
        for index in [0, 1, 3, 2, 10, 11, 12, 13, 0, 1] {
            assert!(play(set.open(index)) == expected[index], "clip {index} of {readers} readers");
        }
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs ffmpeg"]
fn the_parts_of_a_long_file_come_from_one_pass() {
    let folder = tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc=64x48:r=5:d=40 -g 35 a.mp4 a.ts a.gif");
    for path in ["a.mp4", "a.ts", "a.gif"].map(|name| folder.path().join(name)) {
        let parts = [(21.0, 24.0), (2.0, 4.0), (38.5, 50.0), (3.1, 9.0), (45.0, 46.0), (9.0, 11.0)];
        let clips = parts.map(|(start, end)| {
            (
                path.clone(),
                ReadSettings { start: Some(start), end: Some(end), ..Default::default() },
            )
        });
        let (expected, set) = (alone(&clips), ClipSet::new(clips.clone()));
        for index in [2, 0, 1] {
            assert!(play(set.open(index)) == expected[index], "{path:?}, {:?}", parts[index]);
        }

        let set = ClipSet::new(clips);
        for index in by_rank(&set, parts.len()) {
            assert!(play(set.open(index)) == expected[index], "{path:?}, {:?}", parts[index]);
            // Whoever opens the file again finds nothing to decode.
            let head = fs::read(&path).unwrap()[..12].to_vec();
            fs::remove_file(&path).and_then(|()| fs::write(&path, head)).unwrap();
        }
    }
}
