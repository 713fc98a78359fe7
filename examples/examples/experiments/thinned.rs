//! A clip as a slower camera would have filmed it.

use std::sync::Arc;

use sagoma::{Error, Example, Footage, Viewer};

/// The same example with only every `step`th frame.
pub(crate) fn every(step: usize, example: &Example) -> Example {
    let footage = Arc::new(Thinned { original: example.footage.clone(), step });
    Example { footage, ..example.clone() }
}

struct Thinned {
    original: Arc<dyn Footage>,
    step: usize,
}

impl Footage for Thinned {
    fn name(&self) -> String {
        format!("{} (one frame in {})", self.original.name(), self.step)
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let mut turns = (0..self.step).cycle();
        self.original.play(&mut |frame, time| {
            if turns.next() == Some(0) { viewer(frame, time) } else { Ok(()) }
        })
    }
}
