"""Rendered clips, a model of them, and the command that the package installs."""

import json
import subprocess
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import pytest
from numpy.typing import NDArray

import sagoma

Command: TypeAlias = Callable[..., list[dict[str, Any]]]
Frames: TypeAlias = list[NDArray[Any]]

SAGOMA = Path(sysconfig.get_path("scripts")) / "sagoma"


def read(path: Path) -> tuple[Frames, float]:
    """The BGR frames of a clip, and their rate."""
    capture, frames = cv2.VideoCapture(str(path)), []
    while (frame := capture.read())[0]:
        frames.append(frame[1])
    return frames, capture.get(cv2.CAP_PROP_FPS)


def moving_box(count: int = 30) -> NDArray[np.uint8]:
    """Colour frames of a bright box that comes in from the left of a grey room."""
    frames = np.full((count, 120, 160, 3), 90, np.uint8)
    for index, frame in enumerate(frames):
        frame[40:100, max(3 * index - 20, 0) : 3 * index] = (220, 200, 30)
    return frames


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAGOMA_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session")
def command() -> Command:
    def run(*arguments: object) -> list[dict[str, Any]]:
        words = [str(word) for word in (SAGOMA, *arguments, "--json")]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture(scope="session")
def clips(tmp_path_factory: pytest.TempPathFactory, command: Command) -> Path:
    folder = tmp_path_factory.mktemp("demo")
    command("demo", "--clips", "--output", folder)
    # A few of them are enough, and keep the tests quick.
    rows = ["path,action,subject"]
    for action in ("fall", "walk", "wave"):
        for path in sorted((folder / "clips" / action).iterdir())[:4]:
            rows.append(f"{action}/{path.name},{action},{path.stem}")
    (folder / "clips" / "clips.csv").write_text("\n".join(rows))
    return folder / "clips"


@pytest.fixture(scope="session")
def model(clips: Path) -> sagoma.Model:
    return sagoma.train(clips)


@pytest.fixture(scope="session")
def wave(clips: Path) -> Path:
    return min((clips / "wave").iterdir())
