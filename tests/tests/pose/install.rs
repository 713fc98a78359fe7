//! Installing from files, and what is said when that cannot be done.

use std::fs;
use std::path::PathBuf;

use sagoma::pose::{self, Error, PoseEstimator, Source};

#[test]
fn without_the_networks_the_error_says_what_to_run() {
    let folder = tempfile::tempdir().unwrap();
    let message = PoseEstimator::open(&folder).unwrap_err().to_string();
    assert!(message.ends_with("run `sagoma pose install`"), "{message}");
}

#[test]
fn wrong_files_are_named_and_nothing_is_installed() {
    let (files, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let attempt = |name: &str| {
        let path = files.path().join(name);
        fs::write(&path, "not what it seems").unwrap();
        pose::install(&folder, Source::Files(&[path])).unwrap_err()
    };
    assert!(matches!(attempt("notes.txt"), Error::Missing { name: "pose_detection.tflite", .. }));
    assert!(matches!(attempt("pose_detection.tflite"), Error::Checksum { .. }));
    assert!(matches!(attempt("cut.whl"), Error::File { path, .. } if path.ends_with("cut.whl")));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
#[ignore = "needs the two wheels in the folder that SAGOMA_WHEELS names"]
fn a_damaged_installation_is_noticed_and_repaired() {
    let wheels = [PathBuf::from(std::env::var_os("SAGOMA_WHEELS").expect("SAGOMA_WHEELS"))];
    let folder = tempfile::tempdir().unwrap();
    let [notes, joints, licences] =
        ["notes.txt", "blazepose-1/joints.onnx", "blazepose-1/LICENSES"]
            .map(|name| folder.path().join(name));
    fs::write(&notes, "mine").unwrap();
    pose::install(&folder, Source::Files(&wheels)).unwrap();
    assert!(pose::is_installed(&folder));
    let licences = fs::read_to_string(licences).unwrap();
    assert!(
        licences.contains("Version 2.0, January 2004") && licences.contains("Permission is hereby")
    );

    fs::write(&joints, "damaged").unwrap();
    assert!(!pose::is_installed(&folder));
    let frame = sagoma::FrameBuf::new(sagoma::Size::new(64, 64), sagoma::PixelFormat::Grey);
    let look = || {
        PoseEstimator::open(&folder)?.people(
            &frame.view(),
            &[frame.size().into()],
            Default::default(),
        )
    };
    assert!(matches!(look(), Err(Error::Runtime { path, .. }) if path == joints));

    pose::install(&folder, Source::Files(&wheels)).unwrap();
    assert_eq!(look().unwrap(), []);
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
