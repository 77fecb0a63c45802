"""Tools that run the research desk."""
