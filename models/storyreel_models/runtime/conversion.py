"""Turns a torch module into an int8 OpenVINO model, once a machine."""

import hashlib
import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Literal

from filelock import FileLock
from huggingface_hub import cached_assets_path
from loky import cpu_count
from safetensors.torch import load_file
from torch import nn

from storyreel_models.runtime.int8 import kernels_are_capped, quantise

# Importing OpenVINO reports to its makers unless its telemetry package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402

__all__ = ["compiled", "converted", "ov", "ranges_path"]

logger = logging.getLogger(__name__)


def ranges_path(name: str) -> Path:
    """The int8 calibration that ships for a model, since users have no pictures to make one from."""
    return Path(str(files("storyreel_weights"))) / "calibration" / f"{name}.safetensors"


def converted(
    name: str,
    recipe: str,
    build: Callable[[], nn.Module],
    trace: Callable[[nn.Module], ov.Model],
    weight_levels: int,
) -> Path:
    """Kept in the Hugging Face home. `recipe` names the weights that `build` gives."""
    made_from = f"{recipe} {weight_levels} {version('storyreel')} {ov.get_version()}".encode()
    digest = hashlib.sha256(made_from + ranges_path(name).read_bytes()).hexdigest()
    folder = cached_assets_path("storyreel", name, digest[:16])
    path = folder / "model.xml"
    if not path.exists():
        with FileLock(folder.parents[1] / "lock"):  # One at a time, as each takes gigabytes.
            if not path.exists():
                module = build()
                logger.warning("Converting %s for this CPU. This is done once.", name)
                quantise(module, load_file(ranges_path(name)), weight_levels)
                with warnings.catch_warnings(action="ignore"):  # Tracing warns of shapes fixed on purpose.
                    _save(trace(module), path)
    return path


def compiled(path: Path, aim: Literal["LATENCY", "THROUGHPUT"]) -> ov.CompiledModel:
    """OpenVINO keeps what it compiles beside `path`, which saves the next start seconds."""
    # OpenVINO counts the machine's cores, and not a container's share of them.
    settings = {"PERFORMANCE_HINT": aim, "INFERENCE_NUM_THREADS": cpu_count()}
    settings["ENABLE_CPU_PINNING"] = False  # Every model, of every process, would pick the same cores.
    if kernels_are_capped():
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    # Two processes would write that file at once. In a folder that is mounted read-only, none can.
    with FileLock(path.with_name("lock")) if os.access(path.parent, os.W_OK) else nullcontext():
        return ov.Core().compile_model(path, "CPU", settings | {"CACHE_DIR": str(path.parent)})


def _save(model: ov.Model, path: Path) -> None:
    """The .xml appears last, so a conversion that is killed is never taken for a whole one."""
    partial = path.with_stem("partial")
    ov.save_model(model, partial, compress_to_fp16=False)
    partial.with_suffix(".bin").replace(path.with_suffix(".bin"))
    partial.replace(path)
