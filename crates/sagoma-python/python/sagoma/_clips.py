"""Clips, in files or in arrays."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arguments import FPS, Channels, Image, Path, Reading, to_json
from ._people import Detection


def each_frame(frames: Iterable[Image]) -> Iterable[Image]:
    """Refuses a single image, whose rows would pass for frames."""
    if isinstance(frames, np.ndarray):
        is_image = frames.ndim == 3 and frames.shape[2] in (1, 3, 4)
        if is_image or frames.ndim not in (3, 4):
            raise ValueError(
                "a clip must have shape (frames, height, width) or (frames, height, width,"
                f" channels), not {frames.shape}"
            )
    return frames


class Clip:
    """A file or a series of frames, with how to read it.

    Wherever a clip is wanted, a bare path or grey frames will do as well.

    Args:
        source: A video, a GIF or a folder of images; or frames, which are kept and not copied.
        channels: The order of the colours in the frames.
        fps: The rate of frames, or of a folder of images.
        times: The time of each frame in seconds, in place of `fps`.
        people: For each frame, those whom your own tracker found in it.
        start: Seconds of a file to skip.
        end: Seconds into a file at which to stop.
        working_size: A file is scaled down until its shorter side is this long; 0 never scales.
            By default it is 270, or 540 with the pose networks.
    """

    def __init__(
        self,
        source: Path | Iterable[Image],
        *,
        channels: Channels | None = None,
        fps: float = FPS,
        times: Iterable[float] | None = None,
        people: Iterable[Iterable[Detection]] | None = None,
        start: float | None = None,
        end: float | None = None,
        working_size: int | None = None,
    ) -> None:
        self._reading, self._channels = Reading(fps, start, end, working_size), channels
        self._times = None if times is None else list(times)
        self._people = None if people is None else [list(seen) for seen in people]
        self._source: str | list[Image]
        if isinstance(source, (str, os.PathLike)):
            if times is not None or people is not None:
                raise ValueError("`times` and `people` go with frames, not with a file")
            self._source = os.fspath(source)
        else:
            if self._reading != Reading(fps):
                raise ValueError("`start`, `end` and `working_size` go with a file, not frames")
            self._source = list(each_frame(source))

    def _open(self, settings: _native.Settings) -> _native.Clip:
        if isinstance(self._source, str):
            return _native.Clip.file(self._source, self._reading.sized_for(settings))
        count = len(self._source)
        if count == 0:
            raise ValueError("the clip has no frames")
        for name, given in [("times", self._times), ("people", self._people)]:
            if given is not None and len(given) != count:
                raise ValueError(f"`{name}` has {len(given)} items for {count} frames")
        times = self._times or [index / self._reading.fps for index in range(count)]
        frames = list(zip(self._source, times))
        return _native.Clip.arrays(repr(self), frames, self._channels, self._people)

    def __repr__(self) -> str:
        if isinstance(self._source, str):
            return f"Clip({self._source!r})"
        return f"Clip({len(self._source)} frames)"


ClipLike: TypeAlias = Clip | Path | Iterable[Image]


def as_clip(clip: ClipLike, **reading: Any) -> Clip:
    if not isinstance(clip, Clip):
        return Clip(clip, **reading)
    if reading:
        raise TypeError(f"give {', '.join(reading)} to Clip() itself")
    return clip


def with_layer(
    settings: _native.Settings, layer: dict[str, Any], background: Clip | None
) -> _native.Settings:
    """Settings with some keys changed, and a clip of the empty scene, read as those keys say."""
    settings = settings.changed(to_json(layer), None)
    return settings if background is None else settings.changed("{}", background._open(settings))


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled clip, for training without a folder or a table.

    Attributes:
        clip: A `Clip`, a path or frames.
        action: What it shows. The action "ignore" is learnt so that it is never reported.
        subject: Who performs. Estimates of accuracy keep subjects apart.
        take: Clips that share a take are one performance seen by several cameras.
        view: The angle in degrees that the person is seen from, 0 being the front.
        events: If it holds more than its action: the action, start and end of each event in it.
    """

    clip: ClipLike
    action: str
    subject: str | None = None
    _: KW_ONLY
    take: str | None = None
    view: float | None = None
    events: Sequence[tuple[str, float, float]] = ()

    def __post_init__(self) -> None:
        vars(self).update(clip=as_clip(self.clip))
        if not math.isfinite(self.view or 0):
            raise ValueError(f"`view` must be finite, but is {self.view}")
        if not all(0 <= start < end < math.inf for _, start, end in self.events):
            raise ValueError(f"each event needs 0 <= start < end, but they are {self.events}")
