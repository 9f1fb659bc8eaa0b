"""Reports on programs that use wrappers, are stripped, or have to be stopped."""

import json
import re
import signal
import unittest

from support import APP, BUILD, EXE, FENCEPOST, SOURCE, Case, line_of_the_mistake, linux_only


class Stacks(Case):
    def test_three_mistakes_behind_vulkan_hpp_are_three_findings(self) -> None:
        lines = (SOURCE / "tests/cli/wrapped_app.cpp").read_text().splitlines()
        mistakes = [number for number, line in enumerate(lines, 1) if line.endswith("// a mistake")]
        for level in ("O0", "O2"):
            with self.subTest(level):
                text = self.fencepost("run", "--sarif", "out.sarif", "--html", "out.html", "--source-root", SOURCE,
                                      "--", BUILD / f"tests/cli/wrapped_app_{level}{EXE}", status=66).stderr
                reports = text.split("fencepost: error: ")[1:]
                self.assertEqual(len(reports), 3, text)
                for report, line in zip(reports, mistakes):
                    self.assertRegex(report, rf"\A.*\) at wrapped_app.cpp:{line}\n")
                page = (self.directory / "out.html").read_text()
                self.assertEqual(re.findall(r'"message">[^<]*</span> <span class="minor">wrapped_app.cpp:(\d+)', page),
                                 [str(line) for line in mistakes])
                self.assertNotRegex(text, r"vulkan\w*\.hpp")
                results = json.loads((self.directory / "out.sarif").read_text())["runs"][0]["results"]
                places = [result["locations"][0]["physicalLocation"] for result in results]
                self.assertEqual([place["region"]["startLine"] for place in places], mistakes)

    @linux_only("it strips an ELF file; windows/test_run.py has its twin")
    def test_a_stripped_build_is_resolved_by_its_build_id(self) -> None:
        (self.directory / "symbols/nested").mkdir(parents=True)
        (self.directory / "other").mkdir()
        (self.directory / "symbols/notes.txt").write_text("no binary")
        self.execute("objcopy", "--only-keep-debug", APP, "symbols/nested/any-name")
        self.execute("strip", "-o", "stripped", APP)
        self.execute("cp", BUILD / "tests/cli/wrapped_app_O0", "other/stripped")
        self.fencepost("run", "--log-json", "log.jsonl", "--", "./stripped", "flag", status=66)
        frame = self.records("log.jsonl", "finding")[0]["sides"][0]["stack"][0]
        self.assertRegex(frame["build_id"], r"\A[0-9a-f]{16,}\Z")
        line = f"sample_app.cpp:{line_of_the_mistake()}\n"
        self.assertIn(line, self.fencepost("report", "--symbols", "symbols", "log.jsonl").stdout)
        wrong = self.fencepost("report", "--symbols", "other", "log.jsonl")
        self.assertIn("stripped+0x", wrong.stdout)
        self.assertIn("--symbols added nothing", wrong.stderr)

    def test_a_timeout_shows_the_threads_and_stops_the_run(self) -> None:
        process = self.start(FENCEPOST, "run", "--timeout", "3", "--", APP, "--wait")
        self.assertEqual(process.wait(timeout=60), 124)
        output = process.communicate()[0]
        self.assertIn("the timeout of 3 s has passed", output)
        self.assertRegex(output, re.compile(r"hang\.interrupted.*now blocked.* at sample_app\.cpp:\d+", re.S))

    def test_a_timeout_that_is_not_reached_changes_nothing(self) -> None:
        self.assertNotIn("timeout", self.fencepost("run", "--timeout", "200", "--", APP).stderr)
        self.fencepost("run", "--timeout", "-1", "--", APP, status=2)

    @linux_only("it uses signals; windows/test_run.py has its twin")
    def test_a_signal_shows_the_threads_first(self) -> None:
        process = self.start(FENCEPOST, "run", "--", APP, "--wait")
        self.read_until(process, "waiting")
        process.send_signal(signal.SIGTERM)
        self.read_until(process, "hang.interrupted")
        self.assertEqual(process.wait(timeout=60), 128 + signal.SIGTERM)

    @linux_only("it uses printenv; windows/test_run.py has its twin")
    def test_fail_on_reaches_the_layer(self) -> None:
        result = self.fencepost("run", "--fail-on", "warning", "--", "printenv", "VK_FENCEPOST_SYNC_FAIL_ON", status=67)
        self.assertEqual(result.stdout, "warning\n")

    def test_merging_keeps_callers_and_directions_apart(self) -> None:
        def side(*lines: int) -> dict[str, object]:
            return {"command": "vkCmdDraw", "stack": [{"file": "a.cpp", "line": line} for line in lines]}

        pairs = [[side(1, 10), side(2, 20)], [side(1, 11), side(2, 20)], [side(2, 20), side(1, 10)]]
        for rule, count in (("barrier.write-after-write", 3), ("thread.race", 2)):
            self.write_log(rule, *({"rule": rule, "severity": "error", "message": "m", "sides": sides}
                                   for sides in pairs * 2))
            self.assertEqual(self.fencepost("report", rule).stdout.count("fencepost: error: "), count)


if __name__ == "__main__":
    unittest.main()
