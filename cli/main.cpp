#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "explain.h"
#include "findings/strings.h"
#include "layer_location.h"
#include "platform/host.h"
#include "platform/paths.h"
#include "run_command.h"
#include "settings/setting_table.h"

namespace {

using namespace fencepost;

constexpr int kUsageStatus = 2;

// The parser's own check does not take its text for UTF-8 on Windows.
std::string unless_directory(const std::string& path) {
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(platform::path_of(path), ignored);
    if (std::filesystem::is_directory(status)) return {};
    return (std::filesystem::exists(status) ? "Directory is actually a file: " : "Directory does not exist: ") + path;
}

void add_report_options(CLI::App& command, cli::ReportOptions& options, const std::string& fail_on) {
    command.add_option("--html", options.html, "Write a self-contained HTML report")->type_name("FILE");
    command.add_option("--sarif", options.sarif, "Write a SARIF 2.1.0 report")->type_name("FILE");
    command
        .add_option("--source-root", options.source_root, "The checkout, for source lines and SARIF paths (default: .)")
        ->type_name("DIR")
        ->check(unless_directory);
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

CLI::App* add_registry_command(CLI::App& app, const char* name, const char* description,
                               std::optional<cli::Scope>& scope) {
    CLI::App* command = app.add_subcommand(name, description);
    CLI::Option* user = command->add_flag_callback(
        "--user", [&scope] { scope = cli::Scope::User; }, "For this user's programs that are not elevated (HKCU)");
    CLI::Option* machine = command->add_flag_callback(
        "--machine", [&scope] { scope = cli::Scope::Machine; }, "For all programs (HKLM); the default when elevated");
    machine->excludes(user);
    return command;
}

int dispatch(const std::vector<std::string>& arguments) {
    CLI::App app("Vulkan synchronization diagnostics", "fencepost");
    app.set_version_flag("--version", "fencepost " FENCEPOST_VERSION);
    app.require_subcommand(0, 1);
    app.allow_windows_style_options(false);  // "/logs/a.jsonl" is a path

    cli::RunOptions run_options;
    run_options.report.source_access = cli::SourceAccess::Anywhere;  // its log is its own
    CLI::App& run = *app.add_subcommand("run", "Run an application and its children under the layer");
    run.add_option("APP", run_options.command, "The application and its arguments, after --")->type_name("");
    run.positionals_at_end();
    run.footer(
        "Exit status: 66 for a finding, 67 if the layer never loaded, 124 for a timeout, otherwise the application's "
        "own.");
    const std::string fail_on = lower_case(cli::variable(environment_name("fail_on")).value_or(""));
    add_report_options(run, run_options.report, fail_on == "warning" ? "warning" : "error");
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
        ->check(unless_directory);

    std::string rule;
    bool markdown = false;
    CLI::App& explain = *app.add_subcommand("explain", "Explain a rule, or list the rules");
    explain.add_option("RULE", rule, "A rule id, a family or a VUID")->type_name("");
    explain.add_flag("--markdown", markdown, "Print all the rules as Markdown");

    const std::optional<cli::Registrar> registrar = cli::registrar();
    std::optional<cli::Scope> scope;
    const CLI::App* add = nullptr;
    const CLI::App* remove = nullptr;
    if (registrar) {
        add = add_registry_command(app, "register", "List the layer in the registry, for programs and vkconfig", scope);
        remove = add_registry_command(app, "unregister", "Take every copy of the layer out of the registry", scope);
    }

    // The application's arguments bypass the parser, which would take "[a,b]" for a list.
    const auto end = arguments.end();
    const bool is_run = arguments.size() > 1 && arguments[1] == "run";
    const auto dashes = is_run ? std::find(arguments.begin(), end, "--") : end;
    std::vector<const char*> parsed;
    for (auto each = arguments.begin(); each != dashes; ++each) parsed.push_back(each->c_str());
    try {
        app.parse(static_cast<int>(parsed.size()), parsed.data());
    } catch (const CLI::ParseError& error) {
        std::ostringstream text;
        const bool asked_for = app.exit(error, text, text) == 0;
        cli::write_text(asked_for ? stdout : stderr, text.str());
        return asked_for ? 0 : kUsageStatus;
    }

    if (run.parsed()) {
        std::vector<std::string>& command = run_options.command;
        if (dashes != end) command.insert(command.end(), command.empty() ? dashes + 1 : dashes, end);
        if (command.empty()) throw std::runtime_error("no application to run. Use: fencepost run [options] -- APP ...");
        if (run.count("--fail-on") > 0)
            run_options.settings["fail_on"] = run_options.report.fail_on == Severity::Warning ? "warning" : "error";
        return cli::run_application(run_options);
    }
    if (report.parsed()) {
        std::vector<std::string> files;
        for (const std::string& log : logs) {
            for (std::string& file : cli::expand_wildcards(log)) files.push_back(std::move(file));
        }
        return cli::report_logs(files, report_options);
    }
    if (registrar && add->parsed()) {
        registrar->add(cli::find_layer(), scope);
        return 0;
    }
    if (registrar && remove->parsed()) {
        registrar->remove(scope);
        return 0;
    }
    if (explain.parsed()) {
        cli::write_file("-", markdown ? cli::rules_as_markdown() : cli::explain(rule));
        return 0;
    }
    cli::write_text(stderr, app.help());
    return kUsageStatus;
}

}  // namespace

int main(int argc, char** argv) try {
    std::ios::sync_with_stdio(false);
    cli::use_binary_streams();
    return dispatch(cli::program_arguments(argc, argv));
} catch (const std::exception& error) {
    cli::tell(error.what());
    return kUsageStatus;
}
