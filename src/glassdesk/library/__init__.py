"""The Python API. `glassdesk.Desk` is its door."""
