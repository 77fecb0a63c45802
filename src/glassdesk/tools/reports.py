"""Tools that write charts and reports."""
