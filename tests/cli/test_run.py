"""`fencepost run`: exit statuses, children, signals and the environment."""

import os
import signal
import unittest
from pathlib import Path

from support import APP, BUILD, FENCEPOST, LAYER, RENDERER, SMALL_SCENE, Case, line_of_the_mistake, linux_only

KHRONOS = Path("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")
needs_shell = linux_only("it uses Unix commands; windows/test_run.py has its twin")
needs_signals = linux_only("it uses signals; windows/test_run.py has its twin")


class Run(Case):
    def test_a_clean_run_prints_only_the_summary(self) -> None:
        result = self.fencepost("run", "--", APP)
        self.assertRegex(result.stderr, r"\Afencepost: summary: 0 errors, 0 warnings[^\n]*\n\Z")
        self.assertIn(f"tool {LAYER}", result.stdout)

    def test_an_error_gives_66_and_its_line(self) -> None:
        result = self.fencepost("run", "--", APP, "flag", status=66)
        self.assertIn("fencepost: error: event.device-only", result.stderr)
        self.assertIn(f"at sample_app.cpp:{line_of_the_mistake()}\n", result.stderr)
        self.assertIn("finished", result.stdout)

    def test_a_warning_fails_only_on_request(self) -> None:
        command = ["--", str(RENDERER), *SMALL_SCENE, "--break", "event-left-set"]
        self.assertIn("warning: event.stale-wait", self.fencepost("run", *command).stderr)
        self.fencepost("run", "--fail-on", "warning", *command, status=66)

    @needs_shell
    def test_a_program_without_vulkan_gives_67(self) -> None:
        self.assertIn("never loaded", self.fencepost("run", "--", "true", status=67).stderr)

    @needs_shell
    def test_the_status_of_the_application_is_kept(self) -> None:
        self.fencepost("run", "--", "sh", "-c", '"$0"; exit 3', APP, status=3)
        self.fencepost("run", "--", "sh", "-c", '"$0"; kill -KILL $$', APP, status=128 + signal.SIGKILL)

    @needs_signals
    def test_a_killed_program_is_not_called_clean(self) -> None:
        process = self.start(FENCEPOST, "run", "--", APP, "--wait")
        self.read_until(process, "waiting")
        process.send_signal(signal.SIGTERM)
        process.wait(timeout=60)
        output = process.communicate()[0]
        self.assertIn("was ended by SIGTERM", output)
        self.assertIn("incomplete", output)
        self.assertNotIn("0 errors", output)

    @linux_only("there is no limit on the size of a file")
    def test_an_error_that_cannot_be_logged_still_fails(self) -> None:
        result = self.fencepost("run", "--", "sh", "-c", 'ulimit -f 0; exec "$0" flag', APP, status=66)
        self.assertIn("1 error could not be logged", result.stderr)
        self.assertIn("error: event.device-only", result.stderr)

    def test_what_cannot_run_is_named(self) -> None:
        self.assertIn("no-such-app", self.fencepost("run", "--", "./no-such-app", status=127).stderr)
        self.assertIn("off, on, hard", self.fencepost("run", "--provoke", "maybe", "--", APP, status=2).stderr)
        self.assertEqual(self.fencepost("run", "--html", "missing/a.html", "--", APP, status=2).stdout, "")

    @needs_shell
    def test_arguments_arrive_unchanged(self) -> None:
        arguments = ["[a,b]", "", "--", "--help", "a b"]
        self.assertEqual(self.fencepost("run", "--", "printf", "%s\n", *arguments, status=67).stdout.splitlines(),
                         arguments)

    @needs_shell
    def test_children_are_covered_wherever_they_run(self) -> None:
        script = 'mkdir sub; cd sub; "$0" a & "$0" b & "$0"; wait; exit 0'
        result = self.fencepost("run", "--log-json", "log.jsonl", "--", "sh", "-c", script, APP, status=66)
        self.assertEqual(len({record["pid"] for record in self.records("log.jsonl", "start")}), 3)
        self.assertIn("in all: 1 error, 0 warnings in 3 runs", result.stderr)

    @needs_shell
    def test_runs_can_be_nested(self) -> None:
        self.fencepost("run", "--", "sh", "-c", '"$0" run -- "$1" flag; exit 0', FENCEPOST, APP, status=66)

    @needs_shell
    def test_an_application_that_outlives_its_launcher_is_waited_for(self) -> None:
        process = self.start(FENCEPOST, "run", "--", "sh", "-c", 'exec 3<&0; "$0" --wait flag <&3 &', APP)
        self.read_until(process, "which still uses Vulkan")
        process.communicate(timeout=60)
        self.assertEqual(process.returncode, 66)

    @needs_shell
    def test_a_daemon_without_vulkan_is_not_waited_for(self) -> None:
        process = self.start(FENCEPOST, "run", "--", "sh", "-c", 'exec 3<&0; cat <&3 & "$0"', APP)
        self.assertEqual(process.wait(timeout=60), 0)

    @needs_signals
    def test_signals_are_passed_on(self) -> None:
        for number in (signal.SIGTERM, signal.SIGUSR1):
            process = self.start(FENCEPOST, "run", "--html", f"{number.name}.html", "--", APP, "--wait")
            self.read_until(process, "waiting")
            process.send_signal(number)
            self.assertEqual(process.wait(timeout=60), 128 + number)
            self.assertTrue((self.directory / f"{number.name}.html").exists())

    @needs_shell
    def test_the_layers_and_logs_of_the_user_are_kept(self) -> None:
        result = self.fencepost("run", "--", "printenv", "VK_INSTANCE_LAYERS", status=67, VK_INSTANCE_LAYERS="other")
        self.assertEqual(result.stdout, f"{LAYER}:other\n")
        self.fencepost("run", "--", APP, "flag", status=66, VK_LAYER_PATH=str(self.directory),
                       VK_FENCEPOST_SYNC_LOG_JSON="mine.jsonl")
        self.assertEqual(len(self.records("mine.jsonl", "finding")), 1)

    @linux_only("TMPDIR is Wine's own; windows/test_run.py has its twin")
    def test_an_old_log_does_not_fail_a_clean_run_and_nothing_is_left_behind(self) -> None:
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP, "flag", status=66)
        self.fencepost("run", "--log-json", "log.jsonl", "--", APP, TMPDIR=str(self.directory))
        self.assertEqual(os.listdir(self.directory), ["log.jsonl"])

    @linux_only("the Khronos layer is not built")
    @unittest.skipUnless(KHRONOS.exists() and not os.environ["FENCEPOST_SANITIZE"],
                         "needs the Khronos layer, which is not built with sanitizers")
    def test_call_sites_are_in_the_application_above_and_below_the_khronos_layer(self) -> None:
        layers = {LAYER: BUILD / "share/vulkan/explicit_layer.d", "VK_LAYER_KHRONOS_validation": KHRONOS.parent}
        for order in (list(layers), list(reversed(layers))):
            # Old loaders chain layers in the order of the search path, and new ones in that of the names.
            result = self.fencepost("run", "--", APP, "flag", status=66, VK_INSTANCE_LAYERS=":".join(order),
                                    VK_LAYER_PATH=":".join(str(layers[name]) for name in order),
                                    VK_LOADER_DEBUG="layer")
            chain = result.stderr.split("vkCreateDevice layer callstack")[1]
            self.assertLess(chain.index(order[0]), chain.index(order[1]))
            self.assertRegex(result.stderr, f'by thread "sample_app" at sample_app.cpp:{line_of_the_mistake()}\n')
