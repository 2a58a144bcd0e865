"""Writes the log to standard error as one JSON object a line, with no names, faces or keys."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import PurePath

_ENCODER = json.JSONEncoder(default=str)


class JsonLines(logging.Formatter):
    """Writes the message as `event`, beside whatever was passed as `extra={"fields": ...}`.

    Libraries' JSON formatters write an exception's text, which may quote a name or key.
    """

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["exception"] = type(error).__name__
            line["stack"] = [
                f"{'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return _ENCODER.encode(line)


def set_up_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # These are logging's documented ways to skip what no line shows: caller, thread and process.
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    for package in ("app", "model", "storage"):
        logging.getLogger(package).setLevel(level.upper())
    logging.getLogger("python_multipart").setLevel(logging.ERROR)  # it quotes bad uploads
