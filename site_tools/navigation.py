"""A hook for MkDocs that orders the navigation which it derives from the folders."""

from typing import Any

ORDER = ["index", "tutorial", "guides", "reference", "api", "performance", "glossary", "internals"]


def name_of(item: Any) -> str:
    return str(item.title.lower() if item.is_section else item.file.name)


def on_nav(nav: Any, **_: Any) -> Any:
    items = [item for item in nav.items if name_of(item) != "source"]
    nav.items = sorted(items, key=lambda item: (ORDER + [name_of(item)]).index(name_of(item)))
    for item in nav.items:
        if name_of(item) == "api":
            item.title = "API"
            for package in item.children:
                if package.is_section:
                    package.title = package.title.lower()
    for page in nav.pages:  # They follow the alphabet.
        page.previous_page = page.next_page = None
    return nav
