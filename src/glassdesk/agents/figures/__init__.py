"""The figure check: which numbers in a report have a source in the run's evidence."""
