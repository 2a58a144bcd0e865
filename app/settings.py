"""Every setting, read from `FACECCA_<NAME>` unless the command line gives it."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.resources import MEGABYTE, decoding_share, memory_limit
from model.imaging.video.limits import VideoLimits
from model.networks.names import NetworkChoice, parse_network_choice
from model.options import CPU, SMALLEST_MIN_FACE, EngineChoice, PictureLimits


def _origins(value: Any) -> Any:
    """Split a list at its commas. A browser sends its origin with no slash at the end."""
    items = value.split(",") if isinstance(value, str) else value
    return [item.strip().rstrip("/") for item in items]


def _network(value: Any) -> Any:
    return parse_network_choice(value) if isinstance(value, str) else value


def _key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", key := text.strip()):
        raise ValueError("A key is ASCII letters, digits and signs, with no spaces")
    return key


def _prefix(path: str) -> str:
    if not re.fullmatch(r"(/[!-~]*)?", path):
        raise ValueError("It must be a path such as /faces, in ASCII and with no spaces")
    return path.rstrip("/")


_Folder = Annotated[Path, AfterValidator(Path.expanduser)]
_Key = Annotated[str, AfterValidator(_key)]
_Prefix = Annotated[str, AfterValidator(_prefix)]


class Settings(BaseSettings):
    """Holds the settings. docs/operations.md describes each one."""

    model_config = SettingsConfigDict(env_prefix="FACECCA_", env_ignore_empty=True, frozen=True)

    data: _Folder = Field(default_factory=lambda: user_data_path("facecca"))
    database_url: str | None = Field(default=None, repr=False)

    engine: EngineChoice = "auto"
    models: _Folder = Field(default_factory=lambda: user_cache_path("facecca") / "models")
    network: Annotated[NetworkChoice | None, BeforeValidator(_network)] = None
    provider: str = CPU
    offline: bool = False
    false_match_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    min_face: int | None = Field(default=None, ge=SMALLEST_MIN_FACE)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_key: _Key | None = Field(default=None, repr=False)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    cors_origins: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_origins)] = ()
    root_path: _Prefix = ""
    compreface_delete_all: bool = False
    log_level: Literal["info", "warning", "error"] = "info"

    threads: PositiveInt | None = None
    max_file_mb: PositiveInt = 64
    max_megapixels: PositiveInt = PictureLimits.megapixels
    max_files: PositiveInt = 1000
    max_faces_per_photo: PositiveInt = PictureLimits.faces
    max_faces_per_person: PositiveInt = 1000
    max_metadata_bytes: PositiveInt = 16384
    max_video_seconds: PositiveInt = VideoLimits.seconds
    max_video_megapixels: PositiveInt = VideoLimits.megapixels
    max_streams: PositiveInt = 64
    max_frame_mb: PositiveInt = 8
    max_restore_mb: PositiveInt = 8192
    max_buffered_mb: PositiveInt = 128
    max_decoding_megapixels: PositiveInt = 24
    max_decoding_mb: PositiveInt | None = None
    max_requests: PositiveInt = 128
    header_timeout: PositiveFloat = 20
    upload_timeout: PositiveFloat = 30
    download_timeout: PositiveFloat = 30
    stream_timeout: PositiveFloat = 300

    @property
    def picture_limits(self) -> PictureLimits:
        return PictureLimits(self.max_megapixels, self.max_faces_per_photo, self.decoding_bytes)

    @property
    def video_limits(self) -> VideoLimits:
        return VideoLimits(self.max_video_seconds, self.max_video_megapixels, self.decoding_bytes)

    @property
    def decoding_bytes(self) -> int | None:
        """The memory for decoding images. None, for no limit, only if the machine's is unknown."""
        if self.max_decoding_mb:
            return self.max_decoding_mb * MEGABYTE
        bounds = []
        if limit := memory_limit():
            bounds.append(decoding_share(limit, self.max_buffered_mb * MEGABYTE))
        if self.max_megapixels < PictureLimits.megapixels:
            # Whoever lowers max_megapixels is short of memory, even if no cgroup says so. A phone's
            # HEIC of that size must still fit, and takes under 4.8 bytes a pixel.
            bounds.append(max(240 * MEGABYTE, int(4.8e6 * self.max_megapixels)))
        return min(bounds, default=None)

    @property
    def own_host(self) -> str:
        """Where this machine reaches the server."""
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
