//! What a watcher makes of a frame, drawn on it.

use sagoma::io::{Colour, Overlay};
use sagoma::{Event, Frame, Person, Watcher};

/// Gives each person a box, and a label in the colour of their action.
pub(crate) fn draw(
    overlay: &mut Overlay,
    frame: &Frame<'_>,
    watcher: &Watcher,
    camera: usize,
    actions: &[&str],
) {
    overlay.begin(frame);
    let styled = |Person { bounds, doing, .. }| match doing {
        Some(Event { action: Some(action), confidence, .. }) => {
            let colour =
                Colour::nth(actions.iter().position(|known| *known == action).unwrap_or(0));
            (bounds, colour, Some(format!("{action} {:.0}%", 100.0 * confidence)))
        }
        doing => (bounds, Colour::GREY, doing.map(|_| "unknown".into())),
    };
    let people: Vec<_> = watcher.people(camera).into_iter().map(styled).collect();
    people.iter().for_each(|&(bounds, colour, _)| overlay.outline(bounds, colour));
    for (bounds, colour, label) in people {
        label.inspect(|label| overlay.label(bounds, label, colour));
    }
}
