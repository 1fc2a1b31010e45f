"""LaTeX as MathML, which needs no script, with the font that a browser needs to draw it.

Without a font that has a MATH table, a root or a bracket does not stretch over a fraction.
`math.woff2` is STIX Two Math 2.11 (see `math-font-licence.txt`), cut down by fontTools' subsetter
to Latin, Greek and the common symbols.
"""

import base64
import functools
import re
from importlib.resources import files

from latex2mathml.converter import convert

TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "accent", "form", "width"),
    *("minsize", "maxsize", "linethickness", "columnalign", "columnspacing", "lspace", "rspace"),
    "class",
}

_STYLE = """
@font-face { font-family: "Course Math"; src: url(data:font/woff2;base64,%s); }
math { font-family: "Course Math", math; font-size: 1.12em; }
math[display="block"] { overflow: auto hidden; padding: .5em 0; justify-content: safe center; }
mtd[columnalign="right"] { text-align: right; text-align: -webkit-right; }
mtd[columnalign="left"] { text-align: left; text-align: -webkit-left; }
mtable[columnspacing="0em"] mtd { padding: .2em 0; }
mtable[columnspacing="0em"] mtd:nth-child(2n + 3) { padding-left: 2em; }
msqrt > * { padding-top: .18em; }
mover[accent] > :last-child { position: relative; top: -.1em; }
.prime { font-size: 1em; position: relative; top: .3em; }
"""

# Where a browser would space or size the converter's output otherwise than TeX does.
_AS_IN_TEX = [
    (r"<m[io]>([A-Za-z]{2,})</m[io]>", r'<mo lspace="0.1em" rspace="0.17em">\1</mo>'),  # log x
    (r'rspace="0.17em"(>\w+</mo><mo[^>]*>&#x00028;)', r'rspace="0"\1'),  # log(x)
    (
        r"<mtext>(\w[^<]*)</mtext>",
        r'<mi mathvariant="normal">\1</mi>',
    ),  # Keeps room round a minus.
    (r"<mo>(&#x0002[EF];)", r'<mo lspace="0" rspace="0">\1'),  # A slash or a full stop.
    (r"<mo(?=[^>]*>&#x0007C;)", '<mo lspace="0" rspace="0"'),  # |x|
    (r"(>&#x000(?:3C|3D|3E|28|2C);</mo><mo)(>&#x02212;)", r'\1 form="prefix"\2'),  # = -1
    (r"<mover>(?=(?:(?!<mover).)*?>&#x000(?:5E|AF|7E);</mo></mover>)", '<mover accent="true">'),
    (r"(?<=</mi><mo>)&#x0005E;(?=</mo></mover>)", "&#x002C6;"),  # The small hat.
    (r"<mo>&#x0005E;(?=</mo></mover>)", '<mo stretchy="true">&#x00302;'),  # The wide one.
    (r"<mi>(&#x000B1;)</mi>", r"<mo>\1</mo>"),  # ±
    (r"<mi>(?=&#x02032;)", '<mi class="prime">'),
]


def mathml(latex: str, is_block: bool) -> str:
    # The converter knows `aligned` by its other name, and leaves < and > unescaped.
    latex = latex.replace("{aligned}", "{split}").replace("<", r"\lt ").replace(">", r"\gt ")
    # A bracket of a fixed size would not grow under a power.
    latex = re.sub(r"\\[Bb]ig(?=[)\]])", r"\\right", re.sub(r"\\[Bb]ig(?=[(\[])", r"\\left", latex))
    text = str(convert(latex, display="block" if is_block else "inline"))
    for pattern, replacement in _AS_IN_TEX:
        text = re.sub(pattern, replacement, text)
    return text


@functools.cache
def style() -> str:
    font = files("simfirst.reports") / "templates" / "math.woff2"
    return _STYLE % base64.b64encode(font.read_bytes()).decode()
