"""Settings, suppressions and messengers, through the loader and without `fencepost run`."""

import json
import re
import signal

from support import APP, BUILD, LAYER, WINE, Case, linux_only


class Settings(Case):
    def setUp(self) -> None:
        super().setUp()
        self.manifests = BUILD / "share/vulkan/explicit_layer.d"
        self.environment.update(VK_ADD_LAYER_PATH=str(self.manifests), VK_INSTANCE_LAYERS=LAYER)

    def test_environment_beats_file_beats_application(self) -> None:
        self.execute(APP, "log_json=application.jsonl")
        odd = "ä, b.jsonl" if WINE else "a: b.jsonl"
        (self.directory / "vk_layer_settings.txt").write_text(f"\ufefffencepost_sync.log_json = {odd}\r\n")
        self.execute(APP, "log_json=application.jsonl")
        self.execute(APP, "log_json=application.jsonl", VK_FENCEPOST_SYNC_LOG_JSON="environment.jsonl")
        for name in ("application.jsonl", odd, "environment.jsonl"):
            self.assertEqual([start["application"] for start in self.records(name, "start")], ["sample"], name)

    @linux_only("vkconfig uses the registry; windows/test_registry.py has its twin")
    def test_the_file_is_found_where_other_layers_find_it(self) -> None:
        places = {"chosen": "chosen", "vkconfig": ".local/share/vulkan/settings.d"}
        for name, place in places.items():
            (self.directory / place).mkdir(parents=True)
            (self.directory / place / "vk_layer_settings.txt").write_text(f"fencepost_sync.log_json = {name}.jsonl")
            self.execute(APP, VK_LAYER_SETTINGS_PATH=str(self.directory / "chosen"))
            self.assertEqual(len(self.records(f"{name}.jsonl", "start")), 1)

    def test_each_mistake_gets_one_message_and_the_application_runs(self) -> None:
        (self.directory / "vk_layer_settings.txt").write_text("\nfencepost_sync.colour = on\n")
        result = self.execute(APP, "ownership=mine", VK_FENCEPOST_SYNC_PROVOKE="maybe")
        messages = result.stderr.splitlines()
        self.assertEqual(len(messages), 4, messages)
        self.assertRegex(messages[0], 'VK_EXT_layer_settings: .*"mine".*handover, strict')
        self.assertRegex(messages[1], 'vk_layer_settings.txt:2: unknown setting "colour"')
        self.assertRegex(messages[2], 'VK_FENCEPOST_SYNC_PROVOKE: .*"maybe".*off, on, hard')
        self.assertIn("finished", result.stdout)

    def test_a_disabled_family_is_silent(self) -> None:
        self.assertIn("summary: 0 errors", self.execute(APP, "disable=Event", "flag").stderr)

    def test_a_suppression_hides_only_its_object(self) -> None:
        (self.directory / "known.txt").write_bytes(b"object:old-*\r\nmodule:libgone.so\r\n")
        self.execute(APP, "suppressions=known.txt", "log_json=log.jsonl", "old-1", "old-2", "new")
        reported, unused = self.records("log.jsonl", "finding")
        self.assertEqual(reported["objects"][0]["name"], "new")
        self.assertEqual(unused["rule"], "layer.unused-suppression")
        self.assertEqual([entry["count"] for entry in self.records("log.jsonl", "summary")[0]["suppressions"]], [2, 0])

    def test_a_suppression_that_any_merged_run_used_is_not_unused(self) -> None:
        (self.directory / "known.txt").write_text("object:old\nobject:older\nobject:gone\n")
        for name in ("old", "older"):
            self.execute(APP, "suppressions=known.txt", "log_json=log.jsonl", name)
        report = self.fencepost("report", "log.jsonl").stdout
        self.assertEqual(re.findall("The suppression `(.*)` at", report), ["object:gone"])
        self.assertIn("0 warnings, 1 note,", report)

    def test_a_suppression_by_function_or_module_keeps_on_error_from_acting(self) -> None:
        for pattern in ("function:misuse_event", "module:sample_app"):
            (self.directory / "known.txt").write_text(pattern)
            result = self.execute(APP, "suppressions=known.txt", "on_error=exit", "a", "b")
            self.assertIn("0 errors, 0 warnings, 2 suppressed", result.stderr)

    def test_on_error_stops_at_the_call(self) -> None:
        # Wine gives the low byte of STATUS_FAIL_FAST_EXCEPTION.
        for action, status in (("exit", 66), ("abort", 2 if WINE else -signal.SIGABRT)):
            result = self.execute(APP, f"on_error={action}", "flag", status=status)
            self.assertIn("summary: 1 error", result.stderr)
            self.assertNotIn("finished", result.stdout)
        self.assertIn("finished", self.execute(APP, "on_error=break", "flag").stdout)

    def test_a_messenger_hears_a_finding_once(self) -> None:
        result = self.execute(APP, "--messenger", "log_file=none", "flag", "flag")
        self.assertEqual(result.stdout.count("heard event.device-only flag\n"), 1)
        self.assertEqual(result.stderr, "")

    def test_a_full_disk_gives_one_message(self) -> None:
        result = self.execute(APP, "log_json=/dev/full", "flag")
        reason = "Disk full" if WINE else "No space left on device"
        self.assertEqual(result.stderr.count(f"cannot write the log /dev/full: {reason}"), 1, result.stderr)
        self.assertIn("finished", result.stdout)

    def test_what_vkconfig_would_write_is_accepted(self) -> None:
        features = json.loads((self.manifests / "VkLayer_fencepost.json").read_text())["layer"]["features"]
        defaults = {setting["key"]: setting["default"] or "" for setting in features["settings"]}
        self.assertEqual(len(defaults), 14)
        for preset in features["presets"]:
            values = defaults | {setting["key"]: setting["value"] for setting in preset["settings"]}
            text = "".join(f"fencepost_sync.{key} = {value}\n" for key, value in values.items())
            (self.directory / "vk_layer_settings.txt").write_text(text)
            self.assertEqual(len(self.execute(APP).stderr.splitlines()), 1, preset["label"])
