"""Tables as Markdown."""

import re
from collections.abc import Sequence

from vbe.report.table import Table


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_<>|\[\]$#~&])", r"\\\1", " ".join(text.split()))


def markdown_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---" if at < table.labels else "---:" for at in range(len(table.columns))]
    # Brackets around an interval make no link, and read better bare.
    rows = [[escaped(one) if isinstance(one, str) else str(one) for one in row] for row in table.cells]
    lines = map(line, [[*map(escaped, table.columns)], rule, *rows])
    return "\n".join([f"### {escaped(table.title)}", "", *lines, "", escaped(table.note), ""])
