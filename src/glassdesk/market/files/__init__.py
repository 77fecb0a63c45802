"""Users' files, read as they were saved."""
