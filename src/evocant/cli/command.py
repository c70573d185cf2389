"""How a command reads its words: typer's way, but quicker to start and plainer about stray words."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_type_hints

from typer.core import TyperCommand, TyperGroup

from evocant.model import checks


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _adjusted(super().get_params(ctx), self.callback)


class Command(TyperCommand):
    allow_extra_args = True  # so that `parse_args` can say what went wrong

    def get_params(self, ctx: Any) -> list[Any]:
        return _adjusted(super().get_params(ctx), self.callback)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if stray := super().parse_args(ctx, args):
            advice = "Put quotes around a text that has spaces, and repeat an option for each of its values."
            ctx.fail(f"{checks.shown(' '.join(stray))} is left over. {advice}")
        return []


def _adjusted(parameters: list[Any], function: Callable[..., Any] | None) -> list[Any]:
    types = get_type_hints(function) if function else {}
    for parameter in parameters:
        parameter.process_value = partial(_value, parameter, types.get(parameter.name) in (str, str | None))
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # in place of <bool>, which reads as if a flag took a value
    return parameters


def _value(parameter: Any, is_text: bool, context: Any, value: Any) -> Any:
    """Text and absent values need no validation. typer would import pydantic for it, a tenth of a recall's time."""
    valid = not parameter.required if value is None else is_text and isinstance(value, str)
    return value if valid else type(parameter).process_value(parameter, context, value)
