#include <CLI/CLI.hpp>
#include <algorithm>

#include "explain.h"
#include "findings/strings.h"
#include "run_command.h"
#include "settings/setting_table.h"

namespace {

using namespace fencepost;

constexpr int kUsageStatus = 2;

void add_report_options(CLI::App& command, cli::ReportOptions& options, const std::string& fail_on) {
    command.add_option("--html", options.html, "Write a self-contained HTML report")->type_name("FILE");
    command.add_option("--sarif", options.sarif, "Write a SARIF 2.1.0 report")->type_name("FILE");
    command
        .add_option("--source-root", options.source_root, "The checkout, for source lines and SARIF paths (default: .)")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory.description(""));
    const auto choose = [&options](const std::string& name) {
        options.fail_on = name == "warning" ? Severity::Warning : Severity::Error;
        if (name == "never") options.fail_on.reset();
    };
    choose(fail_on);
    command
        .add_option_function<std::string>("--fail-on", choose,
                                          "The least severity that gives status 66 (default: " + fail_on + ")")
        ->type_name("error|warning|never")
        ->transform(CLI::IsMember({"error", "warning", "never"}, CLI::ignore_case).description(""));
}

void add_setting_options(CLI::App& command, std::map<std::string, std::string>& settings) {
    for (const SettingInfo& info : all_settings()) {
        if (info.key == "fail_on") continue;  // it is among the report's options
        std::string flag = "--" + std::string(info.key);
        std::replace(flag.begin(), flag.end(), '_', '-');
        std::vector<std::string_view> choices;
        for (const SettingChoice& choice : info.choices) choices.push_back(choice.name);
        command.add_option(flag, settings[std::string(info.key)], std::string(info.description))
            ->type_name(choices.empty() ? "VALUE" : join(choices, "|"))
            ->group("Layer settings");
    }
}

int dispatch(int argc, char** argv) {
    CLI::App app("Vulkan synchronization diagnostics", "fencepost");
    app.set_version_flag("--version", "fencepost " FENCEPOST_VERSION);
    app.require_subcommand(0, 1);

    cli::RunOptions run_options;
    run_options.report.source_access = cli::SourceAccess::Anywhere;  // its log is its own
    CLI::App& run = *app.add_subcommand("run", "Run an application and its children under the layer");
    run.add_option("APP", run_options.command, "The application and its arguments, after --")->type_name("");
    run.positionals_at_end();
    run.footer(
        "Exit status: 66 for a finding, 67 if the layer never loaded, 124 for a timeout, otherwise the application's "
        "own.");
    const char* fail_on = std::getenv(environment_name("fail_on").c_str());
    add_report_options(run, run_options.report,
                       fail_on != nullptr && lower_case(fail_on) == "warning" ? "warning" : "error");
    run.add_option("--timeout", run_options.timeout_seconds,
                   "Say what every thread is doing, then stop the application")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.001, 1e9).description(""));
    add_setting_options(run, run_options.settings);

    std::vector<std::string> logs;
    cli::ReportOptions report_options;
    CLI::App& report = *app.add_subcommand("report", "Merge JSON logs into a text, HTML or SARIF report");
    report.add_option("LOG", logs, "Logs written through log_json; - is standard input")->required()->type_name("");
    add_report_options(report, report_options, "never");
    report
        .add_option("--symbols", report_options.symbols, "Where to find debug files for a stripped build, by build id")
        ->type_name("DIR")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory.description(""));

    std::string rule;
    bool markdown = false;
    CLI::App& explain = *app.add_subcommand("explain", "Explain a rule, or list the rules");
    explain.add_option("RULE", rule, "A rule id, a family or a VUID")->type_name("");
    explain.add_flag("--markdown", markdown, "Print all the rules as Markdown");

    // The application's arguments bypass the parser, which would take "[a,b]" for a list.
    char** const end = argv + argc;
    const bool is_run = argc > 1 && std::string_view(argv[1]) == "run";
    char** const dashes = is_run ? std::find(argv, end, std::string_view("--")) : end;
    try {
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kUsageStatus;
    }

    if (run.parsed()) {
        std::vector<std::string>& command = run_options.command;
        if (dashes != end) command.insert(command.end(), command.empty() ? dashes + 1 : dashes, end);
        if (command.empty()) throw std::runtime_error("no application to run. Use: fencepost run [options] -- APP ...");
        if (run.count("--fail-on") > 0)
            run_options.settings["fail_on"] = run_options.report.fail_on == Severity::Warning ? "warning" : "error";
        return cli::run_application(run_options);
    }
    if (report.parsed()) return cli::report_logs(logs, report_options);
    if (explain.parsed()) {
        cli::write_file("-", markdown ? cli::rules_as_markdown() : cli::explain(rule));
        return 0;
    }
    std::cerr << app.help();
    return kUsageStatus;
}

}  // namespace

int main(int argc, char** argv) try {
    std::ios::sync_with_stdio(false);
    return dispatch(argc, argv);
} catch (const std::exception& error) {
    cli::tell(error.what());
    return kUsageStatus;
}
