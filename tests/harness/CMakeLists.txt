find_package(nlohmann_json REQUIRED)
find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)
find_program(SPIRV_AS spirv-as REQUIRED)

# Compiles GLSL and SPIR-V assembly for App::shader, which finds it by its file name.
function(fencepost_test_shaders target directory)
    file(GLOB sources CONFIGURE_DEPENDS ${directory}/*)
    foreach(source ${sources})
        cmake_path(GET source FILENAME name)
        set(binary ${PROJECT_BINARY_DIR}/tests/shaders/${name}.spv)
        set(compiler ${GLSLANG_VALIDATOR} --quiet)
        if(name MATCHES "[.]spvasm$")
            set(compiler ${SPIRV_AS})
        endif()
        add_custom_command(OUTPUT ${binary} DEPENDS ${source}
            COMMAND ${compiler} --target-env vulkan1.2 -o ${binary} ${source})
        target_sources(${target} PRIVATE ${binary})
    endforeach()
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/shaders)

# The Vulkan helpers, the log reader and the isolated environment: no GoogleTest.
add_library(fencepost_app STATIC
    app.cpp app_commands.cpp app_pipelines.cpp app_resources.cpp app_swapchain.cpp log.cpp sandbox.cpp)
target_link_libraries(fencepost_app
    PUBLIC fencepost_simulated_gpu Vulkan::Vulkan Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(fencepost_app PRIVATE
    FENCEPOST_SHADER_DIR="${PROJECT_BINARY_DIR}/tests/shaders"
    FENCEPOST_GPU_MANIFEST="${FENCEPOST_GPU_MANIFEST}"
    FENCEPOST_MANIFEST_DIR="${FENCEPOST_MANIFEST_DIR}")
fencepost_test_shaders(fencepost_app ${CMAKE_CURRENT_SOURCE_DIR}/shaders)

add_library(fencepost_harness STATIC scenario.cpp)
target_link_libraries(fencepost_harness PUBLIC fencepost_app GTest::gtest)

# Reports give source lines, and tests check them. Optimizing would cost build time and merge call sites.
target_compile_options(fencepost_app PRIVATE -O0 -g1)
target_compile_options(fencepost_harness PUBLIC -O0 -g1)

add_dependencies(fencepost_app VkLayer_fencepost)

add_executable(simulated_gpu_tests ../driver/self_test.cpp)
target_link_libraries(simulated_gpu_tests PRIVATE fencepost_harness GTest::gtest_main)
gtest_discover_tests(simulated_gpu_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 60 LABELS legal)
