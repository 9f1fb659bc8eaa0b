#include <array>

#include "findings/rule_table.h"
#include "report_samples.h"
#include "settings/setting_sources.h"
#include "settings/setting_table.h"

namespace fencepost {
namespace {

using samples::contains;

LoadedSettings from_file(const std::string& text) {
    SettingEntries written;
    written.add_file(parse_config_text(text), "file");
    return resolve_settings(written);
}

TEST(Settings, Defaults) {
    const auto [settings, problems] = resolve_settings({});
    EXPECT_TRUE(problems.empty());
    EXPECT_EQ(settings.log_file, "stderr");
    EXPECT_EQ(settings.log_json, "");
    EXPECT_EQ(settings.hang_timeout_ms, 5000U);
    EXPECT_EQ(settings.provoke, Provoke::On);
    EXPECT_EQ(settings.ownership, Ownership::Handover);
    EXPECT_TRUE(settings.disabled.none());
    EXPECT_EQ(settings.suppressions, "");
    EXPECT_EQ(settings.on_error, OnError::Log);
    EXPECT_EQ(settings.frame_label, "frame_end");
}

TEST(Settings, AFileAsPeopleSaveItActsLikeACleanOne) {
    for (const char* text :
         {"fencepost_sync.on_error = exit\nfencepost_sync.log_json = /a b/C:#1,x.jsonl\n",
          "\xEF\xBB\xBF"
          "fencepost_sync.on_error=exit\r\nfencepost_sync.log_json=/a b/C:#1,x.jsonl\r\n",
          "fencepost_sync.on_error = exit\rfencepost_sync.log_json =\u00A0/a b/C:#1,x.jsonl",
          "# fencepost\nkhronos_validation.log_json = 1\n\n\tFencepost_Sync.On_Error\t=  EXIT  # why\n"
          "fencepost_sync.log_json = \"/a b/C:#1,x.jsonl\" \n"}) {
        const auto [settings, problems] = from_file(text);
        EXPECT_EQ(problems, std::vector<std::string>{}) << text;
        EXPECT_EQ(settings.on_error, OnError::Exit) << text;
        EXPECT_EQ(settings.log_json, "/a b/C:#1,x.jsonl") << text;
    }
}

TEST(Settings, EachMistakeGetsOneMessageAndTheDefault) {
    const std::array<std::array<const char*, 3>, 8> cases{{
        {"fencepost_sync.provoke = maybe", "\"maybe\" for provoke", "off, on, hard"},
        {"fencepost_sync.hang_timeout_ms = -1", "\"-1\"", "whole number"},
        {"fencepost_sync.hang_timeout_ms = 5s", "\"5s\"", "milliseconds"},
        {"fencepost_sync.hang_timeout_ms = 99999999999999999999", "hang_timeout_ms", "(5000)"},
        {"fencepost_sync.disable = hang, evnet", "\"evnet\"", "event"},
        {"fencepost_sync.provok = off", "unknown setting \"provok\"", "provoke"},
        {"fencepost.provoke = off", "file:1", "fencepost_sync.<key>"},
        {"fencepost_sync.provoke off", "file:1", "= <value>"},
    }};
    for (const auto& [text, names, accepts] : cases) {
        const auto [settings, problems] = from_file(text);
        ASSERT_EQ(problems.size(), 1U) << text;
        EXPECT_TRUE(contains(problems[0], names) && contains(problems[0], accepts)) << problems[0];
        EXPECT_EQ(settings.provoke, Provoke::On);
        EXPECT_EQ(settings.hang_timeout_ms, 5000U);
        EXPECT_TRUE(settings.disabled.none());
    }
}

TEST(Settings, Utf16IsNamedAsTheCause) {
    const auto problems = from_file(std::string("\xFF\xFE"
                                                "f\0e\0",
                                                6))
                              .problems;
    ASSERT_EQ(problems.size(), 1U);
    EXPECT_TRUE(contains(problems[0], "UTF-16"));
}

TEST(Settings, DisableTakesIdsAndFamilies) {
    const Settings settings = from_file("fencepost_sync.disable = Fence ,thread.race,transfer.*,").settings;
    EXPECT_EQ(settings.disabled.count(), 3U + 1U + 4U);
    EXPECT_FALSE(settings.enabled(Rule::FenceSubmitInUse));
    EXPECT_FALSE(settings.enabled(Rule::ThreadRace));
    EXPECT_TRUE(settings.enabled(Rule::ThreadOwnership));
}

TEST(Settings, EnvironmentBeatsFileBeatsLayerSettings) {
    using namespace layer_settings;
    const std::array<const char*, 2> rules{"hang", "event.stale-wait"};
    const char* label = "from the application";
    const uint32_t timeout = 7;
    const VkBool32 off = VK_FALSE;
    const std::array<Setting, 6> chained{{{kLayerName, "disable", Type::String, 2, rules.data()},
                                          {kLayerName, "frame_label", Type::String, 1, &label},
                                          {kLayerName, "hang_timeout_ms", Type::Uint32, 1, &timeout},
                                          {kLayerName, "provoke", Type::Bool32, 1, &off},
                                          {kLayerName, "colour", Type::Bool32, 1, &off},
                                          {"VK_LAYER_KHRONOS_validation", "other", Type::Bool32, 1, &off}}};
    const CreateInfo second{kStructureType, nullptr, 4, chained.data() + 2};
    const CreateInfo first{kStructureType, &second, 2, chained.data()};
    test::set_variable("VK_FENCEPOST_SYNC_FRAME_LABEL", "from the environment");
    SettingEntries written;
    written.add_layer_settings({VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, &first});
    written.add_file(parse_config_text("fencepost_sync.frame_label = file\nfencepost_sync.hang_timeout_ms = 8"),
                     "file");
    written.add_environment();
    test::unset_variable("VK_FENCEPOST_SYNC_FRAME_LABEL");

    const auto [settings, problems] = resolve_settings(written);
    EXPECT_EQ(settings.frame_label, "from the environment");
    EXPECT_EQ(settings.hang_timeout_ms, 8U);
    EXPECT_EQ(settings.provoke, Provoke::Off);
    EXPECT_EQ(settings.disabled, rules_matching("hang") | rules_matching("event.stale-wait"));
    ASSERT_EQ(problems.size(), 1U);
    EXPECT_TRUE(contains(problems[0], "VK_EXT_layer_settings: unknown setting \"colour\""));
}

TEST(Settings, TheManualHasEveryKeyAndChoice) {
    const std::string manual = samples::read_file(FENCEPOST_SOURCE_DIR "/docs/settings.md");
    for (const SettingInfo& info : all_settings()) {
        const std::string fallback = info.default_value.empty() ? "none" : '`' + std::string(info.default_value) + '`';
        EXPECT_TRUE(contains(manual, "| `" + std::string(info.key) + "` | " + fallback + " |")) << info.key;
        for (const SettingChoice& choice : info.choices) {
            EXPECT_TRUE(contains(manual, '`' + std::string(choice.name) + '`')) << choice.name;
        }
    }
}

}  // namespace
}  // namespace fencepost
