"""Values, instruments, the clock, errors and protocols. No I/O."""
