"""The figure check's miss and false-alarm rates on planted figures, and its speed."""

import argparse
import math
import random
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass

from benchmarks.figure_evidence import company_evidence
from benchmarks.figure_sentences import HELD_OUT, TUNING
from glassdesk.agents.figures.check import FigureChecker

SLOT = re.compile(r"\{(\??[\w/]+)(?::([^/]+)/([^}]+))?\}")
PLANTS = ("invented", "last digit", "other metric", "direction")
UNSOURCED = {"USD": (2e9, 2e11), "USD/share": (60, 400), "ratio": (0.02, 0.9), "multiple": (5, 45)}
SCALES = {
    "en": ((1e12, ("T", " trillion")), (1e9, ("B", " billion")), (1e6, ("M", " million"))),
    "zh": ((1e12, ("万亿",)), (1e8, ("亿",)), (1e4, ("万",))),
}


@dataclass
class Slot:
    start: int
    end: int
    label: str  # "true", or how it is false
    digits: int


def rounded(size: float, digits: int, unit: str) -> tuple[str, float]:
    """To `digits` significant digits, but keeping all whole ones, and the step of the last."""
    decimals = max(0, digits - 1 - math.floor(math.log10(size))) if size else 0
    decimals = min(decimals, 0 if unit == "count" else 2)
    return f"{size:,.{decimals}f}", 10.0**-decimals


def written(size: float, unit: str, digits: int, lang: str, style: int) -> tuple[str, float]:
    """Not `format_value`: the check must not be measured against its own formatter."""
    scale, word = (0.01, "%") if unit == "ratio" else (1, "")
    if unit in ("USD", "EUR", "shares"):
        scale, words = next((pair for pair in SCALES[lang] if size >= pair[0]), (1, ("",)))
        word = words[style % len(words)]
    if unit == "multiple" and size > 4:
        word = "倍" if lang == "zh" else "x"
    number, step = rounded(size / scale, digits, unit)
    sign, name = {"USD": ("$", "美元"), "EUR": ("€", "欧元")}.get(unit[:3], ("", ""))
    return (number + word + name if lang == "zh" else sign + number + word), step * scale


class Writer:
    def __init__(self, rng: random.Random, values: dict[str, tuple[float, str, str]]) -> None:
        self.rng, self.values = rng, values

    def sentence(self, template: str, cited: bool, plant: bool) -> tuple[str, list[Slot]]:
        """With `plant`, one of the sentence's sourced figures is made false."""
        template, lang = template.replace("¶", "\n"), language(template)
        matches = list(SLOT.finditer(template))
        planted = self.rng.choice(matches) if plant and matches else None
        text, slots, done = "", [], 0
        for match in matches:
            text += template[done : match.start()]
            done = match.end()
            figure, label, id = self._figure(match, lang, match is planted)
            digits = len(re.sub(r"\D", "", figure).lstrip("0"))
            slots.append(Slot(len(text), len(text) + len(figure), label, min(max(digits, 1), 4)))
            text += figure + (f" [{id}]" if cited else "")
        return text + template[done:], slots

    def _figure(self, match: re.Match[str], lang: str, plant: bool) -> tuple[str, str, str]:
        rng, (name, up, down) = self.rng, match.groups()
        digits, style = rng.randint(1, 4), rng.randrange(2)
        if name.startswith("?"):
            unit, label = name[1:], "no such fact"
            value = math.exp(rng.uniform(*map(math.log, UNSOURCED[unit])))
            id = rng.choice([id for _, other, id in self.values.values() if other == unit])
        else:
            (value, unit, id), label = self.values[name], "true"
            digits = 1 if name.startswith("news_") else digits  # as the headline has it
            if plant:
                signed = bool(up) or bool(re.search("return|growth|composite|macd", name))
                value, label, id = self._false(name, signed, digits, lang)
        figure, _ = written(abs(value), unit, digits, lang, style)
        word = f"{up if value >= 0 else down}{' ' * (lang == 'en')}" if up else "-" * (value < 0)
        return word + figure, label, id

    def _false(self, name: str, signed: bool, digits: int, lang: str) -> tuple[float, str, str]:
        """Any value counts as false unless it is a correct rounding of the true one."""
        true, unit, id = self.values[name]
        others = [row for key, row in self.values.items() if row[1] == unit and key != name]
        while True:
            label, cited = self.rng.choice(PLANTS if signed else PLANTS[:-1]), id
            if label == "invented":
                value = true * 2 ** self.rng.uniform(-1, 1)
            elif label == "last digit":
                step = written(abs(true), unit, digits, lang, 0)[1]
                value = math.copysign(abs(true) + step * self.rng.choice((-2, -1, 1, 2)), true)
            elif label == "other metric" and others:
                value, _, cited = self.rng.choice(others)
            else:
                value = -true if signed else true
            step = written(abs(value), unit, digits, lang, 0)[1]
            if abs(round(value / step) * step - true) > step * 0.501 and abs(value) > step / 2:
                return value, label, cited


def language(template: str) -> str:
    return "zh" if re.search("[\u4e00-\u9fff]", template) else "en"


def measure(sentences: str, companies: int, seed: int, show: bool = False) -> dict[str, Counter]:
    """For each group of figures, how many there were and how many the check got wrong."""
    rng, groups, shown = random.Random(seed), defaultdict(Counter), Counter()
    for _ in range(companies):
        evidence, values = company_evidence(rng)
        checker, writer = FigureChecker(evidence), Writer(rng, values)
        for template in sentences.strip().splitlines():
            for cited, plant in ((False, False), (False, True), (True, False), (True, True)):
                text, slots = writer.sentence(template, cited, plant)
                flagged = [figure for figure in checker.check(text) if not figure.verified]
                for names, kind, wrong, what in _outcomes(template, text, slots, flagged, cited):
                    for name in names:
                        groups[name].update({kind: 1, f"{kind} wrong": wrong})
                    shown[template, kind] += wrong
                    if show and wrong and shown[template, kind] == 3:
                        print(f"{kind} ({what}): {text!r}")
    return groups


def _outcomes(template, text, slots, flagged, cited):
    shared = ["all", {"en": "English", "zh": "Chinese"}[language(template)]]
    shared.append("cited" if cited else "uncited")
    for slot in slots:
        hits = [f for f in flagged if f.start < slot.end and slot.start < f.end]
        flagged = [figure for figure in flagged if figure not in hits]
        names = [*shared, f"digits: {slot.digits}{'+' * (slot.digits == 4)}"]
        what = f"{slot.label}, {text[slot.start : slot.end]}"
        if slot.label == "true":
            yield names, "true", bool(hits), what
        else:
            yield [*names, f"plant: {slot.label}"], "false", not hits, what
    if re.search(r"\d", SLOT.sub("", template)):
        yield shared, "non-claim", bool(flagged), [figure.text for figure in flagged]


def print_table(title: str, groups: dict[str, Counter]) -> None:
    print(f"\n| {title} | Missed | True figures flagged | Non-claim sentences flagged |")
    print("|---|---|---|---|")
    first = ["all", "English", "Chinese", "cited", "uncited"]
    for name in first + sorted(set(groups) - set(first)):
        counts = groups[name]
        cells = [
            f"{counts[f'{kind} wrong'] / counts[kind]:.1%} of {counts[kind]:,}"
            if counts[kind]
            else ""
            for kind in ("false", "true", "non-claim")
        ]
        print(f"| {name} | {' | '.join(cells)} |")


def cpu_ms(work) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def print_speed(seed: int) -> None:
    rng = random.Random(seed)
    evidence, values = company_evidence(rng)
    writer, checker = Writer(rng, values), FigureChecker(evidence)
    templates = [line for line in TUNING.strip().splitlines() if language(line) == "en"]
    prose = "That matters less than what management does next, which the filings do not settle.\n"
    reports = [
        "".join(
            f"{writer.sentence(rng.choice(templates), True, False)[0]}\n{prose}" for _ in range(40)
        )
        for _ in range(15)
    ]
    reports = [report[:3000] for report in reports]
    count = sum(len(checker.check(report)) for report in reports)
    print(f"\nIndexing {len(evidence)} items: {cpu_ms(lambda: FigureChecker(evidence)):.0f} ms")
    took = cpu_ms(lambda: [checker.check(report) for report in reports])
    print(f"15 reports of 3,000 characters, {count} figures: {took:.0f} ms")
    for piece in ("9", "1,", "5% ", "|1", "[E1]", "一"):
        small, large = (cpu_ms(lambda n=n, p=piece: checker.check(p * n)) for n in (500, 2000))
        print(f"Four times as much of {piece!a}: {large / small:.1f} times the CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--companies", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print sentences that go wrong")
    options = parser.parse_args()
    for title, sentences in (("Tuning", TUNING), ("Held out", HELD_OUT)):
        print_table(title, measure(sentences, options.companies, options.seed, options.show))
    print_speed(options.seed)


if __name__ == "__main__":
    main()
