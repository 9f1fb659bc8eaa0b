"""Reads the facts that the hooks need from vk.xml."""

import re
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator
from xml.etree.ElementTree import Element


@dataclass
class Field:
    """A parameter of a command or a member of a struct."""

    name: str
    type: str
    declaration: str
    pointers: int
    const: bool
    length: str | None
    externsync: str | None
    may_be_garbage: bool
    optional: bool


@dataclass
class Struct:
    members: list[Field]
    structure_type: str | None
    extends: list[str]


@dataclass
class Command:
    name: str
    result: str
    parameters: list[Field]
    aliases: list[str] = field(default_factory=list)


@dataclass
class Format:
    name: str
    block_bytes: int
    block_extent: list[int]


def _for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def _find(parent: Element, path: str) -> Iterator[Element]:
    return (element for element in parent.findall(path) if _for_vulkan(element))


def _field(element: Element) -> Field:
    parts = [element.text or ""]
    for child in element:
        parts += ["" if child.tag == "comment" else child.text or "", child.tail or ""]
    declaration = " ".join("".join(parts).split())
    return Field(
        name=element.findtext("name", ""),
        type=element.findtext("type", ""),
        declaration=declaration,
        pointers=declaration.count("*") + declaration.count("["),
        const=declaration.startswith("const"),
        length=element.get("len"),
        externsync=element.get("externsync"),
        may_be_garbage=element.get("noautovalidity") == "true",
        optional=element.get("optional", "").startswith("true"),
    )


class Registry:
    """The API without its platform extensions, other than Win32's. Where files overlap, the first one wins."""

    def __init__(self, paths: list[Path]) -> None:
        self.handles: dict[str, str] = {}  # VkBuffer -> VK_OBJECT_TYPE_BUFFER
        self.structs: dict[str, Struct] = {}
        self.commands: dict[str, Command] = {}  # by the name under which each was first defined
        self.formats: list[Format] = []
        self.known_names: set[str] = set()  # every command of the registry, hooked or not
        self._type_aliases: dict[str, str] = {}
        self._portable: set[str] = set()
        for path in paths:
            root = ElementTree.parse(path).getroot()
            self._read_portable(root)
            self._read_types(root)
            self._read_commands(root)
            self._read_formats(root)
        for fields in [s.members for s in self.structs.values()] + [c.parameters for c in self.commands.values()]:
            for each in fields:
                each.type = self._type_aliases.get(each.type, each.type)
        self._move_expressions_to_members()

    def _read_portable(self, root: Element) -> None:
        extensions = [
            extension
            for extension in root.findall("extensions/extension")
            if _for_vulkan(extension, "supported") and extension.get("platform") in (None, "win32")
        ]
        if not extensions:  # a supplement lists only what is wanted
            self._portable |= {element.get("name") or element.text or "" for element in root.iter()}
        for provider in list(_find(root, "feature")) + extensions:
            for requirement in _find(provider, "require"):
                self._portable |= {item.get("name", "") for item in requirement}

    def _read_types(self, root: Element) -> None:
        for element in _find(root, "types/type"):
            name = element.get("name", element.findtext("name", ""))
            if alias := element.get("alias"):
                self._type_aliases.setdefault(name, alias)
            elif name not in self._portable:
                continue
            elif element.get("category") == "handle":
                self.handles.setdefault(name, element.get("objtypeenum", ""))
            elif element.get("category") == "struct":
                members = list(_find(element, "member"))
                extends = element.get("structextends", "").split(",")
                self.structs.setdefault(name, Struct([_field(m) for m in members], members[0].get("values"), extends))

    def _read_commands(self, root: Element) -> None:
        for element in _find(root, "commands/command"):
            name = element.get("name", element.findtext("proto/name", ""))
            is_new = name not in self.known_names
            self.known_names.add(name)
            if not is_new or name not in self._portable:
                continue
            if alias := element.get("alias"):
                if original := self.find(alias):
                    original.aliases.append(name)
            else:
                parameters = [_field(parameter) for parameter in _find(element, "param")]
                self.commands[name] = Command(name, element.findtext("proto/type", ""), parameters)

    def _read_formats(self, root: Element) -> None:
        for element in root.findall("formats/format"):
            components = {component.get("name") for component in element.findall("component")}
            name = element.get("name", "")
            is_core = not re.search(r"_(EXT|KHR|NV|ARM|IMG)$", name)
            if is_core and not element.get("chroma") and not components & {"D", "S"}:
                extent = [int(n) for n in element.get("blockExtent", "1,1,1").split(",")]
                self.formats.append(Format(name, int(element.get("blockSize", "0")), extent))

    def _move_expressions_to_members(self) -> None:
        """Old registries tag `pInfo->member` on the parameter; new ones tag the member."""
        for command in self.commands.values():
            for parameter in command.parameters:
                if parameter.type not in self.structs or not parameter.externsync:
                    continue
                tagged = re.findall(r"(?:->|\.)(\w+)", parameter.externsync)
                for member in self.structs[parameter.type].members:
                    if member.name in tagged:
                        member.externsync = "true"

    def find(self, name: str) -> Command | None:
        return next((c for c in self.commands.values() if name == c.name or name in c.aliases), None)
