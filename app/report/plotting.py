"""The one style of every figure. Figures are made without pyplot, so threads share no state."""

from typing import Literal

import matplotlib as mpl
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

Format = Literal["svg", "pdf", "png"]

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, BLACK, GREY = "#cc79a7", "#56b4e9", "#222222", "#777777"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
SHADE = "#ececec"

# DejaVu Sans has no Chinese, Japanese or Korean. An SVG is set in the viewer's fonts, so there
# the last resort only stands in while text is measured.
WIDER_FONTS = (
    "Noto Sans CJK SC",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Last Resort High-Efficiency",
)

mpl.rcParams.update(
    {
        "font.family": ["sans-serif", *(name for name in WIDER_FONTS if name in get_font_names())],
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "font.size": 9,
        "text.parse_math": False,  # a label such as "$5 or $10" is the user's text
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titlesize": 9.5,
        "axes.titlelocation": "left",
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": BLACK,
        "ytick.labelcolor": BLACK,
        "lines.linewidth": 1.6,
        "lines.markersize": 4,
        "legend.frameon": False,
        "image.cmap": "cividis",
        "savefig.dpi": 150,
        "svg.fonttype": "none",  # text stays text: small, searchable, and in any script
        "svg.hashsalt": "catlab",
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    }
)

WITHOUT_DATE: dict[Format, dict[str, None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
