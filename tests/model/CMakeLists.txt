add_executable(fencepost_model_tests region_test.cpp schedule_test.cpp stage_order_test.cpp tracker_test.cpp)
set_target_properties(fencepost_model_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Optimizing would take longer than the tests do.
target_compile_options(fencepost_model_tests PRIVATE -O0)
target_link_libraries(fencepost_model_tests PRIVATE fencepost_memory GTest::gtest_main)
gtest_discover_tests(fencepost_model_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
