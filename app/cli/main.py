"""Lists the commands. Each imports what is slow only once it runs, so that --help is quick."""

import typer

from app.cli.commands import (
    backup,
    calibrate,
    check,
    delete,
    enroll,
    evaluate,
    group,
    identify,
    import_compreface,
    key,
    models,
    people,
    serve,
    watch,
)

cli = typer.Typer(
    help="A self-hosted face-recognition service. Settings are FACECCA_* environment variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serve.serve)
cli.command()(key.key)
cli.command()(enroll.enroll)
cli.command()(identify.identify)
cli.command()(group.group)
cli.command(context_settings=watch.CONTEXT)(watch.watch)
cli.command()(people.people)
cli.command()(delete.delete)
cli.command()(backup.backup)
cli.command()(backup.restore)
cli.command()(import_compreface.import_compreface)
cli.command()(evaluate.evaluate)
cli.command()(check.check)
cli.command()(calibrate.calibrate)
cli.add_typer(models.cli, name="models")
