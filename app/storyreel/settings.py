"""Settings, from `STORYREEL_*` variables."""

import os
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from storyreel.errors import StartupError
from storyreel_models.story import WriterName

PREFIX = "STORYREEL_"

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Folders = Annotated[
    tuple[Folder, ...],
    NoDecode,
    # An empty entry would be the working directory.
    BeforeValidator(lambda paths: filter(None, paths.split(os.pathsep)) if isinstance(paths, str) else paths),
]
Writers = Annotated[
    frozenset[WriterName],
    NoDecode,
    BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names),
    # It needs no model of its own, and with it each kind of story has a writer.
    AfterValidator(lambda names: names | {WriterName.RETRIEVE}),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: user_data_path("storyreel", appauthor=False))
    database_url: SecretStr | None = None
    media_url: str | None = None
    archive_dirs: Folders = ()
    keep_videos: bool = True
    api_key: SecretStr | None = None
    weights_dir: Folder | None = None
    writers: Writers = frozenset(WriterName)
    max_upload_bytes: ByteSize = Field(default=ByteSize(20 * 10**9), gt=0)
    min_free_bytes: ByteSize = ByteSize(200 * 10**6)
    max_queued: int = Field(default=1000, gt=0)
    decode_timeout_s: float = Field(default=60, gt=0, allow_inf_nan=False)
    node_timeout_s: float = Field(default=30, ge=1, allow_inf_nan=False)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise StartupError(" ".join(faults)) from error
