//! Lines of accuracy, as a table and as a picture.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use plotters::prelude::*;
use sagoma::Tally;
use sagoma_examples::Outcome;

/// From the palette of Okabe and Ito, which most colour-blind readers can tell apart.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(230, 159, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];
const FONT: (&str, u32) = ("sans-serif", 17);

type Line = BTreeMap<usize, Tally>;

pub(crate) struct Plot {
    name: &'static str,
    axis: &'static str,
    lines: Vec<(String, Line)>,
}

impl Plot {
    pub(crate) fn new(name: &'static str, axis: &'static str) -> Self {
        Self { name, axis, lines: Vec::new() }
    }

    /// Counts `tally` towards the point of a line at `x`.
    pub(crate) fn add(&mut self, line: impl ToString, x: usize, tally: Tally) {
        let label = line.to_string();
        let index = self.lines.iter().position(|line| line.0 == label).unwrap_or_else(|| {
            self.lines.push((label, Line::new()));
            self.lines.len() - 1
        });
        let point = self.lines[index].1.entry(x).or_default();
        point.correct += tally.correct;
        point.total += tally.total;
    }

    fn columns(&self) -> BTreeSet<usize> {
        self.lines.iter().flat_map(|(_, line)| line.keys().copied()).collect()
    }

    /// Draws the plot into `folder`, under its name.
    pub(crate) fn save(&self, folder: &Path) -> Outcome {
        let points = |line: &Line| {
            Vec::from_iter(line.iter().map(|(&x, tally)| (x, 100.0 * tally.accuracy())))
        };
        let lowest = self
            .lines
            .iter()
            .flat_map(|(_, line)| points(line))
            .map(|(_, y)| y)
            .fold(100.0, f64::min);
        let columns = Vec::from_iter(self.columns());
        let (&[first, ..], &[.., last]) = (&columns[..], &columns[..]) else {
            return Err(format!("the data set has nothing to plot for `{}`", self.name).into());
        };

        let path = folder.join(self.name).with_extension("svg");
        let area = SVGBackend::new(&path, (600, 340)).into_drawing_area();
        area.fill(&WHITE)?;
        let floor = ((lowest / 5.0).floor() * 5.0).min(95.0);
        let mut chart = ChartBuilder::on(&area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d((first..last).with_key_points(columns), floor..100.0)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(FONT)
            .x_desc(self.axis)
            .y_desc("accuracy, %")
            .y_labels(7)
            .y_label_formatter(&|y| format!("{y:.0}"))
            .draw()?;
        for ((label, line), colour) in self.lines.iter().zip(COLOURS) {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(points(line), style).point_size(3))?
                .label(label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        // The legend goes under the end at which the lines are higher.
        let height = |x| {
            self.lines
                .iter()
                .filter_map(|(_, line)| line.get(&x))
                .map(|t| t.accuracy())
                .sum::<f64>()
        };
        let rising = height(last) >= height(first);
        let position =
            if rising { SeriesLabelPosition::LowerRight } else { SeriesLabelPosition::LowerLeft };
        chart
            .configure_series_labels()
            .position(position)
            .label_font(FONT)
            .background_style(WHITE.mix(0.8))
            .draw()?;
        Ok(area.present()?)
    }
}

impl fmt::Display for Plot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{:12}", self.axis, "")?;
        self.columns().iter().try_for_each(|x| write!(f, "{x:7}"))?;
        for (label, line) in &self.lines {
            write!(f, "\n{label:12}")?;
            line.values().try_for_each(|tally| write!(f, "{:7.1}", 100.0 * tally.accuracy()))?;
        }
        writeln!(f)
    }
}
