"""The floors that the whole product is held against."""

import subprocess

import cv2
from stopwatch import Bytes, Stopwatch


def mog2(watch: Stopwatch, frames: Bytes) -> None:
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    mask = frames[0, :, :, 0].copy()
    with watch:
        for frame in frames:
            subtractor.apply(frame, mask)


def decode(watch: Stopwatch, clips: list[str]) -> None:
    cores = ["taskset", "-c", f"0-{watch.threads - 1}"]
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-threads", str(watch.threads)]
    with watch:
        for clip in clips:
            subprocess.run([*cores, *ffmpeg, "-i", clip, "-f", "null", "-"], check=True)
