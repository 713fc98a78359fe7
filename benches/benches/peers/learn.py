"""The learners' peers. Each gets `float32` wherever it can use it."""

import warnings
from functools import cache

import numpy as np
import sklearn
from joblib import parallel_config
from minisom import MiniSom
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from stopwatch import Bytes, Floats, Labels, Stopwatch
from xpysom import XPySom

SIDE = 12

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
warnings.simplefilter("ignore", ConvergenceWarning)


def quantisation_error(samples: Floats, prototypes: Floats) -> str:
    prototypes = prototypes.reshape(SIDE * SIDE, -1).astype(np.float32)
    return f"{pairwise_distances_argmin_min(samples, prototypes)[1].mean():.2f}"


def accuracy(guesses: Labels, labels: Labels) -> str:
    return f"{np.mean(guesses == labels):.1%}"


def minisom(watch: Stopwatch, postures: Bytes, copies: int, passes: int) -> None:
    distinct = postures.astype(np.float32)
    samples = np.tile(distinct, (copies, 1))
    som = MiniSom(SIDE, SIDE, samples.shape[1], sigma=3, random_seed=0)
    som.random_weights_init(samples)
    som._weights = som._weights.astype(np.float32)
    with watch:
        som.train(samples, passes * len(samples), random_order=True)
    watch.note = quantisation_error(distinct, som.get_weights())


def xpysom(watch: Stopwatch, postures: Bytes, copies: int, passes: int) -> None:
    distinct = postures.astype(np.float32)
    samples = np.tile(distinct, (copies, 1))
    som = XPySom(SIDE, SIDE, samples.shape[1], random_seed=0, n_parallel=4000, xp=np)
    som.random_weights_init(samples)
    with watch:
        som.train(samples, passes)
    watch.note = quantisation_error(distinct, som.get_weights())


def mlp(hidden: list[int], batch: int, rate: float, passes: int) -> MLPClassifier:
    return MLPClassifier(
        hidden,
        activation="tanh",
        solver="sgd",
        alpha=0.0,
        batch_size=batch,
        learning_rate_init=rate,
        nesterovs_momentum=False,
        max_iter=passes,
        n_iter_no_change=passes,
        random_state=0,
    )


def mlp_training(
    watch: Stopwatch,
    samples: Floats,
    labels: Labels,
    hidden: list[int],
    batch: int,
    rate: float,
    passes: int,
) -> None:
    network = mlp(hidden, batch, rate, passes)
    with watch:
        network.fit(samples, labels)
    watch.note = accuracy(network.predict(samples), labels)


def mlp_prediction(watch: Stopwatch, samples: Floats, labels: Labels, rows: int) -> None:
    network = mlp([64], 16, 0.01, 1).fit(samples[::10], labels[::10])
    with watch:
        for first in range(0, len(samples), rows):
            network.predict(samples[first : first + rows])


def svm(threads: int) -> OneVsRestClassifier:
    return OneVsRestClassifier(SVC(C=10, class_weight="balanced"), n_jobs=threads)


def svm_fitting(watch: Stopwatch, samples: Floats, labels: Labels) -> None:
    # LIBSVM releases the interpreter's lock, and threads start faster than processes.
    with parallel_config("threading"), watch:
        machines = svm(watch.threads).fit(samples, labels)
    support = set().union(*(machine.support_ for machine in machines.estimators_))
    watch.note = f"{len(support)}"


@cache
def fitted_svm(samples: bytes, labels: bytes) -> OneVsRestClassifier:
    classes = np.frombuffer(labels, np.uint32)
    return svm(1).fit(np.frombuffer(samples, np.float32).reshape(len(classes), -1), classes)


def svm_prediction(watch: Stopwatch, samples: Floats, labels: Labels) -> None:
    machines = fitted_svm(samples.tobytes(), labels.tobytes())
    with watch:
        guesses = machines.predict(samples)
    watch.note = accuracy(guesses, labels)


def fast_ica(watch: Stopwatch, images: Floats, components: int, steps: int) -> None:
    ica = FastICA(
        components, fun="exp", max_iter=steps, tol=0, whiten_solver="eigh", random_state=0
    )
    with watch:
        ica.fit_transform(images.T)
