"""Fencepost as Windows users get it."""

import json
import os
import shutil
from pathlib import Path

from support import BUILD, SMALL_SCENE, SOURCE, native
from windows.support import WINDOWED_APP, WindowsCase


class Zip(WindowsCase):
    def test_it_works_from_any_folder(self) -> None:
        self.execute(Path(os.environ["FENCEPOST_CMAKE"]).with_name("cpack"), "--config", BUILD / "CPackConfig.cmake")
        [archive] = self.directory.glob("*.zip")
        shutil.unpack_archive(archive, self.directory / "Мои программы é")
        [tool] = self.directory.glob("Мои*/**/bin/fencepost.exe")
        self.assertLessEqual({"VkLayer_fencepost.dll", "fencepost-guard.exe", "fencepost-renderer.pdb"},
                             set(os.listdir(tool.parent)))
        self.assertFalse((tool.parent / "vulkan-1.dll").exists())
        before = self.registry()

        renderer = ["--", native(tool.with_name("fencepost-renderer.exe")), *SMALL_SCENE, "--size", "96x64"]
        self.assertIn("summary: 0 errors, 0 warnings", self.execute(tool, "run", *renderer, "--output", "Ж.png").stderr)
        self.assertTrue((self.directory / "Ж.png").read_bytes().startswith(b"\x89PNG\r\n"))
        result = self.execute(tool, "run", "--html", "отчёт.html", "--sarif", "отчёт.sarif", "--source-root",
                              native(SOURCE), *renderer, "--break", "host-reset", status=66)
        self.assertRegex(result.stderr, r"error: event.device-only.* at event_breaks.cpp:\d+")
        self.assertRegex((self.directory / "отчёт.html").read_text(), r'class="row hit"><b>\d+</b>[^<]*vkResetEvent')
        [run] = json.loads((self.directory / "отчёт.sarif").read_text())["runs"]
        self.assertEqual(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
                         "reference_renderer/breaks/event_breaks.cpp")
        self.assertEqual(self.registry(), before)

    def test_the_environment_alone_leads_to_a_folder_of_any_name(self) -> None:
        """As for a user who is not elevated: this loader reads the variables, and then skips the registry."""
        tool = self.install("Fénce 世界") / "fencepost.exe"
        self.execute(tool, "run", "--", WINDOWED_APP, "flag", status=66, VK_LAYER_PATH=native(self.directory))
