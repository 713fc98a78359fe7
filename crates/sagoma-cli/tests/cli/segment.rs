//! `segment`, and the flags that say how people are found.

use sagoma::io::png;
use sagoma::{PixelFormat, Timestamp};

use super::*;

fn f_measure(folder: &Folder, arguments: &str) -> f64 {
    folder.json(&format!("segment {arguments} --truth truth.gif"))[0]["f_measure"].as_f64().unwrap()
}

#[test]
fn masks_come_at_the_size_of_the_clip_and_are_scored() {
    let folder = Folder::new();
    folder.stranger("a.y4m", &[Action::Walk], Kind::Video);
    folder.stranger("truth.gif", &[Action::Walk], Kind::Masks);
    let score = f_measure(&folder, "a.y4m --working-size 72 -o new/masks --overlay seen.gif");
    assert!((0.7..1.0).contains(&score), "{score}");
    let masks = folder.frames("new/masks");
    assert_eq!((masks.len(), masks[39].size(), masks[39].format()), (40, SIZE, PixelFormat::Grey));
    assert!(folder.path("new/masks/000040.png").exists());
    assert_eq!(std::fs::read_dir(folder.path("new/masks")).unwrap().count(), 40);
    assert_eq!(folder.frames("seen.gif").len(), 40);

    folder.run("segment a.y4m --working-size 72 -o masks.gif");
    assert_eq!(folder.frames("masks.gif"), masks);
    assert_eq!(folder.json("segment a.y4m --ignore-region 0,0,1,1")[0]["occupied"], 0);
}

#[test]
fn a_background_finds_someone_who_never_moves() {
    let folder = Folder::new();
    folder.stranger("a.y4m", &[Action::Stand], Kind::Video);
    folder.stranger("truth.gif", &[Action::Stand], Kind::Masks);
    let film = performance(7, &[]).film(&Camera { size: SIZE, ..Camera::default() }).unwrap();
    folder.write("empty.png", png(&film.background()).unwrap());
    assert!(f_measure(&folder, "a.y4m --live") < 0.5);
    assert!(f_measure(&folder, "a.y4m --live --background empty.png") > 0.8);
}

#[test]
fn a_green_screen_is_keyed_out() {
    let folder = Folder::new();
    folder.stranger("truth.gif", &[Action::Wave], Kind::Masks);
    let mut video = VideoWriter::create(&Output::new(folder.path("a.y4m"))).unwrap();
    for (index, mask) in folder.frames("truth.gif").iter().enumerate() {
        let pixels =
            mask.bytes().iter().flat_map(|&v| if v > 0 { [200, 90, 60] } else { [30, 180, 50] });
        let frame = FrameBuf::from_vec(pixels.collect(), SIZE, PixelFormat::Rgb).unwrap();
        video.write(&frame.view(), Timestamp::of_frame(index, FPS)).unwrap();
    }
    video.finish().unwrap();
    assert!(f_measure(&folder, "a.y4m --chroma-key green") > 0.9);
    assert!(f_measure(&folder, "a.y4m --chroma-key blue") < 0.2);
}
