"""Runs a tower: as static int8 on OpenVINO, or in half precision on torch where there is a GPU."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from storyreel_models.runtime.conversion import compiled, converted, ov
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.runtime.int8 import weight_levels_of_this_cpu
from storyreel_models.runtime.towers import TowerSpec
from storyreel_models.story import Progress, ignore_progress
from storyreel_models.vectors import Vectors

_GPU_BATCH = 32


class Engine(Protocol):
    def __call__(self, inputs: Sequence[NDArray[Any]], progress: Progress = ignore_progress) -> Vectors:
        """The tower's output for each of one or more inputs, stacked."""


@cache
def load_engine(spec: TowerSpec) -> Engine:
    """One for the whole process: the writer and search share the sentences' tower."""
    if torch.cuda.is_available():
        return TorchEngine(spec.build(), torch.device("cuda"), torch.float16)
    return OpenVinoEngine(converted_tower(spec, weight_levels_of_this_cpu()))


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
        self._model = compiled(path, "THROUGHPUT")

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


def converted_tower(spec: TowerSpec, weight_levels: int) -> Path:
    def trace(module: nn.Module) -> ov.Model:
        example = torch.zeros(1, *spec.input_shape, dtype=spec.input_dtype)
        return ov.convert_model(module, example_input=example, input=list(example.shape))

    return converted(spec.name, BACKBONE.name, spec.build, trace, weight_levels)
