"""What the text of the user's code shows, where its objects alone leave a doubt."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Union

from .files import is_own

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]

# Stands for `parameter["key"]` among a parameter's attributes.
SUBSCRIPT = "[]"
# Stands for any other use, such as passing it to a function that cannot be followed.
UNKNOWN = "?"


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path

    @functools.cached_property
    def text(self) -> str:
        return self.path.read_text("utf-8-sig", "replace")

    @functools.cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.path.read_bytes(), str(self.path))

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def public_functions(self) -> list[str]:
        """As the deploy counts them: whatever a decorator makes of them, and only at the top level."""
        return re.findall(r"(?m)^(?:async )?def ([^\W\d_]\w*)", self.text)

    def function_named(self, name: str) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        if not self.mentions(rf"def +{re.escape(name)}\b"):
            return None
        functions = (
            node for node in self.tree.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        )
        return next((node for node in functions if node.name == name), None)

    def definition_at(self, line: int) -> Definition | None:
        """A decorated function's code starts at its first decorator."""
        for node in ast.walk(self.tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
                start = next(iter(getattr(node, "decorator_list", ())), node)
                if start.lineno == line:
                    return node
        return None

    def uses(self, function: Definition, parameter: str, depth: int = 3) -> set[str]:
        """The attributes that a function reads of its parameter, also through this file's other functions."""
        return {
            use
            for parent in ast.walk(function)
            for node in ast.iter_child_nodes(parent)
            if isinstance(node, ast.Name) and node.id == parameter and isinstance(node.ctx, ast.Load)
            for use in self.uses_in(parent, node, depth)
        }

    def uses_in(self, parent: ast.AST, name: ast.Name, depth: int) -> set[str]:
        if isinstance(parent, ast.Attribute):
            return {parent.attr}
        if isinstance(parent, ast.Subscript) and parent.value is name:
            return {SUBSCRIPT}
        if (
            isinstance(parent, ast.Call)
            and isinstance(parent.func, ast.Name)
            and name in parent.args
            and depth
        ):
            callee, index = self.function_named(parent.func.id), parent.args.index(name)
            if callee and index < len(callee.args.args):
                return self.uses(callee, callee.args.args[index].arg, depth - 1)
        return {UNKNOWN}


def source_of(function: Any) -> Source | None:
    """The user's file that defines a function, under any decorators."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Source(Path(code.co_filename)) if code and is_own(Path(code.co_filename)) else None


def parameter_uses(function: Any, parameter: str) -> set[str]:
    source = source_of(function)
    definition = source and source.definition_at(inspect.unwrap(function).__code__.co_firstlineno)
    return source.uses(definition, parameter) if source and definition else {UNKNOWN}


def called_names(node: ast.AST) -> Iterator[str]:
    """Such as `print` and `app.run`."""
    return (ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call))


def returns_value(function: ast.AST) -> bool:
    for node in ast.iter_child_nodes(function):
        if isinstance(node, ast.Return) and node.value:
            return True
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and returns_value(node):
            return True
    return False
