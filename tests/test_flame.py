"""`flame`, in headless Chromium."""

import os
from xml.etree import ElementTree

import pytest
from pages import HOSTILE, drive_page
from tools import perfsift, save
from writer import BASIC, CALLCHAIN, IDENTIFIER, IN_USER, Event, Recording

NAMES = ["main", "parse", "draw", "copy", HOSTILE]
# The thread, the second, the number of samples, and the stack from its root.
SAMPLES = [
    (100, 0, 40, [0, 1, 1, 3]),
    (100, 0, 10, [0, 1]),
    (100, 9, 25, [0, 2, 3]),
    (101, 9, 20, [0, 2]),
    (101, 10, 5, [4]),
]


@pytest.fixture(autouse=True)
def recording():
    os.mkdir("tmp")
    save(os.fsencode("".join(f"{0x5000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(NAMES))), "tmp/perf-100.map")
    layout = BASIC | CALLCHAIN | IDENTIFIER
    recording = Recording([Event("cpu-clock", layout), Event("page-faults", layout, ids=(2,), config=2)])
    recording.comm("app")
    recording.comm("app", tid=101)
    recording.mmap("//anon", 0x5000, 0x1000)
    recording.sample(0x5021, event=1, chain=[IN_USER, 0x5021])
    for tid, second, count, stack in SAMPLES:
        chain = [0x5004 + 16 * i for i in reversed(stack)]
        for _ in range(count):
            recording.sample(chain[0], tid=tid, chain=[IN_USER, *chain], time=(2 + second) * 10**9)
    recording.save()


def drive(steps):
    return drive_page(perfsift("flame", "--symfs", ".", "-o", "-").stdout, steps)


def test_search_tables_and_names():
    matched, pattern, rows, callers, callees, by_total = drive(
        """set('search', 'parse', 'input'); see('matched'); set('search', 'parse|copy', 'input'); see('matched');
        press('Escape'); seeRows('rows'); byId('rows').rows[0].click(); seeRows('callers');
        byId('rows').rows[2].click(); seeRows('callees');
        document.querySelector('[data-key=total]').click(); seeRows('rows')"""
    )
    assert (matched, pattern) == ("50.00% matched", "75.00% matched")
    assert rows[:3] == ["65.00% 65.00% copy", "20.00% 45.00% draw", "10.00% 50.00% parse"]
    assert rows[3] == "5.00% 5.00% " + HOSTILE.replace("\udce9", "\ufffd")
    assert (
        callers == ["40.00% parse", "25.00% draw"] and callees == ["40.00% copy"] and by_total[0] == "0.00% 95.00% main"
    )


def test_zoom_by_mouse_and_keys_and_the_inverted_view():
    seen = drive(
        """point('graph', 'mousemove', 0.9, 3); see('detail'); point('graph', 'click', 0.2, 3);
        point('graph', 'mousemove', 0.5, 4); see('detail'); press('Escape');
        for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowLeft', 'Enter']) press(key);
        point('graph', 'mousemove', 0.9, 3); see('detail'); press('Escape');
        press('i'); point('graph', 'mousemove', 0.1, 1); see('detail');
        point('graph', 'mousemove', 0.5, 2); see('detail')"""
    )
    assert [" ".join(text.split(" · ")[:3]) for text in seen] == [
        "50.00% 50 samples parse",
        "25.00% 25 samples copy",
        "45.00% 45 samples draw",
        "65.00% 65 samples copy",
        "25.00% 25 samples draw",
    ]


def test_a_range_a_thread_and_an_event():
    in_range, rows, thread, event = drive(
        """point('strip', 'pointerdown', 0.95); point('strip', 'pointermove', 0.5); point('strip', 'pointerup', 0.5);
        see('summary'); seeRows('rows'); press('Escape');
        set('thread', byId('thread').options[3].value, 'change'); see('summary');
        set('thread', '', 'change'); set('event', 1, 'change'); seeRows('rows')"""
    )
    assert in_range.startswith("45 samples, 5.5") and rows[0] == "55.56% 55.56% copy"
    assert thread.startswith("25 samples, 0.000 to 11.000 s") and event == ["100.00% 100.00% draw"]


def test_the_picture():
    assert "only cpu-clock" in perfsift("flame", "--symfs", ".", "-o", "a.svg").err
    boxes = {box[0].text: box.attrib for box in ElementTree.parse("a.svg").getroot() if box.tag.endswith("svg")}
    draw, copy = boxes["draw (45 samples, 45.00%)"], boxes["copy (25 samples, 25.00%)"]
    assert len(boxes) == 8 and any(title.startswith(HOSTILE[:40]) for title in boxes)
    assert copy["x"] == draw["x"] and int(copy["y"]) < int(draw["y"])
    assert float(copy["width"]) / float(draw["width"]) == pytest.approx(25 / 45, 0.01)
