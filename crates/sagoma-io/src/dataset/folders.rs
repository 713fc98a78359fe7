//! The entries of a folder that has no `clips.csv`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::annotations::Annotations;
use super::entry::Entry;
use super::labels::{IGNORE, comparable};
use crate::Error;
use crate::listing::{self, Contents};
use crate::paths::{real, resolve};
use crate::table::label;

/// Lists a folder of clips for each action, whole recordings with events, or both.
pub(super) fn read(
    root: &Path,
    annotations: &mut Annotations,
    warnings: &mut Vec<String>,
) -> Result<Vec<Entry>, Error> {
    let Contents { mut clips, mut unrecognised } = Contents::of(root)?;
    // The table may name recordings in other places, or with unusual extensions.
    let listed: HashSet<_> = clips.iter().map(|clip| real(clip)).collect();
    clips.extend(annotations.files().into_iter().filter(|file| !listed.contains(&real(file))));
    unrecognised.retain(|file| file.parent() != Some(root) && !annotations.cover(file));

    let actions = annotations.actions(&clips);
    let folders: Vec<_> = clips.iter().map(|clip| top_folder(root, clip)).collect();
    let annotated: Vec<_> = clips.iter().map(|clip| annotations.cover(clip)).collect();
    let with_events: HashSet<_> =
        folders.iter().zip(&annotated).filter(|(_, has)| **has).map(|(name, _)| name).collect();
    let is_known = |name: &str| comparable(name) == IGNORE || actions.contains(&comparable(name));
    // Folders that only sort recordings, as by day, all have events and no action's name.
    let folders_are_actions = !with_events.contains(&None)
        && folders
            .iter()
            .filter(|name| name.as_deref().is_some_and(|n| comparable(n) != IGNORE))
            .any(|name| !with_events.contains(name) || name.as_deref().is_some_and(is_known));
    if folders_are_actions {
        check_none_empty(root, &folders)?;
    }

    let (mut entries, mut unlabelled) = (Vec::new(), Vec::new());
    for ((clip, folder), &annotated) in clips.iter().zip(&folders).zip(&annotated) {
        let action = folder.clone().filter(|name| folders_are_actions || is_known(name));
        match action.or(annotated.then(|| IGNORE.into())) {
            Some(action) => {
                let subject = annotations.subject(clip);
                entries.push(Entry { path: resolve(clip), action, subject, ..Entry::default() });
            }
            None => unlabelled.push(clip.clone()),
        }
    }
    let advice = "a video in which nothing happens belongs in a folder named `ignore`";
    warnings.extend(left_out(&unlabelled, &format!("has no action and no events; {advice}")));
    warnings.extend(left_out(&unrecognised, "has no video's extension; a clips.csv can list it"));
    Ok(entries)
}

/// The name of the folder directly below `root` that holds `clip`.
fn top_folder(root: &Path, clip: &Path) -> Option<String> {
    let folder = clip.parent()?.strip_prefix(root).ok()?.iter().next()?;
    Some(label(&folder.to_string_lossy()))
}

fn check_none_empty(root: &Path, filled: &[Option<String>]) -> Result<(), Error> {
    let filled: HashSet<_> = filled.iter().flatten().collect();
    let is_empty = |folder: &PathBuf| {
        folder.is_dir()
            && !filled.contains(&label(&folder.file_name().unwrap_or_default().to_string_lossy()))
    };
    listing::children(root)?.into_iter().find(is_empty).map_or(Ok(()), |folder| {
        let expected = "an action's folder holds video files, or a folder of images for each clip";
        Err(Error::dataset(&folder, format!("no clips found; {expected}")))
    })
}

fn left_out(files: &[PathBuf], reason: &str) -> Option<String> {
    let (first, others) = files.split_first()?;
    let others =
        if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    Some(format!("left out {}{others}: it {reason}", first.display()))
}
