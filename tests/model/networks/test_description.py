"""A mistake in `network.toml` is reported in plain words."""

import pytest

from model.errors import NetworkUnavailable
from model.networks.description import NetworkDescription

HASH, ADDRESS = "ab" * 32, "https://example.org/own.onnx"
RIGHT = f"""
file = "own.onnx"
channels = "RGB"
mean = [0, 0, 0]
std = [1, 1, 1]
[download]
urls = ["{ADDRESS}"]
sha256 = "{HASH}"
"""
WRONG_ADDRESS = (
    "download.urls: Each should be an address such as https://example.org/arcface.onnx, "
    "with any space or accent percent-encoded"
)


def read(folder, old, new):
    (folder / "network.toml").write_text(RIGHT.replace(old, new))
    return NetworkDescription.read(folder)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (
            HASH,
            HASH[1:],
            "download.sha256: It should be the 64 hexadecimal digits that `sha256sum` prints",
        ),
        ("https://", "", WRONG_ADDRESS),
        ("/own.onnx", "/my own.onnx", WRONG_ADDRESS),
        (".org/", ".org:port/", WRONG_ADDRESS),
        (".org/", "..org/", WRONG_ADDRESS),
        ("example.org", "", WRONG_ADDRESS),
        (
            f'["{ADDRESS}"]',
            f'"{ADDRESS}"',
            "download.urls: It should be a list, in square brackets",
        ),
        ("[0, 0, 0]", "127.5", "mean: It should be a list, in square brackets"),
        ("[0, 0, 0]", "[127.5]", "mean: The list has too few numbers"),
        ("[0, 0, 0]", "[0, 0, 0, 0]", "mean: The list should have 3 numbers"),
        ("[1, 1, 1]", "[1, 1, inf]", "std: Input should be a finite number"),
        ("[download]", "quantize = true\n[download]", "quantize: There is no such setting"),
    ],
)
def test_a_mistake_is_named_once_with_its_remedy(tmp_path, old, new, fault):
    with pytest.raises(NetworkUnavailable) as raised:
        read(tmp_path, old, new)
    assert str(raised.value) == f"{tmp_path / 'network.toml'} is wrong. {fault}."


def test_a_hash_may_be_in_capitals_as_powershell_prints_it(tmp_path):
    assert read(tmp_path, HASH, HASH.upper()).download.sha256 == HASH
