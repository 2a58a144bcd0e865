"""Measures the strangers named among faces that are sent cropped, in harsh light or masked."""

from benchmarks.harness import heading, row
from benchmarks.sections.bench import RATES, Bench
from benchmarks.trial import Trial
from model.options import EngineName

ENGINES: tuple[EngineName, ...] = ("deep", "classic", "paper")


def harsh_light(bench: Bench) -> None:
    heading("Engine", "`yaleb` cropped, 28 people and 10 strangers", "Refused", *RATES)
    for name in ENGINES:
        for k in (5, 1):
            trial = Trial.of(bench.faces("yaleb").first(28), k, cropped=True)
            refused = bench.engine(name).refused([photo for _, photo in trial.enrolled])
            row(f"`{name}`", f"k={k}", refused, *bench.rates([trial], name))


def masked(bench: Bench) -> None:
    """Test masked strangers on galleries of 30 in which everyone is masked, or only a few are."""
    orl = bench.faces("orl").first(30)
    heading("Engine", "`orl` cropped, masked probes and strangers", "Masked, refused", *RATES)
    for name in ENGINES[1:]:
        for mask in ("any mask", "white mask"):
            for k, count in ((5, 30), (1, 30), (5, 3), (1, 3)):
                wearers = list(orl.known)[:count]
                every = Trial.of(orl, k, cropped=True, probes=mask)
                enrolled = [
                    (label, photo._replace(spoiling=mask) if label in wearers else photo)
                    for label, photo in every.enrolled
                ]
                refused = bench.engine(name).refused([p for _, p in enrolled if p.spoiling])
                rates = bench.rates([Trial(enrolled, every.probes, every.strangers)], name)
                row(f"`{name}`", f"k={k}, {count} of 30 enrolled in {mask}", refused, *rates)


def show(bench: Bench) -> None:
    harsh_light(bench)
    masked(bench)
