"""OpenCV's background subtraction and mask tools, writing into buffers that are reused."""

import cv2
import numpy as np
from stopwatch import Bytes, Stopwatch


def mog2(watch: Stopwatch, frames: Bytes, settling: int) -> None:
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    mask = np.zeros(frames.shape[1:3], np.uint8)
    for frame in frames[:settling]:
        subtractor.apply(frame, mask)
    with watch:
        for frame in frames[settling:]:
            subtractor.apply(frame, mask)


def opening(watch: Stopwatch, masks: Bytes, side: int) -> None:
    square = cv2.getStructuringElement(cv2.MORPH_RECT, (side, side))
    opened = np.zeros_like(masks[0])
    with watch:
        for mask in masks:
            cv2.morphologyEx(mask, cv2.MORPH_OPEN, square, opened)
    watch.note = f"{np.count_nonzero(opened)} pixels"


def components(watch: Stopwatch, masks: Bytes) -> None:
    """Labels alone. Sagoma also gives areas, boxes and centroids, which cost OpenCV more."""
    labels = np.zeros(masks.shape[1:], np.int32)
    with watch:
        found = sum(cv2.connectedComponents(mask, labels)[0] - 1 for mask in masks)
    watch.note = f"{found} blobs"
