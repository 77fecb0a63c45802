"""Prints measurements beside their targets, and remembers whether any was missed."""

import os
import platform
import sys


class Targets:
    def __init__(self):
        self.missed = []
        system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
        print(f"Python {platform.python_version()}, {system}")

    def at_most(self, name, value, limit, unit=""):
        self._show(name, value, f"at most {limit:g}", value <= limit, unit)

    def at_least(self, name, value, limit, unit=""):
        self._show(name, value, f"at least {limit:g}", value >= limit, unit)

    def exactly(self, name, value, expected):
        self._show(name, value, f"{expected:g}", value == expected, "")

    def note(self, name, value, unit=""):
        print(f"  {name}: {value:.4g}{unit}")

    def finish(self):
        sys.exit(1 if self.missed else 0)

    def _show(self, name, value, target, met, unit):
        print(f"  {name}: {value:.4g}{unit} (target {target}{unit}){'' if met else '  MISSED'}")
        if not met:
            self.missed.append(name)
