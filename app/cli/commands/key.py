"""`facecca key`."""

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Data, load_settings
from app.owner_key import stored_key


def key(data: Data = None) -> None:
    """Print the owner's key."""
    with reporting_failure():
        settings = load_settings(data=data)
        if not (found := settings.api_key or stored_key(settings.data)):
            remedy = "Run `facecca serve` first, or pass its --data."
            raise Failure("missing_key", f"{settings.data} has no key. {remedy}")
    print(found)
