"""Finished runs as documents."""
