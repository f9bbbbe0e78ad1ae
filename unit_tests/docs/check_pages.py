"""check_pages.py [ROOT [RUN_SOURCES]]: checks the code and the links of the manual.

Each ```cpp block follows a line `<!-- from: path/of/file.cpp -->` and is an excerpt of that file,
but for indentation and blank lines. A line `// ...` skips lines. RUN_SOURCES lists the files that
this build compiles and its tests run.
"""

import pathlib
import re
import sys
from typing import Iterator, Optional

SKIPPED = 77
BLOCK = re.compile(r"(?:<!-- from: (\S+) -->\n)?^ *```(?:cpp|c\+\+|cxx)\n(.*?)^ *```", re.M | re.S)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def first_stray_line(excerpt: str, source: str) -> Optional[str]:
    """The first line of the excerpt that does not follow the earlier ones in the source."""
    lines = lines_of(source)
    places = range(len(lines) + 1)
    ends = list(places)  # where the lines matched so far may end
    for line in lines_of(excerpt):
        if line == "// ...":
            ends = list(places[ends[0]:])
            continue
        ends = [end + 1 for end in ends if lines[end:end + 1] == [line]]
        if not ends:
            return line
    return None


def anchors_of(page: pathlib.Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: pathlib.Path) -> Iterator[str]:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for link in re.findall(r"\]\(([^):]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield link


def check(root: pathlib.Path, run_sources: Optional[set[pathlib.Path]]) -> int:
    problems, not_built = [], set()
    for page in sorted([*root.glob("*.md"), *root.glob("docs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        problems += [f"{page}: the link {link} leads nowhere" for link in broken_links(page)]
        for block in BLOCK.finditer(text):
            name, excerpt = block.groups()
            line_number = text.count("\n", 0, block.start()) + 1
            place = f"{page}:{line_number}"
            if name is None or not (root / name).is_file():
                problems.append(f"{place}: put <!-- from: a/file.cpp --> before this block")
                continue
            source = (root / name).resolve()
            stray = first_stray_line(excerpt, source.read_text(encoding="utf-8"))
            if stray is not None:
                problems.append(f"{place}: {name} does not go on with: {stray}")
            if run_sources is None or source in run_sources:
                continue
            # Its folder may build it only with a library that this build lacks.
            listing = source.with_name("CMakeLists.txt")
            conditional = rf"^ *if\(.*\b{source.stem}\b.*^ *endif\("
            if listing.exists() and re.search(conditional, listing.read_text(), re.M | re.S):
                not_built.add(name)
            else:
                problems.append(f"{place}: no test compiles and runs {name}")
    if problems:
        print(*problems, sep="\n")
        return 1
    if not_built:
        print("Skipped: the excerpts match, but this build leaves out", *sorted(not_built))
    return SKIPPED if not_built else 0


if __name__ == "__main__":
    listed = pathlib.Path(sys.argv[2]).read_text().splitlines() if len(sys.argv) > 2 else None
    sys.exit(check(pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "."),
                   None if listed is None else {pathlib.Path(path).resolve() for path in listed}))
