"""`glassdesk worker`."""


def worker() -> None:
    """Work the queue."""
