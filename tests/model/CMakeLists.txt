set(under_test api/access_type.cpp api/region_map.cpp api/stages.cpp memory/history.cpp memory/tracker.cpp
    order/schedule.cpp order/stage_order.cpp platform/lock.cpp record/recording.cpp record/summary.cpp)
list(TRANSFORM under_test PREPEND ${PROJECT_SOURCE_DIR}/layer/)

add_executable(fencepost_model_tests region_test.cpp schedule_test.cpp stage_order_test.cpp tracker_test.cpp
    ${under_test})
set_target_properties(fencepost_model_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Optimizing would take longer than the tests do.
target_compile_options(fencepost_model_tests PRIVATE -O0)
target_link_libraries(fencepost_model_tests PRIVATE fencepost_model_headers GTest::gtest_main)
gtest_discover_tests(fencepost_model_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)
