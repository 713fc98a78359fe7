//! The times of frames, seeks, and files that are joined or cut.

use std::fs;

use sagoma_io::{FeedSettings, Source};
use tempfile::{TempDir, tempdir};

use super::*;

/// A folder that holds `in.mp4`: H.264 at ten frames a second, with a key frame every five seconds.
fn with_source(seconds: usize) -> TempDir {
    let folder = tempdir().unwrap();
    let encoding = "-pix_fmt yuv420p -g 50 -sc_threshold 0";
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=64x48:r=10:d={seconds} {encoding} in.mp4"));
    folder
}

/// The frames of a file or a pipe, each with the file's own time in milliseconds.
fn play(path: &Path, read: ReadSettings) -> Result<Vec<(i64, FrameBuf)>, Error> {
    let settings = FeedSettings { read, ..Default::default() };
    let mut feeds = Feeds::open(&[Source::Path(path.into())], &settings)?;
    let (mut frame, mut frames) = (FrameBuf::default(), Vec::new());
    while let Some(arrival) = feeds.read(&mut frame) {
        match arrival {
            Arrival::Frame { time, .. } => {
                frames.push(((time.seconds() * 1e3).round() as i64, frame.clone()));
            }
            Arrival::Ended { error: Some(error), .. } => return Err(error),
            _ => {}
        }
    }
    Ok(frames)
}

fn times(path: &Path, read: ReadSettings) -> Vec<i64> {
    play(path, read).unwrap().into_iter().map(|(time, _)| time).collect()
}

fn from(start: f64) -> ReadSettings {
    ReadSettings { start: Some(start), ..Default::default() }
}

fn steady(frames: i64, step: i64) -> Vec<i64> {
    (0..frames).map(|index| index * step).collect()
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_start_gives_the_same_frames_and_times_in_every_container() {
    let folder = with_source(20);
    let copies = ["a.ts", "a.h264", "a.mkv", "a.flv", "a.m2ts"];
    ffmpeg(folder.path(), &format!("-i in.mp4 -c copy {}", copies.join(" -c copy ")));
    let whole = play(&folder.path().join("in.mp4"), ReadSettings::default()).unwrap();
    for name in copies.into_iter().chain(["in.mp4"]) {
        for (start, index) in [(2.0, 20), (17.25, 173)] {
            let part = play(&folder.path().join(name), from(start)).unwrap();
            assert!(part == whole[index..], "{name} from {start} s starts at {:?}", part[0]);
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_picture_that_starts_after_the_sound_keeps_its_time() {
    let folder = with_source(1);
    let late = "-itsoffset 2 -i in.mp4 -f lavfi -i sine=d=3";
    ffmpeg(folder.path(), &format!("{late} -c:v copy a.mp4 -c:v copy a.mkv -c:v copy a.ts"));
    for name in ["a.mp4", "a.mkv", "a.ts"] {
        let path = folder.path().join(name);
        // An encoder of sound starts it a little early.
        for (start, first, frames) in [(0.0, 2000, 10), (1.0, 2000, 10), (2.45, 2500, 5)] {
            let times = times(&path, from(start));
            assert!(times[0].abs_diff(first) < 30 && times.len() == frames, "{name}: {times:?}");
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn joined_segments_and_lost_packets_are_read() {
    let folder = with_source(8);
    let path = |name: &str| folder.path().join(name);
    ffmpeg(folder.path(), "-i in.mp4 -c copy a.ts -c copy -output_ts_offset 500 later.ts");
    let [first, later] = ["a.ts", "later.ts"].map(|name| fs::read(path(name)).unwrap());
    fs::write(path("joined.ts"), [&first[..], &first, &later, &first].concat()).unwrap();
    assert_eq!(times(&path("joined.ts"), from(0.0)), steady(320, 100));
    assert_eq!(times(&path("joined.ts"), from(15.0)), steady(320, 100)[150..]);

    let lost = first.len() / 188 / 2 * 188;
    fs::write(path("lossy.ts"), [&first[..lost], &first[lost + 188..]].concat()).unwrap();
    assert_eq!(times(&path("lossy.ts"), from(0.0)).last(), Some(&7900));
    fs::write(path("cut.ts"), &first[..lost + 100]).unwrap();
    assert!(refusal(&path("cut.ts")).contains("truncated"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_cut_between_two_packets_is_an_error_where_the_length_is_stated() {
    let folder = with_source(2);
    let names = ["a.mov", "a.avi", "a.mkv", "a.asf", "a.flv"];
    let outputs = "-c:v mjpeg -movflags faststart a.mov -c:v mjpeg a.avi -c:v mjpeg a.mkv";
    ffmpeg(folder.path(), &format!("-i in.mp4 {outputs} -c:v mjpeg a.asf a.flv"));
    for path in names.map(|name| folder.path().join(name)) {
        assert_eq!(read(&path).len(), 20);
        let bytes = fs::read(&path).unwrap();
        let middle = bytes.len() * 2 / 3;
        let end_of_jpeg = bytes[..middle].windows(2).rposition(|pair| pair == [0xFF, 0xD9]);
        fs::write(&path, &bytes[..end_of_jpeg.map_or(middle, |at| at + 2)]).unwrap();
        assert!(refusal(&path).contains("truncated"), "{path:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn timestamps_that_repeat_or_stall_give_true_times() {
    let folder = with_source(4);
    let path = folder.path().join("a.mkv");
    ffmpeg(folder.path(), "-i in.mp4 -c:v mjpeg -cluster_time_limit 9000 a.mkv");
    let sound = fs::read(&path).unwrap();
    // A block's header ends with two bytes of milliseconds and one of flags.
    let pictures = (0..sound.len()).filter(|&at| sound[at..].starts_with(&[0xFF, 0xD8, 0xFF]));
    let stamps: Vec<_> = pictures.map(|at| at - 3).collect();
    let one_cluster = |run: &[usize]| run.is_sorted_by_key(|&at| &sound[at..at + 2]);
    let runs = stamps.windows(3).step_by(4).filter(|run| one_cluster(run));
    let mut stalled = sound.clone();
    for run in runs {
        run[1..].iter().for_each(|&at| stalled.copy_within(run[0]..run[0] + 2, at));
    }
    assert!(stalled != sound);
    fs::write(&path, stalled).unwrap();
    assert_eq!(times(&path, from(0.0)), steady(40, 100));
}

#[test]
#[ignore = "needs ffmpeg"]
fn fps_serves_the_streams_that_state_no_rate() {
    let folder = with_source(1);
    let no_rate = "-c:v libx265 -x265-params log-level=none:vui-timing-info=0:pools=none a.hevc";
    ffmpeg(folder.path(), &format!("-i in.mp4 a.mjpeg -f mpjpeg a.mjpg -c copy a.h264 {no_rate}"));
    for (name, step) in [("a.mjpeg", 200), ("a.mjpg", 200), ("a.hevc", 200), ("a.h264", 100)] {
        let slow = ReadSettings { fps: 5.0, ..Default::default() };
        assert_eq!(times(&folder.path().join(name), slow), steady(10, step), "{name}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn large_video_is_thinned_only_while_enough_frames_remain() {
    let folder = tempdir().unwrap();
    let encode = |size, pyramid, name| {
        let pattern = format!("bframes=3:b-adapt=0:b-pyramid={pyramid}");
        format!("-s {size} -pix_fmt yuv420p -preset superfast -x264-params {pattern} {name}")
    };
    let outputs = [
        encode("1280x720", "normal", "half.mp4"),
        encode("1280x720", "none", "quarter.mkv"),
        encode("64x48", "normal", "small.mkv"),
    ];
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=64x48:d=0.36 {}", outputs.join(" ")));
    for (name, step) in [("half.mp4", 2), ("quarter.mkv", 1), ("small.mkv", 1)] {
        let path = folder.path().join(name);
        let thinned = play(&path, ReadSettings { thin_to_fps: Some(11.5), ..Default::default() });
        let whole = play(&path, ReadSettings::default()).unwrap();
        assert!(thinned.unwrap() == Vec::from_iter(whole.into_iter().step_by(step)), "{name}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_unfinished_download_of_the_right_length_is_an_error() {
    let folder = with_source(20);
    ffmpeg(folder.path(), "-i in.mp4 -c copy -movflags faststart a.mp4");
    let path = folder.path().join("a.mp4");
    let mut bytes = fs::read(&path).unwrap();
    let received = bytes.len() * 2 / 3;
    bytes[received..].fill(0);
    fs::write(&path, bytes).unwrap();
    assert!(refusal(&path).contains("truncated"));
}

#[test]
fn y4m_is_timed_by_fps_if_it_has_no_rate_and_is_sought_with_any_headers() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.y4m");
    for (rate, header) in [("", "FRAME\n"), (" F0:0", "FRAME Ip\n")] {
        let frames: String = ('a'..='j').map(|level| format!("{header}{level}")).collect();
        fs::write(&path, format!("YUV4MPEG2 W1 H1 Cmono{rate}\n{frames}")).unwrap();
        let frames = play(&path, ReadSettings { fps: 5.0, ..from(1.5) }).unwrap();
        let found: Vec<_> = frames.iter().map(|(time, frame)| (*time, frame.bytes()[0])).collect();
        assert_eq!(found, [(1600, b'i'), (1800, b'j')]);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs ffmpeg"]
fn a_pipe_is_read_like_a_file_or_refused_with_the_cause() {
    let folder = with_source(2);
    ffmpeg(folder.path(), "-i in.mp4 -c copy -movflags faststart fast.mp4 -c copy a.ts");
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let through_pipe = |name: &str, missing: usize| {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| fs::write(&pipe, &bytes[..bytes.len() - missing]));
            play(&pipe, from(1.0)).map(|frames| frames.len()).map_err(|error| error.to_string())
        })
    };
    assert_eq!([through_pipe("fast.mp4", 0), through_pipe("a.ts", 0)], [Ok(10), Ok(10)]);
    assert!(through_pipe("fast.mp4", 60).unwrap_err().contains("truncated"));
    assert!(through_pipe("in.mp4", 0).unwrap_err().contains("index at its end"));
}

#[test]
fn a_gif_of_fast_video_has_no_delay_that_players_would_lengthen() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("fast.gif");
    write(&path, 60.0, (0..61).map(|step| disc(Size::new(90, 9), step).to_frame()));
    assert_eq!(times(&path, from(0.0)), steady(51, 20));
}
