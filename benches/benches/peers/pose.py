"""MediaPipe's pose solution, run on every frame as its documentation shows."""

from time import process_time

import mediapipe
from stopwatch import Bytes, Stopwatch


def every_frame(watch: Stopwatch, frames: Bytes, masks: bool) -> None:
    with mediapipe.solutions.pose.Pose(enable_segmentation=masks) as pose:
        pose.process(frames[0])
        # It works on threads of its own, so its processor time is what compares with one thread.
        start = process_time()
        found = sum(pose.process(frame).pose_landmarks is not None for frame in frames)
        watch.seconds += process_time() - start
    watch.note = f"found in {found} of {len(frames)} frames"
