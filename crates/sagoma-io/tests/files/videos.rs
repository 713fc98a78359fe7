//! What goes through ffmpeg, and ffmpeg as a second opinion on what does not.

use std::fs;

use tempfile::{TempDir, tempdir};

use super::*;

const SIZE: Size = Size::new(64, 48);

/// A folder that holds `in.y4m`: 30 frames in one second.
fn with_source(size: Size) -> TempDir {
    let folder = tempdir().unwrap();
    write(&folder.path().join("in.y4m"), 30.0, (0..30).map(|step| scene(size, step)));
    folder
}

#[test]
#[ignore = "needs ffmpeg"]
fn odd_sizes_depths_names_and_audio_are_read() {
    let size = Size::new(65, 47);
    let folder = with_source(size);
    let outputs = "-c:v ffv1 -pix_fmt yuv420p10le deep.mkv -map 0 -map 1 -c:v ffv1 sound.mkv \
                   -c:v ffv1 -pix_fmt gray grey.mkv \
                   -pix_fmt yuv420p half.y4m -pix_fmt yuvj444p full.y4m";
    ffmpeg(folder.path(), &format!("-i in.y4m -f lavfi -i sine=d=2 {outputs}"));
    let odd = "-é 12:30 %d.mkv";
    fs::rename(folder.path().join("sound.mkv"), folder.path().join(odd)).unwrap();
    for name in ["deep.mkv", odd, "grey.mkv", "half.y4m", "full.y4m"] {
        let frames = read(&folder.path().join(name));
        let format = if name == "grey.mkv" { PixelFormat::Grey } else { PixelFormat::Rgb };
        assert_eq!((frames.len(), frames[15].0), (30, 0.5), "{name}");
        // Halving the colour planes alone costs 4 levels, also when ffmpeg decodes them.
        assert!(
            difference(&frames[15].1, &scene(size, 15).view().converted(format)) < 4.5,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn phone_video_comes_upright() {
    let folder = with_source(SIZE);
    write(&folder.path().join("plain.mp4"), 30.0, [scene(SIZE, 0)]);
    let plain = fs::read(folder.path().join("plain.mp4")).unwrap();
    let matrix = plain.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    let mut expected = image::RgbImage::from_raw(64, 48, scene(SIZE, 0).bytes().into()).unwrap();
    for (cos, sin) in [(0, 1), (-1, 0), (0, -1)] {
        let turn = [cos, sin, 0, -sin, cos].map(|entry: i32| (entry << 16).to_be_bytes()).concat();
        let path = folder.path().join("turned.mp4");
        fs::write(&path, [&plain[..matrix], &turn, &plain[matrix + turn.len()..]].concat())
            .unwrap();
        expected = image::imageops::rotate90(&expected);
        let size = Size::new(expected.width() as usize, expected.height() as usize);
        let upright = FrameBuf::from_vec(expected.to_vec(), size, PixelFormat::Rgb).unwrap();
        assert!(difference(&read(&path)[0].1, &upright) < 6.0);
        assert_eq!(Clip::open(&path, &ReadSettings::default()).unwrap().original_size(), size);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn times_are_real_when_the_rate_changes_or_the_clock_is_unix_time() {
    let folder = with_source(SIZE);
    let thin = "-vf select=lt(n\\,15)+not(mod(n\\,3)) -fps_mode vfr";
    ffmpeg(
        folder.path(),
        &format!("-i in.y4m {thin} slow.mp4 {thin} -output_ts_offset 1800000000 unix.mkv"),
    );
    for name in ["slow.mp4", "unix.mkv"] {
        let slots: Vec<_> = read(&folder.path().join(name))
            .iter()
            .map(|(t, _)| (t * 30.0).round() as usize)
            .collect();
        assert_eq!(slots, (0..15).chain((15..30).step_by(3)).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn seeking_finds_the_same_frames_as_reading_through() {
    let folder = with_source(SIZE);
    ffmpeg(folder.path(), "-i in.y4m -g 7 a.mp4 -g 7 a.avi");
    let part = ReadSettings { start: Some(0.4), end: Some(0.7), ..Default::default() };
    for path in ["a.mp4", "a.avi"].map(|name| folder.path().join(name)) {
        let pictures =
            |frames: Vec<(f64, FrameBuf)>| frames.into_iter().map(|(_, f)| f).collect::<Vec<_>>();
        assert_eq!(pictures(read_with(&path, &part).unwrap()), pictures(read(&path))[12..21]);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn large_video_is_scaled_down_and_masks_stay_masks() {
    let folder = with_source(SIZE);
    write(&folder.path().join("mask.y4m"), 30.0, [disc(SIZE, 0).to_frame()]);
    ffmpeg(
        folder.path(),
        "-i in.y4m -i mask.y4m -map 0 -pix_fmt yuv420p a.mp4 -map 1 -c:v ffv1 mask.mkv",
    );
    let small = ReadSettings { working_size: 20, ..Default::default() };
    let first = |name| read_with(&folder.path().join(name), &small).unwrap().swap_remove(0).1;
    assert!(difference(&first("a.mp4"), &first("in.y4m")) < 8.0);
    assert_eq!(first("mask.mkv"), first("mask.y4m"));
    let clip = Clip::open(folder.path().join("a.mp4"), &small).unwrap();
    assert_eq!((clip.size(), clip.original_size()), (Size::new(27, 20), SIZE));
}

#[test]
#[ignore = "needs ffmpeg"]
fn broken_files_are_never_a_silent_partial_answer() {
    let folder = with_source(SIZE);
    let path = |name: &str| folder.path().join(name);
    ffmpeg(folder.path(), "-i in.y4m a.mp4 -movflags faststart fast.mp4 a.avi a.mkv");
    for name in ["a.mp4", "fast.mp4", "a.avi", "a.mkv"] {
        let bytes = fs::read(path(name)).unwrap();
        fs::write(path(name), &bytes[..bytes.len() * 4 / 5]).unwrap();
        refusal(&path(name));
    }
    fs::write(path("text.mp4"), "not a video\n").unwrap();
    assert!(refusal(&path("text.mp4")).starts_with("cannot decode"));
    ffmpeg(folder.path(), "-f lavfi -i sine=d=0.1 sound.mp4");
    assert!(refusal(&path("sound.mp4")).contains("no video stream"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_agrees_about_gif_in_both_directions() {
    let folder = with_source(SIZE);
    write(&folder.path().join("ours.gif"), 25.0, (0..9).map(|step| scene(SIZE, step)));
    ffmpeg(folder.path(), "-i in.y4m theirs.gif");
    for name in ["ours", "theirs"] {
        ffmpeg(
            folder.path(),
            &format!("-i {name}.gif -fps_mode passthrough -c:v png -pix_fmt rgb24 {name}.mkv"),
        );
        let [gif, copy] =
            ["gif", "mkv"].map(|end| read(&folder.path().join(format!("{name}.{end}"))));
        assert!(
            gif.iter().map(|(_, frame)| frame).eq(copy.iter().map(|(_, frame)| frame)),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn mp4_is_written_at_any_size() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("-a:b.mp4");
    write(&path, 12.5, (0..20).map(|step| scene(Size::new(33, 21), step)));
    let frames = read(&path);
    assert_eq!((frames.len(), frames[10].0, frames[0].1.size()), (20, 0.8, Size::new(34, 22)));
}

#[test]
#[ignore = "needs ffmpeg"]
fn deep_y4m_is_read() {
    let folder = with_source(SIZE);
    ffmpeg(folder.path(), "-i in.y4m -strict -1 -pix_fmt yuv422p10le deep.y4m");
    assert!(difference(&read(&folder.path().join("deep.y4m"))[15].1, &scene(SIZE, 15)) < 3.5);
}
