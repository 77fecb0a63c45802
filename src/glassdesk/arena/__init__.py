"""Contests: models trade one market on their own, and the score says whether it was skill."""
