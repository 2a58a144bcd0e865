"""Prints an experiment's figures as a table of rates and lists of mistakes."""

from app.evaluation.figures import Figures
from app.photos.folders import LeftOut
from app.terminal import counted, say

MAX_LISTED = 10
RATE_TITLES = {
    "strangers_named": "Strangers named",
    "known_missed": "Known people missed",
    "known_misnamed": "  given another's name",
    "no_face": "  no face found",
    "error": "Best candidate wrong",
    "missed_at_1_percent": "Missed at 1% named",
}


def print_report(figures: Figures, network: str | None, left_out: list[LeftOut]) -> None:
    engine = f"{figures.engine} engine" + (f" ({network})" if network else "")
    say(
        f"The {engine}, with {counted(figures.faces, 'photo')} of "
        f"{counted(figures.people, 'person', 'people')} enrolled."
    )
    aim = f"{100 * figures.false_match_rate:g}%"
    say(f"Threshold {figures.threshold:.3f}, to name {aim} of strangers at most.")
    if figures.held_out:
        say("People were held out in turn as strangers.")
    say()
    say(f"{'':24}{'rate':>8}{'photos':>18}   95% interval")
    for name, title in RATE_TITLES.items():
        if share := figures.rates[name]:
            photos, (low, high) = f"{share.count:,} of {share.total:,}", share.interval
            say(f"{title:24}{share.rate:8.2%}{photos:>18}   {low:.2%} to {high:.2%}")
        else:
            say(f"{title:24}{'too few strangers':>26}")
    lists = {
        "Confused people": [
            f"{each.person} with {each.taken_for}: {counted(len(each.photos), 'photo')}, "
            f"{each.named} misnamed"
            for each in figures.confused
        ],
        "Strangers named": [
            f"{each.photo}: {each.taken_for}, score {each.score:.3f}"
            for each in figures.named_strangers
        ],
        "Left out": [f"{each.photo}: {each.message}" for each in left_out],
    }
    for title, lines in lists.items():
        if lines:
            say()
            say(f"{title}:")
        for line in lines[:MAX_LISTED]:
            say(f"  {line}")
        if len(lines) > MAX_LISTED:
            say(f"  and {len(lines) - MAX_LISTED:,} more, which --json lists")
