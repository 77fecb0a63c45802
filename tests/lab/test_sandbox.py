import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassdesk.lab import driver
from glassdesk.lab.bars import Action
from glassdesk.lab.indicators import KINDS
from glassdesk.lab.strategy import BacktestError, Strategy
from tests.support.lab import BAR, CANDLE, bars_of, signals_of, walk

NAMES = ["data", "c0", "c1", "c3", "dates", "at", "said", "space", "between", "i", "step", "closes"]
# Each strategy feeds all that it can reach to `note`, and its signals follow from that.
NOTE = """
import random, time
seen = [0]
def note(*things):
    seen[0] = hash(repr(things) + str(seen[0])) % 1009
    return 'buy' if seen[0] % 2 else 'sell'
def look(name):
    try:
        return eval(name)
    except NameError:
        return None
"""
EVERY_KIND = {kind: (kind, 2, 4, 2) if "macd" in kind else (kind, 3) for kind in KINDS}
PEEKERS = {
    "names": CANDLE + f"    return note(close, rsi, locals(), [look(n) for n in {NAMES}])",
    "defaults": f"def on_candle(close, rsi, state, x=[look(n) for n in {NAMES}]): return note(x)",
    "builtins": "len = range = type = zip = exec = note\n" + CANDLE + "    return note(close)",
    "heap, dice and clock": CANDLE
    + "    return note(id([]), id(state), random.random(), time.time())",
    "heap of a bar": BAR + "    return note(id([]), id(bar), id(bar.date))",
    "the bar's class": BAR
    + """    kind = type(bar)
    if not state:
        state['own'] = kind.__init__
        kind.__init__ = lambda self, *given: state['own'](self, *given) or (note(given) and None)
    return note(bar)""",
    "indicators": f"INDICATORS = {EVERY_KIND}\n{BAR}    return note(bar)",
}


@pytest.mark.parametrize("route", PEEKERS)
@settings(max_examples=6)
@given(seed=st.integers(0, 99), cut=st.integers(30, 59), split=st.integers(1, 59))
def test_cutting_off_later_bars_changes_no_earlier_signal(route, seed, cut, split):
    closes, actions = walk(60, seed), [Action(split, "split", 4.0)]
    closes[split:] /= 4
    whole = signals_of(NOTE + PEEKERS[route], bars_of(closes, actions=actions))
    part = signals_of(NOTE + PEEKERS[route], bars_of(closes[:cut], actions=actions[: split < cut]))
    assert part.targets
    assert part.targets == [target for target in whole.targets if target.bar < cut]


SPECIAL = ("eq", "hash", "repr", "le", "ge")
IN_THE_CALLERS_FRAME = "functools.partial(max, 'print(len(c0))', key=eval)"


@pytest.mark.parametrize(
    "source",
    [
        f"on_candle = {IN_THE_CALLERS_FRAME}",
        f"class A:\n    call = {IN_THE_CALLERS_FRAME}\non_candle = A().call",
        f"class A:\n    __call__ = {IN_THE_CALLERS_FRAME}\non_candle = A()",
        f"on_bar = {IN_THE_CALLERS_FRAME}",
        f"{BAR}    type(bar).__init__ = {IN_THE_CALLERS_FRAME}",
    ],
)
def test_eval_in_a_callers_frame_finds_no_bars(source):
    with pytest.raises(BacktestError, match=r"'c0' is not defined|not callable"):
        signals_of(f"import functools\n{source}", bars_of(walk(30)))


def test_a_returned_object_is_never_called():
    source = (
        "import functools\nclass A:\n"
        + "".join(f"    __{name}__ = functools.partial(eval, '1 / 0')\n" for name in SPECIAL)
        + f"{BAR}    return A()"
    )
    with pytest.raises(BacktestError, match="returned something else"):
        signals_of(source, bars_of(walk(30)))


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("while True: [sum(range(3)) for _ in range(2)]", "time limit of 0.2 s"),
        ("state['x'] = [0] * 10**9", "memory limit"),
        ("on_candle(close, rsi, state)", "RecursionError"),
        ("return 'BUY'", "returned 'BUY'"),
        ("return 0.5", "returned 0.5"),
        ("open('strategy.py')", "PermissionError"),
        ("import os; os.environ", "not supported"),
        ("import socket", "No module"),
        ("import subprocess", "No module"),
    ],
)
def test_a_fault_has_its_line_and_bar(body, says):
    source = f"# mine\n{CANDLE}    if close == 120:\n        {body}\n    return 'hold'"
    with pytest.raises(BacktestError, match=says) as caught:
        signals_of(source, bars_of(range(100, 130)), 0.2 if "while" in body else 10)
    assert caught.value.data == {"line": 4, "bar": 20, "date": "2025-01-21", "source": body}


@pytest.mark.parametrize(
    ("source", "says", "line"),
    [
        ("x = 1\ndef on_candle(:", "SyntaxError", 2),
        ("x = [1]\ndel x", "'del'", 2),
        ("x = 1\nwhile x: pass", "time limit", 2),
        ("x = 1", "Define either", None),
        ("#" * 50_001, "50,000", None),
        (f"INDICATORS = {{'a': ('sma', -1)}}\n{BAR}    pass", "whole periods", None),
        (f"INDICATORS = {{'a b': 'sma'}}\n{BAR}    pass", "another name", None),
        (f"{BAR}    return float('nan')", "weight from 0 to 1", 2),
    ],
    ids=range(8),
)
def test_a_strategy_that_cannot_run(source, says, line):
    with pytest.raises(BacktestError, match=says) as caught:
        signals_of(source, bars_of(walk(30)), 0.2)
    assert caught.value.data["line"] == line


def test_ordinary_python_works():
    source = f"""
import math, statistics
class Window:
    def __init__(self):
        self.items = []
def level(window):
    return math.floor(statistics.mean(window.items[-2:]))
{BAR}    state['n'] = state.get('n', 0)
    state['n'] += 1
    window = state.setdefault('window', Window())
    window.items.append(bar['close'])
    print(state['n'], level(window), bar.date)
"""
    found = signals_of(source, bars_of([10, 13]))
    assert found.printed == "1 10 2025-01-01\n2 11 2025-01-02\n"


def test_del_and_super_do_what_they_do_in_python(capsys):
    source = f"""
class Base:
    def __init__(self, size):
        super().__init__()
        self.size, self.items = size, []
    def add(self, item, times=1):
        self.items += [item] * times
class Window(Base):
    def add(me, item):
        super().add(item, times=2); del me.items[: -me.size]
class Short(Window):
    def __init__(self):
        super().__init__(
            3,
        )
{BAR}    window = state.setdefault('window', Short())
    window.add(bar['close'])
    seen = {{'é': 1, (1, 2): 2, 'kept': [1, 2, 3]}}
    if seen['é']: del seen['é'], seen[1, 2], seen['kept'][-1]
    print(window.items, seen)
"""
    space, state = {}, {}
    exec(source, space)
    for close in (10.0, 13.0):
        space["on_bar"]({"close": close}, state)
    assert signals_of(source, bars_of([10, 13])).printed == capsys.readouterr().out
    with pytest.raises(BacktestError, match=r"line 2, .*KeyError") as caught:
        signals_of(f"{BAR}    del state['absent']", bars_of([10, 13]))
    assert caught.value.data["source"] == "del state['absent']"


def test_no_go_between_reaches_the_strategys_line_numbers():
    assert driver.programs("on_bar", ("close",))[1].count("\n") < driver.LINE_OFFSET


def test_changed_params_keep_the_rest_of_the_text():
    source = "PARAMS = {'é': 'ü', 'low': -1,  # why\n  'of': [1], 'high': 2.5}\n"
    changed = Strategy(source).with_params({"low": 7, "high": True})
    assert changed.source == source.replace("-1", "7").replace("2.5", "True")


@pytest.mark.parametrize("source", ["del a[1:2, 3]", "del a[*b]"])
def test_a_del_with_no_equivalent_is_left_as_written(source):
    assert Strategy(source).runnable == source
