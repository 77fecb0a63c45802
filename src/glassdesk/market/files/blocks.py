"""A table as columns, some thousand rows at a time."""

from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from glassdesk.market.files.table import Row, Table

BLOCK_ROWS = 5_000
_BLOCK_CELLS = 500_000


class Block(NamedTuple):
    """Its cells may have spaces around them, and its rows may be empty or repeat the header."""

    numbers: Sequence[int]  # of the lines or items
    columns: Sequence[Sequence[str]]  # one for each heading
    ragged: dict[int, list[str]]  # by place, the rows with more or fewer cells

    def row(self, at: int) -> Row:
        cells = self.ragged.get(at) or [column[at] for column in self.columns]
        return self.numbers[at], [cell.strip() for cell in cells]


def blocks_of(table: Table) -> Iterator[Block]:
    """Up to the first quote, text is cut at its separators, which is several times faster."""
    width, mark, done = len(table.header), table.separator, 0
    height = min(BLOCK_ROWS, _BLOCK_CELLS // width)
    if table.lines and mark != " ":
        done = table.lines_above
        lines = islice(table.lines(), done, None)
        while some := list(islice(lines, height)):
            text, numbers = mark.join(some), range(done + 1, done + len(some) + 1)
            if '"' in text:
                break
            if set(map(str.count, some, repeat(mark))) == {width - 1}:
                cells = text.split(mark)
                yield Block(numbers, [cells[at::width] for at in range(width)], {})
            elif filled := [at for at, line in enumerate(some) if not line.isspace()]:
                split = [some[at].split(mark) for at in filled]
                yield _from_rows([numbers[at] for at in filled], split, width)
            done += len(some)
        else:
            return
    rows = (row for row in table.rows() if row[0] > done)
    while block := list(islice(rows, height)):
        yield _from_rows([number for number, _ in block], [cells for _, cells in block], width)


def _from_rows(numbers: Sequence[int], rows: list[list[str]], width: int) -> Block:
    ragged = {at: cells for at, cells in enumerate(rows) if len(cells) != width}
    for at, cells in ragged.items():
        rows[at] = (cells + [""] * width)[:width]
    return Block(numbers, list(zip(*rows, strict=True)), ragged)
