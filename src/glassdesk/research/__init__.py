"""The research desk: fifteen roles from evidence to a decision."""
