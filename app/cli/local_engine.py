"""Loads an engine for the commands that need no server."""

import sys
from typing import TYPE_CHECKING

from app.terminal import say

if TYPE_CHECKING:
    from app.settings import Settings
    from model.engine import Engine


def local_engine(settings: "Settings") -> "Engine":
    """Load the engine that a new server would run on."""
    from app.service.engine_choice import choose_engine
    from app.service.engine_record import EngineRecord

    chosen = choose_engine(settings, EngineRecord(), announce=sys.stderr.isatty())
    for notice in filter(None, (chosen.shortfall, chosen.terms)):
        say(notice, stderr=True)
    return chosen.engine
