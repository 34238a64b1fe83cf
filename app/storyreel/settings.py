"""Settings, from `STORYREEL_*` variables."""

from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, ByteSize, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from storyreel.errors import StartupError

PREFIX = "STORYREEL_"

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: user_data_path("storyreel", appauthor=False))
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    weights_dir: Folder | None = None
    max_upload_bytes: ByteSize = Field(default=ByteSize(20 * 10**9), gt=0)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise StartupError(" ".join(faults)) from error
