"""What a lens, a sensor and a camera's software make of light."""

import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.render.shading import GAMMA
from recog.synth.colours import smooth_noise

f32 = np.float32
_LUMA = np.array([0.3, 0.59, 0.11])


def developed(radiance: Array, noise: float, rng: Generator) -> Array:
    """RGB bytes of linear light (h, w, 3), with sensor noise of a deviation of `noise` grey levels."""
    light = _blurred(radiance * _falloff(radiance.shape[:2], rng)[..., None], rng)
    saturation = rng.uniform(0.8, 1.12)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    balance = np.exp(rng.normal(0, 0.06, 3))
    flare = np.full(3, 0.008 * rng.random() ** 2)
    light = cv2.transform(light, np.column_stack([_exposure(light, rng) * balance[:, None] * mixing, flare]))
    picture = cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(np.maximum(light, 0)), alpha=180), _tone_curve(rng))
    picture = _noisy(picture, noise, rng.spawn(1)[0])
    if rng.random() < 0.5:
        amount = rng.uniform(0.2, 1.1)
        picture = cv2.addWeighted(
            picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.8, 1.8)), -amount, 0
        )
    return _compressed(picture, rng)


def _falloff(shape: tuple[int, ...], rng: Generator) -> Array:
    """Vignetting, and light that is uneven over the scene."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, 48, dtype=f32)] * 2, indexing="ij")
    uneven = rng.uniform(0.02, 0.22) * smooth_noise(x.shape, rng.uniform(12, 40), rng)
    return cv2.resize(np.exp(uneven - 0.4 * rng.random() ** 2 * (x * x + y * y)), shape[::-1])


def _blurred(light: Array, rng: Generator) -> Array:
    """Defocus, and sometimes motion."""
    light = cv2.GaussianBlur(light, (0, 0), 0.4 + 1.1 * rng.random() ** 3)
    if rng.random() < 0.12:
        streak = np.zeros((7, 7), f32)
        places = 3.5 + np.linspace(-1, 1, 32)[:, None] * rng.uniform(-2.2, 2.2, 2)
        np.add.at(streak, tuple(places.astype(int).T), 1 / 32)
        light = cv2.filter2D(light, -1, streak)
    return light


def _exposure(light: Array, rng: Generator) -> float:
    """A gain that goes part of the way to a middle grey, and is a little off."""
    mean = float((light[::8, ::8] @ _LUMA).mean())
    return float(np.clip((0.2 / (mean + 1e-4)) ** rng.uniform(0.15, 0.6), 0.5, 2) * np.exp(rng.normal(-0.05, 0.25)))


def _tone_curve(rng: Generator) -> Array:
    """Bytes for 180 times the root of the light: gamma, a shoulder for highlights, and some contrast."""
    light = (np.arange(256) / 180) ** 2
    shoulder = rng.uniform(3, 8)
    level = np.minimum(1.02 * light / (1 + light**shoulder) ** (1 / shoulder), 1) ** (1 / GAMMA)
    level += rng.uniform(-0.1, 0.5) * (level * level * (3 - 2 * level) - level)
    return np.asarray(255 * level + 0.5, np.uint8)


def _noisy(picture: Array, noise: float, rng: Generator) -> Array:
    """Fine grain in brightness, and coarser blotches in colour."""
    if not noise:
        return picture
    grain = rng.standard_normal((*picture.shape[:2], 1), f32) * f32(0.85 * noise)
    return cv2.add(picture, smooth_noise(picture.shape, 2.5, rng) * f32(0.6 * noise) + grain, dtype=cv2.CV_8U)


def _compressed(picture: Array, rng: Generator) -> Array:
    """JPEG, or halved colour resolution alone, or neither."""
    choice = rng.random()
    if choice < 0.5:
        encoded = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 97))])[1]
        return cv2.cvtColor(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)
    if choice < 0.85:
        luma, *chroma = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
        halved = [cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in chroma]
        return cv2.cvtColor(
            cv2.merge([luma, *(cv2.resize(each, luma.shape[::-1]) for each in halved)]), cv2.COLOR_YCrCb2RGB
        )
    return picture
