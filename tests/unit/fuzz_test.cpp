// Seeded mutations of valid input. FENCEPOST_FUZZ_RUNS and FENCEPOST_FUZZ_SEED give a longer or another search.
#include <algorithm>
#include <array>
#include <random>

#include "html/html_report.h"
#include "report/suppressions.h"
#include "report_command.h"
#include "report_samples.h"
#include "sarif_report.h"
#include "settings/setting_sources.h"

namespace fencepost {
namespace {

uint64_t number_from_environment(const char* name, uint64_t fallback) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : fallback;
}

// Pieces of syntax, and whole JSON values that keep a record well-formed.
constexpr std::array kPieces{"\"", "\\", ":",    "::",   "=", "#",     "*",      "[",
                             "\n", "\r", "\xFF", "\x1b", " ", "rule:", "object:"};
constexpr std::array kValues{"null",
                             "0",
                             "1",
                             "-1",
                             "1e99",
                             "637",
                             "18446744073709551615",
                             "2147483647",
                             "true",
                             "[]",
                             "{}",
                             "[{}]",
                             "\"\"",
                             "\"hang.stall\"",
                             R"("<evil \"'&\u001b[2J\u009b\n\u0000{0}")"};

template <typename Check>
void for_mutations_of(const std::string& valid, const Check& check) {
    std::mt19937_64 random(number_from_environment("FENCEPOST_FUZZ_SEED", 1));
    const uint64_t runs = number_from_environment("FENCEPOST_FUZZ_RUNS", 1000);
    for (uint64_t run = 0; run < runs && !testing::Test::HasFailure(); ++run) {
        std::string text = valid;
        for (uint64_t edits = 1 + random() % 6; edits > 0 && !text.empty(); --edits) {
            const size_t at = random() % text.size();
            const size_t value = text.find("\":", at);
            const uint64_t kind = random() % 12;
            if (kind > 3 && value != std::string::npos) {
                // The old value moves to a key that readers ignore.
                text.insert(value + 2, std::string(kValues[random() % kValues.size()]) + ",\"old\":");
            } else if (kind % 4 == 0) {
                text[at] = static_cast<char>(random());
            } else if (kind % 4 == 1) {
                text.erase(at, random() % 40);
            } else if (kind % 4 == 2) {
                text.insert(at, valid.substr(random() % valid.size(), random() % 200));
            } else {
                text.insert(at, kPieces[random() % kPieces.size()]);
            }
        }
        SCOPED_TRACE(text);
        check(text);
    }
}

void expect_harmless(const std::string& output) {
    EXPECT_TRUE(valid_utf8(output) == output);
    EXPECT_TRUE(
        std::none_of(output.begin(), output.end(), [](unsigned char byte) { return byte < ' ' && byte != '\n'; }));
    EXPECT_FALSE(samples::contains(output, "\xC2\x9B"));
}

TEST(Fuzz, AnyLogGivesHarmlessReportsOrAnError) {
    const samples::TemporaryDirectory checkout;
    checkout.write("cull_pass.cpp", std::string(87, '\n') + "\t<evil \xFF\x1b>\n");
    const cli::SourceTree sources(checkout.path());
    Finding finding = samples::cross_queue_reset();
    finding.threads = {{finding.sides[0], 12, true, false, {"open"}}};
    finding.stage_steps = samples::barrier_hazard().stage_steps;
    finding.fix_code = samples::barrier_hazard().fix_code;
    uint64_t reported = 0;
    const std::string valid = samples::start_line(1) + samples::finding_line(1, finding) + samples::summary_line(1, 5);
    for_mutations_of(valid, [&](const std::string& text) {
        cli::MergedLog log;
        std::istringstream input(text);
        try {
            log.read(input, "log", [](const std::string&) {});
        } catch (const std::runtime_error& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with("log")) << error.what();
            return;
        }
        reported += log.findings().size();
        const std::string html = cli::html_report(log, sources);
        EXPECT_FALSE(samples::contains(html, "<evil"));
        expect_harmless(html);
        expect_harmless(cli::text_report(log, false));
        expect_harmless(cli::sarif_report(log, sources));
    });
    EXPECT_GT(reported, 0U);
}

TEST(Fuzz, EachSuppressionLineIsUsedOrNamed) {
    const std::string valid = "# known\r\nrule:event.* object:\"a b[1]\"\nfunction: ns::f*\nmodule=lib?.so\n";
    const Finding finding = samples::cross_queue_reset();
    for_mutations_of(valid, [&finding](const std::string& text) {
        const ConfigFile file = parse_config_text(text);
        std::vector<std::string> problems;
        const auto suppressions = parse_suppressions(file, "file", problems);
        EXPECT_EQ(suppressions.size() + problems.size(), file.problem.empty() ? file.lines.size() : 1);
        for (const Suppression& suppression : suppressions) {
            EXPECT_TRUE(!suppression.matches(finding) || suppression.rules[static_cast<size_t>(finding.rule)]);
        }
    });
}

TEST(Fuzz, AnySettingsFileGivesUsableSettings) {
    const std::string valid =
        "fencepost_sync.provoke = hard\nfencepost_sync.disable = hang,event.*\r\n"
        "fencepost_sync.hang_timeout_ms = 100 # short\nfencepost_sync.log_file = \"~/a b\"\n";
    for_mutations_of(valid, [](const std::string& text) {
        SettingEntries written;
        written.add_file(parse_config_text(text), "file");
        const Settings settings = resolve_settings(written).settings;
        EXPECT_LE(settings.provoke, Provoke::Hard);
        EXPECT_LE(settings.hang_timeout_ms, UINT32_MAX);
        EXPECT_FALSE(settings.log_file.empty());
    });
}

}  // namespace
}  // namespace fencepost
