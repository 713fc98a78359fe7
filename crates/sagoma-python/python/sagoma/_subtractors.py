"""Background subtractors, with the calls of OpenCV's."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import FPS, Channels, Clock, Image, call_repr, to_json


class _Subtractor:
    def __init__(self, native: _native.Subtractor, channels: Channels, fps: float) -> None:
        self._native, self._channels, self._clock = native, channels, Clock(fps)
        self._time = 0.0

    @property
    def settings(self) -> dict[str, Any]:
        """Its settings, with the defaults filled in."""
        return dict(json.loads(self._native.settings()))

    def apply(
        self,
        image: Image,
        fgmask: Image | None = None,
        learningRate: float = -1,
        *,
        time: float | None = None,
    ) -> NDArray[np.uint8]:
        """Learn from the next frame, and give its mask: 255 for foreground and 0 for the rest.

        Args:
            image: A frame of the same size as the last.
            fgmask: An array to write the mask into.
            learningRate: As in OpenCV. Negative follows the settings, 0 learns nothing, and 1
                starts again. `MixtureSubtractor` also takes this frame's share, in between.
            time: Seconds on any clock; by default, one period of `fps` after the last frame.
        """
        if learningRate >= 1:
            self.reset()
        elif not learningRate <= 0:
            time = self._time + self._seconds_for(learningRate)
        time = self._clock.tick(time)
        mask = self._native.apply(image, self._channels, time, learningRate != 0)
        self._time = time
        if fgmask is None:
            return mask
        np.copyto(fgmask, mask)
        return fgmask

    def _seconds_for(self, share: float) -> float:
        raise ValueError(
            f"`learningRate` must be negative, 0 or 1, but is {share}; set `learning_rate`, which"
            " is per second, when you make the subtractor"
        )

    def getBackgroundImage(self) -> NDArray[np.uint8] | None:
        """The scene as it has been learnt, once there has been a frame."""
        return self._native.background()

    def set_background(self, image: Image) -> None:
        """Start again from a picture of the empty scene."""
        self._native.set_background(image, self._channels)

    def reset(self) -> None:
        """Forget the scene, as is needed before frames of another size."""
        self._native.reset()

    def __repr__(self) -> str:
        return call_repr(self, channels=self._channels, fps=self._clock.fps, **self.settings)


class MixtureSubtractor(_Subtractor):
    """A mixture of Gaussians for each pixel, like OpenCV's MOG2 with `detectShadows=False`.

    Args:
        channels: The order of the colours, which by default is OpenCV's.
        fps: The rate of frames that come without times.
        **settings: The keys of `sagoma.settings()["vision"]["gmm"]`.
    """

    def __init__(self, *, channels: Channels = "bgr", fps: float = FPS, **settings: Any) -> None:
        super().__init__(_native.Subtractor.gmm(to_json(settings)), channels, fps)
        self._rate: float = self.settings["learning_rate"]

    def _seconds_for(self, share: float) -> float:
        # The mixture learns by the second, so a share is given as the time that it would take.
        if math.isnan(share) or self._rate == 0:
            return super()._seconds_for(share)
        return -math.log1p(-share) / self._rate


class SceneSubtractor(_Subtractor):
    """Clean masks of people, despite shadows, exposure and shake. Those who stand still stay.

    Args:
        channels: The order of the colours, which by default is OpenCV's.
        fps: The rate of frames that come without times.
        **settings: The keys of `sagoma.settings()["vision"]["scene"]`.
    """

    def __init__(self, *, channels: Channels = "bgr", fps: float = FPS, **settings: Any) -> None:
        super().__init__(_native.Subtractor.scene(to_json(settings)), channels, fps)
