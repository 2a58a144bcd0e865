"""`facecca key`."""

from app.cli.options import Data, fail, failing_plainly, load_settings
from app.owner_key import stored_key


def key(data: Data = None) -> None:
    """Print the owner's key."""
    settings = load_settings(data=data)
    with failing_plainly():
        found = settings.api_key or stored_key(settings.data)
    if not found:
        fail(f"{settings.data} has no key. Run `facecca serve` first, or pass its --data.")
    print(found)
