# Apart from the scenarios because it replaces operator new.
add_executable(robustness call_fuzz.cpp crowds.cpp faults.cpp fibers.cpp neighbours.cpp null_pointers.cpp
    process_life.cpp trapped_stacks.cpp)
target_link_libraries(robustness PRIVATE fencepost_harness GTest::gtest_main ${CMAKE_DL_LIBS})
fencepost_platform_tests(robustness)

if(WIN32)
    set(quick Fiber*:Exceptions.*:DllMain.*:ExitProcess*:FreeLibrary.*)
    fencepost_add_shards(robustness quick 1 ${quick})
    fencepost_add_shards(robustness rest 2 -${quick})
else()
    set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
    gtest_discover_tests(robustness TEST_FILTER "*Slow.*" ${discovery} PROPERTIES TIMEOUT 600 LABELS slow)
    gtest_discover_tests(robustness TEST_FILTER "-*Slow.*" ${discovery} PROPERTIES TIMEOUT 120)
endif()

find_file(FENCEPOST_KHRONOS_MANIFEST VkLayer_khronos_validation.json PATHS /usr/share/vulkan/explicit_layer.d)
target_compile_definitions(robustness PRIVATE
    FENCEPOST_KHRONOS_MANIFEST="${FENCEPOST_KHRONOS_MANIFEST}" FENCEPOST_MANIFEST_DIR="${FENCEPOST_MANIFEST_DIR}")

# The plugin's constructor calls back into the program.
add_library(robustness_plugin MODULE plugin.cpp)
set_target_properties(robustness_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(robustness robustness_plugin)

add_library(robustness_wrapping_layer MODULE wrapping_layer.cpp)
set_target_properties(robustness_wrapping_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(robustness_wrapping_layer PRIVATE Vulkan::Headers)
add_dependencies(robustness robustness_wrapping_layer)

target_compile_definitions(robustness PRIVATE
    FENCEPOST_PLUGIN="$<TARGET_FILE:robustness_plugin>"
    FENCEPOST_WRAPPING_LAYER="$<TARGET_FILE:robustness_wrapping_layer>")
