"""Training and evaluation."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

from . import _native
from ._arguments import FPS, Path, Reading, Sensitivity, sensitivity_json
from ._clips import ClipLike, Example, as_clip, with_layer
from ._model import Model
from ._results import Evaluation, StreamEvaluation, TrainingReport

Data: TypeAlias = Path | Iterable[Example]
Protocol: TypeAlias = Literal["leave-one-subject-out", "one-subject"]
Listener: TypeAlias = Callable[[str, int, int], object]
Progress: TypeAlias = bool | Listener | None

_native.set_program(_native.__file__)


def settings(method: str = "templates", *, paper: bool = False) -> dict[str, Any]:
    """Every setting with its default. Each key is a keyword of `train` and `evaluate`."""
    return dict(json.loads(_native.Settings(method, paper).json()))


class _Job:
    """The keywords that training and evaluation share."""

    def __init__(
        self,
        earlier: Model | None = None,
        /,
        *,
        cache: bool = True,
        method: str = "templates",
        paper: bool = False,
        pose: bool | None = None,
        background: ClipLike | None = None,
        fps: float = FPS,
        working_size: int | None = None,
        **layer: Any,
    ) -> None:
        if isinstance(background, (str, os.PathLike)):
            background = as_clip(background, working_size=working_size)
        self.background = None if background is None else as_clip(background)
        self.earlier, self.cache = earlier._native if earlier else None, cache
        if self.earlier and (paper or method != "templates"):
            raise ValueError("a `base` model keeps its method; leave out `method` and `paper`")
        base = self.earlier.settings() if self.earlier else _native.Settings(method, paper)
        if pose is not None:
            base = with_layer(base, {"vision": {"pose": {"enabled": pose}}}, None)
        self.settings = with_layer(base, layer, self.background)
        self.reading = Reading(fps, working_size=working_size).sized_for(self.settings)

    def dataset(self, data: Data) -> _native.Dataset:
        if isinstance(data, (str, os.PathLike)):
            return _native.Dataset.open(data, self.reading, self.earlier, self.cache)
        examples = list(data)
        if not all(isinstance(example, Example) for example in examples):
            raise TypeError("expected a folder, a clips.csv, or a list of sagoma.Example")
        clips = [(as_clip(example.clip)._open(self.settings), example) for example in examples]
        return _native.Dataset.of(clips, self.cache)


@contextmanager
def _listening(progress: Progress) -> Iterator[Listener | None]:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not isinstance(progress, bool):
        yield progress
    elif not progress:
        yield None
    else:
        from tqdm.auto import tqdm

        with tqdm(leave=False) as bar:

            def show(stage: str, done: int, total: int) -> None:
                if done == 0:
                    bar.set_description(stage, refresh=False)
                    bar.reset(total)
                bar.update(done - bar.n)

            yield show


def train(
    data: Data, *, base: Model | None = None, progress: Progress = None, **settings: Any
) -> Model:
    """Learn actions from labelled clips.

    Args:
        data: A folder with a sub-folder of clips for each action, a clips.csv, or `Example`s.
        base: A model to add the clips to, without the clips that it was trained on.
        progress: Whether to show a bar, which by default a terminal or a notebook gets; or a
            function to call with the stage, the steps done and their total.
        **settings: Any keys of `sagoma.settings()`, such as `method="som"`, `seed=1` or
            `vision={"input": "crops"}`. Also `paper=True` for the settings of a method's paper;
            `pose=True` to find people with the pose networks; `background`, a clip of the empty
            scene; `cache=False` to keep no features of files in your cache folder; and `fps` and
            `working_size` as in `Clip`.
    """
    job = _Job(base, **settings)
    dataset = job.dataset(data)
    with _listening(progress) as listener:
        native, found = dataset.train(job.settings, job.earlier, listener)
    report = TrainingReport._parse(found, dataset.names())
    if report.nobody:
        warnings.warn(
            f"nobody was found in {len(report.nobody)} of the clips; see model.report.nobody",
            stacklevel=2,
        )
    model = Model(native, report)
    model._unsaved["background"] = job.background
    return model


def evaluate(
    data: Data,
    *,
    protocol: Protocol = "leave-one-subject-out",
    test: Data | None = None,
    sensitivity: Sensitivity = 0.5,
    progress: Progress = None,
    **settings: Any,
) -> Evaluation:
    """Measure accuracy on people who are left out of training.

    Args:
        data: As for `train`.
        protocol: "one-subject" trains on each subject alone, and tests on all the others.
        test: Other clips to test on. Still, none is scored by a model that saw its subject.
        sensitivity: As for `Model.with_settings`.
        progress: As for `train`.
        **settings: As for `train`.
    """
    job = _Job(**settings)
    dataset, tested = job.dataset(data), None if test is None else job.dataset(test)
    with _listening(progress) as listener:
        odds = sensitivity_json(sensitivity)
        parts = dataset.evaluate(job.settings, protocol, tested, odds, listener)
    evaluation = Evaluation._parse(parts, (tested or dataset).names())
    if evaluation.summary["protocol"].startswith("stratified"):
        warnings.warn(
            "with fewer than two subjects the folds are stratified, so new people may score"
            " lower; name the `subject` of each clip",
            stacklevel=2,
        )
    return evaluation


def evaluate_streams(
    data: Data,
    *,
    protocol: Protocol = "leave-one-subject-out",
    test: Data | None = None,
    sensitivity: Sensitivity = 0.5,
    progress: Progress = None,
    **settings: Any,
) -> StreamEvaluation:
    """Score `watch` on whole recordings against their events, with the keywords of `evaluate`."""
    job = _Job(**settings)
    dataset, tested = job.dataset(data), None if test is None else job.dataset(test)
    with _listening(progress) as listener:
        odds = sensitivity_json(sensitivity)
        score = dataset.evaluate_streams(job.settings, protocol, tested, odds, listener)
    return StreamEvaluation(**json.loads(score))
