find_package(X11 REQUIRED)

add_executable(renderer_tests renderer_tests.cpp renderer_run.cpp virtual_screen.cpp)
target_link_libraries(renderer_tests PRIVATE fencepost_app GTest::gtest_main stb X11::X11)
target_compile_definitions(renderer_tests PRIVATE
    FENCEPOST_RENDERER="$<TARGET_FILE:fencepost-renderer>"
    FENCEPOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(renderer_tests PRIVATE -O0)
add_dependencies(renderer_tests fencepost-renderer)

set(discovery TEST_PREFIX renderer. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(renderer_tests TEST_FILTER "*Legal.*" ${discovery} PROPERTIES TIMEOUT 180 LABELS legal)
gtest_discover_tests(renderer_tests TEST_FILTER "-*Legal.*" ${discovery} PROPERTIES TIMEOUT 180)
