"""Finding plugins, and calling them safely."""

from recog.registry.calls import learn, propose, rescore
from recog.registry.registry import Registry, register, unregister

__all__ = ["Registry", "learn", "propose", "register", "rescore", "unregister"]
