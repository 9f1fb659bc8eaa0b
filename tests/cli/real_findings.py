"""Findings of every rule as today's layer logs them, from the buggy scenarios."""

import json
import os
import re
import signal
from collections import Counter

from support import APP, BUILD, FENCEPOST, Case, Record

SCENARIOS = BUILD / "bin/scenarios"
# These suites take long, and mostly repeat the shapes of their first scenarios.
SAMPLED_SUITES = r"Event(?!Report)|Thread|Hang|Lifetime|Stacks|Barrier|Shader|Pass|Subpass|HostWrite|QueueRace"
SAMPLE_SIZE = 1000 if "FENCEPOST_LONG_TESTS" in os.environ else 2
ALSO = ("Barrier.StagesOfAWaitForAnotherQueue", "Field.AnAcquiresFenceIsWaitedForTwice",
        "EventReportLegal.CrossQueuePendingCitesTheSubmitsVersion")


def chosen_scenarios(case: Case) -> list[str]:
    """One variant of each buggy scenario, so that those of a new rule need no entry here."""
    variants: dict[str, str] = {}
    for line in case.execute(SCENARIOS, "--gtest_list_tests").stdout.splitlines():
        if not line.startswith(" "):
            suite = line
            continue
        variant = suite + line.split()[0]
        variants.setdefault(variant.partition("/")[0], variant)
    counts: Counter[str] = Counter()
    chosen = []
    for name, variant in variants.items():
        suite = name.partition(".")[0]
        counts[suite] += 1
        is_past_the_sample = counts[suite] > SAMPLE_SIZE and re.match(SAMPLED_SUITES, suite)
        if name in ALSO or not (suite.endswith(("Legal", "Slow")) or is_past_the_sample):
            chosen.append(variant)
    return chosen


def shape_of(finding: Record) -> str:
    ordering = finding["ordering"]
    return json.dumps([finding["rule"], [(side["role"], side["submit"] is None) for side in finding["sides"]],
                       ordering["missing"], len(ordering["edges"]), len(finding["stage_steps"])])


def one_finding_of_each_shape(case: Case) -> list[Record]:
    """Each has the name of its scenario as its message."""
    logs = case.directory / "scenarios"
    logs.mkdir()
    # Whether they pass is for their own tests to say.
    case.execute(SCENARIOS, "--gtest_filter=" + ":".join(chosen_scenarios(case)), status=None, SCENARIO_LOGS=str(logs))
    stopped = case.start(FENCEPOST, "run", "--log-json", logs / "Run.Interrupted.jsonl", "--", APP, "--wait")
    case.read_until(stopped, "waiting")
    stopped.send_signal(signal.SIGTERM)
    stopped.wait(timeout=60)
    shapes: dict[str, Record] = {}
    for log in sorted(logs.iterdir()):
        name = ".".join(log.name.split(".")[:2])
        for finding in case.records(log, "finding"):
            for side in finding["sides"]:
                del side["stack"][2:]  # quoting the callers' source only slows the browser
            shapes.setdefault(shape_of(finding) + (name if name in ALSO else ""),
                              finding | {"message": f"{name}: {finding['rule']}", "pid": 1})
    return list(shapes.values())
