"""Fuzzes the parsers that glassdesk wrote. Run `python -m fuzz --help`."""
