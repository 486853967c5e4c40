"""A hash of what a Python file does, read without running it."""

import ast
import hashlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path

_NAME_FIELDS = ("id", "name", "arg", "attr")


def code_hash(path: Path, root: Path | None = None, *, with_names: bool = False) -> str:
    """Covers what it imports from its folder or from `root`. Comments and layout do not count."""
    trees = list(_with_neighbours(path, root or path.parent, set()))
    nodes = [node for tree in trees for node in ast.walk(tree)]
    own_names = dict.fromkeys(filter(None, map(_name_defined_by, [] if with_names else nodes)))
    numbered = {name: f"_{number}" for number, name in enumerate(own_names)}
    for node in nodes:
        for field in _NAME_FIELDS:
            if (name := getattr(node, field, None)) in numbered:
                setattr(node, field, numbered[name])
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_docstring(each)]
    return hashlib.sha256("\n".join(map(ast.unparse, trees)).encode()).hexdigest()


def _with_neighbours(path: Path, root: Path, seen: set[Path]) -> Iterator[ast.Module]:
    if path in seen or not path.is_file():
        return
    seen.add(path)
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # whatever runs the file will say what is wrong with it
        return
    yield tree
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            for module in (package, *(f"{package}.{each.name}" for each in node.names)):
                stem = module.strip(".").replace(".", "/")
                for folder, ending in product((path.parent, root), (".py", "/__init__.py")):
                    if stem and not stem.startswith("mlharbour"):
                        yield from _with_neighbours(folder / f"{stem}{ending}", root, seen)


def _name_defined_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.arg):
        return node.arg
    # A method's name can matter: PyTorch calls `forward` and `reset_parameters` by theirs.
    if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.col_offset == 0:
        return node.name
    return None


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
