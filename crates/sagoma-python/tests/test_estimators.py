"""The scikit-learn estimators."""

from typing import Any

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from sagoma.estimators import (
    KernelRidgeClassifier,
    MLPClassifier,
    SelfOrganisingMap,
    SVMClassifier,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CLASSIFIERS = [KernelRidgeClassifier(), MLPClassifier(), SVMClassifier()]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [*CLASSIFIERS, SelfOrganisingMap()], ids=repr)
def test_scikit_learns_checks_pass(estimator: Any) -> None:
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40 and not failed


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_classifiers_learn_in_a_pipeline(classifier: Any) -> None:
    pipeline = make_pipeline(StandardScaler(), classifier)
    assert cross_val_score(pipeline, *load_iris(return_X_y=True)).mean() > 0.92


def test_the_svm_has_libsvms_optimum() -> None:
    samples, labels = load_digits(return_X_y=True)
    svc = SVC(C=10, gamma=1 / samples.var(axis=0).sum(), class_weight="balanced")
    expected = OneVsRestClassifier(svc).fit(samples, labels).decision_function(samples)
    found = SVMClassifier().fit(samples, labels).decision_function(samples)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_map_measures_distances_to_its_prototypes() -> None:
    samples = load_iris().data
    som = SelfOrganisingMap(4, 3).fit(samples)
    distances = np.linalg.norm(samples[:, None] - som.prototypes_, axis=2)
    np.testing.assert_allclose(som.transform(samples), distances, atol=1e-3)
    assert distances[np.arange(150), som.predict(samples)].mean() < 0.6
