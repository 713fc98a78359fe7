"""MediaPipe's pose in each of some RGB frames: WIDTH HEIGHT, and the frames on standard input."""

import json
import sys

import mediapipe
import numpy as np

COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]


def main() -> None:
    width, height = map(int, sys.argv[1:])
    frames = np.frombuffer(sys.stdin.buffer.read(), np.uint8).reshape(-1, height, width, 3)
    with mediapipe.solutions.pose.Pose(static_image_mode=True, enable_segmentation=True) as pose:
        for frame in frames:
            found = pose.process(frame)
            if found.pose_landmarks is None:
                print("null")
                continue
            points = [found.pose_landmarks.landmark[index] for index in COCO]
            metres = [found.pose_world_landmarks.landmark[index] for index in COCO]
            answer = [
                [[point.x * width, point.y * height, point.visibility] for point in points],
                [[point.x, point.y, point.z] for point in metres],
                (found.segmentation_mask > 0.5).ravel().tolist(),
            ]
            print(json.dumps(answer))


if __name__ == "__main__":
    main()
