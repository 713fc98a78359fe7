"""People in frames, and the trackers that find them."""

import pathlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FPS, Channels, Clock, Image, Path, call_repr, to_json


def _edges(box: ArrayLike) -> tuple[float, float, float, float]:
    edges = np.asarray(box, dtype=float)
    if edges.shape != (4,) or not np.isfinite(edges).all() or (edges[2:] < edges[:2]).any():
        raise ValueError(f"a box must be finite (left, top, right, bottom), but is {box!r}")
    left, top, right, bottom = edges.tolist()
    return left, top, right, bottom


def checked_keypoints(keypoints: ArrayLike) -> NDArray[np.float32]:
    rows = np.array(keypoints, dtype=np.float32)
    if rows.shape != (17, 3):
        raise ValueError(f"keypoints must have shape (17, 3), not {rows.shape}")
    if not np.isfinite(rows).all():
        raise ValueError("keypoints must be finite; give a joint that is unseen a confidence of 0")
    return rows


@dataclass(init=False, eq=False, frozen=True)
class Detection:
    """One tracked person in one frame, from your tracker or from ours.

    Attributes:
        id: The same in every frame that shows them.
        box: Left, top, right and bottom, in pixels. It may reach beyond the frame.
        keypoints: COCO's 17 joints, as rows of x, y and a confidence from 0 to 1.
        mask: Their pixels, as an array of the frame's height and width.
        members: For a group who cannot be told apart, the ids of those in it.
    """

    id: int
    box: tuple[float, float, float, float]
    keypoints: NDArray[np.float32] | None = field(repr=False)
    mask: Image | None = field(repr=False)
    members: tuple[int, ...]

    def __init__(
        self,
        id: int,
        box: ArrayLike,
        keypoints: ArrayLike | None = None,
        mask: Image | None = None,
        members: Iterable[int] = (),
    ) -> None:
        if not (0 <= id < 2**64 and id == int(id)):
            raise ValueError(f"an id must be a whole number from 0 up, but is {id}")
        keypoints = None if keypoints is None else checked_keypoints(keypoints)
        vars(self).update(
            id=int(id), box=_edges(box), keypoints=keypoints, mask=mask, members=tuple(members)
        )

    @property
    def _rows(self) -> list[list[float]] | None:
        return None if self.keypoints is None else self.keypoints.tolist()


class Tracker:
    """Follows the people in a series of masks, such as a subtractor's.

    Args:
        fps: The rate of masks that come without times.
        **settings: The keys of `sagoma.settings()["vision"]["tracker"]`.
    """

    def __init__(self, *, fps: float = FPS, **settings: Any) -> None:
        self._native = _native.Tracker(to_json(settings))
        self._clock, self._settings = Clock(fps), settings

    def update(self, mask: Image, time: float | None = None) -> list[Detection]:
        """The people in the next mask, whose foreground is all that is not 0."""
        return [Detection(*found) for found in self._native.update(mask, self._clock.tick(time))]

    def __repr__(self) -> str:
        return call_repr(self, fps=self._clock.fps, **self._settings)


class PoseTracker:
    """Follows people and their joints with the pose network. Call `install_pose` once first.

    Args:
        channels: The order of the colours in the frames.
        fps: The rate of frames that come without times.
        **settings: `rate`, `most_people`, `hidden_seconds`, and `detail="masks"` for masks too.
    """

    def __init__(
        self, *, channels: Channels | None = None, fps: float = FPS, **settings: Any
    ) -> None:
        self._native = _native.PoseTracker(to_json(settings))
        self._channels, self._clock, self._settings = channels, Clock(fps), settings

    def update(
        self, frame: Image, time: float | None = None, *, proposals: Iterable[ArrayLike] = ()
    ) -> list[Detection]:
        """The people in the next frame.

        `proposals` are boxes that may hold someone, such as a `Tracker`'s. With them, it finds
        smaller people, and those who face away.
        """
        boxes = [_edges(box) for box in proposals]
        people = self._native.update(frame, self._channels, self._clock.tick(time), boxes)
        return [Detection(*found) for found in people]

    def __repr__(self) -> str:
        return call_repr(self, channels=self._channels, fps=self._clock.fps, **self._settings)


def install_pose(*files: Path) -> pathlib.Path:
    """Install the pose networks and their runtime unless they are there, and give their folder.

    They are downloaded with pip, or else taken from `files`: their makers' wheels.
    """
    return _native.install_pose(files)
