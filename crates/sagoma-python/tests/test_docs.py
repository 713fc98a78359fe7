"""Runs the code in docs/python.md, from top to bottom."""

import re
import shutil
from pathlib import Path
from typing import Any

import pytest

PAGE = (Path(__file__).parents[3] / "docs" / "python.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def run(blocks: list[str], clips: Path, wave: Path) -> dict[str, Any]:
    Path("clips").symlink_to(clips)
    shutil.copy(wave, "new" + wave.suffix)
    names: dict[str, Any] = {}
    for block in blocks:
        exec(block, names)  # noqa: S102
    return names


@pytest.fixture(autouse=True)
def elsewhere(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def test_the_page_runs(clips: Path, wave: Path) -> None:
    names = run([block for block in BLOCKS if "PoseTracker" not in block], clips, wave)
    assert names["prediction"].action == "wave"


@pytest.mark.pose
def test_its_pose_example_runs(clips: Path, wave: Path) -> None:
    blocks = [block for block in BLOCKS if "VideoCapture" in block or "PoseTracker" in block]
    assert run([BLOCKS[0], *blocks], clips, wave)["wrist"].shape == (3,)
