"""The `dinov2` scorer: a pretrained network compares each pose's rendering with the photograph."""

from collections.abc import Iterable

import recog
from recog_plugins.dinov2.scorer import Dinov2


@recog.hookimpl
def recog_scorers() -> Iterable[type[Dinov2]]:
    return [Dinov2]
