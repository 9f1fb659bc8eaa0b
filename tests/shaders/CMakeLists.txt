find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)
find_program(FENCEPOST_SPIRV_AS spirv-as REQUIRED)
find_program(FENCEPOST_SPIRV_OPT spirv-opt REQUIRED)

add_library(fencepost_shader_test_support STATIC compiler.cpp generator.cpp sites.cpp)
target_link_libraries(fencepost_shader_test_support PUBLIC fencepost_shaders GTest::gtest_main Threads::Threads)
target_compile_options(fencepost_shader_test_support PUBLIC -O0)
target_compile_definitions(fencepost_shader_test_support PRIVATE
    FENCEPOST_GLSLANG="${GLSLANG_VALIDATOR}"
    FENCEPOST_SPIRV_AS="${FENCEPOST_SPIRV_AS}"
    FENCEPOST_SPIRV_OPT="${FENCEPOST_SPIRV_OPT}")

add_executable(shader_tests buffer_test.cpp control_test.cpp reader_test.cpp resource_test.cpp)
target_link_libraries(shader_tests PRIVATE fencepost_shader_test_support)
gtest_discover_tests(shader_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)

add_executable(shader_fuzz_test fuzz_test.cpp)
target_link_libraries(shader_fuzz_test PRIVATE fencepost_shader_test_support)
gtest_discover_tests(shader_fuzz_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 120)

add_executable(shader_property_test lavapipe.cpp property_test.cpp)
target_link_libraries(shader_property_test PRIVATE fencepost_shader_test_support Vulkan::Vulkan)
gtest_discover_tests(shader_property_test DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS slow TIMEOUT 300 ENVIRONMENT MESA_SHADER_CACHE_DISABLE=true)
