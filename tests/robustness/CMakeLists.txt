# Apart from the scenarios because it replaces operator new.
add_executable(robustness call_fuzz.cpp faults.cpp process_life.cpp scale.cpp)
target_link_libraries(robustness PRIVATE fencepost_harness GTest::gtest_main ${CMAKE_DL_LIBS})

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(robustness TEST_FILTER "*Slow.*" ${discovery} PROPERTIES TIMEOUT 600 LABELS slow)
gtest_discover_tests(robustness TEST_FILTER "-*Slow.*" ${discovery} PROPERTIES TIMEOUT 120)

find_file(FENCEPOST_KHRONOS_MANIFEST VkLayer_khronos_validation.json PATHS /usr/share/vulkan/explicit_layer.d)
target_compile_definitions(robustness PRIVATE
    FENCEPOST_KHRONOS_MANIFEST="${FENCEPOST_KHRONOS_MANIFEST}" FENCEPOST_MANIFEST_DIR="${FENCEPOST_MANIFEST_DIR}")
