"""What the end-to-end tests share: the build's paths and an isolated place to run in."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Callable

BUILD = Path(os.environ["FENCEPOST_BUILD_DIR"])
SOURCE = Path(__file__).resolve().parents[2]
# What starts the programs of a Windows build. The tests themselves always run on Linux.
WINE = os.environ.get("FENCEPOST_WINE", "")
EXE = ".exe" if WINE else ""
FENCEPOST = BUILD / f"bin/fencepost{EXE}"
RENDERER = BUILD / f"bin/fencepost-renderer{EXE}"
APP = BUILD / f"tests/cli/sample_app{EXE}"
GPU = BUILD / "share/vulkan/icd.d/fencepost_simulated_gpu.json"
RELEASED = SOURCE / "tests/cli/released"
LAYER = "VK_LAYER_FENCEPOST_sync"
SMALL_SCENE = ["--frames", "8", "--objects", "50"]
HOSTILE = "</script><img src onerror='document.title+1'>\"&amp;\x1b[2J\n{0}[a](b)"

Record = dict[str, Any]
Result = subprocess.CompletedProcess[str]


def linux_only(reason: str) -> Callable[[Any], Any]:
    return unittest.skipIf(WINE, f"not on Windows: {reason}")


def native(path: Path) -> str:
    """As the programs under test would spell it."""
    return "Z:" + str(path).replace("/", "\\") if WINE else str(path)


def launched(*command: str | bytes | Path) -> list[str | bytes | Path]:
    return [WINE, *command] if str(command[0]).endswith(".exe") else list(command)


def line_of_the_mistake() -> int:
    lines = (SOURCE / "tests/cli/sample_app.cpp").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("// the mistake"))


class Case(unittest.TestCase):
    """Runs programs in an empty directory, on the simulated GPU, with none of the user's Vulkan settings."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="fencepost test ")
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name)
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("VK_", "FENCEPOST_", "XDG_"))
        }
        self.environment.update(
            HOME=scratch.name,
            NODEVICE_SELECT="1",
            VK_DRIVER_FILES=native(GPU),
        )

    def execute(self, *command: str | bytes | Path, status: int | None = 0, **variables: str) -> Result:
        result = subprocess.run(
            launched(*command), cwd=self.directory, env=self.environment | variables, stdin=subprocess.DEVNULL,
            capture_output=True, encoding="utf-8", timeout=240,
        )
        if status is not None:
            self.assertEqual(result.returncode, status, result.stderr[-4000:])
        return result

    def fencepost(self, *arguments: str | bytes | Path, status: int = 0, **variables: str) -> Result:
        return self.execute(FENCEPOST, *arguments, status=status, **variables)

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            launched(*command), cwd=self.directory, env=self.environment, encoding="utf-8",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def read_until(self, process: subprocess.Popen[str], text: str) -> None:
        assert process.stdout is not None
        self.assertTrue(any(text in line for line in process.stdout), f"the output ended before {text!r}")

    def records(self, name: str | Path, kind: str) -> list[Record]:
        lines = (self.directory / name).read_bytes().splitlines()
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    def write_log(self, name: str, *findings: Record, summary: Record | None = None) -> None:
        """Without `summary`, the log of a process that crashed."""
        records = [{"type": "start", "format": 1, "application": "game"}]
        records += [{"type": "finding", **finding} for finding in findings]
        if summary is not None:
            records.append({"type": "summary", **summary})
        (self.directory / name).write_text("".join(json.dumps({"pid": 1, **record}) + "\n" for record in records))
