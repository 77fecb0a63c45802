import csv
from pathlib import Path

from glassdesk.lab.files import save_csv


def test_a_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    row = ["=1+1", " @SUM(A1)", "-2+3", "a\r=1", 'x,"y"\n=1', -2.5]
    with Path(save_csv(tmp_path, "rows", ["+h"], [row])).open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'+h"],
            ["'=1+1", "' @SUM(A1)", "'-2+3", "a=1", 'x,"y"\n=1', "-2.5"],
        ]
