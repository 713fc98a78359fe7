//! Each crate depends only on those beneath it.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

const PARTS: [&str; 8] = ["core", "segment", "pose", "represent", "io", "synth", "learn", "fuse"];

fn cargo(arguments: &str) -> String {
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn may_use(name: &str) -> Vec<String> {
    let parts = PARTS.map(|part| format!("sagoma-{part}")).to_vec();
    match name {
        "sagoma-core" => Vec::new(),
        "sagoma" => parts,
        "sagoma-site" => vec!["sagoma".into()],
        "sagoma-cli" => [parts, vec!["sagoma".into(), "sagoma-site".into()]].concat(),
        _ if parts.iter().any(|part| part == name) => vec!["sagoma-core".into()],
        _ => panic!("{name} has no layer"),
    }
}

#[test]
fn no_crate_reaches_beyond_its_layer() {
    let metadata: Value =
        serde_json::from_str(&cargo("metadata --format-version 1 --no-deps")).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    let published = Vec::from_iter(packages.iter().filter(|package| package["publish"].is_null()));
    assert_eq!(published.len(), PARTS.len() + 3);
    for package in published {
        let name = package["name"].as_str().unwrap();
        let ours = (package["dependencies"].as_array().unwrap().iter())
            .filter(|dependency| dependency["kind"] != "dev" && dependency["path"].is_string());
        for used in ours.map(|dependency| dependency["name"].as_str().unwrap()) {
            assert!(may_use(name).iter().any(|allowed| allowed == used), "{name} uses {used}");
        }
    }
}

#[test]
fn segmenting_and_describing_bring_in_no_learner_codec_or_command_line() {
    let tree = cargo("tree -p sagoma-segment -p sagoma-represent -e normal --prefix none");
    let names = BTreeSet::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(names.contains("sagoma-core"));
    for heavy in ["linfa", "nalgebra", "image", "gif", "png", "y4m", "clap", "indicatif"] {
        assert!(!names.contains(heavy), "{heavy}");
    }
}
