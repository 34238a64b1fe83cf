"""A network in a bundle: its configuration as JSON, and its weights as float16 safetensors."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from storyreel_models.errors import BundleError

NETWORKS = "networks"

Config = TypeVar("Config", bound=BaseModel)
Network = TypeVar("Network", bound=nn.Module)


def save_network(bundle_folder: Path, name: str, config: BaseModel, network: nn.Module) -> None:
    config_path, weights_path = _paths(bundle_folder, name)
    config_path.parent.mkdir(parents=True, exist_ok=True)
    weights = {
        key: tensor.to("cpu", torch.float16 if tensor.is_floating_point() else None, copy=True).contiguous()
        for key, tensor in network.state_dict().items()
    }
    # Not `save_file`, which leaves a file that only its owner can read.
    weights_path.write_bytes(save(weights))
    config_path.write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")


def has_network(bundle_folder: Path, name: str) -> bool:
    return any(path.exists() for path in _paths(bundle_folder, name))


def load_network(
    bundle_folder: Path, name: str, layout: type[Config], build: Callable[[Config], Network]
) -> Network:
    """In float32, frozen, and in evaluation mode."""
    config_path, weights_path = _paths(bundle_folder, name)
    try:
        network = build(layout.model_validate_json(config_path.read_bytes()))
        network.load_state_dict(load_file(weights_path))
    except (OSError, ValidationError, SafetensorError, RuntimeError) as error:
        raise BundleError(
            f"The network '{name}' in {bundle_folder} is missing or damaged ({error}). "
            "Copy it from the bundle that ships, or train it again with `storyreel-train`."
        ) from error
    return network.eval().requires_grad_(False)


def _paths(bundle_folder: Path, name: str) -> tuple[Path, Path]:
    return bundle_folder / NETWORKS / f"{name}.json", bundle_folder / NETWORKS / f"{name}.safetensors"
