//! Which of a folder's images are the frames of one video.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::Error;

/// A file's name, cut at its numbers: `cam1_0007` has the words `cam` and `_`.
struct Name<'a> {
    path: &'a PathBuf,
    /// What stands before each number.
    words: Vec<String>,
    numbers: Vec<String>,
}

impl<'a> Name<'a> {
    fn of(path: &'a PathBuf) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let (mut words, mut numbers, mut rest) = (Vec::new(), Vec::new(), &*stem);
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let after = rest[start..].trim_start_matches(|c: char| c.is_ascii_digit());
            words.push(rest[..start].into());
            numbers.push(rest[start..rest.len() - after.len()].trim_start_matches('0').into());
            rest = after;
        }
        Self { path, words, numbers }
    }

    /// Whether a number names a camera or a take, as in `cam2`, rather than being part of a time,
    /// as in `12h30` or `12-30`.
    fn is_label(&self, at: usize) -> bool {
        let word = &self.words[at];
        word.trim_end_matches(['_', '-', ' ']).ends_with(char::is_alphabetic)
            && (at == 0 || word.len() > 1)
    }
}

/// Keeps the one series among `paths`, in their order, without strays such as `cover.jpg`.
/// Several series are an error, since together they are no video.
pub(crate) fn one_series(folder: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut by_prefix = BTreeMap::<_, Vec<_>>::new();
    for name in paths.iter().map(Name::of).filter(|name| !name.numbers.is_empty()) {
        by_prefix.entry(name.words[0].clone()).or_default().push(name);
    }
    let mut series: Vec<_> = by_prefix.into_values().filter(|names| names.len() > 1).collect();
    series.sort_by_key(|names| std::cmp::Reverse(names.len()));
    let (one, other) = match &series[..] {
        [] => return Ok(paths.to_vec()),
        [names] => match overlap(names) {
            None => return Ok(names.iter().map(|name| name.path.clone()).collect()),
            Some(pair) => pair,
        },
        [first, second, ..] => (first[0].path, second[0].path),
    };
    let [one, other] = [one, other].map(|path| path.file_name().unwrap_or_default().display());
    let cause = format!(
        "it holds several series of images, such as those of {one} and {other}. Give each a \
         folder of its own"
    );
    Err(Error::decode(folder, cause))
}

/// Two images that stand for the same moment: they have the same numbers, but for a label.
fn overlap<'a>(names: &[Name<'a>]) -> Option<(&'a PathBuf, &'a PathBuf)> {
    let first = &names[0];
    let varies =
        |at: &usize| names.iter().any(|name| name.numbers.get(*at) != first.numbers.get(*at));
    let varying: Vec<_> = (0..first.numbers.len()).filter(varies).collect();
    // Of two labels, the one with more values counts the frames.
    let values = |at: &usize| {
        names
            .iter()
            .map(|name| name.numbers.get(*at))
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    let counter = varying.iter().copied().max_by_key(values);
    let is_part_of_moment =
        |at| Some(at) == counter || !varying.contains(&at) || !first.is_label(at);
    let mut moments = HashMap::new();
    names.iter().find_map(|name| {
        let numbers = name.numbers.iter().enumerate();
        let moment: Vec<_> = numbers.filter(|&(at, _)| is_part_of_moment(at)).collect();
        moments.insert(moment, name.path).map(|earlier| (earlier, name.path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(names: &str) -> Option<usize> {
        let paths: Vec<_> = names.split(' ').map(PathBuf::from).collect();
        one_series("frames".as_ref(), &paths).ok().map(|kept| kept.len())
    }

    #[test]
    fn one_series_is_kept_without_its_strays() {
        for names in [
            "1.png 2.JPG 3.png 4.png",
            "a.png b.png c.png d.png",
            "background.png cover2.jpg in1.jpg in2.jpg in3.jpg in4.jpg",
            "cam1_12-00-58.jpg cam1_12-00-59.jpg cam1_12-01-58.jpg cam1_12-01-59.jpg",
            "9h58.jpg 9h59.jpg 10h58.jpg 10h59.jpg",
            "f1_t0.png f2_t40.png f3_t80.png f4_t120.png",
            "1_walk.png 2_walk.png 3_run.png 4_run.png",
        ] {
            assert_eq!(kept(names), Some(4), "{names}");
        }
    }

    #[test]
    fn several_series_are_refused() {
        for names in [
            "depth_1.png depth_2.png rgb_1.png rgb_2.png",
            "1.jpg 1.png 2.jpg 2.png",
            "1.png 1_mask.png 2.png 2_mask.png",
            "cam1_1.png cam1_2.png cam2_1.png cam2_2.png",
            "1_cam1.png 1_cam2.png 2_cam1.png 2_cam2.png 3_cam1.png 3_cam2.png",
        ] {
            assert_eq!(kept(names), None, "{names}");
        }
    }
}
