"""What the tests of the Windows build share. Under Wine every process is elevated."""

import os
import pty
import re
import shutil
import subprocess
import time
from pathlib import Path

from support import BUILD, Case, launched

PUPPET = BUILD / "tests/cli/puppet.exe"
# It has no console, and its code page is not UTF-8, as with most games.
WINDOWED_APP = BUILD / "tests/cli/windowed_app.exe"
COMMON_FILES = BUILD / "wine/drive_c/Program Files/Common Files"
MACHINE_LAYERS = r"HKLM\SOFTWARE\Khronos\Vulkan\ExplicitLayers"
USER_LAYERS = r"HKCU\SOFTWARE\Khronos\Vulkan\ExplicitLayers"


class WindowsCase(Case):
    def registry(self, key: str = r"HKLM\SOFTWARE\Khronos") -> str:
        """All the keys and values under `key`."""
        result = self.execute("reg.exe", "query", key, "/s", status=None)
        return result.stdout if result.returncode == 0 else ""

    def layers(self, key: str) -> list[str]:
        return re.findall(r"^ +(.*?) +REG_DWORD", self.registry(key), re.M)

    def assert_registry_returns_to(self, before: str) -> None:
        deadline = time.monotonic() + 30
        while (self.registry() != before or (COMMON_FILES / "Fencepost").exists()) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertEqual(self.registry(), before)
        self.assertFalse((COMMON_FILES / "Fencepost").exists())

    def install(self, name: str) -> Path:
        """Gives the bin folder. With no loader in it, its programs get the one that users have."""
        self.execute(os.environ["FENCEPOST_CMAKE"], "--install", BUILD, "--prefix", name)
        shutil.copy(WINDOWED_APP, self.directory / name / "bin")
        return self.directory / name / "bin"

    def on_console(self, *command: str | Path) -> str:
        """All that a console shows, with its escape sequences."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen(launched(*command), cwd=self.directory, env=self.environment | {"TERM": "xterm"},
                              stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True):
            os.close(terminal)
            shown = b""
            try:
                while chunk := os.read(screen, 4096):
                    shown += chunk
            except OSError:  # how a terminal says that its other end is closed
                pass
        return shown.decode()
