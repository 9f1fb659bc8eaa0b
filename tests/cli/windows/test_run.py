"""`fencepost run` on Windows: arguments, statuses, children, Ctrl-C and the console."""

import os
import re
import shutil
import signal
import subprocess

from support import APP, FENCEPOST, LAYER, RENDERER, Case, launched, line_of_the_mistake, native
from windows.support import PUPPET, WINDOWED_APP, WindowsCase


class Arguments(Case):
    def printed(self, *command: str | os.PathLike[str], **variables: str) -> str:
        return self.fencepost("run", "--", *map(str, command), status=67, **variables).stdout

    def test_they_arrive_unchanged(self) -> None:
        arguments = ["[a,b]", "", "--", "--help", "a b", 'say "hi"', "end\\", "a b\\", '\\"', "\\\\server\\x", "*",
                     "%PATH%", "a&b|c^", "tab\there", "two\nlines", "Grüße 世界 🙂"]
        self.assertEqual(self.printed(PUPPET, "print", *arguments), "".join(f"[{each}]\n" for each in arguments))

    def test_a_batch_file_gets_them_as_text(self) -> None:
        shutil.copy(PUPPET, self.directory)
        (self.directory / "my script.cmd").write_text("@puppet.exe print %*\r\n")
        arguments = ["plain", "", "a b", "a&b", "x>out.txt", "(a|b)", "a=b,c", "a b\\", "Grüße"]
        self.assertEqual(self.printed("my script", *arguments), "".join(f"[{each}]\n" for each in arguments))
        self.assertIn("line break", self.fencepost("run", "--", "my script.cmd", "a\nb", status=126).stderr)

    def test_a_program_is_found_by_path_and_pathext(self) -> None:
        tools = self.directory / "my tööls"
        tools.mkdir()
        shutil.copy(PUPPET, tools / "tool.v2.exe")
        (tools / "tool.v2.bat").write_text("@echo batch\r\n")
        self.assertEqual(self.printed("tool.v2", "print", "a", WINEPATH=native(tools)), "[a]\n")
        self.assertEqual(self.printed("tool.v2.bat", WINEPATH=native(tools)), "batch\n")
        self.assertEqual(self.printed("my tööls/TOOL.v2", "print", "b"), "[b]\n")
        self.assertIn("cannot run tool.v2", self.fencepost("run", "--", "tool.v2", status=127).stderr)

    def test_the_layers_of_the_user_are_kept(self) -> None:
        self.assertEqual(self.printed(PUPPET, "variable", "VK_INSTANCE_LAYERS", VK_INSTANCE_LAYERS="other"),
                         f"{LAYER};other\n")

    def test_fail_on_reaches_the_layer(self) -> None:
        result = self.fencepost("run", "--fail-on", "warning", "--", PUPPET, "variable", "VK_FENCEPOST_SYNC_FAIL_ON",
                                status=67)
        self.assertEqual(result.stdout, "warning\n")


class Statuses(Case):
    def test_the_status_of_the_application_is_kept(self) -> None:
        self.assertNotIn("was ended", self.fencepost("run", "--", PUPPET, "then", "7", APP, status=7).stderr)
        # Linux sees only the low byte, and cmd.exe all of it.
        (self.directory / "whole.bat").write_text(
            f'@"{native(FENCEPOST)}" run -- "{native(PUPPET)}" then C00000FD "{native(APP)}"\r\n@echo %errorlevel%\r\n')
        result = self.execute("cmd.exe", "/c", "whole.bat", status=None)
        self.assertEqual(int(result.stdout.splitlines()[-1]) % 2**32, 0xC00000FD)
        self.assertIn("was ended by STATUS_STACK_OVERFLOW (0xC00000FD", result.stderr)

    def test_a_crash_is_named_and_not_called_clean(self) -> None:
        output = self.fencepost("run", "--html", "page.html", "--", APP, "--crash", status=5).stderr
        self.assertIn("was ended by STATUS_ACCESS_VIOLATION (0xC0000005", output)
        for text in (output, (self.directory / "page.html").read_text()):
            self.assertIn("incomplete", text)
            self.assertNotIn("0 errors", text)
        self.fencepost("run", "--", APP, "flag", "--crash", status=66)

    def test_a_file_that_is_no_program_gives_126(self) -> None:
        (self.directory / "notes.txt").write_text("text")
        self.assertIn("cannot run notes.txt", self.fencepost("run", "--", "notes.txt", status=126).stderr)

    def test_an_old_log_does_not_fail_a_clean_run(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP, "flag", status=66)
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP)

    def test_the_temporary_log_is_removed(self) -> None:
        (self.directory / "tömp").mkdir()
        run = [str(PUPPET), "with", "TMP", native(self.directory / "tömp"), str(FENCEPOST), "run", "--"]
        self.assertIn("tömp/fencepost-", self.execute(*run, PUPPET, "variable", "FENCEPOST_RUN_LOGS").stdout)
        self.assertNotIn("never loaded", self.execute(*run, WINDOWED_APP).stderr)
        self.assertEqual(os.listdir(self.directory / "tömp"), [])


class Children(Case):
    def test_they_are_covered_wherever_they_run(self) -> None:
        app = f'"{native(APP)}"'
        (self.directory / "all.bat").write_text(f"mkdir sub\r\ncd sub\r\n{app} a\r\n{app} b\r\n{app}\r\nexit 0\r\n")
        result = self.fencepost("run", "--log-json", "lög.jsonl", "--", "all.bat", status=66)
        self.assertEqual(len(self.records("lög.jsonl", "start")), 3)
        self.assertIn("in all: 1 error, 0 warnings in 3 runs", result.stderr)

    def test_runs_can_be_nested(self) -> None:
        self.fencepost("run", "--", PUPPET, "then", "0", FENCEPOST, "run", "--", APP, "flag", status=66)

    def test_an_application_that_outlives_its_launcher_is_waited_for(self) -> None:
        process = self.start(FENCEPOST, "run", "--", PUPPET, "leave", APP, "--wait", "flag")
        self.read_until(process, "which still uses Vulkan")
        process.communicate(timeout=60)
        self.assertEqual(process.returncode, 66)

    def test_a_daemon_without_vulkan_is_neither_waited_for_nor_ended(self) -> None:
        (self.directory / "both.bat").write_text(
            f'"{native(PUPPET)}" leave "{native(PUPPET)}" idle\r\n"{native(APP)}"\r\n')
        process = self.start(FENCEPOST, "run", "--", "both.bat")
        self.assertEqual(process.wait(timeout=60), 0)
        self.assertIn("idled to the end", process.communicate(timeout=60)[0])

    def test_a_timeout_shows_the_threads_and_ends_grandchildren(self) -> None:
        process = self.start(FENCEPOST, "run", "--timeout", "5", "--", PUPPET, "then", "0", APP, "--wait")
        self.assertEqual(process.wait(timeout=60), 124)
        output = process.communicate(timeout=60)[0]
        self.assertRegex(output, r"(?s)the timeout of 5 s has passed.*hang\.interrupted.*incomplete")
        self.assertNotIn("finished", output)

    def test_they_end_when_the_tool_is_killed(self) -> None:
        process = self.start(FENCEPOST, "run", "--", PUPPET, "then", "0", APP, "--wait")
        self.read_until(process, "waiting")
        process.kill()
        assert process.stdout is not None
        self.assertNotIn("finished", process.stdout.read())  # it returns once nobody holds the pipe


class CtrlC(Case):
    """Wine turns SIGINT into Ctrl-C."""

    def test_it_shows_the_threads_and_is_not_called_clean(self) -> None:
        process = self.start(FENCEPOST, "run", "--html", "page.html", "--", APP, "--wait")
        self.read_until(process, "waiting")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), 0xC000013A & 0xFF)
        output = process.communicate()[0]
        self.assertRegex(output, r"(?s)hang\.interrupted.*was ended by.*incomplete")
        self.assertNotIn("0 errors", output)
        self.assertIn("hang.interrupted", (self.directory / "page.html").read_text())

    def test_it_closes_a_window(self) -> None:
        del self.environment["VK_DRIVER_FILES"]
        process = self.start(FENCEPOST, "run", "--", RENDERER, "--window", "--device", "llvmpipe", "--objects", "10",
                             "--size", "160x90")
        self.read_until(process, "workers:")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), 0)
        self.assertRegex(process.communicate()[0], r"(?s)hang\.interrupted.*summary: 0 errors")


class Output(WindowsCase):
    def test_a_console_gets_colour_and_any_letter(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP, "Größe-Ж", status=66)
        shown = self.on_console(FENCEPOST, "report", "log.jsonl")
        self.assertIn("Größe-Ж", shown)
        self.assertRegex(shown, r"\[[0-9;]*31m")

    def test_a_console_shows_the_reports_of_a_program_that_has_none(self) -> None:
        shown = self.on_console(FENCEPOST, "run", "--", WINDOWED_APP, "flag")
        self.assertIn("event.device-only", re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", shown))

    def test_pipes_and_files_get_plain_line_feeds(self) -> None:
        self.write_log("log.jsonl", {"rule": "thread.race", "message": "m"})
        for arguments in (["explain"], ["report", "log.jsonl"], ["report", "log.jsonl", "--html", "page.html"]):
            result = subprocess.run(launched(FENCEPOST, *arguments), cwd=self.directory, env=self.environment,
                                    capture_output=True, check=True)
            self.assertIn(b"\n", result.stdout + result.stderr)
            self.assertNotIn(b"\r", result.stdout + result.stderr)
        self.assertNotIn(b"\r", (self.directory / "page.html").read_bytes())

    def test_report_adds_lines_from_a_pdb(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", self.copy_without_pdb(), "flag", status=66)
        self.assertIn("shipped.exe+0x", self.fencepost("report", "log.jsonl").stdout)
        (self.directory / "sÿmbols").mkdir()
        for file in (APP, APP.with_suffix(".pdb")):
            shutil.copy(file, self.directory / "sÿmbols")
        self.assertIn(f"sample_app.cpp:{line_of_the_mistake()}\n",
                      self.fencepost("report", "--symbols", "sÿmbols", "log.jsonl").stdout)

    def copy_without_pdb(self) -> str:
        """The program names its PDB by a full path."""
        shutil.copy(APP.with_name("vulkan-1.dll"), self.directory)
        (self.directory / "shipped.exe").write_bytes(APP.read_bytes().replace(b"sample_app.pdb", b"mislaid_it.pdb"))
        return "shipped.exe"

    def test_report_expands_wildcards(self) -> None:
        (self.directory / "lögs").mkdir()
        for name in ("a", "b"):
            self.write_log(f"lögs/{name}.jsonl", {"rule": "thread.race", "message": "m"})
        self.assertIn("in 2 runs", self.fencepost("report", "lögs\\*.jsonl").stdout)
        self.assertIn("no file matches *.log", self.fencepost("report", "*.log", status=2).stderr)
