"""Runs a tower: as static int8 on OpenVINO, or in half precision on torch where there is a GPU."""

import hashlib
import logging
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import nn

from storyreel_models.runtime.int8 import quantise, weight_levels_of_this_cpu
from storyreel_models.runtime.towers import TowerSpec
from storyreel_models.story import Progress, ignore_progress
from storyreel_models.vectors import Vectors

# Importing OpenVINO reports to its makers unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

logger = logging.getLogger(__name__)

_GPU_BATCH = 32


class Engine(Protocol):
    def __call__(self, inputs: Sequence[NDArray[Any]], progress: Progress = ignore_progress) -> Vectors:
        """The tower's output for each of one or more inputs, stacked."""


def load_engine(spec: TowerSpec) -> Engine:
    if torch.cuda.is_available():
        return TorchEngine(spec.build(), torch.device("cuda"), torch.float16)
    return OpenVinoEngine(converted(spec, weight_levels_of_this_cpu()))


class TorchEngine:
    def __init__(self, module: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
        self._module, self._device = module.to(device, dtype), device

    @torch.inference_mode()
    def __call__(self, inputs: Sequence[NDArray[Any]], progress: Progress = ignore_progress) -> Vectors:
        outputs = []
        for start in range(0, len(inputs), _GPU_BATCH):
            progress(start / len(inputs))
            batch = torch.from_numpy(np.stack(inputs[start : start + _GPU_BATCH]))
            outputs.append(self._module(batch.to(self._device)).float().cpu().numpy())
        return np.concatenate(outputs)


class OpenVinoEngine:
    """Gives each core whole inputs of its own, so no core waits and no output depends on its neighbours."""

    def __init__(self, path: Path) -> None:
        self._model = ov.Core().compile_model(path, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})

    def __call__(self, inputs: Sequence[NDArray[Any]], progress: Progress = ignore_progress) -> Vectors:
        # Requests of its own, so that a few photos take turns with a video's many frames. They have no
        # callbacks: freeing a request while OpenVINO's thread waits to run one deadlocks on the GIL.
        count = min(self._model.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS") + 1, len(inputs))
        requests = [self._model.create_infer_request() for _ in range(count)]
        outputs = []
        for index in range(len(inputs) + count):
            request = requests[index % count]
            if index >= count:
                request.wait()
                outputs.append(request.get_output_tensor().data[0].copy())
                progress(len(outputs) / len(inputs))
            if index < len(inputs):
                request.start_async({0: inputs[index][np.newaxis]})
        return np.stack(outputs)


def converted(spec: TowerSpec, weight_levels: int) -> Path:
    """The tower as an int8 OpenVINO model, converted on first use and kept in the Hugging Face home."""
    recipe = f"{spec.source.name} {weight_levels} {ov.get_version()}".encode() + spec.ranges_path.read_bytes()
    folder = cached_assets_path("storyreel", spec.name, hashlib.sha256(recipe).hexdigest()[:16])
    path = folder / "model.xml"
    if not path.exists():
        with FileLock(folder / "lock"):
            if not path.exists():
                _convert(spec, weight_levels, path)
    return path


def _convert(spec: TowerSpec, weight_levels: int, path: Path) -> None:
    module = spec.build()
    logger.warning("Converting %s for this CPU. This is done once.", spec.name)
    quantise(module, load_file(spec.ranges_path), weight_levels)
    example = torch.zeros(1, *spec.input_shape, dtype=spec.input_dtype)
    with warnings.catch_warnings(action="ignore"):  # Tracing warns of shapes that are fixed on purpose.
        model = ov.convert_model(module, example_input=example, input=list(example.shape))
    # The .xml appears last, so a conversion that is killed is never taken for a whole one.
    partial = path.with_stem("partial")
    ov.save_model(model, partial, compress_to_fp16=False)
    partial.with_suffix(".bin").replace(path.with_suffix(".bin"))
    partial.replace(path)
