"""The rule-based model: deterministic scoring of the same evidence, for all fifteen roles."""
