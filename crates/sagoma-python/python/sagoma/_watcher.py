"""Events from frames that you supply."""

import json
from collections import defaultdict
from collections.abc import Iterable

from . import _native
from ._arguments import Channels, Clock, Image, call_repr, checked_fps
from ._people import Detection
from ._results import Event, Person, parse_events


class Watcher:
    """Turns frames into events, inside your own loop. `Model.watcher` makes one.

    It works at the size that it is given. Frames of 200 to 360 lines are enough.
    """

    def __init__(
        self, model: _native.Model, channels: Channels | None, fps: float, cameras: int
    ) -> None:
        self._native = _native.Watcher(model, cameras)
        self._channels, self._fps, self._cameras = channels, checked_fps(fps), cameras
        self._clocks: dict[int, Clock] = defaultdict(lambda: Clock(fps))

    def push(
        self,
        frame: Image,
        time: float | None = None,
        *,
        people: Iterable[Detection] | None = None,
        camera: int = 0,
    ) -> list[Event]:
        """Take a camera's next frame, and give the events that start or end with it.

        Args:
            frame: It is neither copied nor kept, so its buffer can be used again.
            time: Seconds on any clock; by default, one period of `fps` after the last frame.
                The times of events count from the first frame.
            people: Those whom your own tracker found. An empty list means nobody.
            camera: Which camera, counting from 0.
        """
        time = self._clocks[camera].tick(time)
        given = None if people is None else list(people)
        return parse_events(self._native.push(frame, self._channels, time, camera, given))

    def people(self, camera: int = 0) -> list[Person]:
        """Who is in a camera's latest frame, and what they are doing."""
        return [Person._of(person) for person in json.loads(self._native.people(camera))]

    def reset(self, camera: int = 0) -> list[Event]:
        """Forget a camera's scene and clock, as when its size changes, and end its events."""
        return parse_events(self._native.reset(camera))

    def finish(self) -> list[Event]:
        """End the open events, after the last frame."""
        return parse_events(self._native.finish())

    def __repr__(self) -> str:
        return call_repr(self, channels=self._channels, fps=self._fps, cameras=self._cameras)
