find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

file(READ html/report.css page_style)
file(READ html/report.js page_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/report.css html/report.js)
configure_file(html/page_assets.h.in page_assets.h @ONLY)

add_library(fencepost_cli STATIC
    child_process.cpp explain.cpp log_reader.cpp merged_log.cpp report_command.cpp run_command.cpp sarif_report.cpp
    source_tree.cpp symbol_files.cpp
    html/drawing.cpp html/finding_card.cpp html/html_report.cpp html/lane_layout.cpp
    html/lane_picture.cpp html/overview.cpp html/picture_text.cpp html/rule_shapes.cpp html/stage_picture.cpp)
target_include_directories(fencepost_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fencepost_cli PUBLIC FENCEPOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(fencepost_cli PUBLIC fencepost_settings
    PRIVATE fencepost_report fmt::fmt-header-only nlohmann_json::nlohmann_json)

add_executable(fencepost main.cpp)
target_link_libraries(fencepost PRIVATE fencepost_cli CLI11::CLI11)
# Optimizing the argument parser would take longer than it could ever save.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS fencepost RUNTIME DESTINATION bin)
