"""Decides what each command does with each handle that it takes, and writes the statements that say so."""

import re
from typing import Callable

from registry import Command, Field, Registry

ROOT_TYPES = {"VkInstance", "VkPhysicalDevice", "VkDevice"}

# Where the specification's prose, or a later registry, corrects a tag. Keys are `command.parameter` or
# `struct.member`; values are methods of hooks::Call, or None where a handler makes the claim itself.
CORRECTED_USES: dict[str, str | None] = {
    "vkUpdateDescriptorSets.pDescriptorWrites": None,
    "vkUpdateDescriptorSets.pDescriptorCopies": None,
    "vkUpdateDescriptorSetWithTemplate.descriptorSet": None,
    "vkMergePipelineCaches.dstCache": "merges_into",
    "vkWaitForPresentKHR.swapchain": "keeps_alive",
    "vkWaitForPresent2KHR.swapchain": "keeps_alive",
    "vkSetLatencySleepModeNV.swapchain": "keeps_alive",
    "vkSetLatencyMarkerNV.swapchain": "keeps_alive",
    "vkLatencySleepNV.swapchain": "keeps_alive",
    "vkGetLatencyTimingsNV.swapchain": "keeps_alive",
    "VkPastPresentationTimingInfoEXT.swapchain": "keeps_alive",
    "VkSwapchainCalibratedTimestampInfoEXT.swapchain": None,
    "vkSetHdrMetadataEXT.pSwapchains": "writes",
    "VkBindBufferMemoryInfo.buffer": "writes",
    "VkBindImageMemoryInfo.image": "writes",
    "VkSwapchainPresentFenceInfoEXT.pFences": "writes",
    "VkSwapchainPresentFenceInfoKHR.pFences": "writes",
    "vkQueueBeginDebugUtilsLabelEXT.queue": "writes",
    "vkQueueEndDebugUtilsLabelEXT.queue": "writes",
    "vkQueueInsertDebugUtilsLabelEXT.queue": "writes",
    "vkQueueSetPerformanceConfigurationINTEL.queue": "writes",
    # Several threads may use private data, and only with this call's object as a key.
    "vkSetPrivateData.privateDataSlot": None,
    "vkGetPrivateData.privateDataSlot": None,
}

# A recording stays valid when these are destroyed.
NOT_KEPT_BY_RECORDINGS = {"VkPipelineLayout", "VkDescriptorUpdateTemplate", "VkCommandBuffer"}
RESOURCE_TYPES = {"VkBuffer", "VkImage", "VkImageView", "VkBufferView"}

# What the recorded commands with no handler do, besides writing the resources that they take. Each pattern matches
# whole names. A command that none matches gets no hook, and so is treated like one that is newer than the registry.
EFFECTS: dict[str, str | None] = {
    r"vkCmdSet(?!.*(Descriptor|Event)).*": None,
    r"vkCmd(BeginQuery|BeginQueryIndexedEXT|DebugMarkerInsertEXT|InsertDebugUtilsLabelEXT)": None,
    r"vkCmdBind(DescriptorBuffersEXT|ShadingRateImageNV|InvocationMaskHUAWEI|TileMemoryQCOM)": None,
    r"vkCmd((Begin|Control|End)VideoCodingKHR|(De|En)codeVideoKHR|CopyMemoryToImageIndirect(NV|KHR))": None,
    r"vkCmd(Build|Copy)AccelerationStructureNV": None,
    r"vkCmdWrite(AccelerationStructuresPropertiesNV|MicromapsPropertiesEXT)": None,
    r"vkCmdDraw(MeshTasks(Indirect|IndirectCount)?NV|Cluster(Indirect)?HUAWEI)": "may_run_shaders(BindPoint::Graphics)",
    r"vkCmdTraceRaysNV": "may_run_shaders(BindPoint::RayTracing)",
    r"vkCmdExecuteGeneratedCommands(NV|EXT)": "runs_generated_commands()",
    r"vkCmd(CuLaunchKernelNVX|OpticalFlowExecuteNV|ConvertCooperativeVectorMatrixNV)": "may_write_unseen()",
    r"vkCmd(CopyMemoryIndirect|DecompressMemory(IndirectCount)?)(NV|KHR|EXT)": "may_write_unseen()",
    r"vkCmd(PreprocessGeneratedCommands(NV|EXT)|UpdatePipelineIndirectBufferNV)": "may_write_unseen()",
    r"vkCmd(BuildMicromaps|CopyMicromap|CopyMicromapToMemory|CopyMemoryToMicromap)EXT": "may_write_unseen()",
    r"vkCmdBuild(ClusterAccelerationStructureIndirect|PartitionedAccelerationStructures)NV": "may_write_unseen()",
}

# Gives the method to call for a handle, from the name of its command or struct and its field.
Policy = Callable[[str, Field], str | None]


def object_type(handle_type: str) -> str:
    return f"ObjectType::{handle_type.removeprefix('Vk')}"


class UseWriter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def claims(self, command: Command) -> list[str]:
        """What a call that is not a recorded command reads and writes."""
        destroyed = self._destroyed(command)

        def policy(owner: str, field: Field) -> str | None:
            if f"{owner}.{field.name}" in CORRECTED_USES:
                return CORRECTED_USES[f"{owner}.{field.name}"]
            if field.type == "VkPipelineCache" and owner.startswith("vkCreate"):
                return "creates_with_cache"
            if field.externsync:
                return "writes"
            return None if field.may_be_garbage else "reads"

        parameters = [parameter for parameter in command.parameters if parameter is not destroyed]
        return self._walk(command.name, parameters, "", "call", policy)

    def destructions(self, command: Command) -> list[str]:
        destroyed = self._destroyed(command)
        return self._walk(command.name, [destroyed], "", "call", lambda *_: "destroys") if destroyed else []

    def creations(self, command: Command) -> list[str]:
        created = command.parameters[-1]
        makes_objects = re.match(r"vk(Create|Allocate|Register|AcquirePerformanceConfiguration)", command.name)
        if not makes_objects or created.type not in self._registry.handles or created.const:
            return []
        # Creating pipelines can fail for some and succeed for others.
        may_fail_in_part = created.type in {"VkPipeline", "VkShaderEXT"}
        condition = "result != VK_OPERATION_DEFERRED_KHR" if may_fail_in_part else "result == VK_SUCCESS"
        count = created.length or "1"
        statement = f"call.created({object_type(created.type)}, {created.name}[i]);"
        return [f"if ({condition}) for (uint32_t i = 0; i < {count}; ++i) {statement}"]

    def recorded(self, command: Command) -> list[str] | None:
        """What a recorded command with no handler names and does, or None if that is not known."""
        effects = [effect for pattern, effect in EFFECTS.items() if re.fullmatch(pattern, command.name)]
        if not effects:
            return None

        def policy(_: str, field: Field) -> str | None:
            if field.may_be_garbage or field.type in NOT_KEPT_BY_RECORDINGS:
                return None
            if field.type == "VkQueryPool" and not command.name.startswith("vkCmdBeginQuery"):
                return "may_write_queries"
            return "may_write" if field.type in RESOURCE_TYPES and not command.name.startswith("vkCmdDraw") else "names"

        statements = self._walk(command.name, command.parameters[1:], "", "recorder", policy)
        return statements + [f"recorder.{effect};" for effect in effects if effect]

    def _destroyed(self, command: Command) -> Field | None:
        if not re.match(r"vk(Destroy|Free|ReleasePerformanceConfiguration)", command.name):
            return None
        return [parameter for parameter in command.parameters if parameter.type in self._registry.handles][-1]

    def _walk(self, owner: str, fields: list[Field], prefix: str, receiver: str, policy: Policy) -> list[str]:
        statements = []
        for field in fields:
            is_output = field.pointers > 0 and not field.const
            if is_output or field.pointers > 1 or "[" in field.declaration or field.type in ROOT_TYPES:
                continue
            index = f"i{prefix.count('.')}"
            value = prefix + field.name
            if field.pointers:
                value += f"[{index}]" if field.length else "[0]"
            body = self._visit(owner, field, value, receiver, policy)
            if body and field.pointers:
                if field.length and not re.fullmatch(r"[\w>-]+", field.length):
                    continue
                loop = f"for (uint32_t {index} = 0; {index} < {prefix}{field.length}; ++{index}) "
                body = [f"if ({prefix}{field.name}) {loop if field.length else ''}{{", *body, "}"]
            statements += body
        return statements

    def _visit(self, owner: str, field: Field, value: str, receiver: str, policy: Policy) -> list[str]:
        if field.type in self._registry.handles:
            method = policy(owner, field)
            return [f"{receiver}.{method}({object_type(field.type)}, {value});"] if method else []
        struct = self._registry.structs.get(field.type)
        if not struct or field.may_be_garbage or f"{owner}.{field.name}" in CORRECTED_USES or field.type == owner:
            return []
        members = self._walk(field.type, struct.members, f"{value}.", receiver, policy)
        return members + self._chained_writes(field.type, value, receiver, policy)

    def _chained_writes(self, struct_name: str, value: str, receiver: str, policy: Policy) -> list[str]:
        def only_writes(owner: str, field: Field) -> str | None:
            return "writes" if policy(owner, field) == "writes" else None

        statements = []
        for name, struct in self._registry.structs.items():
            if struct_name in struct.extends:
                if body := self._walk(name, struct.members, "chained[0].", receiver, only_writes):
                    found = f"find_chained<{name}>({value}.pNext, {struct.structure_type})"
                    statements += [f"if (const auto* chained = {found}) {{", *body, "}"]
        return statements
