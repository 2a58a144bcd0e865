"""Reads `network.toml`, which says where an embedder's file is and what input it takes."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    ValidationError,
)

from model.errors import NetworkUnavailable
from model.networks.names import DESCRIPTION_FILE


def _address(text: str) -> str:
    with suppress(ValueError):  # from a port or a host's name that cannot be one
        parts = urlsplit(text)
        has_host = parts.port != 0 and (parts.hostname or "").encode("idna")
        if has_host and re.fullmatch(r"https?://[!-~]+", text):
            return text
    raise ValueError(
        "Each should be an address such as https://example.org/arcface.onnx, "
        "with any space or accent percent-encoded"
    )


def _sha256(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise ValueError("It should be the 64 hexadecimal digits that `sha256sum` prints")
    return text.lower()


class NetworkSource(BaseModel):
    """Says where a network's file is downloaded from. An address may be that of a zip with it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    urls: Annotated[list[Annotated[str, AfterValidator(_address)]], Field(min_length=1)]
    sha256: Annotated[str, AfterValidator(_sha256)]
    """The hash of the network's own file, even if that comes in a zip."""
    terms: str | None = None
    """A restriction on its use, which whoever fetches or runs it is told."""


class NetworkDescription(BaseModel):
    """The network is given (pixel − mean) / std, with pixels from 0 to 255."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    file: str
    channels: Literal["RGB", "BGR"]
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    quantise: bool = False
    float_convolutions: tuple[NonNegativeInt, NonNegativeInt] = (0, 2)
    """How many of the first convolutions, and of the last, quantising leaves in floats."""
    download: NetworkSource | None = None
    """With this, `file` is in the models folder. Without it, it is beside the description."""

    @classmethod
    def read(cls, folder: Path) -> "NetworkDescription":
        path = folder / DESCRIPTION_FILE
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            faults = dict.fromkeys(map(_in_words, error.errors()))
            raise NetworkUnavailable(f"{path} is wrong. {'; '.join(faults)}.") from None
        except (OSError, ValueError) as error:
            raise NetworkUnavailable(f"Cannot read {path} as UTF-8 TOML: {error}") from None


def _in_words(fault: Mapping[str, Any]) -> str:
    """Give one of pydantic's errors as a key and what is wrong with it, in the terms of TOML."""
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing" and isinstance(fault["loc"][-1], int):
        message = "The list has too few numbers"
    elif fault["type"] in ("tuple_type", "list_type"):
        message = "It should be a list, in square brackets"
    elif fault["type"] == "too_long":
        message = f"The list should have {fault['ctx']['max_length']} numbers"
    elif fault["type"] == "extra_forbidden":
        message = "There is no such setting"
    return f"{key}: {message}"
