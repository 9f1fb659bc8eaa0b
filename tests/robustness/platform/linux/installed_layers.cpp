// Not on Windows: implicit layers are in the registry there, and no build of the Khronos layer is at hand.

#include <unistd.h>

#include <algorithm>

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(Layers, TheImplicitLayerAddsNoExtensionWhoseFeatureIsOff, .speeds = kImmediate) {
    finish_run();
    sandbox->clear_logs();
    unset_variable("VK_LOADER_LAYERS_DISABLE");
    set_variable("VK_LAYER_PATH", sandbox->path().c_str());
    set_variable("XDG_DATA_HOME", FENCEPOST_MANIFEST_DIR "/../../../implicit/share");
    set_variable("NODEVICE_SELECT", "1");
    const auto offers_frame_boundary = [] {
        const App app({.name = "implicit"});
        std::vector<VkExtensionProperties> extensions(256);
        auto count = static_cast<uint32_t>(extensions.size());
        vkEnumerateDeviceExtensionProperties(app.physical_device, nullptr, &count, extensions.data());
        return std::ranges::any_of(extensions, [](const VkExtensionProperties& each) {
            return std::string_view(each.extensionName) == "VK_EXT_frame_boundary";
        });
    };
    const bool without_layer = offers_frame_boundary();
    set_variable("FENCEPOST_ENABLE", "1");
    EXPECT_EQ(offers_frame_boundary(), without_layer);
    EXPECT_EQ(sandbox->log().starts.size(), 1U);
}

SCENARIO(Layers, CallSitesAreInTheApplicationOnEitherSideOfTheKhronosLayer, .speeds = kImmediate) {
    constexpr const char* kKhronos = "VK_LAYER_KHRONOS_validation";
    if (access(FENCEPOST_KHRONOS_MANIFEST, R_OK) != 0) GTEST_SKIP() << "the Khronos layer is not installed";
    finish_run();
    set_variable("VK_LAYER_PATH", FENCEPOST_KHRONOS_MANIFEST ":" FENCEPOST_MANIFEST_DIR);
    for (const auto& layers : {std::vector{kKhronos, kLayerName}, std::vector{kLayerName, kKhronos}}) {
        sandbox->clear_logs();
        App app({.layers = layers, .optional_extensions = false});
        std::array<VkPhysicalDeviceToolProperties, 2> tools{};
        tools.fill({.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES});
        uint32_t room = 1;
        if (layers[0] == kLayerName) {
            EXPECT_EQ(app.instance_proc<PFN_vkGetPhysicalDeviceToolProperties>("vkGetPhysicalDeviceToolPropertiesEXT")(
                          app.physical_device, &room, tools.data()),
                      VK_INCOMPLETE);
        }
        EXPECT_EQ(room, 1U);
        EXPECT_STREQ(tools[1].name, "");
        VkEvent flag = app.named(app.event(), "flag");
        app.run(app.graphics, [&](auto commands) {
            vkCmdResetEvent(commands, flag, VK_PIPELINE_STAGE_TRANSFER_BIT);
            vkCmdSetEvent(commands, flag, VK_PIPELINE_STAGE_TRANSFER_BIT);
        });
        const int set_line = __LINE__ - 2;
        const LoggedFinding race = expect_error("event.reset-race");
        EXPECT_TRUE(race.mentions("flag"));
        ASSERT_EQ(race.sides.size(), 2U);
        EXPECT_EQ(race.sides[0].stack.at(0).line, set_line - 1);
        EXPECT_EQ(race.sides[1].stack.at(0).line, set_line);
    }
}
