//! One writer for each kind of output.

mod descriptors;
mod events;
mod gif;
mod masks;
mod output;
mod video;
mod y4m;

pub use descriptors::write_descriptors;
pub use events::{EventRecord, EventWriter};
pub use masks::{MaskFolder, png};
pub use output::Output;
pub use video::VideoWriter;
