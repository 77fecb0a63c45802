"""Arguments for any tool, made from its input schema alone."""

from datetime import timedelta

from tests.support.worlds import NAMES, SYMBOLS

_TEXTS = ("Acme", "record order", "lawsuit", "Market")
_DAY_OFFSETS = (-200, -20, -1, 0, 1, 3, 30)


def calls_of(tool, today, dice):
    """For each symbol a call with only what is required, then a few with options as well."""
    schema = tool.input_schema
    calls = [_Maker(schema, today, dice, symbol, 0).make(schema) for symbol in SYMBOLS[:4]]
    if schema["properties"]:
        for symbol in (*SYMBOLS[:2], dice.choice([*SYMBOLS, *NAMES.values()])):
            calls.append(_Maker(schema, today, dice, symbol, 0.8).make(schema))
    return [call for index, call in enumerate(calls) if call not in calls[:index]]


class _Maker:
    def __init__(self, root, today, dice, symbol, share_of_options):
        self.root, self.today, self.dice = root, today, dice
        self.symbol, self.share_of_options = symbol, share_of_options

    def make(self, schema, name=""):
        dice = self.dice
        if "$ref" in schema:
            return self.make(self.root["$defs"][schema["$ref"].rpartition("/")[2]], name)
        if "const" in schema or "enum" in schema:
            return dice.choice(schema.get("enum") or [schema["const"]])
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.make(dice.choice([o for o in options if o.get("type") != "null"]), name)
        match schema.get("type"):
            case "object":
                return {
                    key: self.make(inner, key)
                    for key, inner in schema.get("properties", {}).items()
                    if key in schema.get("required", ())
                    or "examples" in inner  # an option's default may be slow
                    or dice.random() < self.share_of_options
                }
            case "array":
                count = max(schema.get("minItems", 1), 1)
                return [self.make(schema["items"], name) for _ in range(count)]
            case "integer" | "number":
                return self.number(schema)
            case "boolean":
                return dice.random() < 0.5
        return self.text(schema, name)

    def number(self, schema):
        low = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
        high = schema.get("maximum", schema.get("exclusiveMaximum", low + 100))
        return min(high, low + self.dice.choice((0, 5, 50, 400)))

    def text(self, schema, name):
        if schema.get("format") in ("date", "date-time"):
            day = self.today + timedelta(self.dice.choice(_DAY_OFFSETS))
            return f"{day}" if schema["format"] == "date" else f"{day}T20:00:00Z"
        if "symbol" in f"{name} {schema.get('description', '')}".lower():
            return self.symbol
        return self.dice.choice(schema.get("examples") or _TEXTS)
