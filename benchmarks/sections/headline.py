"""Prints the few rows by which networks are compared."""

from benchmarks.contenders.contender import pooled
from benchmarks.harness import heading, row
from benchmarks.sections import groups, hard
from benchmarks.sections.bench import RATES, Bench
from benchmarks.trial import Trial


def show(bench: Bench) -> None:
    heading(f"`{bench.network}`", *RATES)
    for own, others in groups.SHAPES:
        ours, peers = groups.by_group(bench, own, others)
        work = f"`utk`, {own} among {others}"
        row(f"{work}, worst group", groups.worst(ours), None, groups.worst(peers), None)
        row(f"{work}, all", pooled(ours).named, None, pooled(peers).named, None)
    for work, trials in {
        "`lfw`, k=1": [Trial.of(bench.faces("lfw"), 1)],
        "`lfw`, k=5": [Trial.of(bench.faces("lfw"), 5)],
        "`lfw`, k=5, masked probes": hard.masks(bench),
        "`profiles`, k=5": hard.profiles(bench),
        "`families`, k=3": hard.families(bench),
        "`families`, k=3, each member left out in turn": hard.one_relative_left_out(bench),
    }.items():
        row(work, *bench.rates(trials))
