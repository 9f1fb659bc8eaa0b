"""`register`, `unregister` and elevated runs, with the loader that users have."""

import os
import signal
import subprocess

from support import BUILD, LAYER, launched, native
from windows.support import COMMON_FILES, MACHINE_LAYERS, PUPPET, USER_LAYERS, WINDOWED_APP, WindowsCase

MANIFEST = "share/vulkan/explicit_layer.d/VkLayer_fencepost.json"


class Installed(WindowsCase):
    def setUp(self) -> None:
        super().setUp()
        self.bin = self.install("Fénce pöst 世界")
        self.tool = self.bin / "fencepost.exe"
        self.app = self.bin / "windowed_app.exe"
        self.execute(self.tool, "unregister")
        self.addCleanup(self.execute, self.tool, "unregister")
        self.before = self.registry()

    def loads_by_name(self) -> bool:
        """The environment says where the layer is, but an elevated process ignores that."""
        result = self.execute(self.app, VK_INSTANCE_LAYERS=LAYER, VK_ADD_LAYER_PATH=native(self.bin.parent / MANIFEST))
        return f"tool {LAYER}" in result.stdout

    def start_waiting(self, *arguments: str) -> subprocess.Popen[str]:
        process = self.start(self.tool, "run", "--", self.app, "--wait", *arguments)
        self.read_until(process, "waiting")
        return process


class SettingsFile(WindowsCase):
    def test_it_is_found_where_other_layers_find_it(self) -> None:
        self.environment.update(VK_LAYER_PATH=native(BUILD / MANIFEST), VK_INSTANCE_LAYERS=LAYER)
        for name in ("chösen", "vkcönfig"):
            (self.directory / name).mkdir()
            (self.directory / name / "vk_layer_settings.txt").write_text(f"fencepost_sync.log_json = {name}.jsonl")
        chosen = native(self.directory / "chösen")
        self.execute(WINDOWED_APP, VK_LAYER_SETTINGS_PATH=chosen)
        self.addCleanup(self.execute, "reg.exe", "delete", r"HKCU\SOFTWARE\Khronos", "/f")
        self.execute("reg.exe", "add", r"HKCU\SOFTWARE\Khronos\Vulkan\Settings", "/t", "REG_DWORD", "/d", "0", "/v",
                     native(self.directory / "vkcönfig/vk_layer_settings.txt"), "/f")
        self.execute(WINDOWED_APP, VK_LAYER_SETTINGS_PATH=chosen)
        self.assertEqual([len(self.records(f"{name}.jsonl", "start")) for name in ("chösen", "vkcönfig")], [1, 1])


class Register(Installed):
    def test_the_loader_finds_the_layer_only_while_it_is_registered(self) -> None:
        self.assertFalse(self.loads_by_name())
        for _ in range(2):
            self.assertIn(MACHINE_LAYERS, self.execute(self.tool, "register").stderr)
        self.assertTrue(self.loads_by_name())
        self.assertIn("removed", self.execute(self.tool, "unregister").stderr)
        self.assertFalse(self.loads_by_name())
        self.assert_registry_returns_to(self.before)
        self.assertIn("was not registered", self.execute(self.tool, "unregister").stderr)

    def test_another_copy_is_replaced_and_other_layers_stay(self) -> None:
        other = r"C:\sdk\VkLayer_other.json"
        self.execute(self.tool, "register")
        self.execute("reg.exe", "add", MACHINE_LAYERS, "/v", other, "/t", "REG_DWORD", "/d", "0", "/f")
        self.addCleanup(self.execute, "reg.exe", "delete", MACHINE_LAYERS, "/v", other, "/f")
        plain = self.install("plain name")
        self.assertIn("may take that copy", self.execute(plain / "fencepost.exe", "run", "--", self.app).stderr)
        self.execute(plain / "fencepost.exe", "register")
        self.assertCountEqual(self.layers(MACHINE_LAYERS), [other, native(plain.parent / MANIFEST)])
        self.assertTrue(self.loads_by_name())
        self.execute(self.tool, "unregister")
        self.assertEqual(self.layers(MACHINE_LAYERS), [other])

    def test_for_the_user_alone(self) -> None:
        self.assertIn("do not see that key", self.execute(self.tool, "register", "--user").stderr)
        [name] = self.layers(USER_LAYERS)
        self.assertTrue(name.isascii(), name)
        self.assertEqual(self.registry(), self.before)
        self.execute(self.tool, "unregister", "--machine")
        self.assertEqual(self.layers(USER_LAYERS), [name])
        self.execute(self.tool, "unregister")
        self.assertEqual(self.registry(r"HKCU\SOFTWARE\Khronos"), "")

    def test_a_run_leaves_a_registered_layer_as_it_is(self) -> None:
        self.execute(self.tool, "register")
        registered = self.registry()
        process = self.start_waiting("flag")
        self.assertEqual(self.registry(), registered)
        process.communicate(timeout=60)
        self.assertEqual((process.returncode, self.registry()), (66, registered))


class ElevatedRun(Installed):
    def test_it_works_and_leaves_nothing(self) -> None:
        self.assertIn("event.device-only", self.execute(self.tool, "run", "--", self.app, "flag", status=66).stderr)
        self.assertEqual(self.registry(), self.before)
        self.assertFalse((COMMON_FILES / "Fencepost").exists())

    def test_it_leaves_nothing_when_its_process_group_is_killed(self) -> None:
        with subprocess.Popen(launched(self.tool, "run", "--", self.app, "--wait"), env=self.environment, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
            self.read_until(process, "waiting")
            self.assertEqual(len(self.layers(MACHINE_LAYERS)), 1)
            os.killpg(process.pid, signal.SIGKILL)
            self.assert_registry_returns_to(self.before)

    def test_it_leaves_nothing_when_its_job_is_terminated(self) -> None:
        process = self.start(PUPPET, "job", self.tool, "run", "--", self.app, "--wait")
        self.read_until(process, "waiting")
        self.assertEqual(len(self.layers(MACHINE_LAYERS)), 1)
        self.assertNotIn("finished", process.communicate("\n", timeout=60)[0])
        self.assert_registry_returns_to(self.before)

    def test_one_run_does_not_take_the_layer_from_another(self) -> None:
        first = self.start_waiting()
        second = self.start_waiting()
        first.communicate(timeout=60)
        self.assertTrue(self.loads_by_name())
        second.communicate(timeout=60)
        self.assertEqual((first.returncode, second.returncode, self.registry()), (0, 0, self.before))

    def test_what_a_power_cut_left_is_swept(self) -> None:
        stale = r"C:\Program Files\Common Files\Fencepost\VkLayer_fencepost.run-0123456789abcdef.json"
        with_run = self.start_waiting()  # so that the key is one of ours
        self.execute("reg.exe", "add", MACHINE_LAYERS, "/v", stale, "/t", "REG_DWORD", "/d", "0", "/f")
        (COMMON_FILES / "Fencepost" / stale.split("\\")[-1]).write_text("{")
        self.execute(self.tool, "run", "--", self.app)
        self.assertNotIn(stale, self.layers(MACHINE_LAYERS))
        with_run.communicate(timeout=60)
        self.assert_registry_returns_to(self.before)

    def test_without_its_guard_it_says_why_and_touches_nothing(self) -> None:
        (self.bin / "fencepost-guard.exe").unlink()
        result = self.execute(self.tool, "run", "--", self.app, status=2)
        self.assertRegex(result.stderr, r"is elevated.*only from HKLM.*cannot start .*fencepost-guard\.exe")
        self.assertEqual((result.stdout, self.registry()), ("", self.before))

    def test_a_layer_that_cannot_load_is_no_pass(self) -> None:
        (self.bin / "VkLayer_fencepost.dll").write_text("damaged")
        self.assertIn("never loaded", self.execute(self.tool, "run", "--", self.app, status=67).stderr)
