"""An AI trading desk that you can see through."""

__version__ = "0.1.0"
