"""Data vendors, one module each."""
