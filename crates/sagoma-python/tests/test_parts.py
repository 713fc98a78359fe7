"""The subtractors, trackers, descriptors and fusion rules."""

import pickle
from typing import Any

import cv2
import numpy as np
import pytest
from conftest import moving_box

import sagoma
from sagoma import descriptors

SUBTRACTORS = [sagoma.MixtureSubtractor, sagoma.SceneSubtractor]


def test_the_mixture_agrees_with_mog2() -> None:
    ours, theirs = sagoma.MixtureSubtractor(), cv2.createBackgroundSubtractorMOG2(500, 16, False)
    frames = moving_box()
    for frame in [frames[0]] * 100 + list(frames):
        mask, expected = ours.apply(frame, None, 0.002), theirs.apply(frame, None, 0.002)
    assert mask.dtype == expected.dtype and mask.any()
    np.testing.assert_array_equal(mask, expected)
    np.testing.assert_array_equal(ours.getBackgroundImage(), frames[0])


def test_learning_rates_mean_what_they_do_in_opencv() -> None:
    def is_absorbed(rate: float) -> bool:
        subtractor, (empty, *_, full) = sagoma.MixtureSubtractor(), moving_box()
        subtractor.set_background(empty)
        return not [subtractor.apply(full, learningRate=rate) for _ in range(20)][-1].any()

    assert [is_absorbed(rate) for rate in (0, 0.001, 0.1, 1)] == [False, False, True, True]


@pytest.mark.parametrize("kind", SUBTRACTORS)
def test_a_pickled_subtractor_goes_on_as_the_original_does(kind: Any) -> None:
    original, (*earlier, last) = kind(threshold=3), moving_box()
    for frame in earlier:
        original.apply(frame)
    copy, mask = pickle.loads(pickle.dumps(original)), np.ones(last.shape[:2], np.uint8)
    assert copy.apply(last, mask) is mask and mask.any()
    np.testing.assert_array_equal(mask, original.apply(last))
    assert "threshold=3.0" in repr(copy)


def test_the_tracker_follows_a_subtractors_masks() -> None:
    subtractor, tracker = sagoma.SceneSubtractor(), sagoma.Tracker()
    masks = [subtractor.apply(frame) for frame in moving_box()]
    *_, [before], [after] = [tracker.update(mask) for mask in masks]
    assert (after.id, after.box) == (before.id, (67, 40, 87, 100))
    np.testing.assert_array_equal(after.mask, masks[-1] == 255)


def test_descriptors_are_arrays_that_ignore_where_someone_is() -> None:
    frames = moving_box()[8:]
    masks = frames[..., 0] > 100
    history = descriptors.motion_history(masks, size={"width": 16, "height": 12})
    assert history.shape == (2, 12, 16) and history.max() == pytest.approx(1)
    assert descriptors.affine_moments(masks).shape[1] == 72
    postures = descriptors.postures(masks, change_seconds=None)
    assert postures.shape == (22, 24 * 24) and set(postures.flat) == {0, 1}
    np.testing.assert_array_equal(
        postures, descriptors.postures(np.roll(masks, 9, axis=1), change_seconds=None)
    )
    of_masks = descriptors.motion_templates(masks)
    of_frames = descriptors.motion_templates(masks, frames, channels="bgr")
    assert of_masks.shape == of_frames.shape and 0.5 < np.corrcoef(of_masks, of_frames)[0, 1] < 1


def test_the_descriptor_of_joints_ignores_where_someone_is() -> None:
    keypoints = np.array([[[j % 2 * step, 9 * j, 1] for j in range(17)] for step in range(30)])
    vector = descriptors.joints(keypoints)
    np.testing.assert_allclose(descriptors.joints(keypoints + (50, 20, 0)), vector, atol=1e-2)
    assert np.abs(descriptors.joints(keypoints[::-1]) - vector).max() > 0.05


def test_a_camera_at_the_side_outweighs_two_in_front() -> None:
    walk, run, front, side = [1, 0], [0, 1], 0, 1
    # From the front, this classifier calls everything a walk.
    fusion = sagoma.Fusion(
        [walk, walk, walk, run] * 20, [0, 1] * 40, [front, front, side, side] * 20
    )
    fusion = pickle.loads(pickle.dumps(fusion))
    cameras, views = [walk, walk, run], [front, front, side]
    assert fusion.combine(cameras, views, rule="bayes-view").argmax() == 1
    assert fusion.combine(cameras, rule="vote").argmax() == 0
    assert fusion.combine(cameras).sum() == pytest.approx(1)
