//! The page of `predict`: for each clip, what was seen and the training clips that are most like it.

use maud::{Markup, html};
use sagoma::{Error, Footage, Model, Prediction};

use super::mistakes::strip;
use super::page::{document, pictures};
use crate::console::percent;

/// Actions, and training clips, that are listed for each clip.
const LISTED: usize = 5;

/// The part of the page for one answer, which may rest on several views.
pub(crate) fn explanation(
    model: &Model,
    views: &[Box<dyn Footage>],
    prediction: &Prediction,
) -> Result<Markup, Error> {
    let mut scores = Vec::from_iter(&prediction.scores);
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let view = |clip: &dyn Footage| -> Result<Markup, Error> {
        let (seen, nearest) = (strip(clip, &model.vision)?, model.nearest(clip, LISTED)?);
        Ok(html! {
            figure {
                figcaption.quiet { (clip.name()) }
                (pictures(&seen))
                @if !nearest.is_empty() { table {
                    tr { th scope="col" { "Nearest training clips" } th scope="col" { "Action" } th scope="col" { "Distance" } }
                    @for neighbour in &nearest { tr {
                        td { @if neighbour.clip.is_empty() { "from an earlier model" } @else { (neighbour.clip) } }
                        td { (neighbour.action) }
                        td { (format!("{:.2}", neighbour.distance)) }
                    } }
                } }
            }
        })
    };
    let views: Vec<Markup> = views.iter().map(|clip| view(&**clip)).collect::<Result<_, _>>()?;
    Ok(html! {
        h2 { (prediction.answer) }
        @if !scores.is_empty() {
            p.quiet { (format!("Strangeness {:.2}; above 1, an action is unknown.", prediction.strangeness)) }
        }
        table {
            @for (action, score) in scores.into_iter().take(LISTED) {
                tr { th scope="row" { (action) } td { meter value=(score) {} } td { (percent(f64::from(*score))) } }
            }
        }
        @for view in views { (view) }
    })
}

pub(crate) fn answers_page(model: &str, explanations: &[Markup]) -> String {
    let body = html! {
        h1 { "Answers" }
        p.quiet { "Orange marks the pixels that were taken for the person." }
        @for explanation in explanations { (explanation) }
    };
    document(model, &body)
}
