"""Generated objects, and seeded scenes of any model with their truth."""

from recog.synth.boards import board_photograph
from recog.synth.conditions import Conditions
from recog.synth.scenes import Sample, synthesize, write_samples
from recog.synth.shapes import airliner, bracket, chair, crank, demo_meshes, fighter, teapot, variants

__all__ = [
    "Conditions",
    "Sample",
    "airliner",
    "board_photograph",
    "bracket",
    "chair",
    "crank",
    "demo_meshes",
    "fighter",
    "synthesize",
    "teapot",
    "variants",
    "write_samples",
]
