"""Measures accuracy over many galleries, in process, beside OpenCV's SFace.

python -m benchmarks.galleries DATA [--network NAME] [--only SECTION,...] [--cache DIR]
"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import chosen
from benchmarks.networks import CacheOption, NetworkOption
from benchmarks.sections import (
    ablation,
    crops,
    groups,
    hard,
    headline,
    mixed,
    planted,
    poor,
    small,
    verify,
)
from benchmarks.sections.bench import Bench
from model.networks.names import DEFAULT_NETWORK

SECTIONS = {
    "headline": headline.show,
    "groups": groups.show,
    "verify": verify.show,
    "hard": hard.show,
    "mixed": mixed.show,
    "crops": crops.show,
    "small": small.show,
    "ablation": ablation.show,
    "audit": planted.show,
    "poor": poor.show,
}


def main(
    data: Path,
    network: NetworkOption = DEFAULT_NETWORK,
    only: Annotated[str, typer.Option(help=f"With commas between: {', '.join(SECTIONS)}.")] = "",
    cache: CacheOption = None,
) -> None:
    """DATA holds lfw, orl, yaleb, utk, families, profiles and webcam."""
    names = chosen(only, SECTIONS)
    bench = Bench(data, network, cache)
    for name in names:
        SECTIONS[name](bench)


if __name__ == "__main__":
    typer.run(main)
