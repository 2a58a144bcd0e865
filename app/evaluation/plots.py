"""Plots an experiment's result. Only this module needs matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from app.evaluation.experiment import ExperimentResult
from app.evaluation.figures import Figures

KNOWN, STRANGER, MARK = "#0072b2", "#d55e00", "#222222"


def save_plots(result: ExperimentResult, figures: Figures, folder: Path) -> list[Path]:
    plots = {"match-curve": _match_curve, "scores": _scores}
    if result.strangers:
        plots["miss-against-false-match"] = _trade_off
    files, strangers = [], "people held out" if result.held_out else "strangers"
    for name, plot in plots.items():
        figure = Figure(figsize=(7, 4.4), dpi=130, layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
        figure.suptitle(plot(axes, result, figures), fontweight="bold")
        axes.set_title(
            f"{figures.engine} engine, {figures.people:,} enrolled; {len(result.known):,} photos "
            f"of them, {len(result.strangers):,} of {strangers}",
            fontsize="small",
            pad=10,
        )
        files.append(folder / f"{name}.png")
        figure.savefig(files[-1])
    return files


def _percent() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{100 * value:.4g}%")


def _match_curve(axes: Axes, _: ExperimentResult, figures: Figures) -> str:
    curve = figures.match_curve
    axes.plot(range(1, len(curve) + 1), curve, "o-", color=KNOWN, clip_on=False)
    axes.set(xlabel="Candidates looked at", ylabel="Photos whose person is among them")
    axes.set(xlim=(0.5, len(curve) + 0.5), ylim=(max(0, 1 - 1.15 * max(1 - curve[0], 0.01)), 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(_percent())
    return "Match curve"


def _trade_off(axes: Axes, result: ExperimentResult, figures: Figures) -> str:
    tally = result.tally()
    own, strangers = tally.own_scores(), tally.stranger_scores()
    # A threshold just above the (n + 1)th best stranger names n of them.
    missed = np.searchsorted(own, np.append(strangers, 0), side="right") / len(own)
    named = np.arange(len(strangers) + 1) / len(strangers)
    axes.step(named, missed, where="post", color=KNOWN, clip_on=False, label="any threshold")
    ours = figures.rates["strangers_named"], figures.rates["known_missed"]
    if ours[0] and ours[1]:
        label = f"the service's, {figures.threshold:.3f}"
        axes.plot(ours[0].rate, ours[1].rate, "o", color=MARK, clip_on=False, label=label)
    # Logarithmic, but with room for zero.
    axes.set_xscale("symlog", linthresh=10 ** -np.ceil(np.log10(len(strangers) + 1)), linscale=0.4)
    axes.set(xlabel="Strangers named", ylabel="Known people missed", xlim=(0, 1))
    axes.set_ylim(0, min(1, max(axes.get_ylim()[1], 0.01)))
    axes.xaxis.set_major_formatter(_percent())
    axes.yaxis.set_major_formatter(_percent())
    axes.legend(frameon=False)
    return "Miss against false match"


def _scores(axes: Axes, result: ExperimentResult, figures: Figures) -> str:
    own = [
        candidate.score
        for probe in result.known
        for candidate in (probe.match.candidates if probe.match else ())
        if candidate.person == probe.person
    ]
    strangers = result.tally().stranger_scores().tolist()
    bins = np.histogram_bin_edges([*own, *strangers, figures.threshold], 50).tolist()
    for scores, colour, label in (
        (strangers, STRANGER, "strangers, with their best candidate"),
        (own, KNOWN, "known people, with themselves"),
    ):
        if scores:
            weights = np.full(len(scores), 1 / len(scores))
            axes.hist(scores, bins, weights=weights, color=colour, alpha=0.65, label=label)
    axes.axvline(figures.threshold, color=MARK, linestyle="--", label="threshold")
    axes.set(xlabel="Score", ylabel="Share of photos")
    axes.yaxis.set_major_formatter(_percent())
    axes.figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    return "Scores"
