//! The page of an evaluation of streams: tables, the curve over sensitivity, and timelines.

use maud::{Markup, html};
use sagoma::io::Entry;
use sagoma::{Phase, WatchedClip};

use super::page::document;
use super::streams::{Figures, StreamSummary};

/// The plot's inner width and height, and its margin.
const PLOT: (f64, f64, f64) = (420.0, 220.0, 48.0);

pub(crate) fn stream_page(dataset: &str, summary: &StreamSummary, entries: &[Entry]) -> String {
    let hue = |action: &str| {
        let place = summary.actions.keys().position(|name| name == action).unwrap_or(0);
        format!("--hue: {}", (210 + place * 360 / summary.actions.len().max(1)) % 360)
    };
    let body = html! {
        h1 { (summary.headline()) }
        p { (summary.conditions()) }
        h2 { "Actions" }
        (table(summary.actions.iter().map(|(name, figures)| {
            (html! { span.swatch style=(hue(name)) {} (name) }, figures)
        })))
        h2 { "Sensitivity" }
        (curve(summary))
        (table(summary.curve.iter().map(|point| (html! { (point.sensitivity) }, &point.figures))))
        h2 { "Recordings" }
        p.quiet { "What happened is above each line, and what was reported below it." }
        @for clip in &summary.clips { (timeline(clip, &entries[clip.clip], &hue)) }
    };
    document(dataset, &body)
}

fn table<'a>(rows: impl Iterator<Item = (Markup, &'a Figures)>) -> Markup {
    html! {
        div.scroll { table {
            tr { td {} @for heading in Figures::HEADINGS { th scope="col" { (heading) } } }
            @for (name, figures) in rows {
                tr { th scope="row" { (name) } @for cell in figures.cells() { td { (cell) } } }
            }
        } }
    }
}

/// The share found against false alarms an hour.
fn curve(summary: &StreamSummary) -> Markup {
    let (width, height, margin) = PLOT;
    let rate = |figures: &Figures| figures.false_per_hour.unwrap_or(0.0);
    let most = summary.curve.iter().map(|point| rate(&point.figures)).fold(1.0, f64::max);
    let points = summary.curve.iter().map(|point| {
        let (x, y) = (rate(&point.figures) / most, 1.0 - point.figures.recall.unwrap_or(0.0));
        ((x * width).round(), (y * height).round(), point.sensitivity)
    });
    let line = Vec::from_iter(points.clone().map(|(x, y, _)| format!("{x},{y}"))).join(" ");
    let view = format!("-{margin} -12 {} {}", width + 2.0 * margin, height + margin);
    html! {
        svg.plot viewBox=(view) role="img" aria-label="The share found against false alarms an hour" {
            path.axis d=(format!("M0 0V{height}H{width}")) {}
            text x="-6" y="4" text-anchor="end" { "100%" }
            text x="-6" y=(height / 2.0) text-anchor="end" { "found" }
            text x="-6" y=(height) text-anchor="end" { "0" }
            text x=(width / 2.0) y=(height + 20.0) text-anchor="middle" { "false alarms an hour" }
            text x=(width) y=(height + 20.0) text-anchor="middle" { (format!("{most:.0}")) }
            polyline points=(line) {}
            @for (x, y, sensitivity) in points {
                circle cx=(x) cy=(y) r="4" { title { "Sensitivity " (sensitivity) } }
            }
        }
    }
}

fn timeline(clip: &WatchedClip, entry: &Entry, hue: &dyn Fn(&str) -> String) -> Markup {
    let bar = |action: &str, start: f64, end: f64| {
        let [left, width] =
            [start, end - start].map(|seconds| 100.0 * seconds / clip.seconds.max(1e-3));
        html! {
            span style=(format!("{}; left: {left:.2}%; width: {width:.2}%", hue(action)))
                title=(format!("{action}, {start:.1} to {end:.1} s")) {}
        }
    };
    let ended =
        clip.reports.iter().map(|(_, event)| event).filter(|event| event.phase == Phase::End);
    let figures = Figures::of(std::slice::from_ref(clip), |_| true);
    html! {
        figure {
            figcaption {
                (entry.name())
                span.quiet {
                    (format!(": {:.0} s, {} of {} found, {} false", clip.seconds, figures.found, figures.total, figures.false_alarms))
                }
            }
            div.lane.truth { @for span in &clip.truth { (bar(&span.action, span.start, span.end)) } }
            div.lane {
                @for event in ended {
                    (bar(event.action.as_deref().unwrap_or_default(), event.start, event.end.unwrap_or(event.start)))
                }
            }
        }
    }
}
