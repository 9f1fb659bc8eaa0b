"""`fencepost report` and `explain`."""

import json
import os
import re
import subprocess
import unittest

from samples import COVERAGE, barrier_hazard
from support import APP, BUILD, FENCEPOST, HOSTILE, LAYER, SOURCE, Case, Record, launched, line_of_the_mistake


class Report(Case):
    def record(self, log: str, *names: str | bytes) -> str:
        return self.fencepost("run", "--log-json", log, "--", APP, *names, status=66).stderr

    def test_the_text_is_what_the_layer_printed(self) -> None:
        printed = self.record("log.jsonl", "flag")
        self.assertEqual(self.fencepost("report", "log.jsonl").stdout, printed)
        self.fencepost("report", "--fail-on", "error", "log.jsonl", status=66)

    def test_logs_merge_into_sarif_with_a_location(self) -> None:
        self.record("a.jsonl", "flag", "flag")
        self.record("b.jsonl", "flag")
        self.fencepost("report", "a.jsonl", "b.jsonl", "./a.jsonl", "--sarif", "out.sarif", "--source-root", SOURCE)
        sarif = json.loads((self.directory / "out.sarif").read_text())
        self.assertEqual(sarif["version"], "2.1.0")
        [result] = sarif["runs"][0]["results"]
        self.assertEqual((result["level"], result["occurrenceCount"]), ("error", 3))
        self.assertEqual(sarif["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "event.device-only")
        location = result["locations"][0]["physicalLocation"]
        self.assertEqual(location["artifactLocation"]["uri"], "tests/cli/sample_app.cpp")
        self.assertEqual(location["region"]["startLine"], line_of_the_mistake())

    def test_a_hostile_name_stays_text(self) -> None:
        printed = self.record("log.jsonl", HOSTILE.encode() + b"\xff")
        self.assertIn("\\x1b[2J\\x0a", printed)
        self.assertNotIn("\x1b", printed)
        self.assertEqual(self.records("log.jsonl", "finding")[0]["objects"][0]["name"], HOSTILE + "\ufffd")
        sarif = json.loads(self.fencepost("report", "log.jsonl", "--sarif", "-").stdout)
        self.assertIn("{{0}}[a\\](b)", sarif["runs"][0]["results"][0]["message"]["text"])

    def test_a_cut_log_is_reported_with_a_warning(self) -> None:
        self.record("log.jsonl", "flag")
        log = self.directory / "log.jsonl"
        log.write_bytes(log.read_bytes()[:-20])
        result = self.fencepost("report", log)
        self.assertIn("event.device-only", result.stdout)
        self.assertIn("line 3: the log is cut off", result.stderr)

    def test_a_killed_run_is_never_summed_up_as_clean(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP)
        self.assertIn("summary: 0 errors", self.fencepost("report", "log.jsonl").stdout)
        self.environment.update(VK_ADD_LAYER_PATH=str(BUILD / "share/vulkan/explicit_layer.d"),
                                VK_INSTANCE_LAYERS=LAYER, VK_FENCEPOST_SYNC_LOG_JSON="log.jsonl")
        process = self.start(APP, "--wait")
        self.read_until(process, "waiting")
        process.kill()
        process.wait()
        text = self.fencepost("report", "log.jsonl")
        files = self.fencepost("report", "log.jsonl", "--html", "page.html", "--sarif", "-")
        page = (self.directory / "page.html").read_text()
        for output in (text.stdout, files.stderr, files.stdout, page):
            self.assertIn("incomplete: 1 of 2 runs left no summary", output)
            self.assertNotIn("0 errors", output)
        self.assertIn('id="summary" class="warning"', page)
        self.assertFalse(json.loads(files.stdout)["runs"][0]["invocations"][0]["executionSuccessful"])

    def test_an_error_that_only_the_summary_still_counts_fails(self) -> None:
        self.write_log("log.jsonl", summary={"errors": 1})
        self.assertIn("lacks 1 finding", self.fencepost("report", "log.jsonl", "--fail-on", "error", status=66).stdout)

    def test_every_sarif_location_is_physical(self) -> None:
        def side(**frame: str | int) -> Record:
            return {"role": "use", "stack": [frame]}

        self.write_log("log.jsonl", *({"rule": "layer.limit", "message": str(index), "sides": sides}
                                      for index, sides in enumerate([
                                          [],
                                          [{"role": "root"}, side(function="f"), side()],
                                          [side(module="/opt/game", offset="0x10"), side(function="f")],
                                          [side(file="/x/vulkan.hpp", line=9), side(file="mine.cpp", line=3)]])))
        results = json.loads(self.fencepost("report", "log.jsonl", "--sarif", "-").stdout)["runs"][0]["results"]
        self.assertEqual([[place["physicalLocation"]["artifactLocation"]["uri"]
                           for place in result["locations"] + result.get("relatedLocations", [])]
                          for result in results],
                         [["game"], ["game"], ["file:///opt/game"], ["mine.cpp", "file:///x/vulkan.hpp"]])

    def test_a_barrier_hazard_and_the_coverage_reach_sarif(self) -> None:
        self.write_log("log.jsonl", barrier_hazard(), summary=COVERAGE)
        [run] = json.loads(self.fencepost("report", "log.jsonl", "--sarif", "-").stdout)["runs"]
        [result] = run["results"]
        self.assertIn("vkCmdPipelineBarrier2 (barrier): TRANSFER -> VERTEX_SHADER", result["message"]["text"])
        self.assertEqual(result["properties"]["fixCode"], barrier_hazard()["fix_code"])
        self.assertEqual([note["message"]["text"] for note in run["invocations"][0]["toolExecutionNotifications"]],
                         ["judged 90 of 100 draws and dispatches exactly, 7 coarsely, 3 not at all",
                          "7 not judged exactly: a descriptor index is not constant",
                          "3 not judged exactly: descriptor buffers"])

    def test_report_quotes_only_sources_under_the_root_and_run_quotes_any(self) -> None:
        root = self.directory / "checkout"
        for name in ("checkout/inside.cpp", "checkout-2/absolute.h", "checkout-2/dots.h", "checkout-2/linked.h",
                     "checkout-2/folder.h"):
            path = self.directory / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"int text_of_{path.stem};\n")
        (root / "link.h").symlink_to("../checkout-2/linked.h")
        (root / "vendor").symlink_to("../checkout-2")
        files = [root / "inside.cpp", self.directory / "checkout-2/absolute.h", "../checkout-2/dots.h", "link.h",
                 root / "vendor/folder.h"]
        stack = [{"file": str(file), "line": 1} for file in files]
        self.write_log("log.jsonl", {"rule": "thread.race", "sides": [{"stack": stack}]})
        page = self.fencepost("report", "log.jsonl", "--html", "-", "--source-root", root).stdout
        self.assertEqual(re.findall(r"text_of_(\w+)", page), ["inside"])
        self.assertIn("Source lines of 4 files are left out", page)
        self.assertIn("<li>link.h is not a source file under the source root", page)

        self.fencepost("run", "--html", "own.html", "--source-root", root, "--", APP, "flag", status=66)
        self.assertIn("// the mistake", (self.directory / "own.html").read_text())

    def test_an_endless_line_is_refused(self) -> None:
        self.assertIn("line 1 is over the limit of 64 MiB", self.fencepost("report", "/dev/zero", status=2).stderr)

    def test_bad_files_are_named_and_no_log_is_overwritten(self) -> None:
        self.record("log.jsonl", "flag")
        before = (self.directory / "log.jsonl").read_bytes()
        for arguments, message in (
            (["missing.jsonl"], "cannot read missing.jsonl: No such file"),
            (["."], "Is a directory"),
            ([str(SOURCE / "LICENSE")], "is not a Fencepost log"),
            (["--html", "log.jsonl", "other.jsonl"], "would overwrite"),
            (["log.jsonl", "--html", "/dev/full"], "No space left"),
        ):
            self.assertIn(message, self.fencepost("report", *arguments, status=2).stderr)
        self.assertEqual((self.directory / "log.jsonl").read_bytes(), before)

    def peak_kilobytes(self, runs: int) -> int:
        lines = (self.directory / "log.jsonl").read_text()
        process_field = f'"pid":{self.records("log.jsonl", "start")[0]["pid"]},'
        with subprocess.Popen(launched(FENCEPOST, "report", "-"), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True) as process:
            assert process.stdin is not None
            for run in range(runs):
                process.stdin.write(lines.replace(process_field, f'"pid":{run},'))
            process.stdin.flush()
            with open(f"/proc/{process.pid}/status") as status:
                peak = next(int(line.split()[1]) for line in status if line.startswith(("VmHWM", "VmRSS")))
            self.assertIn(f"seen {runs} times in {runs} runs", process.communicate()[0])
        return peak

    @unittest.skipIf(os.environ.get("FENCEPOST_SANITIZE"), "sanitizers hold on to freed memory")
    def test_memory_does_not_follow_the_size_of_the_log(self) -> None:
        self.record("log.jsonl", "flag")
        self.assertLess(self.peak_kilobytes(20_000), self.peak_kilobytes(1_000) + 1024)

    def test_explain(self) -> None:
        self.assertIn("thread.race", self.fencepost("explain").stdout)
        self.assertRegex(self.fencepost("explain", "hang.deadlock").stdout, r"(?s)\nWrong\n.*\nRight\n")
        self.assertIn("unknown rule", self.fencepost("explain", "thread.rase", status=2).stderr)
