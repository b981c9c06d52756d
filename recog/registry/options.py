"""A plugin's options, as they are typed after its name."""

import json
import re
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import attrs

from recog.errors import InputError

_NEXT_SETTING = re.compile(r",(?![^\[]*\])")  # a comma outside square brackets
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_OPTION_READERS: dict[str, Any] = {"int": int, "float": float, "str": str, "bool": lambda text: _TRUTH[text.lower()]}


def _option_fields(given: Any) -> dict[str, Any]:
    if not (isinstance(given, type) and attrs.has(given)):
        return {}
    return {field.alias: field for field in attrs.fields(given) if field.init}


def declares_options(kind: type) -> bool:
    """Whether all that its instances are made from, if anything, is attrs fields."""
    maker = next(base for base in kind.__mro__ if "__init__" in vars(base))
    return maker is object or "__attrs_attrs__" in vars(maker)


def option_defaults(given: Any) -> dict[str, Any]:
    """Each option's default, or None where JSON cannot hold it."""
    defaults = {name: field.default for name, field in _option_fields(given).items()}
    return {name: value if isinstance(value, bool | int | float | str) else None for name, value in defaults.items()}


def read_options(chosen: type, label: str, settings: str) -> dict[str, Any]:
    """Options from "a=1,b=x", typed as their fields are. Values of other types are written as JSON.

    `label` names the plugin in messages.
    """
    fields, options = _option_fields(chosen), {}
    for setting in filter(str.strip, _NEXT_SETTING.split(settings)):
        name, _, text = (part.strip() for part in setting.partition("="))
        if name not in fields:
            raise InputError(f"{label} has no option {name!r}; it has {', '.join(fields) or 'none'}")
        if name in options:
            raise InputError(f"{label}: option {name} is given twice")
        kind, read = _reader(fields[name].type or type(fields[name].default))
        try:
            options[name] = read(text)
        except (KeyError, ValueError):
            raise InputError(f"{label}: option {name} must be {kind}, not {text!r}") from None
    return options


def _reader(annotation: Any) -> tuple[str, Callable[[str], Any]]:
    """What an annotation asks for, in words, and how to read it. Postponed annotations arrive as text."""
    if get_origin(annotation) is Literal:
        choices = {str(choice): choice for choice in get_args(annotation)}
        return f"one of {', '.join(choices)}", choices.__getitem__
    kind = (annotation.__name__ if isinstance(annotation, type) else str(annotation)).removesuffix(" | None")
    return (kind, _OPTION_READERS[kind]) if kind in _OPTION_READERS else (f"{kind}, written as JSON", json.loads)
