"""The HTML report's overview, links and filter, in headless Chromium."""

import re

from browser import BrowserCase
from samples import COVERAGE, barrier_hazard, side
from support import APP, HOSTILE, RELEASED, RENDERER, SMALL_SCENE, SOURCE, Record


class Page(BrowserCase):
    def test_a_real_log_shows_lanes_edges_source_and_ownership(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", RENDERER, *SMALL_SCENE, "--break", "no-fence-wait",
                       status=66)
        queues, missing, edges, lines, owners = self.evaluate("""(() => {
            const first = `#${all('[data-rule="command-buffer.reset-in-use"] .finding')[0].id} `;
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

    def test_the_page_opens_on_an_overview(self) -> None:
        self.write_log("log.jsonl", {"rule": "layer.limit", "severity": "note", "message": "Too many queues."},
                       barrier_hazard(), summary=COVERAGE | {"findings": [{"id": 1, "count": 12}]})
        start, rules, unchecked, run, code, bottom = self.evaluate("""[
            texts("#start a"), all("#rules tr[class]").map((row) => texts("code, .number", row)),
            texts("#unchecked li:not(:has(li))"), texts("dd.run")[0], texts(".code"),
            all("#overview")[0].getBoundingClientRect().bottom - innerHeight]""", width=640)
        self.assertEqual(start, [barrier_hazard()["message"]])
        self.assertEqual(rules, [["barrier.read-after-write", "1", "12"], ["layer.limit", "1", "1"]])
        self.assertEqual(unchecked, ["7: a descriptor index is not constant", "3: descriptor buffers",
                                     "The check for host writes left out 4096 mapped bytes.", "Too many queues."])
        self.assertEqual((run, code), ("game, process 1", [barrier_hazard()["fix_code"]]))
        self.assertLess(bottom, 0)

    def test_a_link_opens_its_finding_in_view(self) -> None:
        page = self.fencepost("report", RELEASED / "log.jsonl", "--html", "-").stdout
        closed = re.findall(r'<details class="finding[^>]* id="(\w+)">', page)[5]
        self.assertEqual(self.evaluate("""(async () => {
            const target = all(":target")[0];
            const answers = [target.open, isInView(target.firstElementChild)];
            shownAfter("text", "value", "matches-nothing");
            await navigate(() => all("#start a")[0].click());
            return [...answers, isInView(all(":target > summary")[0])];
        })()""", log=RELEASED / "log.jsonl", fragment=closed), [True, True, True])

    def test_the_filter_matches_what_is_seen_scrolls_and_survives_back(self) -> None:
        lines = (SOURCE / "tests/cli/sample_app.cpp").read_text().splitlines()
        caller = next(number for number, line in enumerate(lines, 1) if line.startswith("int main("))
        stack = [{"file": "/engine/shadows/pass.cpp", "line": 1}, {"file": "tests/cli/sample_app.cpp", "line": caller}]
        others = [{"rule": "thread.race", "message": f"other {index}", "why": "words " * 300} for index in range(30)]
        self.write_log("log.jsonl", *others, {"rule": "fence.reset-in-use", "message": "wanted", "severity": "warning",
                                              "sides": [side("use", "call"), {"stack": stack[:1]}]},
                       {"rule": "thread.race", "message": "folded", "sides": [{"stack": [
                           {"file": "tests/cli/sample_app.cpp", "line": 1}, stack[1]]}]})
        self.assertEqual(self.evaluate("""(async () => {
            const answers = [shownAfter("text", "value", "setvbuf"), shownAfter("text", "value", "small application")];
            scrollTo(0, 0);
            answers.push(shownAfter("text", "value", "engine/shadows"));
            const [match] = all(".finding:not([hidden])");
            answers.push(match.open && isInView(match.firstElementChild));
            scrollTo(0, 1e6);
            shownAfter("text", "value", "other");
            answers.push(isInView(all(".finding > summary")[0]));
            shownAfter("text", "value", "wanted");
            await navigate(() => all("#start a")[0].click());
            answers.push(shown().length);
            await navigate(() => history.back());
            return [...answers, shown(), all("[name=text]")[0].value];
        })()"""), [[], ["folded"], ["wanted"], True, True, 32, ["wanted"], "wanted"])

    def test_the_callers_of_one_mistake_are_a_group_and_a_hang_has_every_stack(self) -> None:
        def stack(*files: str) -> list[Record]:
            return [{"file": file, "line": 7} for file in files]

        mistakes = [{"rule": "lifetime.destroyed-in-use", "severity": "error", "message": caller,
                     "sides": [{"command": "vkDestroyBuffer", "stack": stack("rhi.cpp", caller, "main.cpp")}]}
                    for caller in ("shadows.cpp", "sky.cpp")]
        loader = {"last_call": side("", "loader", thread_id=2), "blocked_at": stack("lock.cpp", "upload.cpp")}
        self.write_log("log.jsonl", *mistakes, {"rule": "hang.stall", "message": "stuck", "threads": [loader],
                                                "sides": [side("stuck", "render", thread_id=1)]})
        headings, *rest = self.evaluate("""[
            texts(".same-calls .finding > summary .minor"), texts(".threads .path"), texts(".thread .name"),
            shownAfter("text", "value", "destroyed-in-use sky"), shownAfter("rule", "value", "hang.stall"),
            all(".same-calls")[0].hidden]""")
        self.assertEqual(headings, ["rhi.cpp:7, from shadows.cpp:7, frame 0", "rhi.cpp:7, from sky.cpp:7, frame 0"])
        self.assertEqual(rest, [["lock.cpp:7", "upload.cpp:7"], ['"render"', '"loader"'], ["sky.cpp"], [], True])

    def test_threads_that_share_a_name_have_a_column_each(self) -> None:
        self.write_log("log.jsonl", summary={"usage": [
            {"object": {"type": "VkQueue"}, "threads": ["game", "game", "audio"], "thread_ids": [11, 12, 13]}]})
        self.assertEqual(self.evaluate("""texts("#ownership [scope=col]")"""),
                         ['"audio"', '"game" (id 11)', '"game" (id 12)', "handovers"])

    def test_focus_is_never_under_the_bar(self) -> None:
        checked, covered = self.evaluate("""(() => {
            const stops = all(".finding > summary, .finding > summary a").reverse();
            return [stops.length, stops.filter((stop) => {
                scrollBy(0, stop.getBoundingClientRect().top - 5);
                stop.focus();
                return !isInView(stop);
            }).length];
        })()""", log=RELEASED / "log.jsonl", width=640)
        self.assertGreater(checked, 60)
        self.assertEqual(covered, 0)

    def test_hostile_names_stay_text(self) -> None:
        self.fencepost("run", "--log-json", "real.jsonl", "--", APP, HOSTILE.encode() + b"\xff", status=66)
        huge = HOSTILE + "x" * 2**20
        self.write_log("log.jsonl", *self.records("real.jsonl", "finding"), {
            "rule": HOSTILE, "severity": "error", "message": huge, "why": huge, "fix": huge, "vuids": [huge],
            "fix_code": huge, "stage_steps": [{"command": HOSTILE, "source": [huge], "side": 0}, {"side": 1}],
            "sides": [side(huge, huge, queue=huge, submit=1), side(HOSTILE, HOSTILE, detail=huge)],
            "ordering": {"edges": [{"from": 1, "to": None, "kind": HOSTILE, "label": huge}],
                         "missing": {"from": 0, "to": 1, "what": HOSTILE}},
        }, summary={"commands_coarse": 1, "reasons": [{"text": huge, "commands": 1}]})
        messages, *rest = self.evaluate("""[texts(".message"),
            all("img, [onerror], [src], [href]:not([href^='#'])").length,
            all("script").length, document.documentElement.scrollWidth <= innerWidth]""")
        self.assertEqual(rest, [0, 2, True])
        self.assertEqual([HOSTILE.split("\x1b")[0] in message for message in messages], [True, True])
        self.assertLess((self.directory / "report.html").stat().st_size, 100_000)
