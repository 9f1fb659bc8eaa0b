<?xml version="1.0" encoding="UTF-8"?>
<registry>
    <comment>
        Commands newer than the oldest supported vk.xml that the layer must see to stay correct. Where vk.xml has one,
        its entry wins. Structs list only the members that hold handles; platform/newer_vulkan.h has them whole.
    </comment>
    <types>
        <type category="struct" name="VkMemoryMapInfoKHR">
            <member externsync="true"><type>VkDeviceMemory</type> <name>memory</name></member>
        </type>
        <type category="struct" name="VkMemoryUnmapInfoKHR">
            <member externsync="true"><type>VkDeviceMemory</type> <name>memory</name></member>
        </type>
        <type category="handle" objtypeenum="static_cast&lt;VkObjectType&gt;(1000482000)"><name>VkShaderEXT</name></type>
    </types>
    <commands>
        <command>
            <proto><type>VkResult</type> <name>vkMapMemory2</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkMemoryMapInfoKHR</type>* <name>pMemoryMapInfo</name></param>
            <param><type>void</type>** <name>ppData</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkUnmapMemory2</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkMemoryUnmapInfoKHR</type>* <name>pMemoryUnmapInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdBindIndexBuffer2</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param><type>VkBuffer</type> <name>buffer</name></param>
            <param><type>VkDeviceSize</type> <name>offset</name></param>
            <param><type>VkDeviceSize</type> <name>size</name></param>
            <param><type>VkIndexType</type> <name>indexType</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdBindDescriptorSets2</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkBindDescriptorSetsInfoKHR</type>* <name>pBindDescriptorSetsInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdPushDescriptorSet2</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkPushDescriptorSetInfoKHR</type>* <name>pPushDescriptorSetInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdPushDescriptorSetWithTemplate2</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkPushDescriptorSetWithTemplateInfoKHR</type>* <name>pInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdBindShadersEXT</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param><type>uint32_t</type> <name>stageCount</name></param>
            <param>const <type>VkShaderStageFlagBits</type>* <name>pStages</name></param>
            <param optional="true">const <type>VkShaderEXT</type>* <name>pShaders</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkWaitForPresent2KHR</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param><type>VkSwapchainKHR</type> <name>swapchain</name></param>
            <param>const <type>VkPresentWait2InfoKHR</type>* <name>pPresentWait2Info</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkLatencySleepNV</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param><type>VkSwapchainKHR</type> <name>swapchain</name></param>
            <param>const <type>VkLatencySleepInfoNV</type>* <name>pSleepInfo</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkCreateShadersEXT</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param><type>uint32_t</type> <name>createInfoCount</name></param>
            <param len="createInfoCount">const <type>VkShaderCreateInfoEXT</type>* <name>pCreateInfos</name></param>
            <param optional="true">const <type>VkAllocationCallbacks</type>* <name>pAllocator</name></param>
            <param len="createInfoCount"><type>VkShaderEXT</type>* <name>pShaders</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkDestroyShaderEXT</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param optional="true" externsync="true"><type>VkShaderEXT</type> <name>shader</name></param>
            <param optional="true">const <type>VkAllocationCallbacks</type>* <name>pAllocator</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdPushConstants2</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkPushConstantsInfoKHR</type>* <name>pPushConstantsInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdEndRendering2KHR</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param optional="true">const <type>VkRenderingEndInfoKHR</type>* <name>pRenderingEndInfo</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkTransitionImageLayout</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param><type>uint32_t</type> <name>transitionCount</name></param>
            <param len="transitionCount">const <type>VkHostImageLayoutTransitionInfoEXT</type>* <name>pTransitions</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkCopyMemoryToImage</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkCopyMemoryToImageInfoEXT</type>* <name>pCopyMemoryToImageInfo</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkCopyImageToMemory</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkCopyImageToMemoryInfoEXT</type>* <name>pCopyImageToMemoryInfo</name></param>
        </command>
        <command>
            <proto><type>VkResult</type> <name>vkCopyImageToImage</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkCopyImageToImageInfoEXT</type>* <name>pCopyImageToImageInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdSetDescriptorBufferOffsets2EXT</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkSetDescriptorBufferOffsetsInfoEXT</type>* <name>pInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdBindDescriptorBufferEmbeddedSamplers2EXT</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkBindDescriptorBufferEmbeddedSamplersInfoEXT</type>* <name>pInfo</name></param>
        </command>
        <command>
            <proto><type>void</type> <name>vkCmdSetRenderingAttachmentLocations</name></proto>
            <param><type>VkCommandBuffer</type> <name>commandBuffer</name></param>
            <param>const <type>VkRenderingAttachmentLocationInfoKHR</type>* <name>pLocationInfo</name></param>
        </command>
        <command>
            <proto><type>uint64_t</type> <name>vkGetImageViewHandle64NVX</name></proto>
            <param><type>VkDevice</type> <name>device</name></param>
            <param>const <type>VkImageViewHandleInfoNVX</type>* <name>pInfo</name></param>
        </command>
        <command name="vkCmdSetRenderingAttachmentLocationsKHR" alias="vkCmdSetRenderingAttachmentLocations"/>
        <command name="vkCmdPushConstants2KHR" alias="vkCmdPushConstants2"/>
        <command name="vkCmdEndRendering2EXT" alias="vkCmdEndRendering2KHR"/>
        <command name="vkTransitionImageLayoutEXT" alias="vkTransitionImageLayout"/>
        <command name="vkCopyMemoryToImageEXT" alias="vkCopyMemoryToImage"/>
        <command name="vkCopyImageToMemoryEXT" alias="vkCopyImageToMemory"/>
        <command name="vkCopyImageToImageEXT" alias="vkCopyImageToImage"/>
        <command name="vkCmdPushDescriptorSet" alias="vkCmdPushDescriptorSetKHR"/>
        <command name="vkCmdPushDescriptorSetWithTemplate" alias="vkCmdPushDescriptorSetWithTemplateKHR"/>
        <command name="vkReleaseSwapchainImagesKHR" alias="vkReleaseSwapchainImagesEXT"/>
        <command name="vkMapMemory2KHR" alias="vkMapMemory2"/>
        <command name="vkUnmapMemory2KHR" alias="vkUnmapMemory2"/>
        <command name="vkCmdBindIndexBuffer2KHR" alias="vkCmdBindIndexBuffer2"/>
        <command name="vkCmdBindDescriptorSets2KHR" alias="vkCmdBindDescriptorSets2"/>
        <command name="vkCmdPushDescriptorSet2KHR" alias="vkCmdPushDescriptorSet2"/>
        <command name="vkCmdPushDescriptorSetWithTemplate2KHR" alias="vkCmdPushDescriptorSetWithTemplate2"/>
    </commands>
</registry>
