"""Training, predicting and watching, beside the command."""

import dataclasses
import multiprocessing
import pickle
import signal
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from conftest import SAGOMA, Command, read

import sagoma


def first(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())[:2]


def test_both_train_the_same_bytes(
    command: Command, clips: Path, model: sagoma.Model, tmp_path: Path
) -> None:
    command("train", clips, "--no-cache", "-o", tmp_path / "command.sagoma")
    model.save(tmp_path / "python.sagoma")
    assert (tmp_path / "python.sagoma").read_bytes() == (tmp_path / "command.sagoma").read_bytes()
    assert sagoma.load(tmp_path / "command.sagoma").actions == model.actions
    assert model.report and model.report.estimate and model.report.estimate > 0.8


def test_both_add_to_a_model_alike(
    command: Command, model: sagoma.Model, clips: Path, tmp_path: Path
) -> None:
    rows = [f"{path},{label}" for label in ("Wave", "run") for path in first(clips / label.lower())]
    (table := tmp_path / "clips.csv").write_text("\n".join(["path,action", *rows]))
    model.save(theirs := tmp_path / "command.sagoma")
    command("train", table, "--from", theirs, "-o", theirs)
    extended = sagoma.train(table, base=model)
    assert extended.actions == ["fall", "run", "walk", "wave"]
    extended.save(ours := tmp_path / "python.sagoma")
    assert ours.read_bytes() == theirs.read_bytes()
    with pytest.raises(ValueError, match="keeps its method"):
        sagoma.train(table, base=model, method="som")


def test_features_are_cached_unless_that_is_declined(
    clips: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("SAGOMA_CACHE", str(tmp_path))
    actions = ("walk", "wave")
    examples = [
        sagoma.Example(path, action) for action in actions for path in first(clips / action)
    ]
    sagoma.train(examples, cache=False)
    assert not list(tmp_path.iterdir())
    sagoma.train(examples)
    assert len(list(tmp_path.iterdir())) == len(examples)


def test_both_give_the_same_answers_and_events(
    command: Command, model: sagoma.Model, wave: Path, tmp_path: Path
) -> None:
    model.save(path := tmp_path / "model.sagoma")
    [theirs], ours = command("predict", path, wave), model.predict(wave)
    assert (ours.action, ours.status) == ("wave", "recognised")
    for key in ("action", "status", "confidence", "scores", "repetitions"):
        assert getattr(ours, key) == pytest.approx(theirs[key])

    lines = [line for line in command("watch", path, wave) if "track" in line]
    events = list(model.watch(wave))
    assert ("end", "wave") in [(event.phase, event.action) for event in events]
    assert [(event.track, event.action) for event in events] == [
        (line["track"], line["action"]) for line in lines
    ]
    assert [event.start for event in events] == pytest.approx(
        [line["start"] for line in lines], abs=1e-3
    )


def test_both_evaluate_alike_and_a_notebook_gets_the_report(command: Command, clips: Path) -> None:
    evaluation = sagoma.evaluate(clips, seed=3)
    assert evaluation.summary == command("evaluate", clips, "--seed", 3)[-1]
    assert evaluation.confusion.trace() / len(evaluation.takes) == evaluation.accuracy
    assert sum(evaluation.answered.values()) == len(evaluation.takes)
    assert "<table" in evaluation.html and "&lt;table" in evaluation._repr_html_()
    assert pickle.loads(pickle.dumps(evaluation)) == evaluation


def test_the_built_in_model_loads() -> None:
    assert "fall" in sagoma.load("builtin:everyday").actions


def test_the_command_reports_failure_in_its_status() -> None:
    done = subprocess.run([SAGOMA, "predict", "absent", "absent"], capture_output=True, check=False)
    assert done.returncode == 1 and b"absent" in done.stderr


def test_frames_in_any_layout_give_one_answer(model: sagoma.Model, wave: Path) -> None:
    frames, fps = read(wave)
    bgr = np.stack(frames)
    expected = model.predict(frames, channels="bgr", fps=fps)
    assert expected.action == "wave"
    padded = np.pad(bgr, [(0, 0), (3, 5), (7, 2), (0, 0)], constant_values=255)
    upside_down = np.ascontiguousarray(bgr[:, ::-1])
    for layout in [padded[:, 3:-5, 7:-2], np.asfortranarray(bgr), upside_down[:, ::-1]]:
        assert model.predict(layout, channels="bgr", fps=fps) == expected
    rgb = model.predict(bgr[..., ::-1], channels="rgb", fps=fps)
    assert rgb.scores == pytest.approx(expected.scores, abs=0.01)
    assert model.predict(np.full((30, 90, 120), 80, np.uint8)).status == "nobody"


def test_a_clip_views_its_frames_in_place(model: sagoma.Model, wave: Path) -> None:
    frames = np.stack(read(wave)[0])
    opened = sagoma.Clip(frames[:, 2:-2, 2:-2], channels="bgr")._open(model._native.settings())
    frames[:] = 80
    assert '"nobody"' in model._native.predict([opened])


def test_another_trackers_people_keep_their_ids(model: sagoma.Model, wave: Path) -> None:
    frames, fps = read(wave)
    watcher, events = model.watcher(channels="bgr", fps=fps), []
    height, width = frames[0].shape[:2]
    box = np.array([0.3 * width, -4.5, 0.7 * width, height + 9])
    for frame in frames:
        people = [sagoma.Detection(41, box, np.ones((17, 3))), sagoma.Detection(2, (-9, 0, -1, 5))]
        events += watcher.push(frame, people=people)
    [person] = watcher.people()
    assert (person.track, person.box[1::2]) == (41, (0, height))
    assert {event.track for event in events + watcher.finish()} <= {41}


def test_an_iterable_of_frames_is_watched(model: sagoma.Model, wave: Path) -> None:
    frames, fps = read(wave)
    ends = [e for e in model.watch(iter(frames), channels="bgr", fps=fps) if e.phase == "end"]
    assert "wave" in [event.action for event in ends]


@pytest.fixture(scope="module")
def examples(clips: Path) -> list[sagoma.Example]:
    def three(action: str) -> Iterator[sagoma.Example]:
        for subject, path in zip("abc", sorted((clips / action).iterdir())):
            frames, fps = read(path)
            yield sagoma.Example(sagoma.Clip(frames, channels="bgr", fps=fps), action, subject)

    return [*three("wave"), *three("walk")]


def test_examples_in_memory_train_with_keyword_settings(examples: list[sagoma.Example]) -> None:
    steps: list[tuple[str, int, int]] = []
    model = sagoma.train(
        examples, method="ica", ica={"discount": 0.5}, progress=lambda *step: steps.append(step)
    )
    assert repr(model) == "Model(method='ica', actions=['walk', 'wave'])"
    assert [model.predict(example.clip).action for example in examples[2:4]] == ["wave", "walk"]
    assert steps[0][:2] == ("clips", 0) and steps[-1][1] == steps[-1][2]


def test_streams_are_scored_with_a_progress_bar(
    examples: list[sagoma.Example], capsys: pytest.CaptureFixture[str]
) -> None:
    score = sagoma.evaluate_streams(examples, progress=True)
    assert score.total == 6 and score.found >= 3
    assert "clips" in capsys.readouterr().err


def test_ctrl_c_ends_training_and_other_threads_run_meanwhile(clips: Path) -> None:
    begun = threading.Event()

    def interrupt() -> None:
        begun.wait()
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    stages = set()

    def listen(stage: str, done: int, total: int) -> None:
        stages.add(stage)
        begun.set()

    with pytest.raises(KeyboardInterrupt):
        sagoma.train(clips, method="moments", progress=listen)
    signal.signal(signal.SIGINT, previous)
    assert "windows" not in stages


def test_a_pickle_keeps_what_a_model_file_does_not(model: sagoma.Model, wave: Path) -> None:
    deaf = model.with_settings(sensitivity={"wave": 0})
    assert deaf.predict(wave).action != "wave" == model.predict(wave).action
    assert pickle.loads(pickle.dumps(deaf)).predict(wave) == deaf.predict(wave)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_use_threads(model: sagoma.Model, wave: Path) -> None:
    expected = model.predict_together([wave, wave])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(model.predict_together, ([wave, wave],)).get(timeout=300)
    assert dataclasses.asdict(found) == dataclasses.asdict(expected)
