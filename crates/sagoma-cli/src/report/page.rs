//! One self-contained page, in which the user's text is always escaped.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::mistakes::Mistake;
use super::summary::Summary;
use crate::console::{count, percent};

pub(crate) fn page(dataset: &str, summary: &Summary, mistakes: &[Mistake<'_>]) -> String {
    let body = html! {
        h1 { (summary.overall) " ranked first" }
        p { (summary.conditions()) }
        @for aside in summary.asides() { p { (aside) } }
        (confusion(summary))
        @if !summary.subjects.is_empty() { (subjects(summary)) }
        h2 { (count(mistakes.len(), "wrong take")) }
        @if !mistakes.is_empty() {
            p.quiet { "Orange marks the pixels that were taken for the person." }
        }
        @for wrong in mistakes { (mistake(wrong)) }
    };
    document(dataset, &body)
}

pub(super) fn document(dataset: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Sagoma: " (dataset) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                p.quiet { (dataset) }
                (body)
            }
        }
    };
    page.into_string()
}

fn confusion(summary: &Summary) -> Markup {
    html! {
        h2 { "Confusion" }
        p.quiet { "Each row is a true action, and each column a guess." }
        div.scroll { table.matrix {
            tr {
                td {}
                @for label in &summary.labels { th.upright scope="col" { span { (label) } } }
                th scope="col" { "Recall" }
                th scope="col" { "Precision" }
            }
            @for (action, row) in summary.confusion.iter().enumerate() {
                @let total = row.iter().sum::<usize>() as f64;
                tr {
                    th scope="row" { (summary.labels[action]) }
                    @for (guess, &takes) in row.iter().enumerate() {
                        @if takes == 0 {
                            td.cell {}
                        } @else {
                            td.cell.right[guess == action].wrong[guess != action]
                                style=(format!("--share: {:.2}", takes as f64 / total))
                                title={ (summary.labels[action]) " as " (summary.labels[guess]) }
                                { (takes) }
                        }
                    }
                    td { (percent(summary.recall[action])) }
                    td { (percent(summary.precision[action])) }
                }
            }
        } }
    }
}

fn subjects(summary: &Summary) -> Markup {
    html! {
        h2 { "Subjects" }
        table {
            @for (name, score) in &summary.subjects {
                tr {
                    th scope="row" { (name) }
                    td { meter value=(score.correct) max=(score.total) {} }
                    td { (score) }
                }
            }
        }
    }
}

fn mistake(Mistake { clip, entry, truth, guesses, strip }: &Mistake<'_>) -> Markup {
    html! {
        figure {
            figcaption {
                strong { (truth) }
                @if let Some(subject) = &entry.subject { " by " (subject) }
                @for (guess, folds) in guesses {
                    ", taken for " strong { (guess) }
                    @if *folds > 1 { " in " (folds) " folds" }
                }
                div.quiet { (clip) }
            }
            (pictures(strip))
        }
    }
}

/// PNG files, held in the page.
pub(super) fn pictures(strip: &[Vec<u8>]) -> Markup {
    html! {
        @for picture in strip {
            img alt="What the recogniser saw"
                src={ "data:image/png;base64," (BASE64_STANDARD.encode(picture)) };
        }
    }
}
