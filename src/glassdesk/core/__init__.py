"""Values, symbols, the clock, errors and protocols. Nothing here knows a store or a vendor."""
