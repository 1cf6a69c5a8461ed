import base64
import re
import shutil
import subprocess

import pytest

from state.puzzles import add_puzzle
from state.recorder import Recorder
from state.scaffold import create_workspace
from state.views.report import render
from state.views.research import Research
from tests.research_record import LENGTHS, scored_run, solve_run
from tests.toy_competition import STATES, padded, record_run, write_competition

NASTY = "<img src=x onerror=alert(1)>$\\frac$"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><script>alert(1)</script><circle r="4"/></svg>'
PROBE = """<iframe src="report.html" onload="
  const images = [...this.contentDocument.images];
  document.title = `${images.filter(image => image.naturalWidth > 0).length} of ${images.length} drawn`"></iframe>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    workspace = create_workspace(tmp_path_factory.mktemp("report"))
    add_puzzle(workspace, "toy", write_competition(workspace.root / "source"))
    record_run(workspace, {id: padded(id, 2) for id in STATES})
    record_run(workspace, {2: padded(2, 0)}, origin="community")
    solve_run(workspace, LENGTHS, NASTY, ids=NASTY)
    with Recorder.create(workspace, "train", "toy") as run:
        for step in range(3):
            run.metric(step=step, loss=1 / (step + 1))
    (workspace.runs / scored_run(workspace, 76) / "best.svg").write_text(PICTURE)
    return render(Research(workspace))


def test_the_page_has_every_chart_and_needs_nothing_else(page):
    captions = " ".join(re.findall("<figcaption>(.*?)</figcaption>", page))
    for chart in ["Score over time", "Length against search time", "Train: loss", "gaps: 4 moves", "best.svg"]:
        assert chart in captions
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    pictures = [base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', page)]
    assert PICTURE in pictures and "with community paths" in pictures[0]


def test_other_peoples_text_stays_text(page):
    assert "&lt;img src=x" in page and "<img src=x" not in page and "<script" not in page


def test_chromium_draws_every_picture(page, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not browser:
        pytest.skip("Chromium is not installed")
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    (tmp_path / "probe.html").write_text(PROBE)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--no-proxy-server"]
    options += ["--enable-logging=stderr", f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run([browser, *options, (tmp_path / "probe.html").as_uri()], capture_output=True, timeout=120)
    count = page.count("<figure>")
    assert count >= 6 and f"<title>{count} of {count} drawn".encode() in shown.stdout
    assert b"CONSOLE" not in shown.stderr


def test_rl_report_writes_only_html(workspace, rl):
    scored_run(workspace, 76)
    scored_run(workspace, 9, problem="points-5")
    rl("report", "--problem", "points-5")
    assert "points-5" in (page := (workspace.root / "report.html").read_text()) and "points-40" not in page
    rl("report", "--out", "HANDOFF.md", code=2)
    rl("report", "--problem", "nothing", code=2)
