"""The commands. Their modules import what is slow only once a command runs, so --help is quick."""

import typer

from app.cli import calibrate, check, key, models, serve

cli = typer.Typer(
    help="A self-hosted face-recognition service. Every setting is also FACECCA_<NAME>.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serve.serve)
cli.command()(key.key)
cli.command()(check.check)
cli.command()(calibrate.calibrate)
cli.add_typer(models.cli, name="models")
