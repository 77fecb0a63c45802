"""The kinds of contestant."""
