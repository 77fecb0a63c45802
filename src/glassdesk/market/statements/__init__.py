"""Financial statements as they stood at the clock, built from filed facts."""
