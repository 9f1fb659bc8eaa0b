include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

find_package(nlohmann_json REQUIRED)

# The rule table and the formats, which the command-line tool shares with the layer.
fencepost_add_layer_library(fencepost_findings
    config_lines.cpp identity.cpp json_format.cpp rule_lookup.cpp rule_table.cpp stack_frames.cpp strings.cpp
    text_format.cpp thread_names.cpp
    ../platform/log_file.cpp ../platform/process.cpp ../platform/unlogged_findings.cpp)
target_link_libraries(fencepost_findings PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
