"""Bad input raises an exception that says what is wrong."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import sagoma
from sagoma import descriptors
from sagoma.estimators import MLPClassifier

GREY = np.zeros((24, 32), np.uint8)
Use = Callable[[sagoma.Model, Any], object]

USES: dict[str, Use] = {
    "predict": lambda model, image: model.predict([image, image], channels="bgr"),
    "push": lambda model, image: model.watcher(channels="bgr").push(image),
    "mixture": lambda _, image: sagoma.MixtureSubtractor().apply(image),
    "scene": lambda _, image: sagoma.SceneSubtractor().apply(image),
    "background": lambda _, image: sagoma.SceneSubtractor().set_background(image),
    "tracker": lambda _, image: sagoma.Tracker().update(image),
    "descriptor": lambda _, image: descriptors.motion_templates([image, image]),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES.keys())
@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((24, 32), np.nan), "dtype uint8 or bool, not float64"),
        (GREY.astype(np.int16), "not int16"),
        (None, "NumPy array, not NoneType"),
        (GREY[0], "shape"),
        (np.zeros((), np.uint8), "shape"),
        (np.zeros((24, 32, 2), np.uint8), "shape"),
        (GREY[:0], "32x0"),
        (GREY[:, :0], "0x24"),
        (np.broadcast_to(GREY[0, 0], (10**6, 10**6)), "1000000x1000000"),
    ],
)
def test_unfit_images_are_refused(model: sagoma.Model, use: Use, image: Any, message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        use(model, image)


def test_tiny_and_broadcast_images_show_nobody(model: sagoma.Model) -> None:
    for image in [GREY[:1, :1], GREY[:1], GREY[:, :1], np.broadcast_to(GREY[0], (24, 32))]:
        assert model.predict([image] * 5).status == "nobody"
        assert sagoma.Tracker().update(sagoma.SceneSubtractor().apply(image)) == []


def twice(watcher: sagoma.Watcher, second: Any, time: float) -> None:
    watcher.push(GREY, 1)
    watcher.push(second, time)


MISTAKES: list[tuple[Callable[[sagoma.Model], object], str]] = [
    (lambda m: m.predict([np.dstack([GREY] * 3)] * 2), "channels='bgr'"),
    (lambda m: m.predict(np.dstack([GREY] * 3), channels="bgr"), "a clip must have shape"),
    (lambda m: m.predict([]), "no frames"),
    (lambda m: m.predict([GREY]), "one frame"),
    (lambda m: m.predict([GREY] * 2, fps=np.nan), "`fps` must be"),
    (lambda m: m.predict([GREY] * 2, times=[1, 0]), "must rise"),
    (lambda m: m.predict([GREY] * 2, times=[1]), "1 items for 2 frames"),
    (lambda m: m.predict("clip.mp4", start=2, end=1), "start < end"),
    (lambda m: m.predict_together([]), "cameras"),
    (lambda m: m.watcher().push(GREY, np.nan), "a time must be"),
    (lambda m: m.watcher().push(GREY, camera=3), "camera 3"),
    (lambda m: twice(m.watcher(), GREY.T, 2), "24x32"),
    (lambda m: twice(m.watcher(), GREY, 0), "must not go back"),
    (lambda m: m.with_settings(sensitivity={"fly": 1}), "fly"),
    (lambda m: m.with_settings(sensitivity=np.nan), "finite"),
    (lambda m: m.with_settings(vision={"scene": {"hold": 1}}), "vision.scene.hold"),
    (lambda _: sagoma.train([], method="magic"), "templates, som"),
    (lambda _: sagoma.train([]), "two actions"),
    (lambda _: sagoma.Detection(1, (0, 0, np.nan, 5)), "a box must be"),
    (lambda _: sagoma.Detection(1, (9, 9, 5, 5)), "left, top, right, bottom"),
    (lambda _: sagoma.Detection(-1, (0, 0, 5, 5)), "an id must be"),
    (lambda _: sagoma.Detection(1, (0, 0, 5, 5), np.zeros((17, 2))), r"\(17, 3\)"),
    (lambda _: sagoma.MixtureSubtractor(components=9), "components"),
    (lambda _: sagoma.MixtureSubtractor().apply(GREY, None, np.nan), "learningRate"),
    (lambda _: descriptors.postures([]), "too few"),
    (lambda _: descriptors.postures([GREY + 1, GREY.T + 1]), "differ in size"),
    (lambda _: sagoma.Fusion([[np.nan, 0]], [0]), "NaN"),
    (lambda _: sagoma.Fusion([], []), "shape"),
    (lambda _: sagoma.Fusion([[1, 0]], [0], [10**12]), "view"),
    (lambda _: MLPClassifier(momentum=2).fit([[0], [1]], [0, 1]), "momentum"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES)
def test_mistakes_are_named(
    model: sagoma.Model, mistake: Callable[[sagoma.Model], object], message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        mistake(model)


def test_files_that_fail_are_named(model: sagoma.Model, tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent"):
        sagoma.load(tmp_path / "absent")
    for use in (model.predict, sagoma.train, lambda path: list(model.watch(path))):
        with pytest.raises(OSError, match="absent"):
            use(tmp_path / "absent")
    (tmp_path / "notes").write_text("no model")
    with pytest.raises(ValueError, match="notes: not a Sagoma model"):
        sagoma.load(tmp_path / "notes")
