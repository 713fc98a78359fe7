"""A trained model."""

import os
import warnings
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import (
    FPS,
    Channels,
    Image,
    Path,
    Reading,
    Sensitivity,
    call_repr,
    sensitivity_json,
)
from ._clips import ClipLike, as_clip, each_frame, with_layer
from ._results import Event, Prediction, TrainingReport, parse_events
from ._watcher import Watcher


class Model:
    """All that is needed to recognise actions. `train` and `load` make one.

    It never changes, so threads can share it, and it can be pickled.

    Attributes:
        report: What training found out about its clips; None if the model was loaded.
    """

    def __init__(self, native: _native.Model, report: TrainingReport | None = None) -> None:
        self._native, self.report = native, report
        # A model file holds none of these, so a pickle must.
        self._unsaved: dict[str, Any] = {}

    @property
    def actions(self) -> list[str]:
        """The actions that it can report, sorted."""
        return self._native.actions()

    @property
    def method(self) -> str:
        """The name of its method."""
        return self._native.method()

    def save(self, path: Path) -> None:
        """Write a file that `load` and the `sagoma` command open."""
        self._native.save(path)

    def with_settings(
        self,
        *,
        sensitivity: Sensitivity | None = None,
        fusion: str | None = None,
        vision: dict[str, Any] | None = None,
        background: ClipLike | None = None,
    ) -> "Model":
        """The same model with other settings, of those that need no retraining.

        Args:
            sensitivity: From 0 to 1, or a dict of that by action. Above 0.5 it finds more, and
                raises more false alarms.
            fusion: How cameras are combined: "sum", "vote", "bayes" or "bayes-view".
            vision: How people are found: any keys of `sagoma.settings()["vision"]`.
            background: An image file or a clip of the scene with nobody in it.
        """
        layer = {"vision": vision or {}} | ({} if fusion is None else {"fusion": fusion})
        scene = None if background is None else as_clip(background)
        settings = with_layer(self._native.settings(), layer, scene)
        odds = None if sensitivity is None else sensitivity_json(sensitivity)
        model = Model(self._native.changed(settings, odds), self.report)
        unsaved = {"sensitivity": sensitivity, "background": scene}
        model._unsaved = self._unsaved | {k: v for k, v in unsaved.items() if v is not None}
        return model

    def predict(self, clip: ClipLike, **reading: Any) -> Prediction:
        """Name the action in a file or a series of frames.

        Args:
            clip: A path, frames or a `Clip`.
            **reading: The keywords of `Clip`, such as `channels="bgr"`, `fps` or `start`.
        """
        return self.predict_together([clip], **reading)

    def predict_together(self, clips: Iterable[ClipLike], **reading: Any) -> Prediction:
        """Name one action from several cameras' clips of it."""
        opened = [
            as_clip(clip, **reading)._open(self._native.settings()) for clip in _several(clips)
        ]
        return Prediction._parse(self._native.predict(opened))

    def describe(self, clip: ClipLike, **reading: Any) -> NDArray[np.float32] | None:
        """A clip as one vector, of the same length for all; None if nobody is in view."""
        vector = self._native.describe(as_clip(clip, **reading)._open(self._native.settings()))
        return None if vector is None else np.array(vector, dtype=np.float32)

    def watch(
        self,
        source: Path | Iterable[Image],
        *,
        channels: Channels | None = None,
        **reading: Any,
    ) -> Generator[Event, None, None]:
        """Yield who starts and ends what, as it happens.

        A camera that drops out is reconnected, with a warning. Closing the generator closes it.

        Args:
            source: A file, "webcam:0", an address such as "rtsp://...", or any iterable of frames.
            channels: The order of the colours in such frames.
            **reading: `fps`; and unless the source is frames, `start`, `end` and `working_size`.
        """
        if isinstance(source, (str, os.PathLike)):
            yield from self.watch_together([source], **reading)
            return
        watcher = self.watcher(channels=channels, **reading)
        for frame in each_frame(source):
            yield from watcher.push(frame)
        yield from watcher.finish()

    def watch_together(
        self, sources: Sequence[Path], **reading: Any
    ) -> Generator[Event, None, None]:
        """The same for several cameras on one scene, with one series of events for each person."""
        sized = Reading(**reading).sized_for(self._native.settings())
        feeds = _native.Feeds(self._native, _several(sources), sized)
        try:
            while (batch := feeds.read()) is not None:
                events, troubles = batch
                for trouble in troubles:
                    warnings.warn(trouble, RuntimeWarning, stacklevel=2)
                yield from parse_events(events)
        finally:
            feeds.close()

    def watcher(
        self, *, channels: Channels | None = None, fps: float = FPS, cameras: int = 1
    ) -> Watcher:
        """A watcher to push frames into.

        Args:
            channels: The order of the colours in the frames: "bgr" for OpenCV's.
            fps: The rate of frames that come without times.
            cameras: How many cameras see the scene.
        """
        return Watcher(self._native, channels, fps, cameras)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = self.with_settings(**self._unsaved)._native

    def __repr__(self) -> str:
        return call_repr(self, method=self.method, actions=self.actions)


def _several(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, (str, os.PathLike)):
        raise TypeError("expected a list with an item for each camera, but got one path")
    return list(items)


def load(path: Path) -> Model:
    """Open a model from `Model.save` or `sagoma train`, or "builtin:everyday", which needs none."""
    return Model(_native.Model.load(path))
