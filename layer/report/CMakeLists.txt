include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

find_path(FENCEPOST_SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_path(FENCEPOST_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)

fencepost_add_layer_library(fencepost_report
    held_text.cpp messengers.cpp output.cpp reporter.cpp suppressions.cpp tally.cpp
    debug_info.cpp symbols.cpp ../platform/foreign_memory.cpp ../platform/layer_stack.cpp
    ../platform/modules.cpp ../platform/stack_walk.cpp ../platform/unwind_rule.cpp)
# spdlog's headers only: its package would link the shared fmt, and its library shares loggers with the application.
target_include_directories(fencepost_report SYSTEM PRIVATE ${FENCEPOST_SPDLOG_INCLUDE_DIR} ${FENCEPOST_LIBDW_INCLUDE_DIR})
target_compile_definitions(fencepost_report PRIVATE
    SPDLOG_FMT_EXTERNAL SPDLOG_NO_THREAD_ID SPDLOG_NO_TLS FENCEPOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(fencepost_report PUBLIC fencepost_findings PRIVATE ${CMAKE_DL_LIBS})
