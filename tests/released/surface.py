"""Lists what programs may rely on, a line for each fact. A later list must hold every earlier line."""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

from tests.cli.test_help import commands_under
from turnyard_protocol.errors import Code
from turnyard_protocol.schema import schema_of
from turnyard_rules.registry import game_names, load_game
from turnyard_server.cli import build_app
from turnyard_server.config import Config
from turnyard_server.contest.grading.settings import MilestoneSettings
from turnyard_server.submissions.settings import SubmissionSettings
from turnyard_server.web.site import hosted_site
from turnyard_server.web.visibility import Spectating

PACKAGES = ("turnyard_protocol", "turnyard_rules", "turnyard_client", "turnyard_web", "turnyard_server")


def surface():
    return sorted({*_commands(), *_routes(), *_messages(), *_python()})


def _commands():
    for chain in commands_under(build_app(None)):
        app = build_app(chain[0])
        for name in chain:
            app = app[name]
        yield (command := f"command {' '.join(chain)}")
        for argument in app.assemble_argument_collection() if app.default_command else ():
            yield from (f"{command} {name}" for name in argument.names if name.startswith("--"))
    yield from (f"config {key}" for key in Config.model_fields)
    for table, model in {"submissions": SubmissionSettings, "milestones": MilestoneSettings}.items():
        yield from (f"config {table}.{key}" for key in model.model_fields)
    for name in game_names():
        yield from (f"setting {name} {key}" for key in load_game(name).settings_model.model_fields)


def _routes():
    anything = MagicMock()
    site = hosted_site(anything, anything, anything, Spectating(), anything, submissions=anything)
    return (f"route {route.path}" for route in site.routes)


def _messages():
    yield from (f"error {code.value}" for code in Code)
    for game in map(load_game, game_names()):
        for name, model in schema_of(game.title, game.dialect)["$defs"].items():
            yield from (f"message {game.name} {name}.{field}" for field in model.get("properties", ()))


def _python():
    for package in PACKAGES:
        folder = Path(import_module(package).__file__).parent
        for path in folder.rglob("*.py"):
            if b"\n__all__ = " in path.read_bytes():
                parts = path.relative_to(folder.parent).with_suffix("").parts
                module = import_module(".".join(parts).removesuffix(".__init__"))
                for name in module.__all__:
                    yield from _described(f"python {module.__name__}.{name}", getattr(module, name))


def _described(name, thing):
    yield name
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        yield from _parameters(name, thing)
    elif inspect.isclass(thing) and thing.__module__.startswith("turnyard"):
        yield from _members(name, thing)


def _members(name, kind):
    if inspect.isfunction(kind.__init__) and kind.__init__.__module__.startswith("turnyard"):
        yield from _parameters(name, kind.__init__)
    if inspect.isabstract(kind):  # One more abstract method would break every subclass.
        yield f"{name} needs {', '.join(sorted(kind.__abstractmethods__))}"
    if hasattr(kind, "_fields"):  # One more field would break unpacking.
        yield f"{name} unpacks as {', '.join(kind._fields)}"
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for base in (base for base in kind.__mro__ if base.__module__.startswith("turnyard")):
        for member in {*vars(base), *inspect.get_annotations(base), *fields} - {"model_config"}:
            if not member.startswith("_"):
                yield from _described(f"{name}.{member}", getattr(kind, member, None))


def _parameters(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    needed = [
        p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    yield f"{name}({', '.join(p.name for p in needed)})"
    for place, parameter in enumerate(parameters):
        if parameter not in needed:
            yield f"{name} takes {parameter.name}" + (
                f" at {place}" if parameter.kind < parameter.KEYWORD_ONLY else ""
            )
