"""Named features of a fit, and the weights that turn them into log odds."""

from recog.score.weights import Weights, read_weights, shipped_weights

__all__ = ["Weights", "read_weights", "shipped_weights"]
