foreach(plugin symbols_plugin symbols_layer)
    add_library(fencepost_${plugin} MODULE symbols_plugin.cpp)
    set_target_properties(fencepost_${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_options(fencepost_${plugin} PRIVATE -g2 -O2)
endforeach()
target_compile_definitions(fencepost_symbols_layer PRIVATE ACT_AS_LAYER)

add_executable(fencepost_unit_tests
    formats_test.cpp
    fuzz_test.cpp
    layer_stack_test.cpp
    merged_log_test.cpp
    provoker_test.cpp
    reporter_test.cpp
    settings_test.cpp
    stack_test.cpp ../../layer/platform/stack_cache.cpp
    stall_timer_test.cpp
    suppressions_test.cpp
    symbols_test.cpp
    tripwire_test.cpp)
set_target_properties(fencepost_unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The code under test is in the libraries; optimizing the tests would only slow the build.
target_compile_options(fencepost_unit_tests PRIVATE -O0)
set_source_files_properties(stack_test.cpp platform/linux/foreign_fiber_test.cpp ../../layer/platform/stack_cache.cpp
    PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(symbols_test.cpp PROPERTIES COMPILE_OPTIONS -g2)
# Wine's dbghelp leaves the scope out of an inlined function's name.
target_compile_definitions(fencepost_unit_tests PRIVATE
    FENCEPOST_INLINED_NAME="$<$<NOT:$<PLATFORM_ID:Windows>>:plugin::Pass::>record"
    FENCEPOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    FENCEPOST_UNIT_TESTS="$<TARGET_FILE:fencepost_unit_tests>"
    FENCEPOST_SYMBOLS_PLUGIN="$<TARGET_FILE:fencepost_symbols_plugin>"
    FENCEPOST_SYMBOLS_LAYER="$<TARGET_FILE:fencepost_symbols_layer>")
target_link_libraries(fencepost_unit_tests PRIVATE fencepost_cli fencepost_rules fencepost_test_system GTest::gtest_main)
add_dependencies(fencepost_unit_tests fencepost_symbols_plugin fencepost_symbols_layer)
fencepost_platform_tests(fencepost_unit_tests)
if(WIN32)
    # As on Linux. With the usual megabyte, no work would stay on its thread's stack.
    target_link_options(fencepost_unit_tests PRIVATE LINKER:--stack,8388608)
    fencepost_add_shards(fencepost_unit_tests quick 1 -Fuzz*:*Stalled*)
    fencepost_add_shards(fencepost_unit_tests rest 1 Fuzz*:*Stalled*)
else()
    gtest_discover_tests(fencepost_unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
endif()
