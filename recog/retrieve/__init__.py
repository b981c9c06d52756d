"""Codes for the indexes, and the way from their hits to candidates."""
