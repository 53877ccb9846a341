"""The `veritas` command."""

import atexit
import gc
import os
import sys

from veritas_site.home import home_path

USAGE = "Usage: veritas COMMAND [OPTIONS]. `veritas COMMAND --help` describes one.\n"


def _enter_demo_home() -> None:
    """The demo never touches the install's own database or broker."""
    os.environ["VERITAS_HOME"] = str(home_path() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "VERITAS_URL", "VERITAS_SECRET_KEY"):
        os.environ.pop(name, None)


def _overview() -> str:
    from django.core.management import get_commands, load_command_class

    ours = sorted((name, app) for name, app in get_commands().items() if app.startswith("apps."))
    lines = [f"  {name:<10}{load_command_class(app, name).help}" for name, app in ours]
    return "\n".join([USAGE, *lines])


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("veritas"))
        return
    if arguments[:1] == ["demo"]:
        _enter_demo_home()
    os.environ["DJANGO_SETTINGS_MODULE"] = "veritas_site.settings"

    # Loading libraries makes many objects and no garbage, and none is worth collecting at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    import django
    from django.core.management import execute_from_command_line

    try:
        django.setup()
    except (OSError, ValueError) as error:
        sys.exit(f"VERITAS cannot start. Check VERITAS_HOME and the other variables: {error}")
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(_overview())
    else:
        execute_from_command_line(["veritas", *arguments])
