"""Finds an embedder's folder from its name. It imports nothing slow, so settings can use it.

A shipped network is a folder like a user's own, so adding one takes no code.
"""

from pathlib import Path

from model.errors import NetworkUnavailable

FITTED = Path(__file__).resolve().parents[1] / "calibration" / "fitted"
DESCRIPTION_FILE = "network.toml"
DEFAULT_NETWORK = "sface"
AUTOMATIC_NETWORKS = (DEFAULT_NETWORK, "mobilefacenet")  # used unasked, with the best first
CUSTOM_NETWORK = "custom"  # what any user's own network is called, since a path is private

NetworkChoice = str | Path
"""A string is a shipped network's name, and a path is a folder."""


def shipped_networks() -> list[str]:
    return sorted(path.parent.name for path in FITTED.glob(f"*/{DESCRIPTION_FILE}"))


def parse_network_choice(text: str) -> NetworkChoice:
    """Read a name or a folder as a user gives it. Raises ValueError if it is neither.

    A folder that describes a network wins over a name, so that shipping a network never replaces
    a user's own of the same name.
    """
    folder = Path(text)
    if text in shipped_networks() and not (folder / DESCRIPTION_FILE).exists():
        return text
    if not folder.is_dir():
        raise ValueError(f"It is neither a folder nor one of {', '.join(shipped_networks())}")
    return folder


def network_folder(network: NetworkChoice) -> Path:
    """Return the folder that holds a network's description and its prior."""
    if isinstance(network, Path):
        return network
    if network not in (names := shipped_networks()):
        raise NetworkUnavailable(f"No network is called {network}. There are {', '.join(names)}.")
    return FITTED / network


def network_name(network: NetworkChoice) -> str:
    """Return the name under which a network is reported, which never gives a path away."""
    if isinstance(network, str):
        return network
    folder = network.resolve()
    return folder.name if folder.parent == FITTED else CUSTOM_NETWORK
