file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(scenarios ${sources})
# The scripts of events have a vocabulary of their own.
file(GLOB event_scripts event_*.cpp)
set_source_files_properties(${event_scripts} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(scenarios PRIVATE fencepost_harness GTest::gtest_main)
fencepost_test_shaders(scenarios ${CMAKE_CURRENT_SOURCE_DIR}/shaders)
target_precompile_headers(scenarios PRIVATE ${PROJECT_SOURCE_DIR}/tests/harness/scenario.h)

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(scenarios TEST_FILTER "*Legal.*" ${discovery} PROPERTIES TIMEOUT 120 LABELS legal)
gtest_discover_tests(scenarios TEST_FILTER "*Slow.*" ${discovery} PROPERTIES TIMEOUT 600 LABELS slow)
gtest_discover_tests(scenarios TEST_FILTER "-*Legal.*:*Slow.*" ${discovery} PROPERTIES TIMEOUT 120)
