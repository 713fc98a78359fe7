"""Writes answers.json: made-up problems, and what scikit-learn makes of them.

Run it with numpy and scikit-learn installed: python make_answers.py
"""

import json
from pathlib import Path

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.decomposition import FastICA
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Matrix = NDArray[np.float64]


def stored(matrix: Matrix) -> dict[str, object]:
    """A matrix as ndarray's serde format has it."""
    return {"v": 1, "dim": matrix.shape, "data": matrix.round(4).ravel().tolist()}


def classes(random: np.random.Generator) -> dict[str, object]:
    """Three overlapping classes of unequal size."""
    labels = np.repeat([0, 1, 2], [110, 50, 20])
    centres = np.array([[0.0, 0.0, 5.0], [2.0, 0.5, 5.0], [0.5, 2.0, 6.0]])
    samples = (centres[labels] + random.normal(0, 0.7, (len(labels), 3))).round(2)
    unseen = (centres.mean(axis=0) + random.normal(0, 1.2, (20, 3))).round(2)

    def decisions(class_weight: str | None) -> dict[str, object]:
        machine = SVC(C=3.0, gamma=0.4, class_weight=class_weight, tol=1e-6)
        svm = OneVsRestClassifier(machine).fit(samples, labels)
        return stored(svm.decision_function(unseen))

    return {
        "samples": stored(samples),
        "labels": labels.tolist(),
        "unseen": stored(unseen),
        "standardised": stored(StandardScaler().fit(samples).transform(unseen)),
        "decisions": decisions(None),
        "balanced_decisions": decisions("balanced"),
    }


def signals(random: np.random.Generator) -> dict[str, object]:
    """Five noisy mixtures of three sources."""
    time = np.arange(160)
    hidden = [np.sin(time / 3), time % 23 / 10, random.laplace(size=len(time))]
    noise = random.normal(0, 0.02, (5, len(time)))
    mixtures = (random.normal(size=(5, 3)) @ np.array(hidden) + noise).round(2)

    def sources(contrast: str) -> dict[str, object]:
        ica = FastICA(3, fun=contrast, tol=1e-12, max_iter=5000, random_state=0)
        return stored(ica.fit_transform(mixtures.T).T)

    return {
        "mixtures": stored(mixtures),
        "sources": [sources(contrast) for contrast in ("logcosh", "exp")],
    }


def main() -> None:
    random = np.random.default_rng(0)
    answers = {"version": sklearn.__version__, **classes(random), **signals(random)}
    lines = [f'"{key}": {json.dumps(value)}' for key, value in answers.items()]
    Path(__file__).with_name("answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
