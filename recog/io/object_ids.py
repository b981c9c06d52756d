"""BOP's numbers for objects, and the names of their models."""

import re

_MODEL_NAME = re.compile(r"(?:obj_)?(\d+)")


def model_name(number: int | str) -> str:
    """The name of BOP's model with this number."""
    return f"obj_{int(number):06}"


def object_id(model: str) -> int | None:
    """BOP's number for a model named like obj_000005, or 5."""
    named = _MODEL_NAME.fullmatch(model)
    return int(named[1]) if named else None
