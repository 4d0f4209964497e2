"""Drives pages in headless Chromium."""

import html
import json
import os
import re
import shutil
from pathlib import Path

from tools import require, run, save

HOSTILE = "</script><script>document.title='broken'</script><!--&\"\x1b\udce9\uffff"
DRIVER = """<script>
const seen = [], byId = id => document.getElementById(id), see = id => seen.push(byId(id).value);
const seeRows = id => seen.push([...byId(id).rows].map(row => [...row.cells].map(cell => cell.textContent).join(' ')));
const set = (id, value, kind) => { byId(id).value = value; byId(id).dispatchEvent(new Event(kind)); };
const press = key => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
const point = (id, kind, share, row = 0) => {
  const box = byId(id).getBoundingClientRect();
  const place = {clientX: box.left + box.width * share, clientY: box.top + 18 * row + 9};
  byId(id).dispatchEvent(new PointerEvent(kind, {...place, bubbles: true}));
};
STEPS;
document.body.replaceChildren(JSON.stringify([document.title, ...seen]));
</script>"""


def document_at(url, *more):
    require(shutil.which("chromium"), "Chromium")
    # Its sandbox does not work for root.
    flags = "--no-sandbox " * (os.geteuid() == 0)
    flags += "--headless --disable-quic --no-first-run --disable-background-networking --disable-sync "
    flags += "--disable-component-update --user-data-dir=browser --window-size=1400,800 --dump-dom"
    return run("chromium", *flags.split(), *more, url).out


def drive_page(page, steps, title="perf.data"):
    """What the steps saw."""
    save(page + DRIVER.replace("STEPS", steps).encode(), "page.html")
    shown = document_at(Path("page.html").resolve().as_uri(), "--disable-gpu")
    shown_title, *seen = json.loads(html.unescape(re.search("(?s)<body>(.*)</body>", shown)[1]))
    assert shown_title == title
    return seen
