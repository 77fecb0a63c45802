"""The desk at a real broker: the same guard, then one send that is followed to its end."""
