"""Baskets of facts about one company. A figure that cannot be had is missing, and says why."""
