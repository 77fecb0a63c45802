"""The track record: the desk's calls, what came of them, and what its managers may recall."""
