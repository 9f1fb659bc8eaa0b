"""Logs of either system open on both.

made_on_windows.jsonl is the log of the renderer's `--break host-reset` under Wine. Only its host name and paths were
changed, the paths to the spelling that Visual Studio gives them.
"""

import json
import re
from pathlib import Path
from urllib.parse import unquote

from support import SOURCE, WINE, Case, Record, native


class ForeignLogs(Case):
    def setUp(self) -> None:
        super().setUp()
        self.root = self.directory / "My Spïel"

    def write_source(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def write_frames(self, *files: str) -> None:
        self.write_log("log.jsonl", *(
            {"rule": "thread.race",
             "sides": [{"role": "use", "command": f"vk{index}", "stack": [{"file": file, "line": 1}]}]}
            for index, file in enumerate(files)))

    def report(self, *arguments: str, log: str | Path = "log.jsonl") -> str:
        return self.fencepost("report", log, "--source-root", native(self.root), *arguments).stdout

    def uris(self, run: Record) -> list[str]:
        return [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]]

    def test_a_log_that_was_made_on_windows(self) -> None:
        log = SOURCE / "tests/cli/made_on_windows.jsonl"
        line = self.records(log, "finding")[0]["sides"][0]["stack"][0]["line"]
        self.write_source("reference_renderer/breaks/event_breaks.cpp", "\r\n" * (line - 1) + "the_mistake();\r\n")
        text = self.report(log=log)
        self.assertRegex(text, rf"(?s)event\.device-only[^\n]* at event_breaks\.cpp:{line}\n.*summary: 2 errors")
        self.assertNotIn("\\", text)
        self.assertIn(f"<b>{line}</b>the_mistake();</span>", self.report("--html", "-", log=log))
        [run] = json.loads(self.report("--sarif", "-", log=log))["runs"]
        self.assertEqual(self.uris(run), ["reference_renderer/breaks/event_breaks.cpp"] * 2)

    def test_every_spelling_finds_the_file_as_the_checkout_has_it(self) -> None:
        self.write_source("Src/Pass.cpp", "wanted();\n")
        self.write_source("Pass.cpp", "another();\n")
        files = [r"D:\a\game\Src\Pass.cpp", r"d:\a\game\src\pass.cpp", "D:/a/game/build/../SRC/PASS.CPP",
                 r"\\?\D:\a\Src\Pass.cpp", r"..\Src\Pass.cpp", "/home/ci/game/Src/Pass.cpp",
                 native(self.root / "Src/Pass.cpp")]
        self.write_frames(*files)
        [run] = json.loads(self.report("--sarif", "-"))["runs"]
        self.assertEqual(self.uris(run), ["Src/Pass.cpp"] * len(files))
        self.assertEqual(re.findall(r"</b>(\w+)\(\);", self.report("--html", "-")), ["wanted"] * len(files))
        base = run["originalUriBaseIds"]["%SRCROOT%"]["uri"]
        self.assertEqual(unquote(base), f"file://{'/Z:' if WINE else ''}{self.root}/")
        self.assertTrue(base.endswith("/My%20Sp%C3%AFel/"), base)

    def test_files_outside_the_checkout_get_valid_uris(self) -> None:
        self.root.mkdir()
        self.write_frames(r"C:\Program Files\SDK\a#1.h", "/opt/sdk/b.h")
        [run] = json.loads(self.report("--sarif", "-"))["runs"]
        self.assertEqual(self.uris(run), ["file:///C:/Program%20Files/SDK/a%231.h", "file:///opt/sdk/b.h"])

    def test_no_spelling_leads_out_of_the_checkout(self) -> None:
        self.write_source("../outside.h", "secret();\n")
        self.write_source("inside.h", "wanted();\n")
        outside = native(self.directory / "outside.h")
        self.write_frames(r"..\outside.h", r"C:\..\outside.h", r"src\..\..\outside.h", outside, f"/x/{outside}",
                          r"C:\x\inside.h")
        self.assertEqual(re.findall(r"</b>(\w+)\(\);", self.report("--html", "-")), ["wanted"])
