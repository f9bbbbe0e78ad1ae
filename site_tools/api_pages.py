"""Writes the API reference as Markdown: a page for each public header, and an index."""

import re
from itertools import groupby
from pathlib import Path

from public_api import Declaration, Header, read_headers

INTRODUCTION = """# API reference

All names are in the namespace `ostraka`, and `<ostraka/ostraka.hpp>` includes them all. It also defines
`OSTRAKA_VERSION`, in which 10203 is 1.2.3, and an `OSTRAKA_ENABLE_...` of 0 or 1 for each optional library.

Each page starts with the rule for its calls: whether they are collective, and what they throw. A class or a
call says where it differs. Every member of the mesh must make a *collective* call; a *local* one sends nothing.
Besides what its page names,

- any collective call throws `CommError` if the ranks made different calls, failed or timed out;
- a call that takes notation throws `ParseError` if that is not valid;
- an operation throws `ImplicitRedistribution` for a move that an `ExplicitRedistribution` forbids;
- a call throws an `Error` if it is given an empty handle, or cannot allocate a tensor.

Names in `detail` are not for programs to spell. In signatures they stand for:

| name | meaning |
| --- | --- |
| `ExecutionSpace` | an instance of a Kokkos execution space |
| `Sharded`, `ViewOrValue` | any sharded View; that, or a graph's `Value` |
| `OptionalInto`, `Into` | `into(c, alpha, beta)`; the first may be left out |
| `Result`, `...Result` | a new tensor; a `Value` for values; `void` with `into` |
| `UnaryCall`, `BinaryCall`, `TernaryCall` | `([exec,] operands... [, into(c)])` with one, two or three operands |
| `MoveFields`, `HaloFields` | one View, or a list of them |
| `Integer`, `Dims`, `Multiplier` | any integer; one dim or a list; any real or complex number |
| `Matrix` | a `Kokkos::View` of two dims |
"""


def page_of(header: Header) -> Path:
    return header.include.relative_to("ostraka").with_suffix(".md")


def anchor_of(name: str) -> str:
    return re.sub(r"[^\w.]", lambda sign: f"-{ord(sign[0]):x}", name.replace("::", "."))


def entry(name: str, overloads: list[Declaration]) -> str:
    """Each comment follows the overloads that it stands above in the header."""
    groups: list[list[Declaration]] = []
    for overload in overloads:
        if overload.comment or not groups:
            groups.append([])
        groups[-1].append(overload)
    level, label = "###" if "::" in name else "##", name.split("::", 1)[-1]
    text = f'{level} `{name}` {{#{anchor_of(name)} data-toc-label="{label}"}}\n\n'
    for group in groups:
        gap = "\n\n" if any("\n" in overload.signature for overload in group) else "\n"
        text += f"```cpp\n{gap.join(overload.signature for overload in group)}\n```\n\n{group[0].comment}\n\n"
    return text


def page(header: Header) -> str:
    by_name: dict[str, list[Declaration]] = {}
    for declaration in header.declarations:
        by_name.setdefault(declaration.name, []).append(declaration)
    text = f"# {header.include.name}\n\n`#include <{header.include}>`\n\n{header.comment}\n\n"
    if any(declaration.kind == "function" for declaration in header.declarations):
        text += "See also [what any call may throw](../index.md).\n\n"
    return text + "".join(entry(name, overloads) for name, overloads in by_name.items())


def index(headers: list[Header]) -> str:
    text = INTRODUCTION
    for package, members in groupby(headers, lambda header: page_of(header).parent):
        text += f"\n## {package}\n\n| header | names |\n| --- | --- |\n"
        for header in members:
            names = dict.fromkeys(found.name for found in header.declarations if "::" not in found.name)
            links = ", ".join(f"[`{name}`]({page_of(header)}#{anchor_of(name)})" for name in names)
            text += f"| [{header.include.name}]({page_of(header)}) | {links} |\n"
    return text


def api_pages() -> dict[Path, str]:
    headers = read_headers()
    return {Path("index.md"): index(headers)} | {page_of(header): page(header) for header in headers}
