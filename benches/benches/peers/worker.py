"""Runs one peer function for each line of JSON on standard input, and answers with its time."""

import json
import sys
from contextlib import redirect_stdout
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from stopwatch import Stopwatch
from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def load(arrays: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    """The arrays of the current job."""
    return {keyword: np.load(path) for keyword, path in arrays}


@cache
def thread_pools(module: str) -> ThreadpoolController:
    """The pools of every library that is loaded once `module` is."""
    import_module(module)
    return ThreadpoolController()


def answer(request: dict[str, Any]) -> dict[str, object]:
    module, function = request["function"].split(".")
    arrays = load(tuple(map(tuple, request["arrays"])))
    watch = Stopwatch(request["threads"])
    if cv2.getNumThreads() != watch.threads:
        cv2.setNumThreads(watch.threads)
    with redirect_stdout(sys.stderr), thread_pools(module).limit(limits=watch.threads):
        getattr(import_module(module), function)(watch, **arrays, **request["values"])
    return {"seconds": watch.seconds, "note": watch.note}


def versions() -> str:
    lines = Path(__file__).with_name("requirements.txt").read_text().split()
    names = [line.split("==")[0] for line in lines]
    packages = ", ".join(f"{name} {version(name)}" for name in names)
    pools = ThreadpoolController().select(user_api="blas").info()
    kernels = [pool.get("architecture") for pool in pools if "numpy" in pool["filepath"]]
    return f"Peers: {packages}; numpy's BLAS kernels: {next(iter(kernels), 'unknown')}."


if __name__ == "__main__":
    print(json.dumps(versions()), flush=True)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
