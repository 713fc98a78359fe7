//! Which pictures a clip gives, in what shape and with what levels.

use std::fs;

use image::{GrayImage, ImageBuffer, Luma};
use tempfile::tempdir;

use super::*;

const SIZE: Size = Size::new(64, 48);

#[test]
#[ignore = "needs ffmpeg"]
fn oblong_pixels_are_made_square() {
    let folder = tempdir().unwrap();
    write(&folder.path().join("in.y4m"), 25.0, [0, 1].map(|step| scene(SIZE, step)));
    let squeezes = [("scale=iw/2:ih,setsar=2", (32, 48)), ("scale=iw:ih/2,setsar=1/2", (64, 24))];
    for (squeeze, (width, height)) in squeezes {
        let names = ["a.mp4", "a.y4m", "a.gif", "a.png", "a.jpg"];
        let formats = ["-pix_fmt yuv420p ", "", "", "-frames 1 ", "-frames 1 "];
        let outputs = names.iter().zip(formats).map(|(n, f)| format!(" -vf {squeeze} {f}{n}"));
        ffmpeg(folder.path(), &format!("-i in.y4m{}", outputs.collect::<String>()));
        for path in names.map(|name| folder.path().join(name)) {
            assert!(difference(&read(&path)[0].1, &scene(SIZE, 0)) < 20.0, "{path:?}");
            let small = ReadSettings { working_size: 12, ..Default::default() };
            let clip = Clip::open(&path, &small).unwrap();
            assert_eq!(clip.original_size(), Size::new(width, height));
            assert_eq!(read_with(&path, &small).unwrap()[0].1.size(), Size::new(16, 12));
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_may_change_its_size() {
    let folder = tempdir().unwrap();
    let sizes = [SIZE, Size::new(48, 64), Size::new(128, 96)];
    let parts = sizes.map(|size| {
        write(&folder.path().join("in.y4m"), 25.0, (0..5).map(|step| scene(size, step)));
        ffmpeg(folder.path(), "-i in.y4m -pix_fmt yuv420p part.h264");
        fs::remove_file(folder.path().join("in.y4m")).unwrap();
        fs::read(folder.path().join("part.h264")).unwrap()
    });
    fs::write(folder.path().join("a.h264"), parts.concat()).unwrap();
    let frames = read(&folder.path().join("a.h264"));
    assert_eq!(frames.len(), 15);
    for (index, (time, frame)) in frames.iter().enumerate() {
        assert_eq!(*time, index as f64 / 25.0);
        assert!(difference(frame, &scene(sizes[index / 5], index % 5)) < 8.0);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_picture_is_the_stream_that_a_player_shows() {
    let folder = tempdir().unwrap();
    let inputs =
        ["32x24:d=1", "64x48:d=1", "96x72:d=0.04"].map(|v| format!("-f lavfi -i testsrc={v}"));
    let outputs = [
        "-map 0 -map 1 largest.ts",
        "-map 0 -map 1 -disposition:v:0 0 -disposition:v:1 default marked.mp4",
        "-map 2 -map 1 still.mkv",
        "-map 3 -map 2 -c:v png -disposition:v attached_pic cover.flac",
    ];
    let sound = "-f lavfi -i sine=d=1";
    ffmpeg(folder.path(), &format!("{} {sound} {}", inputs.join(" "), outputs.join(" ")));
    for name in ["largest.ts", "marked.mp4", "still.mkv"] {
        let frames = read(&folder.path().join(name));
        assert_eq!((frames.len(), frames[0].1.size()), (25, SIZE), "{name}");
    }
    assert!(refusal(&folder.path().join("cover.flac")).contains("no video stream"));
}

#[test]
fn a_folder_of_two_series_and_a_text_are_refused() {
    let folder = tempdir().unwrap();
    let save = |name: &str| GrayImage::new(2, 2).save(folder.path().join(name)).unwrap();
    ["cover.png", "rgb1.png", "rgb2.png"].into_iter().for_each(save);
    assert_eq!(read(folder.path()).len(), 2);
    ["depth1.png", "depth2.png"].into_iter().for_each(save);
    assert!(refusal(folder.path()).contains("several series"));
    fs::write(folder.path().join("notes.txt"), "Ann waves twice.\n".repeat(900)).unwrap();
    assert!(refusal(&folder.path().join("notes.txt")).contains("text, not a video"));
}

#[test]
fn a_jpeg_may_be_followed_by_anything() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.jpg");
    image::save_buffer(&path, scene(SIZE, 0).bytes(), 64, 48, image::ColorType::Rgb8).unwrap();
    let (expected, bytes) = (read(&path), fs::read(&path).unwrap());
    fs::write(&path, [&bytes[..], &bytes[..bytes.len() - 9]].concat()).unwrap();
    assert_eq!(read(&path), expected);
}

#[test]
fn a_fade_from_black_is_not_taken_for_labels() {
    let folder = tempdir().unwrap();
    for gain in 0..4 {
        let image = GrayImage::from_fn(4, 1, |x, _| Luma([gain * x as u8 / 2]));
        image.save(folder.path().join(format!("{gain}.png"))).unwrap();
    }
    assert_eq!(read(folder.path())[1].1.bytes(), [0, 0, 1, 1]);
}

/// A warm disc that enters a cool, uneven room: 2% of the range of 16 bits in all.
fn thermal(step: usize) -> ImageBuffer<Luma<u16>, Vec<u16>> {
    let person = disc(SIZE, step);
    ImageBuffer::from_fn(64, 48, |x, y| {
        let warm = step > 0 && person.get(x as usize, y as usize);
        Luma([if warm { 8300 } else { 7000 + 4 * x as u16 }])
    })
}

fn assert_shows_the_disc(path: &Path, contrast: u8) {
    let frames = read(path);
    let changed = Mask::from_fn(SIZE, |x, y| {
        frames[0].1.view().row(y)[x].abs_diff(frames[2].1.view().row(y)[x]) > contrast
    });
    assert_eq!(changed, disc(SIZE, 2), "{path:?}");
}

#[test]
fn deep_frames_of_a_narrow_range_show_the_person() {
    let folder = tempdir().unwrap();
    (0..3).for_each(|step| thermal(step).save(folder.path().join(format!("{step}.png"))).unwrap());
    assert_shows_the_disc(folder.path(), 80);
    // Of 10 bits, 2% are 20 levels.
    for (depth, contrast) in [(10, 15), (16, 80)] {
        let mut bytes = format!("YUV4MPEG2 W64 H48 F25:1 Cmono{depth}\n").into_bytes();
        for step in 0..3 {
            bytes.extend(b"FRAME\n");
            bytes.extend(thermal(step).iter().flat_map(|v| (v >> (16 - depth)).to_le_bytes()));
        }
        fs::write(folder.path().join("a.y4m"), bytes).unwrap();
        assert_shows_the_disc(&folder.path().join("a.y4m"), contrast);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn deep_video_of_a_narrow_range_shows_the_person() {
    let folder = tempdir().unwrap();
    (0..3).for_each(|step| thermal(step).save(folder.path().join(format!("{step}.png"))).unwrap());
    ffmpeg(folder.path(), "-i %d.png -c:v ffv1 a.mkv");
    assert_shows_the_disc(&folder.path().join("a.mkv"), 80);
}

#[test]
#[ignore = "needs ffmpeg"]
fn hardware_decoding_falls_back_or_names_the_fault() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.mp4");
    write(&path, 25.0, (0..3).map(|step| scene(SIZE, step)));
    let with = |method: &str| {
        read_with(&path, &ReadSettings { hwaccel: Some(method.into()), ..Default::default() })
    };
    assert!(difference(&with("auto").unwrap()[2].1, &scene(SIZE, 2)) < 8.0);
    assert!(with("abacus").unwrap_err().to_string().contains("abacus"));
}
