"""The pictures of the HTML report, as headless Chromium draws them."""

import copy

from browser import BrowserCase
from real_findings import one_finding_of_each_shape
from samples import barrier, barrier_hazard, recorded, released_records
from support import Record

RULES_ABOUT_NO_CALL = {"layer.limit", "layer.unused-suppression"}
RULES_THAT_LACK_NOTHING = ("hang.", "advice.", "event.device-only")

MANY_BARRIERS = [barrier(["COLOR_ATTACHMENT_OUTPUT", "LATE_FRAGMENT_TESTS"], ["FRAGMENT_SHADER"]),
                 barrier([], ["ALL_COMMANDS"]), barrier(["ACCELERATION_STRUCTURE_BUILD"], [])] * 6

# For each picture: its rule, its faults, and how far it must be scrolled.
MEASURE = """(() => {
    for (const finding of all(".finding")) finding.open = true;
    return all(".picture").map((picture) => [picture.closest(".rule").dataset.rule, pictureFaults(picture),
                                             picture.parentElement.scrollWidth - picture.parentElement.clientWidth]);
})()"""

# For each finding, by its message: what its first picture says.
READ = """(() => {
    for (const finding of all(".finding")) finding.open = true;
    const words = (group, selector = "text") => texts(selector, group).join(" ");
    return Object.fromEntries(all(".finding:has(.picture)").map((finding) => [texts(".message", finding)[0], {
        sides: all(".node.side", finding).map((node) => {
            const {top, bottom, left} = node.querySelector("rect").getBoundingClientRect();
            return {role: words(node, ".role").split(/,| \\d/)[0], top, bottom, left};
        }),
        boxes: all(".node", finding).map((node) => words(node)),
        missing: words(finding, ".label.missing"),
        links: all("g:has(> .arrow.waits)", finding).map((link) => [link.dataset.from, link.dataset.to]),
        lanes: all(".lane", finding).map((lane) => texts(".name", lane).join("")),
        steps: all(".step", finding).map((step) => words(step)),
        barriers: all(".barrier", finding).map((each) => [each.classList.contains("blamed"),
            ...["circle", "[marker-end]"].map((end) => all(end, each).map((mark) => {
                const {right} = mark.getBoundingClientRect();
                return all(".lane", finding).findIndex((lane) => lane.getBoundingClientRect().right > right);
            }))]),
    }]));
})()"""


def distinct(findings: list[Record]) -> list[Record]:
    """Copies that do not merge."""
    copies = copy.deepcopy(findings)
    for index, finding in enumerate(copies):
        for side in finding["sides"]:
            for frame in side["stack"]:
                frame["line"] += 1000 * index
    return copies


def with_long_names(finding: Record, letters: str) -> Record:
    finding = copy.deepcopy(finding)
    ordering = finding["ordering"]
    frames = [frame for side in finding["sides"] for frame in side["stack"]]
    for item in finding["sides"] + ordering.get("submits", []) + ordering.get("edges", []) + frames:
        for key in ("queue", "thread", "label", "file"):
            if item.get(key):
                item[key] = letters + item[key].rpartition("/")[2] + letters
    return finding


def released(rule: str, *roles: str) -> Record:
    finding = next(each for each in released_records("finding")
                   if each["rule"] == rule and (not roles or tuple(side["role"] for side in each["sides"]) == roles))
    return finding | {"message": rule}


class Pictures(BrowserCase):
    real_findings: list[Record] = []

    def findings_of_every_rule(self) -> list[Record]:
        if not Pictures.real_findings:
            Pictures.real_findings = one_finding_of_each_shape(self)
        return [*Pictures.real_findings, barrier_hazard(*MANY_BARRIERS)]

    def test_every_rule_has_a_picture_and_each_is_readable(self) -> None:
        rules = {line.split()[0] for line in self.fencepost("explain").stdout.splitlines()} - RULES_ABOUT_NO_CALL
        findings = self.findings_of_every_rule()
        self.assertEqual(rules - {each["rule"] for each in findings}, set(),
                         "no scenario that ran gave these rules; name one in ALSO, in real_findings.py")
        self.write_log("log.jsonl", *distinct(findings + released_records("finding")))
        for width in (640, 1280):
            pictures = self.evaluate(MEASURE, width=width)
            self.assertEqual(rules - {rule for rule, _, _ in pictures}, set(), "these rules have no picture")
            self.assertEqual([picture for picture in pictures if picture[1] or picture[2]], [])

    def test_real_pictures_name_what_is_missing_in_the_order_of_the_calls(self) -> None:
        findings = [each for each in self.findings_of_every_rule() if each["rule"] not in RULES_ABOUT_NO_CALL]
        self.write_log("log.jsonl", *distinct([each | {"message": str(index)} for index, each in enumerate(findings)]))
        read = self.evaluate(READ)
        pictures = {each["message"]: read[str(index)] for index, each in enumerate(findings)}
        for index, finding in enumerate(findings):
            with self.subTest(finding["message"]):
                picture = read[str(index)]
                if not finding["rule"].startswith(RULES_THAT_LACK_NOTHING):
                    self.assertRegex(picture["missing"], "missing|do not match|at the same time")
                for box in picture["boxes"]:
                    self.assertNotRegex(box, r"(acquire|present) \d|submit \d+ vk(Acquire|QueuePresent)")

        def roles(name: str) -> list[str]:
            return [side["role"] for side in sorted(pictures[name]["sides"], key=lambda side: side["top"])]

        consumed = "Field.AnAcquiresFenceIsWaitedForTwice: hang.stall"
        self.assertEqual((roles(consumed), len(pictures[consumed]["links"])), (["consumed", "root", "stuck"], 1))
        narrow_wait = "Barrier.StagesOfAWaitForAnotherQueue: barrier.read-after-write"
        self.assertEqual(roles(narrow_wait)[-3:], ["write", "wait", "read"])
        self.assertEqual(pictures[narrow_wait]["missing"], " ".join(["missing: wait that covers both"] * 2))
        self.assertIn("semaphore", pictures[narrow_wait]["lanes"])
        self.assertRegex(pictures["Run.Interrupted: hang.interrupted"]["boxes"][0], "now blocked at sample_app.cpp")

    def test_the_measurement_notices_faults(self) -> None:
        self.write_log("log.jsonl", barrier_hazard())
        large, small = self.evaluate("""["24px", "9px"].map((size) => {
            all(".picture")[0].style.fontSize = size;
            return pictureFaults(all(".picture")[0]).join();
        })""")
        for fault in ('covers "', "covers a box", "leaves its box", "an arrow crosses"):
            self.assertIn(fault, large)
        self.assertIn("px", small)

    def test_long_and_wide_names_cover_nothing(self) -> None:
        findings = [each for each in self.findings_of_every_rule() if each["sides"]]
        self.write_log("log.jsonl", *distinct([with_long_names(finding, letters) for finding in findings
                                               for letters in ("WideModule::" * 4, "影の描画" * 4)]))
        pictures = self.evaluate(MEASURE, width=640)
        self.assertGreaterEqual(len(pictures), 2 * len(findings))
        self.assertEqual([picture for picture in pictures if picture[1]], [])

    def test_pictures_tell_what_happened(self) -> None:
        orders = {"fence.submit-signaled": ["created", "again"],
                  "command-buffer.invalidated": ["recorded", "destroyed", "submit"],
                  "event.host-set-late": ["wait", "set"], "event.stale-wait": ["earlier", "set", "wait"],
                  "semaphore.double-signal": ["first", "wait", "second"]}
        prefix = "engine.renderer.deferred.frame_graph.queues."
        linked = {"rule": "memory.cross-queue-race", "message": "linked",
                  "sides": [recorded("write", "vkCmdDispatch", "a.cpp", 1, f"{prefix}north.{prefix}"),
                            recorded("read", "vkCmdDraw", "b.cpp", 2, f"{prefix}south.{prefix}")],
                  "ordering": {"edges": [{"from": 1, "to": 2, "kind": "semaphore"}], "missing": {"from": 0, "to": 1}}}
        race = released("thread.race")
        for side in race["sides"]:
            side["thread"] = "game"
        self.write_log("log.jsonl", released("fence.submit-signaled", "created", "again"),
                       released("command-buffer.invalidated", "recorded", "destroyed", "submit"),
                       released("event.host-set-late"), released("event.stale-wait"),
                       released("semaphore.double-signal", "first", "second", "wait"), released("transfer.missing"),
                       released("hang.deadlock", "wait", "signal", "wait", "signal"), race, linked,
                       barrier_hazard(barrier(["VERTEX_SHADER"], ["TRANSFER"])) | {"message": "stages"})
        pictures = self.evaluate(READ)

        for rule, roles in orders.items():
            sides = sorted(pictures[rule]["sides"], key=lambda side: side["top"])
            self.assertEqual([side["role"] for side in sides], roles)
        self.assertEqual(pictures["transfer.missing"]["missing"], "missing: ownership transfer")
        self.assertEqual(pictures["linked"]["missing"], "missing: wait that covers both")
        self.assertRegex(" ".join(pictures["linked"]["lanes"]), "….*north.*….* .*….*south.*…")

        first, second = pictures["thread.race"]["sides"]
        self.assertTrue(first["top"] < second["top"] < first["bottom"], (first, second))
        self.assertEqual(pictures["thread.race"]["lanes"],
                         [f'"game" (id {side["thread_id"]})' for side in race["sides"]])

        starts, ends = zip(*pictures["hang.deadlock"]["links"])
        self.assertEqual((len(set(starts)), starts[1:] + starts[:1]), (4, ends))

        stages = pictures["stages"]
        self.assertEqual(stages["lanes"], ["COMPUTE_SHADER", "VERTEX_SHADER", "TRANSFER"])
        self.assertEqual(stages["steps"], ["vkCmdDispatch simulate.cpp:40", "vkCmdPipelineBarrier2",
                                           "vkCmdPipelineBarrier2 graph.cpp:40", "vkCmdDraw particles.cpp:40"])
        self.assertEqual(stages["barriers"], [[False, [1], [2]], [True, [2], [1]]])
        self.assertEqual(stages["missing"], "missing: barrier that covers both")
