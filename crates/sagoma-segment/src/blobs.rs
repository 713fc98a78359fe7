//! Connected components, found on runs and not on pixels.

use std::hint::select_unpredictable;

use sagoma_core::{Mask, Run, Silhouette};

/// Runs that are compared at once in the search for neighbours.
const WINDOW: usize = 4;

/// Finds the connected parts of masks, and their holes. Keep the value to reuse its buffers.
///
/// Foreground pixels connect across corners; background pixels do not.
///
/// ```
/// use sagoma_segment::Mask;
/// use sagoma_segment::Blobs;
///
/// let mut mask = Mask::from_picture(".###..#
///                                    .#.#.#.
///                                    .###...");
/// let mut blobs = Blobs::default();
/// blobs.fill_holes(&mut mask, usize::MAX);
/// let areas: Vec<_> = blobs.find(&mask, 1).iter().map(|blob| blob.area()).collect();
/// assert_eq!(areas, [9, 2]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Blobs {
    runs: Vec<Run>,
    /// For each run: an earlier run of its part while labelling, and then the number of the part.
    labels: Vec<u32>,
    /// Where the runs start and end, then a window of sentinels.
    starts: Vec<i32>,
    ends: Vec<i32>,
    parts: Vec<Part>,
    /// The runs, gathered by part.
    gathered: Vec<Run>,
    silhouettes: Vec<Silhouette>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Part {
    area: usize,
    runs: usize,
    /// Where its next run goes in `gathered`.
    cursor: usize,
}

impl Blobs {
    /// The parts of at least `least_area` pixels, in the reading order of their first pixels.
    pub fn find(&mut self, mask: &Mask, least_area: usize) -> &[Silhouette] {
        self.label_foreground(mask);
        let mut start = 0;
        for part in &mut self.parts {
            (part.cursor, start) = (start, start + part.runs);
        }
        self.gathered.resize(self.runs.len(), Run::default());
        for (&run, &label) in self.runs.iter().zip(&self.labels) {
            let part = &mut self.parts[label as usize];
            self.gathered[part.cursor] = run;
            part.cursor += 1;
        }
        let mut count = 0;
        for part in self.parts.iter().filter(|part| part.area >= least_area) {
            if count == self.silhouettes.len() {
                self.silhouettes.push(Silhouette::default());
            }
            let runs = &self.gathered[part.cursor - part.runs..part.cursor];
            self.silhouettes[count].assign(runs.iter().copied());
            count += 1;
        }
        &self.silhouettes[..count]
    }

    /// Clears the parts of fewer than `least_area` pixels.
    pub fn remove_specks(&mut self, mask: &mut Mask, least_area: usize) {
        self.label_foreground(mask);
        for (&run, &label) in self.runs.iter().zip(&self.labels) {
            if self.parts[label as usize].area < least_area {
                mask.set_run(run, false);
            }
        }
    }

    /// Sets the background that is cut off from the border, in holes of up to `most_area` pixels.
    pub fn fill_holes(&mut self, mask: &mut Mask, most_area: usize) {
        let size = mask.size();
        self.runs.clear();
        for y in 0..size.height {
            let mut start = 0;
            for run in mask.runs_in_row(y).chain([Run::new(y, size.width..size.width)]) {
                if start < run.columns().start {
                    self.runs.push(Run::new(y, start..run.columns().start));
                }
                start = run.columns().end;
            }
        }
        self.label(0);
        for (run, &label) in self.runs.iter().zip(&self.labels) {
            let (columns, y) = (run.columns(), run.row());
            if y == 0 || y + 1 == size.height || columns.start == 0 || columns.end == size.width {
                self.parts[label as usize].area = 0;
            }
        }
        for (&run, &label) in self.runs.iter().zip(&self.labels) {
            if (1..=most_area).contains(&self.parts[label as usize].area) {
                mask.set_run(run, true);
            }
        }
    }

    fn label_foreground(&mut self, mask: &Mask) {
        self.runs.clear();
        for y in 0..mask.size().height {
            for run in mask.runs_in_row(y) {
                self.runs.push(run);
            }
        }
        self.label(1);
    }

    /// Numbers the parts by union-find. Runs of successive rows join if they overlap once each is
    /// `reach` pixels longer.
    fn label(&mut self, reach: usize) {
        // Positions along the rows laid end to end, so that one comparison covers row and column.
        const ROW: usize = 1 << 16;
        let Self { runs, labels, parts, starts, ends, .. } = self;
        let position = |run: &Run, x: usize| (run.row() * ROW + x) as i32;
        starts.clear();
        starts.extend(runs.iter().map(|run| position(run, run.columns().start)));
        starts.extend([i32::MAX; WINDOW]);
        ends.clear();
        ends.extend(runs.iter().map(|run| position(run, run.columns().end + reach)));
        ends.extend([i32::MAX; WINDOW]);

        labels.resize(runs.len(), 0);
        let (mut first, mut past) = (0, 0);
        for index in 0..runs.len() {
            // The runs of the row above that touch this one.
            first = skip_below(ends, first, starts[index] - ROW as i32 + 1);
            past = skip_below(starts, past, ends[index] - ROW as i32);
            labels[index] = select_unpredictable(first < past, first, index) as u32;
            for touching in first + 1..past {
                let (own, other) = (root(labels, index), root(labels, touching));
                labels[own.max(other)] = own.min(other) as u32;
            }
        }

        let mut count = 0;
        for index in 0..runs.len() {
            let parent = labels[index] as usize;
            labels[index] = select_unpredictable(parent == index, count, labels[parent]);
            count += u32::from(parent == index);
        }
        parts.clear();
        parts.resize(count as usize, Part::default());
        for (run, &label) in runs.iter().zip(&*labels) {
            let part = &mut parts[label as usize];
            (part.area, part.runs) = (part.area + run.length(), part.runs + 1);
        }
    }
}

/// The first index from `index` on at which `sorted` reaches `bound`. Counting a window at a time
/// spares the branches, which speckle makes impossible to predict.
#[inline(always)]
fn skip_below(sorted: &[i32], mut index: usize, bound: i32) -> usize {
    loop {
        let mut below = 0;
        for &position in &sorted[index..index + WINDOW] {
            below += usize::from(position < bound);
        }
        index += below;
        if below < WINDOW {
            return index;
        }
    }
}

/// The first run of the part that holds run `index`. Halves the path on the way.
fn root(parents: &mut [u32], mut index: usize) -> usize {
    while parents[index] as usize != index {
        parents[index] = parents[parents[index] as usize];
        index = parents[index] as usize;
    }
    index
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Rect, Size, strategies};

    use super::*;

    /// The parts of the pixels equal to `value`, by flooding.
    fn flood(mask: &Mask, value: bool) -> Vec<Silhouette> {
        let (size, mut parts) = (mask.size(), Vec::new());
        let mut left = Mask::from_fn(size, |x, y| mask.get(x, y) == value);
        for first in 0..size.area() {
            let (mut stack, mut part) =
                (vec![(first % size.width, first / size.width)], Vec::new());
            while let Some((x, y)) = stack.pop() {
                if left.get(x, y) {
                    left.set(x, y, false);
                    part.push(Run::new(y, x..x + 1));
                    let near = Rect::new(x, y, 1, 1).grown(1, size);
                    for v in near.y..near.bottom() {
                        let columns = (near.x..near.right()).filter(|&u| value || u == x || v == y);
                        stack.extend(columns.map(|u| (u, v)));
                    }
                }
            }
            parts.extend((!part.is_empty()).then(|| Silhouette::from_iter(part)));
        }
        parts
    }

    proptest! {
        #![proptest_config(strategies::seeded(256))]

        #[test]
        fn parts_match_flooding(mask in strategies::mask(Size::new(140, 12)), least in 0..9_usize) {
            let mut twin = flood(&mask, true);
            twin.retain(|part| part.area() >= least);
            let (mut blobs, mut kept) = (Blobs::default(), mask.clone());
            prop_assert_eq!(blobs.find(&mask, least), &twin[..]);
            blobs.remove_specks(&mut kept, least);
            prop_assert_eq!(blobs.find(&kept, 0), &twin[..]);
        }

        #[test]
        fn holes_match_flooding(mask in strategies::mask(Size::new(140, 12)), most in 0..30_usize) {
            let (size, mut filled, mut twin) = (mask.size(), mask.clone(), mask.clone());
            for hole in flood(&mask, false) {
                let bounds = hole.bounds();
                if hole.area() <= most && bounds.grown(1, size).area() == (bounds.width + 2) * (bounds.height + 2) {
                    hole.runs().iter().for_each(|&run| twin.set_run(run, true));
                }
            }
            Blobs::default().fill_holes(&mut filled, most);
            prop_assert_eq!(filled, twin);
        }
    }
}
