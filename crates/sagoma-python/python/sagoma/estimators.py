"""Sagoma's learners as scikit-learn estimators. They compute in float32.

Standardise the features first. The same `random_state` gives the same model on any number of
threads.
"""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("sagoma.estimators needs: pip install 'scikit-learn>=1.6'") from error


from . import _native
from ._arguments import to_json

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["KernelRidgeClassifier", "MLPClassifier", "SVMClassifier", "SelfOrganisingMap"]

_Seed: TypeAlias = int | np.random.RandomState | None
_LAYOUT: dict[str, Any] = {"dtype": np.float32, "order": "C"}


class _Estimator(BaseEstimator):
    def _params(self) -> dict[str, dict[str, Any]]:
        """The learner's name, and its settings."""
        raise NotImplementedError

    def _shared(self, *others: str) -> dict[str, Any]:
        """The seed, and all but `others` of the parameters, whose names are the learner's own."""
        params = {name: value for name, value in self.get_params().items() if name not in others}
        state = params.pop("random_state", 0)
        if not isinstance(state, Integral):
            state = check_random_state(state).randint(2**31 - 1)
        return params | {"seed": state}

    def _learn(self, X: NDArray[np.float32], labels: list[int]) -> None:
        self._learner = _native.Learner.fit(to_json(self._params()), X, labels)
        self.converged_ = self._learner.converged()
        if not self.converged_:
            message = f"{type(self).__name__} did not converge; standardise the features"
            more = ", or raise `passes`" if hasattr(self, "passes") else ""
            warnings.warn(message + more, ConvergenceWarning, stacklevel=3)

    def _apply(self, X: ArrayLike) -> NDArray[np.float32]:
        check_is_fitted(self, "converged_")
        return self._learner.apply(validate_data(self, X, reset=False, **_LAYOUT))


class _Classifier(ClassifierMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> "Self":
        """Learn to give each row of `X` its label in `y`."""
        samples, targets = validate_data(self, X, y, **_LAYOUT)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("`y` holds one class, and a classifier needs at least two")
        self._learn(samples, labels.tolist())
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float32]:
        """A score for each row and class. With two classes, the second's lead over the first."""
        scores = self._apply(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest score, for each row."""
        best = self._apply(X).argmax(axis=1)
        return self.classes_[best]


class MLPClassifier(_Classifier):
    """A multilayer perceptron of tanh units, trained by gradient descent with momentum.

    Args:
        hidden: The number of units in each hidden layer. There may be none.
        batch: The samples in each step.
        rate: The length of a step. Lower it for many features.
        momentum: The share of each step that carries into the next.
        weight_decay: How strongly the weights are drawn to 0.
        passes: The most times that each sample is seen.
        tolerance: Training stops when the mean squared error of an output is no more than this.
        random_state: Chooses the first weights and the order of the samples.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (64,),
        *,
        batch: int = 16,
        rate: float = 0.005,
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        passes: int = 1000,
        tolerance: float = 0.01,
        random_state: _Seed = 0,
    ) -> None:
        self.hidden = hidden
        self.batch = batch
        self.rate = rate
        self.momentum = momentum
        self.weight_decay = weight_decay
        self.passes = passes
        self.tolerance = tolerance
        self.random_state = random_state

    def _params(self) -> dict[str, dict[str, Any]]:
        return {"mlp": self._shared()}


class KernelRidgeClassifier(_Classifier):
    """Kernel ridge regression on class marks, for few samples of many features.

    Features are rounded to 256 steps of one common range, so they should be of comparable scale.

    Args:
        regularisation: Larger is smoother.
        locality: The Gaussian kernel's gamma times the mean squared distance between samples.
        landmarks: The most samples that are kept. Beyond that, all are regressed on a subset.
        random_state: Chooses that subset.
    """

    def __init__(
        self,
        regularisation: float = 0.02,
        *,
        locality: float = 0.5,
        landmarks: int = 2048,
        random_state: _Seed = 0,
    ) -> None:
        self.regularisation = regularisation
        self.locality = locality
        self.landmarks = landmarks
        self.random_state = random_state

    def _params(self) -> dict[str, dict[str, Any]]:
        return {"ridge": self._shared()}


class SVMClassifier(_Classifier):
    """A support vector machine with a Gaussian kernel for each class, against all the others.

    Args:
        c: The cost of a sample inside the margin.
        locality: The kernel's gamma times the sum of the features' variances.
        balance: What counts equally: the two sides of each machine, or each sample.
        tolerance: The solver's tolerance on margins.
    """

    def __init__(
        self,
        c: float = 10.0,
        *,
        locality: float = 1.0,
        balance: Literal["classes", "samples"] = "classes",
        tolerance: float = 1e-3,
    ) -> None:
        self.c = c
        self.locality = locality
        self.balance = balance
        self.tolerance = tolerance

    def _params(self) -> dict[str, dict[str, Any]]:
        return {"svm": self._shared("locality") | {"gamma": {"relative": self.locality}}}


class SelfOrganisingMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    """Kohonen's self-organising map: prototypes on a lattice, with like ones near each other.

    Args:
        width: Units in a row of the lattice.
        height: Rows.
        rule: How prototypes move: after each pass, or after each sample.
        passes: How many times each sample is seen.
        radius: The first radius of the neighbourhood; None for a quarter of width plus height.
        final_radius: The last. Small gives sharp prototypes, and large a smooth map.
        rate: The first rate of the online rule.
        random_state: Chooses the first prototypes and the order of the samples.

    Attributes:
        prototypes_: A row for each unit, in the lattice's reading order.
    """

    def __init__(
        self,
        width: int = 12,
        height: int = 12,
        *,
        rule: Literal["batch", "online"] = "batch",
        passes: int = 30,
        radius: float | None = None,
        final_radius: float | None = 0.5,
        rate: float = 0.1,
        random_state: _Seed = 0,
    ) -> None:
        self.width = width
        self.height = height
        self.rule = rule
        self.passes = passes
        self.radius = radius
        self.final_radius = final_radius
        self.rate = rate
        self.random_state = random_state

    def _params(self) -> dict[str, dict[str, Any]]:
        lattice = {"width": self.width, "height": self.height}
        return {"som": self._shared(*lattice) | {"lattice": lattice}}

    def fit(self, X: ArrayLike, y: object = None) -> "Self":
        """Learn prototypes of the rows of `X`."""
        self._learn(validate_data(self, X, **_LAYOUT), [])
        self.prototypes_ = self._learner.prototypes()
        self._n_features_out = len(self.prototypes_)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """The Euclidean distance from each row to each prototype."""
        return np.sqrt(self._apply(X))

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The index of the nearest prototype to each row."""
        return self._apply(X).argmin(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
