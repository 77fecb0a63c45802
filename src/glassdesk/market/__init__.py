"""The market as of a clock, and the ways data gets into it."""
