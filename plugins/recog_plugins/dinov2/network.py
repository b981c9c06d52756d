"""DINOv2-small's patch tokens (Oquab et al., 2023). Only this file imports torch, and only when it is asked to."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

import recog

HUB_NAME = "facebook/dinov2-small"
PATCH = 14  # pixels
_WIDTH, _LAYERS = 384, 9  # of its 12 layers, the last say more about what a thing is than about how it lies
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_LOADING = Lock()


def network(source: str) -> Any:
    """From the hub's name or a folder, once for each process. Raises InputError where it cannot be had."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise recog.InputError("needs PyTorch and Transformers: pip install 'recog3d[learned]'")
    if source != HUB_NAME and not os.path.isdir(source):
        raise recog.InputError(f"{source}: is no folder; model needs one with the files of {HUB_NAME}")
    with _LOADING:
        return _loaded(source)


def patch_tokens(source: str, pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Unit vectors (n, patches, 384), row by row, for RGB pictures (n, h, w, 3)."""
    import torch

    pixels = torch.from_numpy(((pictures / 255 - _MEAN) / _DEVIATION).astype(np.float32)).permute(0, 3, 1, 2)
    loaded = network(source)
    with torch.inference_mode():
        tokens = loaded(pixels).last_hidden_state[:, 1:]  # the first is the class token
        return np.asarray(torch.nn.functional.normalize(tokens, dim=-1).numpy())


@cache
def _loaded(source: str) -> Any:
    from transformers import Dinov2Model
    from transformers.utils import logging

    hush = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hush:
        logging.disable_progress_bar()
    try:
        loaded, report = Dinov2Model.from_pretrained(source, use_safetensors=True, output_loading_info=True)
    except Exception as error:  # the hub's client, the readers of files and torch each have kinds of their own
        hint = "; without the hub, name a folder that holds it: dinov2:model=FOLDER" * (source == HUB_NAME)
        raise recog.InputError(f"{source}: cannot be loaded ({' '.join(str(error).split())}){hint}") from error
    finally:
        if hush:
            logging.enable_progress_bar()
    if report["missing_keys"] or loaded.config.hidden_size != _WIDTH:
        raise recog.InputError(f"{source}: holds another network than {HUB_NAME}")
    del loaded.encoder.layer[_LAYERS:]
    return loaded.float()
