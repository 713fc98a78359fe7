//! One spelling for each action and subject.

use std::cmp::Reverse;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

/// The action of what is never reported, and of a recording outside its events.
pub(super) const IGNORE: &str = "ignore";
/// What `watch` writes for an action that it was not taught.
pub(super) const UNKNOWN: &str = "unknown";

/// Whether two names differ only in case, Unicode form, or in `-`, `_` and spaces between words.
///
/// ```
/// assert!(sagoma_io::same_label("Sit down", "sit-down"));
/// assert!(!sagoma_io::same_label("wave1", "wave2"));
/// ```
pub fn same_label(one: &str, other: &str) -> bool {
    comparable(one) == comparable(other)
}

pub(super) fn comparable(label: &str) -> String {
    let spaced: String = label.to_lowercase().replace(['-', '_'], " ").nfc().collect();
    let words = spaced.split_whitespace().collect::<Vec<_>>().join(" ");
    // A leading minus is a sign.
    if label.starts_with('-') { format!("-{words}") } else { words }
}

/// Gives equivalent labels one spelling: that in `preferred`, or else the commonest or the first.
pub(super) fn unify<'a, 'b>(
    labels: impl IntoIterator<Item = &'a mut String>,
    preferred: impl IntoIterator<Item = &'b str>,
) {
    let labels: Vec<_> = labels.into_iter().collect();
    let mut uses = HashMap::new();
    for (index, label) in labels.iter().enumerate() {
        uses.entry(label.as_str()).or_insert((0, Reverse(index))).0 += 1;
    }
    let mut ranked = Vec::from_iter(uses);
    ranked.sort_by_key(|&(_, rank)| rank);
    // Later spellings replace earlier ones.
    let spelling = |label: &str| (comparable(label), label.to_owned());
    let mut chosen: HashMap<_, _> = ranked.into_iter().map(|(label, _)| spelling(label)).collect();
    chosen.extend(preferred.into_iter().map(spelling));
    for label in labels {
        label.clone_from(&chosen[&comparable(label)]);
    }
}
