"""Learn human actions from a few clips, and recognise them in video from fixed cameras.

>>> model = sagoma.train("clips")           # a sub-folder of clips for each action
>>> model.predict("new.mp4").action
'wave'
>>> for event in model.watch("webcam:0"):
...     print(event)

The parts also work alone: `MixtureSubtractor`, `SceneSubtractor`, `Tracker`, `PoseTracker`,
`Fusion`, `sagoma.descriptors`, and `sagoma.estimators`, which needs scikit-learn.
"""

from . import _native, descriptors
from ._clips import Clip, Example
from ._fusion import Fusion
from ._model import Model, load
from ._people import Detection, PoseTracker, Tracker, install_pose
from ._results import Evaluation, Event, Person, Prediction, StreamEvaluation, TrainingReport
from ._subtractors import MixtureSubtractor, SceneSubtractor
from ._training import evaluate, evaluate_streams, settings, train
from ._watcher import Watcher

__version__ = _native.VERSION

__all__ = [
    "Clip",
    "Detection",
    "Evaluation",
    "Event",
    "Example",
    "Fusion",
    "MixtureSubtractor",
    "Model",
    "Person",
    "PoseTracker",
    "Prediction",
    "SceneSubtractor",
    "StreamEvaluation",
    "Tracker",
    "TrainingReport",
    "Watcher",
    "descriptors",
    "evaluate",
    "evaluate_streams",
    "install_pose",
    "load",
    "settings",
    "train",
]
