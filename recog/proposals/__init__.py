"""Regions of a photograph that may each be an object, found without knowing any model."""
