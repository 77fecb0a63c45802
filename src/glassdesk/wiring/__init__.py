"""Turns settings into the plain values that the lower layers take."""
