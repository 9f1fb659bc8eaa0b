"""Opens the HTML report in headless Chromium."""

import html
import json
import re
import shutil
import unittest
from pathlib import Path
from typing import Any

from support import SOURCE, Case

# Runs once the page has loaded, and leaves the value of EXPRESSION where --dump-dom shows it.
PROBE = """
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const texts = (selector, within) => all(selector, within).map((element) => element.textContent);
const shown = () => all(".message").filter((element) => element.offsetParent).map((element) => element.textContent);
function shownAfter(name, property, value) {
  const control = document.querySelector(`#filter [name=${name}]`);
  control[property] = value;
  control.dispatchEvent(new Event("input", {bubbles: true}));
  return shown();
}
function isInView(element) {
  const {top, height} = element.getBoundingClientRect();
  return height > 0 && top >= all("#filter")[0].getBoundingClientRect().bottom && top < innerHeight;
}
const navigate = (action) => new Promise((done) => {
  addEventListener("hashchange", done, {once: true});
  action();
});
addEventListener("load", async () => {
  document.documentElement.dataset.answer = JSON.stringify(await (EXPRESSION));
});
"""


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class BrowserCase(Case):
    def evaluate(self, expression: str, log: str | Path = "log.jsonl", width: int = 1280, fragment: str = "") -> Any:
        self.fencepost("report", log, "--html", "report.html", "--source-root", SOURCE)
        script = (SOURCE / "tests/cli/picture_faults.js").read_text() + PROBE.replace("EXPRESSION", expression)
        page = self.directory / "report.html"
        page.write_text(page.read_text().replace("</body>", f"<script>{script}</script></body>"))
        # Chromium's sandbox is not available to root, which CI often is.
        dom = self.execute("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                           "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
                           f"--window-size={width},900", "--virtual-time-budget=60000", "--dump-dom",
                           page.as_uri() + (f"#{fragment}" if fragment else "")).stdout
        answer = re.search(r'data-answer="([^"]*)"', dom)
        assert answer is not None, "the script did not run"
        return json.loads(html.unescape(answer.group(1)))
