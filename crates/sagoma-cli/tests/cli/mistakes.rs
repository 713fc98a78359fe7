//! Wrong usage exits with 2 and bad input with 1, each with its cause, and no file is harmed.

use super::*;

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("train @/clips", "--output"),
        ("train @/clips -o m --method magic", "templates"),
        ("train @/clips -o m --threads 0", "--threads"),
        ("train @/clips -o m --set vision.scene.hold=1", "hold_seconds"),
        ("train @/clips -o m --set seed=many", "seed"),
        ("evaluate @/clips --test-subjects p9", "p9"),
        ("predict @/model a --set keep=1", "after training"),
        ("predict @/model a --start 2 --end 1", "--end"),
        ("predict @/model a --fps NaN", "--fps"),
        ("segment a --ignore-region 0,0,1", "four edges"),
        ("watch @/model - -", "only one"),
        ("watch @/model a b --background c", "one source"),
        ("index . --pattern {who}_{action}", "{who}"),
    ] {
        let message = folder.refusal(arguments, 2);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn bad_input_exits_with_1_and_is_named() {
    let folder = Folder::new();
    let [model, clip] =
        ["model", "clips/walk/p0_walk.gif"].map(|name| std::fs::read(SHARED.join(name)).unwrap());
    folder.write("cut.model", &model[..model.len() / 2]);
    folder.write("set/walk/cut.gif", &clip[..clip.len() / 2]);
    folder.write("set/wave/whole.gif", &clip);
    folder.write("empty.mp4", "");
    folder.write("bad.toml", "seeed = 1");
    for (arguments, expected) in [
        ("predict cut.model a", "cut.model: the model is damaged"),
        ("inspect empty.mp4", "empty.mp4: not a Sagoma model"),
        ("predict @/model empty.mp4", "empty.mp4 has no frames"),
        ("train set -o m", "cut.gif is truncated"),
        ("train set/walk -o m", "for each action"),
        ("train set/wave/whole.gif -o m", "is one clip"),
        ("segment set/wave/whole.gif -o mask.png", "a folder or a video"),
        ("train @/clips -o m --settings bad.toml", "bad.toml: seeed"),
        ("train @/clips -o set", "cannot write set"),
        ("watch @/model missing.mp4", "cannot read missing.mp4"),
        ("segment set/wave/whole.gif --overlay seen.txt", "seen.txt"),
        ("index @/clips --pattern {action}", "--force"),
    ] {
        let message = folder.refusal(arguments, 1);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn a_missing_ffmpeg_is_explained() {
    let folder = Folder::new();
    folder.write("a.mp4", b"\0\0\0\x10ftypisom\0\0\0\0");
    let output = folder.sagoma("predict @/model a.mp4").env("PATH", "").output().unwrap();
    assert!(printed(&output).1.contains("install ffmpeg"));
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.stranger("a.gif", &[Action::Walk], Kind::Masks);
    folder.write("clips.csv", "path,action\na.gif,walk\n");
    folder.write("events.csv", "path,action,start,end\na.gif,walk,0,1\n");
    std::fs::copy(SHARED.join("model"), folder.path("model")).unwrap();
    let contents = || {
        ["a.gif", "clips.csv", "events.csv", "model"]
            .map(|n| std::fs::read(folder.path(n)).unwrap())
    };
    let before = contents();
    for arguments in [
        "train . -o ./a.gif",
        "train . -o clips.csv",
        "evaluate clips.csv --report events.csv",
        "describe model . -o model",
        "segment a.gif -o a.gif",
        "segment a.gif -o b.gif --overlay b.gif",
        "watch model a.gif --overlay a.gif",
        "watch model a.gif --truth events.csv --events events.csv",
        "index . --pattern {action} -o a.gif --force",
    ] {
        assert!(folder.refusal(arguments, 1).contains("would change the input"), "{arguments}");
    }
    assert!(contents() == before);
}

#[test]
#[cfg(unix)]
fn a_save_that_runs_out_of_room_leaves_the_earlier_model() {
    let folder = Folder::new();
    folder.write("model", "SAGOMA\r\nearlier");
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" train \"$1\" -o model"]);
    limited.arg(env!("CARGO_BIN_EXE_sagoma")).arg(SHARED.join("clips")).current_dir(&folder.0);
    assert!(printed(&limited.output().unwrap()).1.contains("cannot write model"));
    assert_eq!(
        (&*folder.text("model"), std::fs::read_dir(&folder.0).unwrap().count()),
        ("SAGOMA\r\nearlier", 1)
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for arguments in ["predict @/model", "watch -q @/model"] {
        let mut command = folder.sagoma(&format!("{arguments} @/clips/walk/p0_walk.gif"));
        command.stdout(std::io::pipe().unwrap().1);
        assert_eq!(succeed(command).1, "");
    }
}

#[test]
fn only_an_earlier_output_is_replaced_without_force() {
    let folder = Folder::new();
    folder.stranger("a.gif", &[Action::Walk], Kind::Masks);
    let picture = &folder.json("inspect @/model -o pictures")[0]["pictures"][0];
    for (command, file) in [
        ("train @/clips -o home.mp4", "home.mp4"),
        ("evaluate @/clips --report index.html", "index.html"),
        ("describe @/model @/clips -o d.npy", "d.npy"),
        ("describe @/model @/clips -o d.csv", "d.csv"),
        ("describe @/model @/clips -o d.csv --labels mine.csv", "mine.csv"),
        ("inspect @/model -o pictures", picture.as_str().unwrap()),
        ("segment a.gif -o masks", "masks/000003.png"),
        ("segment a.gif -o masks.gif", "masks.gif"),
        ("segment a.gif --overlay b.y4m", "b.y4m"),
        ("watch @/model a.gif --overlay b.gif", "b.gif"),
        ("watch @/model a.gif --events e.csv", "e.csv"),
        ("watch @/model a.gif --events a.vtt", "a.vtt"),
    ] {
        folder.write(file, "the user's");
        let message = folder.refusal(command, 1);
        assert!(message.contains(file) && message.contains("--force"), "{message}");
        assert_eq!(folder.text(file), "the user's");
        folder.run(&format!("{command} --force"));
        folder.run(command);
    }
    folder.write("demo.gif", "the user's");
    assert!(folder.refusal("demo -o .", 1).contains("demo.gif"));
}

#[test]
fn a_later_run_removes_what_a_killed_one_left() {
    let folder = Folder::new();
    folder.stranger("a.gif", &[Action::Walk], Kind::Masks);
    let hidden = || {
        let names = std::fs::read_dir(&folder.0).unwrap().map(|entry| entry.unwrap().path());
        names.filter(|path| path.join("output.gif").exists()).count()
    };
    let mut child =
        folder.sagoma("watch @/model - --overlay seen.gif").stdin(Stdio::piped()).spawn().unwrap();
    let _pipe = child.stdin.take();
    // The check for a writable folder stages a file too, but only for a moment.
    while (0..5).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        hidden() == 0
    }) {
        assert_eq!(child.try_wait().unwrap(), None);
    }
    folder.run("segment a.gif -o masks.gif");
    assert_eq!(hidden(), 1);
    child.kill().and_then(|()| child.wait()).unwrap();
    folder.run("segment a.gif -o masks.gif");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn a_clip_in_training_and_in_the_test_is_a_fault() {
    let folder = Folder::new();
    folder
        .write("new/Walk/copy.gif", std::fs::read(SHARED.join("clips/walk/p0_walk.gif")).unwrap());
    let message = folder.refusal("evaluate @/clips --test new", 1);
    assert!(message.contains("copy.gif") && message.contains("p0_walk.gif"), "{message}");
}
