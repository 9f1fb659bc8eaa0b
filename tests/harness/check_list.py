"""Fails if a test program lacks a test that its sources define."""

import re
import subprocess
import sys
from pathlib import Path

DEFINITION = re.compile(r"^(SCENARIO|TWINS|BUGGY|LEGAL|TEST|TEST_F|ADVISED)\(\s*(\w+),\s*(\w+)", re.MULTILINE)


def defined_in(source: Path) -> set[str]:
    names = set()
    for macro, suite, name in DEFINITION.findall(source.read_text(encoding="utf-8")):
        if macro == "ADVISED":
            macro, suite, name = "TWINS", "Advice", suite
        endings = {"TWINS": ["", "Legal"], "LEGAL": ["Legal"]}.get(macro, [""])
        names |= {f"{suite}{ending}.{name}" for ending in endings}
    return names


def listed_by(program: list[str]) -> set[str]:
    names = set()
    suite = ""
    for line in subprocess.check_output([*program, "--gtest_list_tests"], text=True).splitlines():
        if line.startswith(" "):
            name = line.split()[0].split("/")[0]
            names.add(name.replace("_", ".", 1) if suite == "OnlyOnLinux." else suite + name)
        else:
            suite = line.strip()
    return names


def main() -> None:
    folder, platform, *program = sys.argv[1:]
    # Windows lists the tests of Linux too, as skipped.
    patterns = ["*.cpp", "platform/linux/*.cpp", f"platform/{platform}/*.cpp"]
    defined = {name for pattern in patterns for source in Path(folder).glob(pattern) for name in defined_in(source)}
    missing = defined - listed_by(program)
    if missing or not defined:
        sys.exit(f"{program[-1]} lacks {len(missing)} of {len(defined)} tests:\n" + "\n".join(sorted(missing)))
    print(f"{program[-1]} has all {len(defined)} tests")


if __name__ == "__main__":
    main()
