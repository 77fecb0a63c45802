"""`glassdesk ask`."""


def ask() -> None:
    """Ask a free question."""
