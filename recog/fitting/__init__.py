"""The seeded scripts that fit the score's weights, on scenes that they generate: `python -m recog.fitting`."""
