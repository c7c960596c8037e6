"""The parts of an HTML page that needs no other file, no network and no script."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Mapping
from html import escape

from matplotlib.figure import Figure

from core.diagnostics.wording import printable
from core.errors import InputError

# Pixels to the inch: sharp on a dense screen at the size that the page shows.
DPI, SHOWN_DPI = 150, 110
# Should a name ever slip through as markup, the browser would still run and fetch nothing.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; margin-bottom: 0 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: .8rem 0; font-size: .9rem;
        font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.facts td { text-align: left; white-space: normal }
.facts th { font-weight: normal; color: #555 }
.verdict { padding: .1rem 1rem; margin: 1rem 0; border-left: 6px solid #d55e00;
           background: #fdf0e6 }
.verdict.ok { border-color: #009e73; background: #e8f6f1 }
figure { margin: 1.5rem 0; break-inside: avoid }
img { max-width: 100%; height: auto }
figcaption, .note { color: #555; font-size: .9rem }
"""


def text(words: str) -> str:
    return escape(printable(words))


def page(title: str, parts: Iterable[str]) -> str:
    head = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{text(title)}</title><style>{STYLE}</style></head>",
    ]
    return "\n".join([*head, f"<body><h1>{text(title)}</h1>", *parts, "</body></html>\n"])


def note(words: str) -> str:
    return f'<p class="note">{escape(words)}</p>'


def scrolling(table: str) -> str:
    return f'<div class="scroll">{table}</div>'


def facts(values: Mapping[str, str]) -> str:
    rows = (f"<tr><th>{text(key)}</th><td>{text(value)}</td></tr>" for key, value in values.items())
    return f'<table class="facts">{"".join(rows)}</table>'


def picture(draw: Callable[[], Figure], caption: str) -> str:
    """Nothing, if there is too little to draw. The verdict says why."""
    image = io.BytesIO()
    try:
        with warnings.catch_warnings():
            # The tables still show a name that the font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = draw()
            figure.savefig(image, format="png", dpi=DPI)
    except InputError:
        return ""
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    width, words = round(SHOWN_DPI * figure.get_figwidth()), text(caption)
    return (
        f'<figure><img width="{width}" alt="{words}" src="{source}">'
        f"<figcaption>{words}</figcaption></figure>"
    )
