"""Tables as LaTeX."""

import unicodedata
from collections.abc import Sequence

from vbe.report.table import Cell, Table, parts_of

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after a line break these would be options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)


_SIGNS = {"\N{MINUS SIGN}": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "∞": r"\infty"}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
_GREEK += "phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_MATHS = _SIGNS | {
    unicodedata.lookup(f"GREEK {case} LETTER {name.replace('ambda', 'amda')}"): f"\\{name}"
    for case, names in (("SMALL", _GREEK), ("CAPITAL", _CAPITALS))
    for name in names.split()
}
# What pdflatex sets from UTF-8 with no package and no other font encoding.
_KNOWN = set("ßæÆøØœŒłŁ°±×µ§©·–—‘’“”…→")  # noqa: RUF001
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")


def escaped(text: str) -> str:
    """Any text, so that pdflatex takes it. A character that it has no shape for appears as its number."""

    def one(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _MATHS:
            return f"${_MATHS[character]}$"
        if character.isascii() or character in _KNOWN:
            return character.translate(_ESCAPES)
        if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS and ord(character) < 0x17F:
            return character
        return f"{{[}}U+{ord(character):04X}{{]}}"

    return "".join(map(one, unicodedata.normalize("NFKC", text)))


def latex_table(table: Table, about: str, label: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(escaped(cell) for cell in cells) + r" \\"

    def lines(row: Sequence[Cell]) -> str:
        """Intervals go under their values, or a wide table would be shrunk past reading."""
        values, intervals = zip(*map(parts_of, row), strict=True)
        below = " & ".join(one and rf"{{\scriptsize{one}}}" for one in intervals)
        return f"{line(values)}[-3pt]\n{below} \\\\" if any(intervals) else line(values)

    terms = [f"{term}: {meaning}." for term, meaning in table.terms.items() if term[0].isupper()]
    caption = escaped(" ".join([f"{table.title}: {about}.", table.note, *terms]))
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}}}",
            r"\begin{adjustbox}{max width=\textwidth}",
            rf"\begin{{tabular}}{{{'l' * table.labels}{'r' * (len(table.columns) - table.labels)}}}",
            r"\toprule",
            line(table.columns),
            r"\midrule",
            *map(lines, table.cells),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table*}",
            "",
        ]
    )


def latex_figure(file: str, caption: str) -> str:
    picture = (
        rf"\adjustbox{{max width=\textwidth,max totalheight=0.8\textheight}}{{\includegraphics{{{file}}}}}"
    )
    return "\n".join(
        [r"\begin{figure*}", r"\centering", picture, rf"\caption{{{escaped(caption)}}}", r"\end{figure*}"]
    )


def latex_document(parts: Sequence[str]) -> str:
    start = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,adjustbox}",
    ]
    return "\n\n".join(
        [
            "\n".join([*start, r"\begin{document}", r"\sloppy", r"\setlength{\belowcaptionskip}{8pt}"]),
            *parts,
            "\\end{document}\n",
        ]
    )
