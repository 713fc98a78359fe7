//! Another tracker's boxes, in the format of the MOT Challenge (Leal-Taixé et al. 2015).
//!
//! Each row is `frame, id, left, top, width, height`, and up to four more columns. The seventh is a
//! confidence, or in ground truth a flag. The eighth is a class, or else a world coordinate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sagoma_core::{Detection, FrameBuf, Rect, Size, Timestamp};

use crate::table::read_text;
use crate::{Clip, Error, ReadSettings};

/// MOT16's class of a person who does not move.
const STATIC_PERSON: f64 = 7.0;
/// Stands for any named class but a person's.
const OTHER_CLASS: f64 = 99.0;
/// Frames by which tracks may outrun their video, since decoders differ at its end.
const OVERRUN: usize = 5;
/// Frames are decoded at this size when only their times are wanted.
const SMALL: usize = 16;

/// The people in each frame of a video, by another tracker or from ground truth.
///
/// ```
/// use sagoma_core::{Rect, Size};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("hall.txt");
/// std::fs::write(&path, "2,7,-10.4,20,110.4,200,0.93,-1,-1,-1")?;
/// let tracks = sagoma_io::Tracks::read(&path)?;
/// let people = tracks.in_frame(1, Size::new(640, 360), Size::new(320, 180));
/// assert_eq!((people[0].id, people[0].bounds), (7, Rect::new(0, 10, 50, 100)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tracks {
    path: PathBuf,
    /// Left, top, width and height, by the frame's index and the id.
    boxes: BTreeMap<(usize, u64), [f64; 4]>,
}

struct Row {
    frame: usize,
    id: f64,
    bounds: [f64; 4],
    /// Confidence and class, or -1.
    rest: [f64; 2],
}

impl Tracks {
    /// Reads the rows of people, in any order.
    ///
    /// Frames count from 1, or from 0 if any has that number. Rows whose id is -1 or whose
    /// confidence is 0 are left out. A person's class is 0 if any row has that, as in COCO, and
    /// otherwise 1; ground truth also has 7, a person who stands still.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let rows = parse(path, &read_text(path)?)?;
        if !rows.is_empty() && rows.iter().all(|row| row.id < 0.0) {
            return Err(Error::dataset(
                path,
                "every id is -1: these are detections, and not tracks",
            ));
        }
        let column = |index: usize| rows.iter().map(move |row| row.rest[index]);
        let has_confidences = column(0).any(|confidence| confidence != 0.0);
        // World coordinates may be whole too, but are then not all of one small range.
        let has_classes =
            column(1).all(|class| class.fract() == 0.0 && (-1.0..100.0).contains(&class));
        let is_truth = column(0).all(|flag| flag == 0.0 || flag == 1.0);
        let person = if column(1).any(|class| class == 0.0) { 0.0 } else { 1.0 };
        let is_person = |class: f64| {
            class == -1.0
                || class == person
                || (is_truth && person == 1.0 && class == STATIC_PERSON)
        };
        let first = usize::from(rows.iter().all(|row| row.frame > 0));
        let kept = rows.iter().filter(|&&Row { id, rest: [confidence, class], .. }| {
            id >= 0.0
                && (confidence != 0.0 || !has_confidences)
                && (!has_classes || is_person(class))
        });
        let boxes = kept.map(|row| ((row.frame - first, row.id as u64), row.bounds)).collect();
        Ok(Self { path: path.into(), boxes })
    }

    /// The file `NAME.tracks.txt` beside the clip `NAME.mp4` or the folder `NAME`, if there is one.
    pub fn beside(clip: &Path) -> Option<PathBuf> {
        Some(named(clip.parent()?, clip, ".tracks.txt")).filter(|path| path.is_file())
    }

    /// The file for the clip `NAME.mp4` in a folder of results: `NAME.txt`.
    pub fn in_folder(folder: &Path, clip: &Path) -> PathBuf {
        named(folder, clip, ".txt")
    }

    /// The people in the frame at `index`, counted from 0. The frame is `stored` in the source, and
    /// their boxes are scaled to the `working` size and cut to it.
    pub fn in_frame(&self, index: usize, stored: Size, working: Size) -> Vec<Detection> {
        let edge = |at: f64, from: usize, to: usize| {
            ((at * to as f64 / from as f64).round() as usize).min(to)
        };
        let person = |(&(_, id), &[left, top, width, height]): (&(usize, u64), &[f64; 4])| {
            let [left, right] = [left, left + width].map(|x| edge(x, stored.width, working.width));
            let [top, bottom] = [top, top + height].map(|y| edge(y, stored.height, working.height));
            (left < right && top < bottom)
                .then(|| Detection::new(id, Rect::from_edges(left, top, right, bottom)))
        };
        self.boxes.range((index, 0)..=(index, u64::MAX)).filter_map(person).collect()
    }

    /// Decodes the whole of `clip` to learn the time of each frame. Tracks that go on past its end
    /// belong to another video, and are refused.
    pub fn timed(
        self,
        clip: impl AsRef<Path>,
        settings: &ReadSettings,
    ) -> Result<TimedTracks, Error> {
        let mut clip = Clip::open(clip, &ReadSettings { working_size: SMALL, ..settings.whole() })?;
        let (mut frame, mut frames) = (FrameBuf::default(), Vec::new());
        while let Some(time) = clip.read(&mut frame)? {
            frames.push((
                Timestamp::from_nanos(clip.origin().nanos() + time.nanos()),
                clip.original_size(),
            ));
        }
        match self.boxes.last_key_value() {
            Some((&(last, _), _)) if last >= frames.len() + OVERRUN => {
                let (last, video, count) = (last + 1, clip.path().display(), frames.len());
                Err(Error::dataset(
                    &self.path,
                    format!("goes on to frame {last}, but {video} has {count}"),
                ))
            }
            _ => Ok(TimedTracks { tracks: self, frames }),
        }
    }
}

/// [`Tracks`] with the times of their video's frames.
#[derive(Clone, Debug, PartialEq)]
pub struct TimedTracks {
    tracks: Tracks,
    /// Each frame's time within the file, and its stored size. There is at least one.
    frames: Vec<(Timestamp, Size)>,
}

impl TimedTracks {
    /// The people in the frame nearest to `time` within the file, at the `working` size.
    pub fn at(&self, time: Timestamp, working: Size) -> Vec<Detection> {
        let next = self.frames.partition_point(|&(own, _)| own < time).min(self.frames.len() - 1);
        let distance = |index: &usize| self.frames[*index].0.nanos().abs_diff(time.nanos());
        let index = std::cmp::min_by_key(next.saturating_sub(1), next, distance);
        self.tracks.in_frame(index, self.frames[index].1, working)
    }

    /// The time within the file of the first frame that `settings` read.
    pub fn origin(&self, settings: &ReadSettings) -> Timestamp {
        let start = settings.span().start;
        self.frames
            .get(self.frames.partition_point(|&(time, _)| time < start))
            .map_or(start, |&(time, _)| time)
    }
}

fn named(folder: &Path, clip: &Path, suffix: &str) -> PathBuf {
    let name = if clip.is_dir() { clip.file_name() } else { clip.file_stem() };
    let mut name = name.unwrap_or_default().to_owned();
    name.push(suffix);
    folder.join(name)
}

/// Lines that start with no number are a header or comments, and are skipped before the first row.
fn parse(path: &Path, text: &str) -> Result<Vec<Row>, Error> {
    let (mut rows, mut skipped) = (Vec::new(), None);
    for (text, line) in text.lines().zip(1..) {
        let delimiter = [';', '\t', ',', '|'].into_iter().find(|&d| text.contains(d));
        let cells = text.split(|letter| delimiter.map_or(letter == ' ', |d| letter == d));
        let mut cells = Vec::from_iter(
            cells
                .map(|cell| cell.trim().trim_matches('"'))
                .filter(|c| delimiter.is_some() || !c.is_empty()),
        );
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
        let number =
            |cell: &&str| cell.replace(',', ".").parse().ok().filter(|n: &f64| n.is_finite());
        let wrong = |cause: String| Error::Row { path: path.into(), line, cause };
        let expected = "expected frame, id, left, top, width, height, and up to four more";
        match cells.first() {
            None => continue,
            Some(first)
                if first.starts_with('#') || (rows.is_empty() && number(first).is_none()) =>
            {
                let is_header = cells.len() >= 6 || first.starts_with('#');
                skipped = (!is_header).then(|| wrong(expected.into()));
                continue;
            }
            _ => {}
        }
        let Some(&[Some(frame), Some(id), Some(left), Some(top), Some(width), Some(height)]) =
            Vec::from_iter(cells.iter().map(number)).first_chunk().filter(|_| cells.len() <= 10)
        else {
            return Err(wrong(format!(
                "{expected}, but found {:?}",
                String::from_iter(text.chars().take(80))
            )));
        };
        if !(0.0..1e12).contains(&frame) || frame.fract() != 0.0 || id.fract() != 0.0 {
            return Err(wrong(format!("the frame {frame} and the id {id} must be whole numbers")));
        }
        let optional = |at: usize| match cells.get(at).filter(|cell| !cell.is_empty()) {
            None => Ok(-1.0),
            // Some trackers write the class by its name.
            Some(cell) if ["person", "pedestrian"].contains(&&*cell.to_lowercase()) => Ok(-1.0),
            Some(cell) if at == 7 && cell.starts_with(char::is_alphabetic) => Ok(OTHER_CLASS),
            Some(cell) => number(cell).ok_or_else(|| wrong(format!("{cell:?} is not a number"))),
        };
        let rest = [optional(6)?, optional(7)?];
        rows.push(Row { frame: frame as usize, id, bounds: [left, top, width, height], rest });
    }
    skipped.filter(|_| rows.is_empty()).map_or(Ok(rows), Err)
}
