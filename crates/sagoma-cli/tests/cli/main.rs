//! The binary from end to end, on rendered figures.

mod alarms;
mod clips;
mod mistakes;
mod segment;
mod serve;
mod servers;
mod watch;

use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::LazyLock;

use sagoma::io::{Clip, Output, ReadSettings, VideoWriter};
use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{FrameBuf, Mask, Size};
use serde_json::Value;
use tempfile::TempDir;

const FPS: f64 = 20.0;
const SIZE: Size = Size::new(160, 90);
const ACTIONS: [Action; 3] = [Action::Bend, Action::Walk, Action::Wave];

/// Holds `clips`, the masks of three figures with their `clips.csv`, and `model`, trained on them.
static SHARED: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli");
    let _ = std::fs::remove_dir_all(&root);
    for (figure, action) in (0..3).flat_map(|figure| ACTIONS.map(|action| (figure, action))) {
        let path = root.join(format!("clips/{action}/p{figure}_{action}.gif"));
        render(&performance(figure, &[action]), SIZE, Kind::Masks, &path);
    }
    succeed(sagoma_in(&root, "index clips --pattern {subject}_{action}"));
    succeed(sagoma_in(&root, "train clips -o model"));
    root
});

#[derive(Clone, Copy)]
enum Kind {
    Masks,
    Video,
}

/// Two seconds of each action, around the middle of the picture.
fn performance(figure: u64, actions: &[Action]) -> Scene {
    let actor =
        Actor::new(Figure::from_seed(figure)).facing([40.0, 60.0, 80.0][figure as usize % 3]);
    let actor = actions.iter().fold(actor, |actor, &action| actor.then(action, 2.0));
    Scene::new(figure, vec![actor.centred()])
}

fn render(scene: &Scene, size: Size, kind: Kind, path: &Path) {
    let mut film = scene.film(&Camera { size, ..Camera::default() }).unwrap();
    let mut video = VideoWriter::create(&Output::new(path)).unwrap();
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    for time in scene.times(FPS) {
        film.render(time, &mut frame, &mut mask);
        if let Kind::Masks = kind {
            mask.paint_into(&mut frame);
        }
        video.write(&frame.view(), time).unwrap();
    }
    video.finish().unwrap();
}

/// A folder to run commands in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        Output::new(self.path(name)).write(bytes).unwrap();
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Renders a figure whom the shared model has not seen.
    fn stranger(&self, name: &str, actions: &[Action], kind: Kind) {
        render(&performance(7, actions), SIZE, kind, &self.path(name));
    }

    fn frames(&self, name: &str) -> Vec<FrameBuf> {
        let whole = ReadSettings { working_size: 0, ..ReadSettings::default() };
        let (mut clip, mut frame) =
            (Clip::open(self.path(name), &whole).unwrap(), FrameBuf::default());
        std::iter::from_fn(|| clip.read(&mut frame).unwrap().map(|_| frame.clone())).collect()
    }

    fn sagoma(&self, arguments: &str) -> Command {
        sagoma_in(self.0.path(), arguments)
    }

    /// What a command prints, on stdout and on stderr.
    fn run(&self, arguments: &str) -> (String, String) {
        succeed(self.sagoma(arguments))
    }

    fn json(&self, arguments: &str) -> Vec<Value> {
        lines(&self.run(&format!("--json {arguments}")).0)
    }

    /// The message of a command that must exit with `code` and print no result.
    fn refusal(&self, arguments: &str, code: i32) -> String {
        let output = self.sagoma(arguments).output().unwrap();
        let (stdout, stderr) = printed(&output);
        assert_eq!((output.status.code(), &*stdout), (Some(code), ""), "{arguments}: {stderr}");
        stderr
    }
}

/// Arguments are separated by spaces, and `@/` stands for the [`SHARED`] folder.
fn sagoma_in(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sagoma"));
    for argument in arguments.split(' ') {
        command.arg(argument.strip_prefix("@/").map_or(argument.into(), |name| SHARED.join(name)));
    }
    let caches = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli/caches");
    command.env("SAGOMA_CACHE", caches.join(folder.file_name().unwrap()));
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn succeed(mut command: Command) -> (String, String) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", printed(&output).1);
    printed(&output)
}

fn printed(output: &process::Output) -> (String, String) {
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).unwrap();
    (text(&output.stdout), text(&output.stderr))
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_demo_needs_no_other_program() {
    let folder = Folder::new();
    let mut demo = folder.sagoma("demo --json");
    demo.env("PATH", "");
    assert!(lines(&succeed(demo).0)[0]["accuracy"].as_f64().unwrap() >= 0.85);
    assert!(folder.frames("sagoma-demo/demo.gif").len() > 100);
}

#[test]
fn every_command_has_help_with_an_example_and_completes() {
    let folder = Folder::new();
    let script = folder.run("completions bash").0;
    for command in
        "demo train predict evaluate watch serve segment index inspect describe settings".split(' ')
    {
        let help = folder.run(&format!("{command} --help")).0;
        assert!(
            help.contains("\nExample") && help.contains(&format!("  sagoma {command} ")),
            "{help}"
        );
        assert!(script.contains(command));
    }
}
