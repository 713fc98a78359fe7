"""Times the package on the frames of a real clip, on one thread.

    cargo build --release -p sagoma-python --example watch_frames
    RAYON_NUM_THREADS=1 python speed.py MODEL CLIP target/release/examples/watch_frames

Each figure is the median CPU time of several turns.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import cv2

import sagoma

FRAMES, PASSES, TURNS = 300, 4, 5


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def run() -> float:
        start = time.process_time()
        for _ in range(PASSES):
            work()
        return (time.process_time() - start) / PASSES

    return run


def compare(name: str, ours: Callable[[], float], peer: str, theirs: Callable[[], float]) -> None:
    turns = [(ours(), theirs()) for _ in range(TURNS)]
    micros = [statistics.median(side) * 1e6 / FRAMES for side in zip(*turns)]
    print(
        f"{name}: {micros[0]:.1f} µs a frame; {peer}: {micros[1]:.1f}; {micros[1] / micros[0]:.2f}x"
    )


def main(model_path: str, clip: str, baseline: str) -> None:
    cv2.setNumThreads(1)
    model, capture = sagoma.load(model_path), cv2.VideoCapture(clip)
    frames = [cv2.resize(capture.read()[1], (360, 240)) for _ in range(FRAMES)]

    def subtract(apply: Callable[..., object]) -> None:
        for frame in frames:
            apply(frame)

    compare(
        "MixtureSubtractor",
        timed(lambda: subtract(sagoma.MixtureSubtractor().apply)),
        "MOG2",
        timed(lambda: subtract(cv2.createBackgroundSubtractorMOG2(detectShadows=False).apply)),
    )

    def in_rust(passes: int) -> float:
        before = os.times()
        subprocess.run([baseline, model_path, str(passes)], input=pixels, check=True)
        return sum(os.times()[2:4]) - sum(before[2:4])

    pixels = b"".join(frame.tobytes() for frame in frames)
    compare(
        "Watcher.push",
        timed(lambda: subtract(model.watcher(channels="bgr").push)),
        "a loop in Rust",
        lambda: (in_rust(PASSES) - in_rust(0)) / PASSES,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
