"""A page that cannot be drawn says why, and leads on."""

from collections.abc import Callable

from space.views import Visit
from vbe.errors import InputError


def leading_back(title: str, draw: Callable[[Visit], str]) -> Callable[[Visit], str]:
    def drawn(visit: Visit) -> str:
        try:
            return draw(visit)
        except InputError as error:
            return visit.render("refused.html", title=title, problem=str(error))

    return drawn
