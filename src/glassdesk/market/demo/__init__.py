"""A seeded, fictional market that needs no key and no network."""
