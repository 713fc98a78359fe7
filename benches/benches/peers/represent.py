"""OpenCV's moments and motion history."""

import cv2
import numpy as np
from stopwatch import Bytes, Stopwatch


def moments(watch: Stopwatch, masks: Bytes) -> None:
    """Up to the third order, where Sagoma goes to the fourth.

    Masks of 0 and 1 spare OpenCV the thresholding that `binaryImage` would add.
    """
    frames = list(masks // 255)
    with watch:
        for frame in frames:
            last = cv2.moments(frame)
    watch.note = f"m21 {last['mu21']:.0f}"


def history(watch: Stopwatch, masks: Bytes, fps: float, duration: float) -> None:
    """OpenCV keeps timestamps, and is not timed turning them into an image from 0 to 1."""
    frames, stamps = list(masks), np.zeros(masks.shape[1:], np.float32)
    with watch:
        for index, frame in enumerate(frames):
            now = duration + index / fps
            cv2.motempl.updateMotionHistory(frame, stamps, now, duration)
    watch.note = f"sum {np.maximum(1 - (now - stamps) / duration, 0).sum():.0f}"
