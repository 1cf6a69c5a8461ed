"""Saving a figure. An SVG keeps its text as text, and has the same bytes whenever it is drawn."""

import io
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from pipelines.files import replacing


def picture(figure: Figure, file_format: str = "svg") -> bytes:
    content = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rl"}):
        figure.savefig(content, format=file_format, metadata={"Date": None} if file_format == "svg" else None)
    return content.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """The suffix chooses the format."""
    with replacing(path) as scratch:
        scratch.write_bytes(picture(figure, path.suffix[1:].lower()))
