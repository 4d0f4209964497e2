"""Drives pages in headless Chromium."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from tools import require, save, wait_until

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
try {
  STEPS;
  window.outcome = [document.title, ...seen];
} catch (error) {
  window.outcome = [error.stack];
}
</script>"""


@contextlib.contextmanager
def chromium(*more):
    """Gives a function that sends a command of the DevTools protocol, and returns its result."""
    require(shutil.which("chromium"), "Chromium")
    # Its sandbox does not work for root.
    flags = "--no-sandbox " * (os.geteuid() == 0)
    flags += "--headless --disable-quic --no-first-run --disable-background-networking --disable-sync "
    flags += "--disable-component-update --user-data-dir=browser --window-size=1400,800 --remote-debugging-pipe"
    command = ["timeout", "300", "sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >&2', "sh", *flags.split(), *more]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(method, session=None, **parameters):
            message = {"id": 1, "method": method, "params": parameters} | ({"sessionId": session} if session else {})
            process.stdin.write(json.dumps(message).encode() + b"\0")
            process.stdin.flush()
            while "id" not in (answer := json.loads(b"".join(iter(lambda: process.stdout.read(1).strip(b"\0"), b"")))):
                pass
            return answer.get("result", {})

        try:
            yield ask
        finally:
            ask("Browser.close")


def value_at(url, expression, *flags):
    """Opens the page, and waits until the expression has a true value."""
    with chromium(*flags) as ask:
        target = ask("Target.createTarget", url=url)["targetId"]
        session = ask("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        return wait_until(
            lambda: ask("Runtime.evaluate", session, expression=expression, returnByValue=True)
            .get("result", {})
            .get("value")
        )


def drive_page(page, steps, title="perf.data"):
    """What the steps saw."""
    save(page + DRIVER.replace("STEPS", steps).encode(), "page.html")
    shown_title, *seen = value_at(Path("page.html").resolve().as_uri(), "window.outcome", "--disable-gpu")
    assert shown_title == title
    return seen
