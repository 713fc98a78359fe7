"""One answer from several cameras' scores."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import call_repr, to_json

#: Each view has a table of its own, so a stray large index must not size them.
_MOST_VIEWS = 360


def _opinions(
    scores: ArrayLike, views: Sequence[int | None] | None
) -> list[tuple[list[float], int | None]]:
    rows = np.asarray(scores, dtype=np.float32)
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"scores must have shape (rows, actions), not {rows.shape}")
    seen_from = [None] * len(rows) if views is None else views
    if len(seen_from) != len(rows) or not all(0 <= (view or 0) < _MOST_VIEWS for view in seen_from):
        raise ValueError(f"each of {len(rows)} rows needs a view under {_MOST_VIEWS}, or None")
    return list(zip(rows.tolist(), seen_from))


class Fusion:
    """Combines the scores that any classifier gives from several uncalibrated cameras.

    Args:
        scores: A row for each clip that the classifier was not trained on, and a column for each
            action, on any scale.
        actions: The true action of each row, as the index of its column.
        views: The index of the view that each row seems to be seen from, for "bayes-view".
        priors: How common each action is; by default, all equally.
        smoothing: The rows of evidence at which a Bayesian table is trusted as much as the
            coarser estimate behind it.
    """

    def __init__(
        self,
        scores: ArrayLike,
        actions: Sequence[int],
        views: Sequence[int | None] | None = None,
        *,
        priors: Sequence[float] | None = None,
        smoothing: float = 10.0,
    ) -> None:
        opinions = _opinions(scores, views)
        if len(actions) != len(opinions):
            raise ValueError(f"there are {len(actions)} actions for {len(opinions)} rows")
        self._actions = len(opinions[0][0])
        self._views = max((int(view) + 1 for _, view in opinions if view is not None), default=0)
        settings = to_json({"priors": priors, "smoothing": smoothing})
        records = list(zip(opinions, actions))
        self._native = _native.Combiners.fit(records, self._actions, self._views, settings)

    def combine(
        self,
        scores: ArrayLike,
        views: Sequence[int | None] | None = None,
        *,
        rule: Literal["sum", "vote", "bayes", "bayes-view"] = "sum",
    ) -> NDArray[np.float32]:
        """The probability of each action, from a row of scores for each camera that sees it."""
        return np.array(self._native.combine(rule, _opinions(scores, views)), dtype=np.float32)

    def __repr__(self) -> str:
        return call_repr(self, actions=self._actions, views=self._views)
