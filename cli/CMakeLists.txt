find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

file(READ html/report.css page_style)
file(READ html/report.js page_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/report.css html/report.js)
configure_file(html/page_assets.h.in page_assets.h @ONLY)

add_library(fencepost_cli STATIC
    explain.cpp layer_location.cpp log_reader.cpp logged_paths.cpp merged_log.cpp report_command.cpp run_command.cpp
    sarif_report.cpp source_tree.cpp symbol_files.cpp
    html/drawing.cpp html/finding_card.cpp html/html_report.cpp html/lane_layout.cpp
    html/lane_picture.cpp html/overview.cpp html/picture_text.cpp html/rule_shapes.cpp html/stage_picture.cpp)
target_include_directories(fencepost_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fencepost_cli PUBLIC FENCEPOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(fencepost_cli PUBLIC fencepost_settings
    PRIVATE fencepost_report fmt::fmt-header-only nlohmann_json::nlohmann_json)

add_executable(fencepost main.cpp)
target_link_libraries(fencepost PRIVATE fencepost_cli CLI11::CLI11)
fencepost_windows_program(fencepost)
install(TARGETS fencepost RUNTIME DESTINATION bin)

if(WIN32)
    set(system_sources child_process.cpp command_line.cpp exit_status.cpp host.cpp layer_registry.cpp loader.cpp
        output_relay.cpp registered_manifest.cpp run_guard.cpp run_lease.cpp)
    list(TRANSFORM system_sources PREPEND platform/windows/)
    # The macros of windows.h must not reach the other files.
    set_source_files_properties(${system_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_sources(fencepost_cli PRIVATE ${system_sources})
    target_link_libraries(fencepost_cli PRIVATE advapi32 ole32 shell32 user32 uuid)

    add_executable(fencepost-guard platform/windows/guard_main.cpp)
    target_link_libraries(fencepost-guard PRIVATE fencepost_cli)
    fencepost_windows_program(fencepost-guard)
    add_dependencies(fencepost fencepost-guard)
    install(TARGETS fencepost-guard RUNTIME DESTINATION bin)
else()
    target_sources(fencepost_cli PRIVATE platform/linux/child_process.cpp platform/linux/host.cpp platform/linux/loader.cpp)
endif()
