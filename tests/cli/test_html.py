"""The HTML report, in headless Chromium."""

import html
import json
import re
import shutil
import unittest
from typing import Any

from support import APP, HOSTILE, RENDERER, SMALL_SCENE, SOURCE, Case, Record

# Runs after the page's own script, and leaves the value of EXPRESSION where --dump-dom shows it.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
function shownAfter(name, property, value) {
  const control = document.querySelector(`#filter [name=${name}]`);
  control[property] = value;
  control.dispatchEvent(new Event("input", {bubbles: true}));
  return all(".message").filter((element) => element.offsetParent).map((element) => element.textContent);
}
document.documentElement.dataset.answer = JSON.stringify(EXPRESSION);
</script>"""


def side(role: str, text: str, **fields: Any) -> Record:
    frame = {"function": text, "file": f"{text}.cpp", "line": 1, "module": text}
    return {"role": role, "command": text, "thread": text, "labels": [text], "stack": [frame], **fields}


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class Page(Case):
    def evaluate(self, expression: str) -> Any:
        self.fencepost("report", "log.jsonl", "--html", "report.html", "--source-root", SOURCE)
        page = self.directory / "report.html"
        page.write_text(page.read_text().replace("</body>", PROBE.replace("EXPRESSION", expression) + "</body>"))
        # Chromium's sandbox is not available to root, which CI often is.
        dom = self.execute("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                           "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
                           "--window-size=1280,900", "--dump-dom", page.as_uri()).stdout
        answer = re.search(r'data-answer="([^"]*)"', dom)
        assert answer is not None, "the script did not run"
        return json.loads(html.unescape(answer.group(1)))

    def test_a_real_log_shows_lanes_edges_source_and_ownership(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", RENDERER, *SMALL_SCENE, "--break", "no-fence-wait",
                       status=66)
        queues, missing, edges, lines, owners = self.evaluate("""(() => {
            const first = '[data-rule="command-buffer.reset-in-use"] .finding:first-of-type ';
            return [all(first + ".lane.queue").length,
                    all(first + ".arrow.missing").map((arrow) => arrow.getTotalLength()),
                    all(first + ".arrow.semaphore").length, texts(first + "details[open] .hit"),
                    all("#ownership .used").length];
        })()""")
        self.assertGreaterEqual(queues, 2)
        self.assertEqual(len(missing), 1)
        self.assertGreater(missing[0], 20)
        self.assertGreater(edges, 0)
        self.assertTrue(any("vkResetCommandPool" in line for line in lines), lines)
        self.assertGreater(owners, 0)

    def test_filters_and_the_chain_of_a_hang(self) -> None:
        chain = [side("waits", "vkWaitForFences"), {"role": "root", "detail": "Nobody submits it."}]
        self.write_log("log.jsonl",
                       {"rule": "hang.stall", "severity": "warning", "message": "stuck", "sides": chain},
                       {"rule": "thread.race", "severity": "error", "message": "pool"},
                       {"rule": "thread.race", "severity": "error", "message": "queue"})
        answers = self.evaluate("""[
            texts(".chain .role"), shownAfter("text", "value", "RACE queue"), shownAfter("text", "value", ""),
            shownAfter("rule", "value", "hang.stall"), shownAfter("warning", "checked", false)]""")
        self.assertEqual(answers, [["waits", "root"], ["queue"], ["pool", "queue", "stuck"], ["stuck"], []])

    def test_hostile_names_stay_text(self) -> None:
        self.fencepost("run", "--log-json", "real.jsonl", "--", APP, HOSTILE.encode() + b"\xff", status=66)
        huge = HOSTILE + "x" * 2**20
        self.write_log("log.jsonl", *self.records("real.jsonl", "finding"), {
            "rule": HOSTILE, "severity": "error", "message": huge, "why": huge, "fix": huge, "vuids": [huge],
            "sides": [side(huge, huge, queue=huge, submit=1), side(HOSTILE, HOSTILE, detail=huge)],
            "ordering": {"edges": [{"from": 1, "to": None, "kind": HOSTILE, "label": huge}]},
        })
        messages, *rest = self.evaluate("""[texts(".message"), all("img, [onerror], [src], [href]").length,
            all("script").length, document.documentElement.scrollWidth <= innerWidth]""")
        self.assertEqual(rest, [0, 2, True])
        self.assertEqual([HOSTILE.split("\x1b")[0] in message for message in messages], [True, True])
        self.assertLess((self.directory / "report.html").stat().st_size, 100_000)
