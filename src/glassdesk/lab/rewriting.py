"""Common Python that Monty lacks, written another way. Every line keeps its number."""

import ast
from collections.abc import Iterator

Edit = tuple[ast.expr | ast.stmt, str]


def for_monty(source: str, tree: ast.Module) -> str:
    """What has no simple equivalent is left as it is, for Monty to refuse."""
    if "super" not in source and "del" not in source:
        return source
    edits = [*_deletions(source, tree), *_calls_of_super(tree)]
    lines = source.encode().split(b"\n")  # the parser counts columns in bytes
    edge = (len(lines) + 1, 0)
    for node, text in sorted(edits, key=lambda e: (e[0].lineno, e[0].col_offset), reverse=True):
        end = node.end_col_offset or 0
        if node.lineno == node.end_lineno and (node.lineno, end) <= edge:
            line = lines[node.lineno - 1]
            lines[node.lineno - 1] = line[: node.col_offset] + text.encode() + line[end:]
            edge = (node.lineno, node.col_offset)
    return b"\n".join(lines).decode()


def _deletions(source: str, tree: ast.Module) -> Iterator[Edit]:
    lines = source.encode().split(b"\n")

    def text(node: ast.expr) -> str:
        return lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()

    def without(target: ast.expr) -> str:
        match target:
            case ast.Subscript(slice=ast.Slice(step=step)):
                return "" if step else f"{text(target)} = []"
            case ast.Subscript(slice=ast.Tuple(elts=parts)) if any(
                isinstance(part, ast.Slice | ast.Starred) for part in parts
            ):
                return ""  # outside square brackets it would be a syntax error
            case ast.Subscript(value=items, slice=key):
                return f"({text(items)}).pop(({text(key)}))"
        return ""

    for node in ast.walk(tree):
        if isinstance(node, ast.Delete) and node.lineno == node.end_lineno:
            steps = [without(target) for target in node.targets]
            if all(steps):
                yield node, "; ".join(steps)


def _calls_of_super(tree: ast.Module) -> Iterator[Edit]:
    """Only where there is one line of descent, so that the next class is the one base."""
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    if any(len(each.bases) > 1 for each in classes):
        return
    for each in classes:
        base = each.bases[0] if each.bases else ast.Name("object")
        for method in each.body:
            if isinstance(base, ast.Name) and isinstance(method, ast.FunctionDef):
                yield from _in_method(method, base.id)


def _in_method(method: ast.FunctionDef, base: str) -> Iterator[Edit]:
    nodes, own = list(ast.walk(method)), [*method.args.posonlyargs, *method.args.args]
    if not own or any(isinstance(node, ast.ClassDef) for node in nodes):
        return
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), [], []), name) as bound):
                yield bound, f"(lambda *_a, **_k: {base}.{name}({own[0].arg}, *_a, **_k))"
