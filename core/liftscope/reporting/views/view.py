"""What a view is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, get_args

if TYPE_CHECKING:
    from liftscope.reporting.chart import Chart

Sentence = Literal["answer", "text", "caption", "note", "good", "warning"]
Kind = Sentence | Literal["heading", "badge", "link", "checks", "figures", "facts", "chart", "table"]
SENTENCES = get_args(Sentence)


@dataclass(frozen=True, eq=False)
class Block:
    """Plain text, or records of it. A chart is a function that draws it; a link is a page and a label."""

    kind: Kind
    content: Any
    arm: int | None = None  # the index of the arm that it is about: a page shows one arm at a time
    tab: str = ""  # a page shows it on request, under this title
    printed: bool = True  # False for what a document has elsewhere, or has no room for
    aside: tuple["Block", ...] = ()  # what a page shows beside it


@dataclass(frozen=True, eq=False)
class View:
    title: str
    blocks: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)  # its figures, for programs

    @property
    def printed(self) -> list[Block]:
        """In the order of a document."""
        blocks = [one for block in self.blocks for one in (*block.aside, block)]
        return [one for one in blocks if one.printed and one.content and one.kind not in ("link", "badge")]

    def sentences(self) -> list[str]:
        return [one.content for one in self.printed if one.kind in SENTENCES]


def chart(draw: Callable[..., "Chart | None"], *arguments: Any, **options: Any) -> Block:
    return Block("chart", cache(partial(draw, *arguments, **options)))


def marked(blocks: Iterable[Block], **marks: Any) -> list[Block]:
    """The blocks with an `arm`, a `tab` or `printed`."""
    return [replace(block, **marks) for block in blocks]
