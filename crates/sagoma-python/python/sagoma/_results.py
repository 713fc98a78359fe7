"""What training, evaluating, predicting and watching give."""

import html
import json
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray


def _box(bounds: dict[str, int]) -> tuple[int, int, int, int]:
    left, top = bounds["x"], bounds["y"]
    return left, top, left + bounds["width"], top + bounds["height"]


@dataclass(frozen=True)
class Prediction:
    """A model's answer on a clip.

    Attributes:
        action: What it shows, or None unless the status is "recognised".
        status: "unknown" is an action that was not trained, or was trained to be ignored.
        confidence: The probability of the action.
        scores: The probability of each action, given that it is a trained one.
        strangeness: How unlike the training clips it is. Above 1, it is unknown.
        repetitions: How often the action repeats, if it does.
        views: For each camera, the angle in degrees that it sees from, if training had views.
    """

    action: str | None
    status: Literal["recognised", "unknown", "nobody"]
    confidence: float
    scores: dict[str, float] = field(repr=False)
    strangeness: float = field(repr=False)
    repetitions: int | None
    views: list[float | None] = field(repr=False)

    @classmethod
    def _parse(cls, text: str) -> "Prediction":
        found = json.loads(text)
        return cls(
            action=found["answer"].get("action"),
            status=found["answer"]["status"],
            confidence=found["confidence"],
            scores=dict(found["scores"]),
            strangeness=found["strangeness"],
            repetitions=found.get("repetitions"),
            views=found["views"],
        )


@dataclass(frozen=True)
class Event:
    """The start or the end of one action by one person or group.

    Attributes:
        phase: Which of the two it is.
        track: Who acts. With your own tracker and one camera, it is that tracker's id.
        action: What they do, or None if it is unknown.
        start: The estimated onset in seconds, which is earlier than the report.
        end: The estimated end, once there is one.
        confidence: The mean probability of the action so far.
        repetitions: How often the action has repeated, if it does.
        box: Where they were last seen: left, top, right and bottom, in the pixels of `camera`.
        camera: The first camera that saw them there.
    """

    phase: Literal["start", "end"]
    track: int
    action: str | None
    start: float
    end: float | None
    confidence: float
    repetitions: int | None
    box: tuple[int, int, int, int]
    camera: int

    @classmethod
    def _of(cls, found: dict[str, Any]) -> "Event":
        same = ("phase", "track", "action", "start", "end", "confidence", "camera")
        return cls(
            **{key: found[key] for key in same},
            repetitions=found.get("repetitions"),
            box=_box(found["bounds"]),
        )


def parse_events(texts: list[str]) -> list[Event]:
    return [Event._of(json.loads(text)) for text in texts]


@dataclass(frozen=True)
class Person:
    """Someone in a watcher's latest frame, with the start of the event that they are in, if any."""

    track: int
    box: tuple[int, int, int, int]
    doing: Event | None

    @classmethod
    def _of(cls, found: dict[str, Any]) -> "Person":
        doing = found["doing"] and Event._of(found["doing"])
        return cls(found["track"], _box(found["bounds"]), doing)


@dataclass(frozen=True)
class TrainingReport:
    """What training found out about its clips.

    Attributes:
        estimate: The accuracy on subjects who were left out, if there were clips enough.
        confused: A true action, what it was taken for, and how often.
        mislabelled: A clip, the action that it looks like, and the confidence in that.
        nobody: Clips in which nobody was found, and which taught nothing.
    """

    estimate: float | None
    confused: list[tuple[str, str, int]]
    mislabelled: list[tuple[str, str, float]]
    nobody: list[str]

    @classmethod
    def _parse(cls, text: str, names: list[str]) -> "TrainingReport":
        found = json.loads(text)
        correct, total = found["estimate"]["correct"], found["estimate"]["total"]
        return cls(
            correct / total if total else None,
            [tuple(confusion) for confusion in found["confusions"]],
            [(names[s["clip"]], s["looks_like"], s["confidence"]) for s in found["suspects"]],
            [names[clip] for clip in found["nobody"]],
        )


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Accuracy on people who were left out of training. A notebook shows it as a report.

    Attributes:
        summary: What `sagoma evaluate --json` prints last.
        takes: For each take, its first `clip`, its `action`, the `guess` with no rejection, and
            the `status` and `confidence` that `predict` would give. It suits `pandas.DataFrame`.
        text: The confusion matrix, as the command prints it.
        html: The page that `sagoma evaluate --report` writes.
    """

    summary: dict[str, Any]
    takes: list[dict[str, Any]]
    text: str
    html: str

    @classmethod
    def _parse(cls, parts: list[str], names: list[str]) -> "Evaluation":
        summary, text, page, outcomes = parts
        found = json.loads(outcomes)
        takes = [
            {
                "clip": names[take["clips"][0]],
                "action": found["labels"][take["truth"]],
                "guess": None if take["guess"] is None else found["labels"][take["guess"]],
                "status": take["answer"]["status"],
                "confidence": take["confidence"],
            }
            for take in found["takes"]
        ]
        return cls(json.loads(summary), takes, text, page)

    @property
    def accuracy(self) -> float:
        """The share of takes whose best action is right, with no rejection."""
        return float(self.summary["accuracy"])

    @property
    def answered(self) -> dict[str, int]:
        """How many takes `predict` would get `right` or `wrong`, or call `unknown` or `nobody`."""
        return dict(self.summary["answered"])

    @property
    def labels(self) -> list[str]:
        """The actions, in the order of `confusion`."""
        return list(self.summary["labels"])

    @property
    def confusion(self) -> NDArray[np.int64]:
        """Counts of takes, with a row for each true action and a column for each guess."""
        return np.array(self.summary["confusion"], dtype=np.int64)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Evaluation(accuracy={self.accuracy:.3f}, answered={self.answered})"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width: 100%; height: 48em; border: 0; background: white"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@dataclass(frozen=True)
class StreamEvaluation:
    """How `watch` does on whole recordings of people who were left out of training.

    Attributes:
        found: True events that were reported.
        total: True events.
        false: Reports that match no true event.
        false_per_hour: The same, over the length of the recordings.
        median_delay: Seconds from the start of a true event to its report.
    """

    found: int
    total: int
    false: int
    false_per_hour: float | None
    median_delay: float | None
