//! `train`, `predict`, `evaluate`, `inspect`, `describe`, `index` and `settings`.

use sagoma::MethodName;
use serde_json::json;

use super::*;

/// The shared clips as a table, after `edit` has had each row's cells.
fn table(header: &str, edit: impl Fn(&str, &str, &str) -> String) -> String {
    let shared = std::fs::read_to_string(SHARED.join("clips/clips.csv")).unwrap();
    let rows = shared.lines().skip(1).map(|row| {
        let cells: Vec<_> = row.split(',').collect();
        edit(&SHARED.join("clips").join(cells[0]).to_string_lossy(), cells[1], cells[2]) + "\n"
    });
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn predict_recognises_rejects_and_sees_nobody() {
    let folder = Folder::new();
    folder.stranger("-é:1.gif", &[Action::Walk], Kind::Video);
    folder.stranger("fall.gif", &[Action::Fall], Kind::Masks);
    folder.write("empty.y4m", format!("YUV4MPEG2 W2 H2 Cmono\n{}", "FRAME\n\0\0\0\0".repeat(9)));
    let lines = folder.json("predict @/model -- -é:1.gif fall.gif empty.y4m");
    let found = lines.iter().map(|line| json!([line["path"], line["status"], line["action"]]));
    let expected = json!([
        ["-é:1.gif", "recognised", "walk"],
        ["fall.gif", "unknown", null],
        ["empty.y4m", "nobody", null]
    ]);
    assert_eq!(Value::from_iter(found), expected);
    assert_eq!(lines[0]["confidence"], lines[0]["scores"]["walk"]);
    assert_eq!(lines[1]["scores"].as_object().unwrap().len(), ACTIONS.len());

    let together = folder.json("predict @/model --together --fusion vote -- empty.y4m -é:1.gif");
    assert_eq!((together.len(), &together[0]["action"]), (1, &json!("walk")));
}

#[test]
fn predict_reads_a_span_and_goes_on_past_a_bad_clip() {
    let folder = Folder::new();
    folder.stranger("two.gif", &[Action::Walk, Action::Bend], Kind::Masks);
    let output =
        folder.sagoma("predict @/model missing.gif two.gif --start 2 --json").output().unwrap();
    let (stdout, stderr) = printed(&output);
    assert_eq!(lines(&stdout)[0]["action"], "bend", "{stdout}");
    assert!(stderr.contains("missing.gif"));
    assert!(folder.run("predict @/model two.gif --end 2").0.contains("walk"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn every_method_trains_predicts_and_draws() {
    let folder = Folder::new();
    for method in MethodName::ALL {
        let report = &folder.json(&format!("train @/clips -o model --method {method}"))[0];
        assert_eq!((&report["clips"], &report["estimate"]["total"]), (&json!(9), &json!(9)));
        assert_eq!(folder.json("predict model @/clips/walk/p0_walk.gif")[0]["action"], "walk");
        let held = &folder.json(&format!("inspect model -o {method}"))[0];
        assert_eq!(
            (&held["method"], &held["labels"]),
            (&json!(method), &json!(["bend", "walk", "wave"]))
        );
        let pictures = held["pictures"].as_array().unwrap();
        assert!(pictures.iter().all(|path| folder.frames(path.as_str().unwrap()).len() == 1));
        assert!(!pictures.is_empty() || method == MethodName::Moments);
    }
}

#[test]
fn the_model_is_the_same_on_one_thread() {
    let folder = Folder::new();
    folder.run("train @/clips -o model --threads 1");
    assert!(
        std::fs::read(folder.path("model")).unwrap()
            == std::fs::read(SHARED.join("model")).unwrap()
    );
}

#[test]
fn evaluate_prints_its_summary_last_under_each_protocol() {
    let folder = Folder::new();
    let summary = |arguments: &str| folder.json(&format!("evaluate {arguments}")).pop().unwrap();
    let plain = summary("@/clips");
    assert_eq!(plain["confusion"], json!([[3, 0, 0], [0, 3, 0], [0, 0, 3]]));
    assert_eq!(plain["single_view"], json!({ "correct": 9, "total": 9, "accuracy": 1.0 }));
    assert_eq!(summary("@/clips --protocol one-subject")["total"], 18);
    assert_eq!(summary("@/clips --test-subjects p1,p2")["total"], 6);
    folder.stranger("new/walk/a.gif", &[Action::Walk], Kind::Video);
    assert_eq!(summary("@/clips --test new")["correct"], 1);

    let twice = |path: &str, action: &str, who: &str| {
        ["a", "b"].map(|camera| format!("{path},{action},{who},{who}{action},{camera}\n")).concat()
    };
    folder.write("takes.csv", table("path,action,subject,take,camera", twice));
    let fused = summary("takes.csv --fusion bayes");
    assert_eq!((&fused["total"], &fused["single_view"]["total"]), (&json!(9), &json!(18)));

    folder.write("anyone.csv", table("path,action", |path, action, _| format!("{path},{action}")));
    let (stdout, stderr) = folder.run("evaluate anyone.csv");
    assert!(
        stdout.lines().last().unwrap().starts_with("Accuracy: 9 of 9")
            && stderr.contains("stratified")
    );
}

#[test]
fn a_wrong_label_is_shown_and_markup_stays_text() {
    let folder = Folder::new();
    let relabel = |path: &str, action: &str, who: &str| {
        let odd = action == "wave" || (action, who) == ("walk", "p0");
        format!("{path},{},<i>{who}", if odd { "<b>/../x" } else { action })
    };
    folder.write("clips.csv", table("path,action,subject", relabel));
    folder.run("evaluate . --report out/report.html");
    let page = folder.text("out/report.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("<i>"));
    assert!(
        page.contains("p0_walk.gif") && page.contains("data:image/png") && !page.contains("http")
    );

    assert!(folder.run("train . -o model").0.contains("<b>/../x taken for walk"));
    let pictures = &folder.json("inspect model -o pictures")[0]["pictures"];
    assert_eq!(folder.frames("pictures").len(), pictures.as_array().unwrap().len());
}

#[test]
fn descriptors_are_exported_with_their_labels() {
    let folder = Folder::new();
    let shape = &folder.json("describe @/model @/clips -o d.npy --labels labels.csv")[0];
    let columns = shape["columns"].as_u64().unwrap();
    assert_eq!(folder.path("d.npy").metadata().unwrap().len(), 128 + 9 * 4 * columns);
    assert_eq!(folder.text("labels.csv").lines().count(), 10);
    folder.run("describe @/model @/clips -o d.csv");
    assert!(folder.text("d.csv").lines().all(|row| row.split(',').count() as u64 == 9 + columns));
}

#[test]
fn flags_beat_assignments_which_beat_the_file() {
    let folder = Folder::new();
    folder.write(
        "mine.toml",
        "method = 'ica'\nseed = 1\nkeep = 0.5\n[vision.scene]\nhold_seconds = 7",
    );
    let layers = "settings --settings mine.toml --set seed=2 --set keep=0.75 --seed 3 --paper";
    let settings = &folder.json(layers)[0];
    let found = ["/method", "/seed", "/keep", "/vision/scene/hold_seconds"]
        .map(|key| settings.pointer(key));
    assert_eq!(json!(found), json!(["ica", 3, 0.75, 7.0]));

    for method in &MethodName::ALL[1..] {
        let printed = folder.run(&format!("settings --method {method} --paper")).0;
        folder.write("paper.toml", &printed);
        assert_eq!(folder.run("settings --settings paper.toml").0, printed);
    }
}

#[test]
fn predict_explains_itself_and_heeds_the_sensitivity() {
    let folder = Folder::new();
    folder.stranger("a.gif", &[Action::Wave], Kind::Masks);
    folder.run("predict @/model a.gif --report why.html");
    let page = folder.text("why.html");
    let nearest = page.find("wave/p").unwrap();
    assert!(
        page.contains("data:image/png") && page.find("walk/p").is_none_or(|other| nearest < other)
    );
    assert_eq!(folder.json("predict @/model a.gif --sensitivity Wave=0")[0]["status"], "unknown");
    assert!(
        folder.refusal("predict @/model a.gif --sensitivity fly=1", 2).contains("no action `fly`")
    );
}

#[test]
fn evaluate_gives_real_answers_and_scores_streams() {
    let folder = Folder::new();
    let answered = &folder.json("evaluate @/clips --sensitivity 0").pop().unwrap()["answered"];
    assert_eq!(*answered, json!({ "right": 0, "wrong": 0, "unknown": 9, "nobody": 0 }));
    let summary = folder.json("evaluate @/clips --streams --report r.html").pop().unwrap();
    assert_eq!((&summary["total"], &summary["actions"]["walk"]["found"]), (&json!(9), &json!(3)));
    let found = |point: usize| summary["curve"][point]["found"].as_u64().unwrap();
    assert!(found(0) < found(8) && summary["false_per_hour"].is_number());
    assert_eq!(folder.text("r.html").matches("lane truth").count(), 9);
}

#[test]
fn train_adds_to_a_model() {
    let folder = Folder::new();
    folder.stranger("more/Fall/a.gif", &[Action::Fall], Kind::Masks);
    folder.stranger("more/WAVE/a.gif", &[Action::Wave], Kind::Masks);
    let report = &folder.json("train more --from @/model -o model")[0];
    assert_eq!(report["labels"], json!(["Fall", "bend", "walk", "wave"]));
    assert_eq!(folder.json("predict model @/clips/bend/p0_bend.gif")[0]["action"], "bend");
}

#[test]
#[cfg(unix)]
#[ignore = "needs ffmpeg"]
fn training_on_short_files_starts_one_decoder() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let mut make = Command::new("ffmpeg");
    make.args("-v error -f lavfi -i testsrc=64x48:d=3".split(' '));
    for (index, action) in ["one", "other"].repeat(3).into_iter().enumerate() {
        std::fs::create_dir_all(folder.path("clips").join(action)).unwrap();
        make.args(["-pix_fmt", "yuv420p", "-t", &format!("1.{index}")]);
        make.arg(folder.path(&format!("clips/{action}/{index}.mp4")));
    }
    succeed(make);
    let script = "#!/bin/sh\ncase \"$*\" in *rawvideo*) echo >>starts;; esac\nPATH=${PATH#*:} exec ffmpeg \"$@\"";
    std::fs::write(folder.path("ffmpeg"), script).unwrap();
    std::fs::set_permissions(folder.path("ffmpeg"), PermissionsExt::from_mode(0o700)).unwrap();

    let mut train = folder.sagoma("train clips --input crops --threads 1 -o model");
    train.env("PATH", format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap()));
    succeed(train);
    assert_eq!(std::fs::read(folder.path("starts")).unwrap(), b"\n");
}
