"""What one person did, as an array, from their mask or their joints in each frame.

`masks` is a list of images, or an array of shape (frames, height, width), in which all that is not
0 is the person. Empty masks are passed over. To start from raw video, use `Model.describe`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FPS, Channels, Clock, Image, to_json
from ._clips import each_frame
from ._people import checked_keypoints

__all__ = ["affine_moments", "joints", "motion_history", "motion_templates", "postures"]


def _describe(
    name: str,
    settings: dict[str, Any],
    masks: Iterable[Image],
    fps: float,
    frames: Iterable[Image] | None = None,
    channels: Channels | None = None,
) -> NDArray[np.float32]:
    clock, masks = Clock(fps), list(each_frame(masks))
    images = [None] * len(masks) if frames is None else list(each_frame(frames))
    if len(images) != len(masks):
        raise ValueError(f"there are {len(images)} frames for {len(masks)} masks")
    clip = [(mask, image, clock.tick(None)) for mask, image in zip(masks, images)]
    return _native.describe(name, to_json(settings), clip, channels)


def motion_templates(
    masks: Iterable[Image],
    frames: Iterable[Image] | None = None,
    *,
    channels: Channels | None = None,
    fps: float = FPS,
) -> NDArray[np.float32]:
    """Histograms of gradients and of optical flow (HOG and HOF), as one vector.

    The flow is that of `frames`, or without them that of the masks.
    """
    return _describe("templates", {}, masks, fps, frames, channels)


def motion_history(
    masks: Iterable[Image], *, fps: float = FPS, **settings: Any
) -> NDArray[np.float32]:
    """Exponential motion history images, of shape (images, height, width).

    The settings are the keys of `sagoma.settings()["ica"]["history"]`.
    """
    return _describe("history", settings, masks, fps)


def affine_moments(
    masks: Iterable[Image], *, fps: float = FPS, **settings: Any
) -> NDArray[np.float32]:
    """Affine moment invariants, with a row for each span of time.

    The settings are the keys of `sagoma.settings()["moments"]["volumes"]`.
    """
    return _describe("moments", settings, masks, fps)


def postures(masks: Iterable[Image], *, fps: float = FPS, **settings: Any) -> NDArray[np.float32]:
    """Cropped and scaled silhouettes, each a row of 0 and 1 that is read column by column.

    The settings are the keys of `sagoma.settings()["som"]["postures"]`.
    """
    return _describe("postures", settings, masks, fps)


def joints(keypoints: Iterable[ArrayLike], *, fps: float = FPS) -> NDArray[np.float32]:
    """How the joints move, as one vector, from COCO keypoints of shape (frames, 17, 3)."""
    clock = Clock(fps)
    track = [(checked_keypoints(rows).tolist(), clock.tick(None)) for rows in keypoints]
    vector = _native.describe_joints(track) if track else None
    if vector is None:
        raise ValueError("too few of the frames show enough joints to describe an action")
    return np.array(vector, dtype=np.float32)
