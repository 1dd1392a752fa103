"""The corner of an alignment as HTML, for notebooks."""

from html import escape
from itertools import islice

from protcontact.formats.rows import Rows

_ROWS, _COLUMNS, _NAME_WIDTH = 12, 200, 24
# Translucent, so that letters stay legible in light and dark themes.
_COLOURS = {
    "AILMFWVC": "#4c8bf555",
    "KR": "#ee443355",
    "DE": "#c048c055",
    "NQST": "#22bb4455",
    "HY": "#15a4a455",
    "G": "#f0904855",
    "P": "#d0c00055",
}
_MARKUP = {
    ord(letter): f'<span style="background:{colour}">{letter}</span>'
    for letters, colour in _COLOURS.items()
    for letter in letters
}


def render(rows: Rows) -> str:
    """Return a caption, a ruler of residue numbers and the first rows, coloured by chemistry."""
    depth, length = rows.codes.shape
    names = [_shortened(name) for name in rows.names[:_ROWS]]
    width = max(map(len, names))
    ruler = "".join(f"{number:<10}" for number in rows.positions[:_COLUMNS:10].tolist())
    lines = [f'{" " * width} <span style="opacity:0.6">{ruler.rstrip()}</span>']
    for name, letters in zip(names, islice(rows.letters(), _ROWS), strict=True):
        coloured = letters[:_COLUMNS].decode().translate(_MARKUP)
        lines.append(f"{escape(name.ljust(width))} {coloured}")
    caption = f"<b>Alignment</b>, {depth:,} &times; {length:,} (depth &times; length)"
    if len(rows.chain_lengths) > 1:
        caption += f", chains of {', '.join(map(str, rows.chain_lengths))} columns"
    if depth > _ROWS or length > _COLUMNS:
        caption += f"; the first {len(names)} &times; {min(length, _COLUMNS)} are shown"
    body = "\n".join(lines)
    # The classes keep MathJax from reading dollar signs in names.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{caption}'
        f'<pre style="overflow-x:auto;white-space:pre;line-height:1.25">{body}</pre></div>'
    )


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 3] + "..."
