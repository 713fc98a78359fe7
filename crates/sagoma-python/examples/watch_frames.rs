//! The Rust side of `benches/speed.py`: watches the 360x240 BGR frames on standard input.
//!
//! `watch_frames MODEL PASSES`

use std::io::Read;

use sagoma::{Frame, Model, PixelFormat, Size, Timestamp};

const SIZE: Size = Size::new(360, 240);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, model, passes] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: watch_frames MODEL PASSES".into());
    };
    let (model, mut pixels) = (Model::load(model)?, Vec::new());
    std::io::stdin().read_to_end(&mut pixels)?;
    for _ in 0..passes.parse::<usize>()? {
        let mut watcher = model.watcher(1)?;
        for (index, bytes) in pixels.chunks_exact(3 * SIZE.area()).enumerate() {
            let frame = Frame::new(bytes, SIZE, PixelFormat::Bgr)?;
            watcher.push(&frame, Timestamp::of_frame(index, 25.0))?;
        }
    }
    Ok(())
}
