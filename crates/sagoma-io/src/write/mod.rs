//! One writer for each kind of output.

mod descriptors;
mod events;
mod gif;
mod masks;
mod picture;
mod video;
mod y4m;

pub use descriptors::write_descriptors;
pub use events::{EventRecord, EventWriter};
pub use masks::MaskFolder;
pub use picture::{jpeg, png, write_png};
pub use video::VideoWriter;
