//! The secrets in an address: where they come from, and how they are kept out of messages.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex_lite::{Captures, Regex};

const HIDDEN: &str = "***";

/// `{env:NAME}` or `{file:PATH}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| expression(r"\{(env|file):([^{}]+)\}"));
/// An address in a text, also one whose scheme is mistyped or missing. After a scheme, a password
/// may hold spaces.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    expression(r"[[:alnum:]]{2,}:/+(?:[^/\s]*:.*@)?\S*|[^\s:/]+:\S+@\S+|\S+\?\S+=\S+")
});

fn expression(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid expression")
}

/// Whether `text` is one placeholder, which stands for a whole address.
pub(super) fn is_placeholder(text: &str) -> bool {
    PLACEHOLDER.find(text).is_some_and(|found| found.len() == text.len())
}

/// The address with `{env:NAME}` and `{file:PATH}` filled in, or why that fails. A value that is
/// only a part of it is percent-encoded, so a password may hold any character.
pub fn expand(template: &str) -> Result<String, String> {
    let (mut address, mut copied) = (String::new(), 0);
    for found in PLACEHOLDER.captures_iter(template) {
        let (whole, name) = (found.get(0).expect("a match"), &found[2]);
        let value = match &found[1] {
            "env" => std::env::var(name).map_err(|_| format!("the variable {name} is not set")),
            _ => std::fs::read_to_string(name).map_err(|cause| format!("{name}: {cause}")),
        }?;
        let value = value.trim_end_matches(['\r', '\n']);
        address += &template[copied..whole.start()];
        if whole.len() == template.len() {
            address += value.trim();
        } else {
            const RESERVED: &percent_encoding::AsciiSet =
                &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
            address.extend(utf8_percent_encode(value, RESERVED));
        }
        copied = whole.end();
    }
    address += &template[copied..];
    if !address.contains("://") || address.contains(char::is_control) {
        return Err("an address is one line, such as rtsp://camera.example/live".into());
    }
    Ok(address)
}

/// One address without its password, and without any value in its query or its path. Cameras name
/// their parameters freely, so no name is taken to be harmless.
pub(super) fn hide(address: &str) -> String {
    let after_scheme = address.split_once(":/").filter(|(scheme, _)| !scheme.contains(['?', '@']));
    let rest = after_scheme.map_or(address, |(_, rest)| rest.trim_start_matches('/'));
    let mut secrets: Vec<Range<usize>> = Vec::new();

    // A password that is not percent-encoded may hold any delimiter, so it ends at the last `@`.
    let authority = rest.find(['/', '?']).unwrap_or(rest.len());
    let mut parameters = 0;
    if let Some(at) = rest.rfind('@') {
        let password = rest[..at.min(authority)].find(':').map(|colon| colon + 1);
        // With no password, the user's name is a token.
        secrets.extend(password.or((at < authority).then_some(0)).map(|start| start..at));
        parameters = if at < authority { at } else { 0 };
    }
    let mut start = parameters;
    for (index, part) in rest[parameters..].split('&').enumerate() {
        let bare = if index == 0 { part.find('?').map(|mark| mark + 1) } else { Some(0) };
        let value = part.find('=').map(|mark| mark + 1).or(bare);
        secrets.extend(value.map(|value| start + value..start + part.len()));
        start += part.len() + 1;
    }

    let mut shown = address[..address.len() - rest.len()].to_owned();
    let mut hiding = false;
    for (at, character) in rest.char_indices() {
        let secret = secrets.iter().any(|secret| secret.contains(&at));
        match (secret, std::mem::replace(&mut hiding, secret)) {
            (false, _) => shown.push(character),
            (true, false) => shown += HIDDEN,
            (true, true) => {}
        }
    }
    shown
}

/// `text` with `***` for the password and for every query value of each address in it.
///
/// ```
/// let shown = sagoma_io::hide_passwords("rtsp://admin:p@ss/w0rd@camera.example/1?pin=abc&hd=1");
/// assert_eq!(shown, "rtsp://admin:***@camera.example/1?pin=***&hd=***");
/// ```
pub fn hide_passwords(text: &str) -> String {
    let hide_one = |found: &Captures<'_>| {
        // The punctuation of the message stays.
        let address = found[0].strip_suffix([':', ',', '\'', '"']).unwrap_or(&found[0]);
        hide(address) + &found[0][address.len()..]
    };
    ADDRESS.replace_all(text, hide_one).into_owned()
}

/// `text` without any word of `address` that is not in `shown`. ffmpeg cuts a malformed address in
/// odd places, and quotes the pieces.
pub(super) fn scrub(text: &str, address: &str, shown: &str) -> String {
    let gap = |c: char| !c.is_alphanumeric();
    let secret = |word: &str| {
        !word.is_empty()
            && address.split(gap).any(|w| w == word)
            && shown.split(gap).all(|w| w != word)
    };
    let hide = |piece: &str| match piece.trim_end_matches(gap) {
        word if secret(word) => piece.replace(word, HIDDEN),
        _ => piece.into(),
    };
    let text = if address.is_empty() { text.into() } else { text.replace(address, shown) };
    text.split_inclusive(gap).map(hide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_of_a_secret_is_shown() {
        for address in [
            "rtsp://admin:hunter/two@camera.example/live",
            "rtsp://admin:hunter two==@camera.example/live",
            "rtsp://me@home.example:hunter#two@camera.example",
            "rtsp://camera.example/user=admin&password=hunter.two&channel=1",
            "rtsp://camera.example/user=admin_password=hunter_two_channel=1",
            "http://camera.example/video.cgi?loginuse=a&loginpas=hunter&two",
            "http://camera.example/video?hunter-two",
            "https://hunter-two@camera.example/live",
            "srt://camera.example:9000?passphrase=hunter-two",
            "rtsp:/admin:hunter.two@camera.example/live",
            "admin:hunter.two@camera.example/live",
            "camera.example/video.cgi?p=hunter.two",
        ] {
            let name = hide(address);
            let message = hide_passwords(&format!("cannot read {address}: no such file"));
            let shown = format!("{name} {message} {}", scrub("port 'hunter' two", address, &name));
            assert!(!shown.contains("hunter") && !shown.contains("two"), "{shown}");
            assert!(name.contains("camera.example"), "{name}");
            assert_eq!(message, format!("cannot read {name}: no such file"));
            assert_eq!(hide(&name), name);
        }
        assert_eq!(hide("http://camera.example:80/?p=hunter@two"), "http://camera.example:***");
    }

    #[test]
    fn placeholders_are_filled_from_files_and_the_environment() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let placeholder = format!("{{file:{}}}", file.path().display());
        std::fs::write(&file, "p@ss w/d\r\n").unwrap();
        let address = expand(&format!("rtsp://{{env:CARGO_PKG_NAME}}:{placeholder}@door.example"));
        assert_eq!(address.unwrap(), "rtsp://sagoma-io:p%40ss%20w%2Fd@door.example");
        assert!(!expand(&placeholder).unwrap_err().contains("p@ss"));
        std::fs::write(&file, "rtsp://a:b@door.example/live\n").unwrap();
        assert_eq!(expand(&placeholder).unwrap(), "rtsp://a:b@door.example/live");
        assert_eq!(expand("{env:NOT_SET_}").unwrap_err(), "the variable NOT_SET_ is not set");
    }
}
