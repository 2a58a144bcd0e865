"""Deletes what unused.txt lists from the current folder, which must be site-packages."""

import re
import shutil
from pathlib import Path

LICENCE = re.compile(r"(^|_)(LICEN[CS]E|COPYING|NOTICE)")
# Licences move here. Left in place, they would keep a removed package importable, as an empty one.
KEPT_LICENCES = Path("other-licences")


def remove(path: Path) -> None:
    if path.is_dir():
        for file in list(path.rglob("*")):
            if file.is_file() and LICENCE.search(file.name):
                (folder := KEPT_LICENCES / file.parent).mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folder)
        shutil.rmtree(path)
    else:
        path.unlink()


if __name__ == "__main__":
    for line in Path(__file__).with_name("unused.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            # In reverse order, a folder's contents come before the folder.
            for path in sorted(Path().glob(line), reverse=True):
                remove(path)
