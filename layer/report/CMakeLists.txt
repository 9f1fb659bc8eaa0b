include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

find_package(nlohmann_json REQUIRED)
find_path(FENCEPOST_SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_path(FENCEPOST_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)

# The rule table and the formats, which the command-line tool shares with the layer.
fencepost_add_layer_library(fencepost_findings
    config_lines.cpp json_format.cpp rule_lookup.cpp rule_table.cpp strings.cpp text_format.cpp
    ../platform/log_file.cpp ../platform/process.cpp)
target_link_libraries(fencepost_findings PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

fencepost_add_layer_library(fencepost_report
    messengers.cpp output.cpp reporter.cpp suppressions.cpp tally.cpp
    ../platform/debug_info.cpp ../platform/symbols.cpp)
# spdlog's headers only: its package would link the shared fmt, and its library shares loggers with the application.
target_include_directories(fencepost_report SYSTEM PRIVATE ${FENCEPOST_SPDLOG_INCLUDE_DIR} ${FENCEPOST_LIBDW_INCLUDE_DIR})
target_compile_definitions(fencepost_report PRIVATE
    SPDLOG_FMT_EXTERNAL SPDLOG_NO_THREAD_ID FENCEPOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(fencepost_report PUBLIC fencepost_findings PRIVATE ${CMAKE_DL_LIBS})
