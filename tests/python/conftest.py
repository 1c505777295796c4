"""Runs each test with every array library that this machine has, on the CPU and on the GPU."""

import importlib.util
import os
from pathlib import Path

import numpy as np
import pytest


def need(library, gpu=False):
    """Skips for want of a library or a GPU, or fails if a GPU is required."""
    give_up = pytest.fail if gpu and os.environ.get("BELTVISION_REQUIRE_GPU") else pytest.skip
    try:
        module = importlib.import_module(library)
    except ImportError:
        give_up(f"{library} is not installed")
    if gpu and not module.cuda.is_available():
        give_up(f"{library} sees no GPU")
    return module


class Arrays:
    """Calls a function with its NumPy arrays moved to one library, and brings the results back."""

    def __init__(self, put, get):
        self.put = put
        self.get = get

    def __call__(self, function, *args, **options):
        moved = [self.put(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        result = function(*moved, **{k: self.put(v) if isinstance(v, np.ndarray) else v for k, v in options.items()})
        results = result if isinstance(result, tuple) else (result,)
        for array in results:
            assert type(array) is type(moved[0])
            assert array.__dlpack_device__() == moved[0].__dlpack_device__()
        return tuple(map(self.get, result)) if isinstance(result, tuple) else self.get(result)


# test_frameworks.py reports each library that is left out here.
LIBRARIES = {
    "numpy": ("numpy", False),
    "torch": ("torch", False),
    "torch-cuda": ("torch", True),
    "cupy": ("cupy", True),
}


@pytest.fixture(params=[name for name, (library, _) in LIBRARIES.items() if importlib.util.find_spec(library)])
def on(request):
    if request.param == "numpy":
        return Arrays(lambda array: array, lambda array: array)
    if request.param == "cupy":
        cupy = need("cupy", gpu=True)
        return Arrays(cupy.asarray, cupy.asnumpy)
    device = "cuda" if request.param == "torch-cuda" else "cpu"
    torch = need("torch", gpu=device == "cuda")
    return Arrays(lambda array: torch.from_numpy(array.copy()).to(device), lambda array: array.cpu().numpy())


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def cases():
    source = Path(os.environ.get("BELTVISION_SOURCE", Path(__file__).parents[2]))
    folder = Path(os.environ.get("BELTVISION_TEST_DATA", source / "../shared")) / "cases"
    if not folder.is_dir():
        pytest.skip("the cases are absent; set BELTVISION_TEST_DATA")
    return folder
