"""Self-contained HTML pages."""

import base64
import gzip
import html
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json

from cmdp_core.player.assets import WEB, plotly_folder, script, stylesheet


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def _packed_json(data: Any) -> str:
    return _packed(to_json(data, inf_nan_mode="null"))


@cache
def _plotly() -> str:
    return _packed((plotly_folder() / "plotly.min.js").read_bytes())


def table(rows: Sequence[dict[str, Any]]) -> str:
    """Return an HTML table of text, with the first row's keys as its header."""

    def cell(heading: str, value: Any) -> str:
        return f'<td data-label="{html.escape(heading)}">{html.escape(str(value))}</td>'

    if not rows:
        return ""
    head = "".join(f"<th>{html.escape(heading)}</th>" for heading in rows[0])
    body = "".join(f"<tr>{''.join(map(cell, row, row.values()))}</tr>" for row in rows)
    return f'<table class="cl-table"><tr>{head}</tr>{body}</table>'


def data_script(data: Any) -> str:
    """Return a script that hands data to a page. From a disk, a page may load nothing else."""
    return f'document.currentScript.packed = "{_packed_json(data)}";\n'


def page(title: str, body: str, data: Any = None) -> str:
    """Return a page that needs no network. `body` is HTML; `offline.js` says what `data` holds."""
    scripts = ""
    if data:
        if "charts" in data:
            scripts = f'<script type="text/plain" id="plotly">{_plotly()}</script>\n'
        scripts += f"""<script type="text/plain" id="data">{_packed_json(data)}</script>
<script type="module">{script(WEB / "offline.js")}</script>"""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{html.escape(title)}</title>
<style>{stylesheet()}{(WEB / "offline.css").read_text("utf-8")}</style></head>
<body><h1>{html.escape(title)}</h1>{body}
{scripts}
</body></html>
"""
