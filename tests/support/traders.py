"""Made-up markets, and traders who keep real books in them. None shares code with the luck test."""

from datetime import date, timedelta

import numpy as np

from glassdesk.arena.record import Holding, Period, Play, Trade
from glassdesk.arena.scoring.board import Benchmark, Board

CASH = 100_000.0
FEE = 0.001


def made_up_board(rng, days, symbols):
    """Fat tails, a market factor, and volatilities from 0.7% to 5% a day. No pattern to learn."""
    volatility = np.geomspace(0.007, 0.05, symbols)
    market = rng.normal(0, 0.007, (2 * days, 1))
    own = rng.standard_t(4, (2 * days, symbols)) * volatility / 2
    moves = np.clip(market * np.linspace(0.5, 1.8, symbols) + own, -0.5, 0.5)
    prices = 100 * np.cumprod(1 + moves, axis=0)
    index = 100 * np.cumprod(1 + market[:, 0])
    labels = [str(date(2024, 1, 1) + timedelta(day)) for day in range(days)]
    names = [f"S{number}" for number in range(symbols)]
    return Board(
        labels, names, prices[::2], prices[1::2], 252, Benchmark("INDEX", index[::2], index[1::2])
    )


def play(name, board, choose, **fields):
    """`choose(day, held)` gives the weights to hold from the open, by column, or None to sit."""
    cash, shares, periods = CASH, {}, []
    for day, label in enumerate(board.labels):
        opens, closes, trades = board.opens[day].tolist(), board.closes[day].tolist(), []
        if (weights := choose(day, list(shares))) is not None:
            equity = cash + sum(amount * opens[column] for column, amount in shares.items())
            wanted = {column: equity * 0.99 * w / opens[column] for column, w in weights.items()}
            for column in shares | wanted:
                change, price = wanted.get(column, 0) - shares.get(column, 0), opens[column]
                side, fee = "buy" if change > 0 else "sell", abs(change) * price * FEE
                trades.append(Trade(board.symbols[column], side, abs(change), price, price, fee))
                cash -= change * price + fee
            shares = wanted
        holdings = {board.symbols[c]: Holding(n, n * closes[c]) for c, n in shares.items()}
        periods.append(Period(label, date.fromisoformat(label), "played", cash, holdings, trades))
    return Play(name, CASH, periods, **fields)


def evenly(columns, exposure=1.0):
    return {int(column): exposure / len(columns) for column in columns}


def holder(board, rng):
    return lambda day, held: None if day else evenly(rng.choice(len(board.symbols), 3, False))


def churner(board, rng):
    count = len(board.symbols)
    return lambda day, held: evenly(rng.choice(count, count // 4, False), rng.random())


def gambler(board, rng):
    """Everything on one of the three wildest symbols, for about a week at a time."""
    wild = np.arange(len(board.symbols))[-3:]
    return lambda day, held: evenly(rng.choice(wild, 1)) if not day or rng.random() < 0.2 else None


def chaser(board, rng):
    def choose(day, held):
        return (
            evenly(np.argsort(board.closes[day - 1] / board.opens[day - 1])[-2:]) if day else None
        )

    return choose


def profit_taker(board, rng):
    """Sells at 3% up and otherwise waits, so most of its trades win."""
    bought = {}

    def choose(day, held):
        if held and board.opens[day, held[0]] < 1.03 * bought[held[0]]:
            return None
        column = int(rng.integers(len(board.symbols)))
        bought[column] = board.opens[day, column]
        return {column: 1.0}

    return choose


def regular(board, rng):
    """In and out of the same two favourites."""
    favourites = rng.choice(len(board.symbols), 2, False)
    return lambda day, held: evenly(favourites) if rng.random() < 0.6 else {}


def seer(board, rng, accuracy=1.0):
    """Knows the day's best three symbols on this share of days, and guesses on the rest."""

    def choose(day, held):
        gains = board.closes[day] / board.opens[day]
        knows = rng.random() < accuracy
        return evenly(np.argsort(gains if knows else rng.random(len(gains)))[-3:])

    return choose


STYLES = (holder, churner, gambler, chaser, profit_taker, regular)
