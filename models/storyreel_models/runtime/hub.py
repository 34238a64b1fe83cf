"""The pretrained models, pinned by revision and downloaded on first use."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import safe_open

from storyreel_models.errors import ModelDownloadError

_MODEL_FILES = ("config.json", "model.safetensors")
_LOADING = threading.Lock()
"""While transformers loads a model it patches torch for the whole process, so two loads take turns."""


@dataclass(frozen=True, slots=True)
class HubModel:
    repo: str
    revision: str
    files: tuple[str, ...] = (*_MODEL_FILES, "tokenizer.json")

    @property
    def name(self) -> str:
        return f"{self.repo}@{self.revision[:8]}"

    def folder(self) -> Path:
        """Where the files are. The network is touched only for those that are not there yet."""
        paths = [self._file(name) for name in self.files]
        return paths[0].parent

    def tensor(self, name: str) -> torch.Tensor:
        """Mapped from the file, so that only the rows that are used take memory."""
        with safe_open(self.folder() / "model.safetensors", "pt") as file:
            tensor: torch.Tensor = file.get_tensor(name)
        return tensor

    def _file(self, name: str) -> Path:
        cached = try_to_load_from_cache(self.repo, name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repo, name, revision=self.revision))
        except OSError as error:
            raise ModelDownloadError(
                f"{name} of {self.repo} could not be downloaded from huggingface.co ({error}). "
                "Run `storyreel fetch-models` once with a connection; after that none is needed."
            ) from error


def load_pretrained(class_name: str, source: HubModel, dtype: torch.dtype) -> Any:  # noqa: ANN401
    """A model of the transformers class `class_name`, frozen."""
    with _LOADING:
        import transformers  # Seconds to import, and not needed to run a tower that is already converted.

        # Loading one tower of two is meant, and would print a table of every weight left out.
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        model = getattr(transformers, class_name).from_pretrained(source.folder(), dtype=dtype)
    return model.eval().requires_grad_(False)


BACKBONE = HubModel(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    (*_MODEL_FILES, "tokenizer.model"),
)
WRITER = HubModel("HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "9cda5c165b28c68a52e9bb542d2b89f0f6963709")
