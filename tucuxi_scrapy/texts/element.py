"""The tree that a page is read into."""

from collections.abc import Iterator
from dataclasses import dataclass, field

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


@dataclass(eq=False, slots=True)
class Element:
    tag: str
    children: list["Element | str"] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    is_block: bool = False  # or it holds one

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def classes(self) -> list[str]:
        return self.get("class").split()

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def descendants(self) -> Iterator["Element"]:
        waiting = self.elements()[::-1]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.elements()[::-1]

    def words(self) -> Iterator[str]:
        """For a look at how a large element begins. A word also ends where an element does."""
        waiting = self.children[::-1]
        while waiting:
            if isinstance(child := waiting.pop(), str):
                yield from child.split()
            else:
                waiting += child.children[::-1]

    def text(self) -> str:
        text = "".join([child if isinstance(child, str) else child.text() for child in self.children])
        return f" {text} " if self.is_block or self.tag == "br" else text

    def has_text(self) -> bool:
        return any(self.words())

    def height(self) -> int:
        return 1 + max(map(Element.height, self.elements()), default=0)

    def remove(self, unwanted: set["Element"]) -> None:
        """At any depth."""
        for element in (self, *self.descendants()):
            element.children = [child for child in element.children if child not in unwanted]
