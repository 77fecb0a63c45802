"""The A2A service."""
