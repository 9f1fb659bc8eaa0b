"""`fencepost report` and `explain`."""

import json
import os
import subprocess
import unittest

from support import APP, FENCEPOST, HOSTILE, SOURCE, Case, line_of_the_mistake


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
        with subprocess.Popen([FENCEPOST, "report", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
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
