"""Types and conversions that the modules share."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

#: Bytes of shape (height, width), or (height, width, channels). A mask may also be booleans.
Image: TypeAlias = NDArray[Any]
#: The order of a colour frame's channels. A fourth channel is alpha.
Channels: TypeAlias = Literal["bgr", "rgb"]
Path: TypeAlias = str | os.PathLike[str]
#: From 0 to 1, for all actions or for those named.
Sensitivity: TypeAlias = float | Mapping[str, float]

#: The rate of frames that come without times.
FPS = 25.0


def to_json(settings: object) -> str:
    """Settings for the compiled module. They may hold NumPy's numbers and arrays."""

    def plain(value: object) -> object:
        if isinstance(value, (np.generic, np.ndarray)):
            return value.tolist()
        raise TypeError(f"a setting cannot be a {type(value).__name__}")

    try:
        return json.dumps(settings, default=plain, allow_nan=False)
    except ValueError:
        raise ValueError(f"settings must be finite, but are {settings}") from None


def sensitivity_json(sensitivity: Sensitivity) -> str:
    if isinstance(sensitivity, Mapping):
        return to_json({"actions": dict(sensitivity)})
    return to_json({"overall": sensitivity})


def checked_fps(fps: float) -> float:
    if not 0.001 <= fps <= 10_000:
        raise ValueError(f"`fps` must be from 0.001 to 10000, but is {fps}")
    return fps


def call_repr(instance: object, **arguments: object) -> str:
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{type(instance).__name__}({listed})"


@dataclass(frozen=True)
class Reading:
    """How files are read."""

    fps: float = FPS
    start: float | None = None
    end: float | None = None
    working_size: int | None = None

    def __post_init__(self) -> None:
        checked_fps(self.fps)
        if not 0 <= (self.start or 0) < (math.inf if self.end is None else self.end):
            raise ValueError(f"expected 0 <= start < end, but got {self.start} and {self.end}")

    def sized_for(self, settings: _native.Settings) -> "Reading":
        """The same, at the size that the settings want unless it names one."""
        unset = self.working_size is None
        return replace(self, working_size=settings.working_size()) if unset else self


class Clock:
    """Gives times to frames that come without."""

    def __init__(self, fps: float) -> None:
        self.fps = checked_fps(fps)
        self._origin = 0.0
        self._frames = 0

    def tick(self, time: float | None) -> float:
        """The time of the next frame: the one given, or else one period after the last."""
        if time is not None and math.isfinite(time):
            self._origin, self._frames = time, 0
        self._frames += 1
        return self._origin + (self._frames - 1) / self.fps if time is None else time
