"""Fencepost as users get it: installed and moved, from a package, and as an implicit layer."""

import os
import shutil
import unittest
from pathlib import Path

from support import APP, BUILD, LAYER, SMALL_SCENE, Case

CMAKE = Path(os.environ["FENCEPOST_CMAKE"])


class Packages(Case):
    def check_tree(self, prefix: Path) -> None:
        command = [str(prefix / "bin/fencepost"), "run", "--", str(prefix / "bin/fencepost-renderer"), *SMALL_SCENE]
        self.assertIn("summary: 0 errors, 0 warnings", self.execute(*command).stderr)
        result = self.execute(*command, "--break", "missing-barrier", status=66, VK_LOADER_DEBUG="layer")
        self.assertRegex(result.stderr, r"(?s)error: barrier.read-after-write.* at \w+\.(cpp|h):\d+")
        self.assertRegex(result.stderr, f"{prefix}/share/[^\n]*libVkLayer_fencepost.so")

    def install(self) -> Path:
        self.execute(CMAKE, "--install", BUILD, "--prefix", self.directory / "first")
        return (self.directory / "first").rename(self.directory / "moved here")

    def pack(self, generator: str, pattern: str) -> Path:
        self.execute(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-G", generator)
        [package] = self.directory.glob(pattern)
        return package

    def test_an_installed_tree_can_be_moved_and_linked_to(self) -> None:
        prefix = self.install()
        self.check_tree(prefix)
        self.assertEqual(sorted(os.listdir(prefix / "bin")), ["fencepost", "fencepost-renderer"])
        (self.directory / "link").symlink_to(prefix / "bin/fencepost")
        self.execute("./link", "run", "--", APP)

    def test_the_layer_exports_only_its_entry_point(self) -> None:
        symbols = self.execute("nm", "-D", "--defined-only", "-j", BUILD / "lib/libVkLayer_fencepost.so").stdout
        self.assertEqual([name.split("@")[0] for name in symbols.split()], ["vkNegotiateLoaderLayerInterfaceVersion"])

    def test_the_archive(self) -> None:
        self.execute("tar", "xf", self.pack("TGZ", "*.tar.gz"))
        [tool] = self.directory.glob("fencepost-*/bin/fencepost")
        self.check_tree(tool.parents[1])

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_the_debian_package(self) -> None:
        package = self.pack("DEB", "*.deb")
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends").stdout, r"libdw1.*libstdc\+\+")
        self.execute("dpkg-deb", "--extract", package, "root")
        self.check_tree(self.directory / "root/usr")

    def test_an_implicit_layer_obeys_its_switches(self) -> None:
        self.environment["XDG_DATA_HOME"] = str(BUILD / "implicit/share")
        self.assertNotIn(LAYER, self.execute(APP).stdout)
        self.assertIn("event.device-only", self.execute(APP, "flag", FENCEPOST_ENABLE="1").stderr)
        self.assertNotIn(LAYER, self.execute(APP, FENCEPOST_ENABLE="1", FENCEPOST_DISABLE="1").stdout)

    def test_run_finds_an_implicit_layer(self) -> None:
        prefix = self.install()
        shutil.rmtree(prefix / "share/vulkan")
        self.assertIn("cannot find the layer", self.execute(prefix / "bin/fencepost", "run", APP, status=2).stderr)
        (prefix / "share/vulkan/implicit_layer.d").mkdir(parents=True)
        shutil.copy(BUILD / "manifest/VkLayer_fencepost.json", prefix / "share/vulkan/implicit_layer.d")
        self.check_tree(prefix)
