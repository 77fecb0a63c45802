"""The programs that run inside the sandbox, around a strategy.

For speed, a whole run's bars are in the sandbox at once. Three namespaces keep them apart:

- The driver's holds the bars and the results. It calls only the go-between's own functions, never
  anything of the strategy's: `eval` hidden in a `partial` runs in its caller's frame, and Monty
  gives a bound `partial` the type of a plain function.
- The go-between's loads the strategy and builds each `bar`. It never holds a later bar, so a
  strategy that gets into it gains nothing.
- The strategy's has only its own names.

`id()` numbers the heap's objects, so their count must not depend on the number of bars: bars come
as a few flat lists, and the dates as one string.
"""

import ast
from collections.abc import Sequence
from functools import lru_cache

STRATEGY_FILE = "<string>"
LINE_OFFSET = 20  # more lines than any go-between has
DATE_WIDTH = 16
SIGNALS = {"buy": 1.0, "sell": 0.0, "hold": None}

_LOAD = """\
def load(source, space):
    exec(source, space)
    return space.get(ENTRY)
"""

_CANDLES = """\
def wrap(entry):
    return lambda close, rsi, state: entry(close, rsi, state)
"""

_BARS = """\
class Bar:
    def __init__(_self, {names}):
        {assignments}
    def __getitem__(self, name):
        return getattr(self, name)
    def __contains__(self, name):
        return name in {quoted}
    def get(self, name, default=None):
        return getattr(self, name, default)
    def __repr__(self):
        return repr({{name: getattr(self, name) for name in {quoted}}})
def wrap(entry):
    return lambda {names}, _state, _entry=entry: _entry(Bar({names}), _state)
"""

# It records the bars on which the signal changed, and stops at one that it does not know.
_RUN = """\
import json
i = None
{columns}, = json.loads(data)
space, between = {{'__name__': 'strategy'}}, {{}}
exec(go_between, between)
load, wrap = between['load'], between['wrap']
step = wrap(load(source, space))
state, at, said, wrong = {{}}, [], [], None
last = 'hold'
for i in range(len(c0)):
    signal = step({arguments}, state)
    if signal is not last:
        kind = type(signal)
        if not (kind is str and signal in ('buy', 'sell', 'hold'){weights}):
            plain = kind is str or kind is float or kind is int or kind is bool or signal is None
            wrong = [(signal[:40] if kind is str else signal) if plain else ...]
            break
        last = signal
        at.append(i)
        said.append(signal)
at, said, wrong, i
"""
_WEIGHTS = " or signal is None or (kind is float or kind is int) and 0 <= signal <= 1"

# No bar is in the sandbox while this runs.
DESCRIBE = """\
import json
space = {'__name__': 'strategy'}
exec(source, space)
entries = [name for name in ('on_candle', 'on_bar') if space.get(name) is not None]
try:
    declared = json.dumps(space.get('INDICATORS', {}))[:5000]
except Exception:
    declared = 'null'
entries, declared
"""

TURNS = "__turns__"
READ_TURNS = f"[[line, count] for line, count in space['{TURNS}'].items()], i"


@lru_cache(maxsize=64)
def programs(entry: str, fields: Sequence[str]) -> tuple[str, str]:
    """The driver and the go-between, for columns with these names."""
    columns = [f"c{index}" for index in range(len(fields))]
    arguments = [f"{column}[i]" for column in columns]
    rich = entry == "on_bar"
    between = _CANDLES
    if rich:
        names = ("index", "date", *fields)
        date = f"dates[i * {DATE_WIDTH} : (i + 1) * {DATE_WIDTH}].rstrip()"
        arguments = ["first + i", date, *arguments]
        between = _BARS.format(
            names=", ".join(names),
            quoted=names,
            assignments="; ".join(f"_self.{name} = {name}" for name in names),
        )
    driver = _RUN.format(
        columns=", ".join(columns),
        arguments=", ".join(arguments),
        weights=_WEIGHTS if rich else "",
    )
    return driver, _LOAD.replace("ENTRY", repr(entry)) + between


def own_source(source: str) -> str:
    """Tracebacks give the go-between and the strategy one file name, so their lines must differ."""
    return "\n" * LINE_OFFSET + source


def counting_turns(source: str) -> str:
    """The strategy with a counter in each loop. A timeout comes without a line; this finds it."""
    tree = _Counter().visit(ast.parse(source))
    statements = [s for s in tree.body if getattr(s, "module", None) != "__future__"]
    return f"{TURNS} = {{}}\n" + "\n".join(map(ast.unparse, statements))


class _Counter(ast.NodeTransformer):
    def visit_While(self, node: ast.While | ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        start, count = ast.parse(f"{TURNS}[{node.lineno}] = 0; {TURNS}[{node.lineno}] += 1").body
        node.body.insert(0, count)
        return [start, node]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        return self.visit_While(node)
