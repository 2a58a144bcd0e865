"""What a store remembers of its engine and its network, so that a restart changes neither."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from model.engines import network_of_fingerprint
from model.errors import NetworkUnavailable
from model.networks.names import (
    AUTOMATIC_NETWORKS,
    CUSTOM_NETWORK,
    NetworkChoice,
    network_name,
)
from storage.store import Store


@dataclass(frozen=True)
class EngineRecord:
    """The engine that a store last ran on. A new store's record has no name."""

    name: str | None = None
    network: str | None = None
    chosen: bool = False
    """Whether the user chose the network. Such a choice outlasts a spell on another engine."""
    folder: str | None = None
    """Where a user's own network is, if that is known."""

    @classmethod
    def read(cls, store: Store) -> Self:
        """Read the record. Where it does not tell the network, the stored views do.

        Release 0.1.0 recorded only the engine, and `facecca check` may have replaced the record.
        """
        saved = store.records("service").get("engine", {})
        name, network = saved.get("name"), saved.get("network")
        if network or name not in ("deep", None):
            return cls(name, network, saved.get("chosen", False), saved.get("folder"))
        seen = _networks_of_views(store)
        if chosen := seen.difference(AUTOMATIC_NETWORKS):
            return cls("deep", CUSTOM_NETWORK if CUSTOM_NETWORK in chosen else min(chosen), True)
        if name or seen:
            best = min(seen, key=AUTOMATIC_NETWORKS.index, default=AUTOMATIC_NETWORKS[-1])
            return cls("deep", best)
        return cls()

    def write(self, store: Store) -> None:
        fields: dict[str, Any] = {key: value for key, value in asdict(self).items() if value}
        if store.records("service").get("engine") != fields:
            store.put_record("service", "engine", fields)

    def networks(self) -> list[NetworkChoice]:
        """List the networks that the store may open on if none is given, with the best first."""
        if not self.network:
            return list(AUTOMATIC_NETWORKS)
        if self.network in AUTOMATIC_NETWORKS and not self.chosen:
            return list(AUTOMATIC_NETWORKS[: AUTOMATIC_NETWORKS.index(self.network) + 1])
        if self.network != CUSTOM_NETWORK:
            return [self.network]
        if not self.folder:
            raise NetworkUnavailable(
                "The faces were learned with a network of your own. Give its folder once, with "
                "--network or FACECCA_NETWORK."
            )
        return [Path(self.folder)]

    def after_start(
        self, engine: str, network: str | None, given: NetworkChoice | None
    ) -> "EngineRecord":
        """Return the record of a start on this engine and network. `given` is the setting."""
        if network and given:
            own = network_name(given) == CUSTOM_NETWORK
            return EngineRecord(engine, network, True, str(Path(given).absolute()) if own else None)
        if self.chosen:
            return EngineRecord(engine, self.network, True, self.folder)
        return EngineRecord(engine, network)


def _networks_of_views(store: Store) -> set[str]:
    fingerprints = {
        views.fingerprint
        for gallery in store.galleries()
        for _, views in store.gallery(gallery).changes(None).put
        if views
    }
    return {network for each in fingerprints if (network := network_of_fingerprint(each))}
