//! Folders of images, GIF and Y4M.

use std::fs;

use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use tempfile::tempdir;

use super::*;

#[test]
fn frames_come_in_natural_order_and_litter_is_ignored() {
    let folder = tempdir().unwrap();
    for number in 1..=12 {
        let name = format!("{number}.{}", if number == 7 { "JPG" } else { "png" });
        GrayImage::from_pixel(8, 8, Luma([10 * number])).save(folder.path().join(name)).unwrap();
    }
    for litter in ["Thumbs.db", ".DS_Store", "._1.png", "notes.txt"] {
        fs::write(folder.path().join(litter), "litter").unwrap();
    }
    let frames =
        read_with(folder.path(), &ReadSettings { fps: 10.0, ..Default::default() }).unwrap();
    let found: Vec<_> = frames.iter().map(|(time, frame)| (*time, frame.bytes()[0])).collect();
    assert_eq!(found, (1..=12).map(|n| (f64::from(n - 1) / 10.0, 10 * n)).collect::<Vec<_>>());
}

#[test]
fn masks_are_the_same_however_they_are_stored_and_scaled() {
    let (folder, mask) = (tempdir().unwrap(), disc(Size::new(96, 64), 9));
    let path = |name: &str| folder.path().join(name);
    let set = |x: u32, y: u32| mask.get(x as usize, y as usize);
    for level in [1, 255] {
        let image = GrayImage::from_fn(96, 64, |x, y| Luma([level * u8::from(set(x, y))]));
        image.save(path(&format!("grey{level}.png"))).unwrap();
    }
    for level in [1, 255, 65535] {
        let image = ImageBuffer::from_fn(96, 64, |x, y| Luma([level * u16::from(set(x, y))]));
        image.save(path(&format!("deep{level}.png"))).unwrap();
    }
    let red = RgbImage::from_fn(96, 64, |x, y| Rgb([128 * u8::from(set(x, y)), 0, 0]));
    red.save(path("red.bmp")).unwrap();
    let bits: String =
        (0..96 * 64).map(|i| if set(i % 96, i / 96) { "0 " } else { "1 " }).collect();
    fs::write(path("bits.pbm"), format!("P1 96 64\n{bits}")).unwrap();
    let indices: Vec<u8> = mask.to_frame().bytes().iter().map(|level| level & 1).collect();
    let gif = gif::Encoder::new(
        fs::File::create(path("palette.gif")).unwrap(),
        96,
        64,
        &[0, 0, 0, 0, 128, 0],
    );
    gif.unwrap().write_frame(&gif::Frame::from_indexed_pixels(96, 64, indices, None)).unwrap();

    let grey = |path: &Path, working_size| {
        let frames = read_with(path, &ReadSettings { working_size, ..Default::default() }).unwrap();
        frames[0].1.view().converted(PixelFormat::Grey)
    };
    let small = grey(&path("grey255.png"), 24);
    assert_eq!(small.size(), Size::new(36, 24));
    assert!(small.bytes().iter().all(|level| [0, 255].contains(level)));
    assert!(Mask::from_frame(&small.view(), 0).count().abs_diff(mask.count() * 9 / 64) < 9);
    for file in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()) {
        assert_eq!((grey(&file, 0), grey(&file, 24)), (mask.to_frame(), small.clone()), "{file:?}");
    }
}

#[test]
fn the_grey_levels_of_ground_truth_are_kept() {
    let path = tempdir().unwrap();
    let path = path.path().join("truth.png");
    GrayImage::from_fn(2, 1, |x, _| Luma([85 * x as u8])).save(&path).unwrap();
    assert_eq!(read(&path)[0].1.bytes(), [0, 85]);
}

#[test]
fn a_folder_keeps_its_first_format_but_not_its_size() {
    let folder = tempdir().unwrap();
    RgbImage::from_pixel(64, 48, Rgb([9, 99, 199])).save(folder.path().join("1.png")).unwrap();
    GrayImage::from_pixel(48, 64, Luma([77])).save(folder.path().join("2.png")).unwrap();
    let second = &read(folder.path())[1].1;
    assert_eq!((second.size(), second.format()), (Size::new(48, 64), PixelFormat::Rgb));
}

#[test]
fn start_and_end_cut_a_clip_whose_time_then_counts_from_its_first_frame() {
    let folder = tempdir().unwrap();
    let (path, size) = (folder.path().join("-é 12:30.y4m"), Size::new(33, 21));
    write(&path, 10.0, (0..10).map(|step| disc(size, step).to_frame()));
    let part = |start, end| read_with(&path, &ReadSettings { start, end, ..Default::default() });
    let expected = [(0.0, disc(size, 3).to_frame()), (0.1, disc(size, 4).to_frame())];
    assert_eq!(part(Some(0.3), Some(0.5)).unwrap(), expected);
    assert!(matches!(part(Some(2.0), None), Err(Error::NoFrames { .. })));
    assert!(matches!(part(Some(0.5), Some(0.3)), Err(Error::Setting { name: "end", .. })));
}

#[test]
fn a_gif_keeps_uneven_times_and_honours_each_disposal() {
    use gif::DisposalMethod::{Background, Keep, Previous};
    let folder = tempdir().unwrap();
    let path = folder.path().join("patches.gif");
    let palette = [0, 0, 0, 10, 10, 10, 20, 20, 20, 30, 30, 30];
    let mut encoder = gif::Encoder::new(fs::File::create(&path).unwrap(), 3, 1, &palette).unwrap();
    for (left, indices, dispose, delay) in [
        (0, vec![1, 1, 1], Keep, 3),
        (1, vec![2], Previous, 3),
        (2, vec![3, 3], Background, 10),
        (0, vec![2, 0, 0], Keep, 10),
    ] {
        let frame = gif::Frame::from_indexed_pixels(indices.len() as u16, 1, indices, Some(0));
        encoder.write_frame(&gif::Frame { left, dispose, delay, ..frame }).unwrap();
    }
    drop(encoder);
    let frames = read(&path);
    let found: Vec<_> = frames.iter().map(|(time, frame)| (*time, frame.bytes())).collect();
    let expected: [(f64, &[u8]); 4] =
        [(0.0, &[10, 10, 10]), (0.03, &[10, 20, 10]), (0.06, &[10, 10, 30]), (0.16, &[20, 10, 0])];
    assert_eq!(found, expected);
}

#[test]
fn a_hundred_thousand_frames_keep_exact_times() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("long.y4m");
    let frames = "FRAME\nx".repeat(100_001);
    fs::write(&path, format!("YUV4MPEG2 W1 H1 F30000:1001 Cmono\n{frames}")).unwrap();
    assert_eq!(read(&path)[99_990].0, 3336.333);
}

#[test]
fn bad_clips_are_named_with_their_cause() {
    let folder = tempdir().unwrap();
    let file = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        refusal(&folder.path().join(name))
    };
    assert!(refusal(folder.path()).contains("no PNG"));
    assert!(refusal(&folder.path().join("missing.mp4")).starts_with("cannot read"));
    assert!(file("nothing.mp4", b"").contains("empty"));
    assert!(file("text.png", b"some text").starts_with("cannot decode"));
    assert!(file("header.y4m", b"YUV4MPEG2 W2 H2\n").contains("no frames"));
    assert!(file("wide.y4m", b"YUV4MPEG2 W99999999999 H99999999999\n").contains("limit"));
    assert!(file("wide.pgm", b"P5 60000 60000 255\n").contains("limit"));
    assert!(
        file("wide.gif", b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0").contains("limit")
    );
}
