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

# Adds the tests in this system's folder under platform/. On Windows those of Linux are listed as skipped, each with the
# reason that its file gives. A test checks that the program has all that the sources define.
function(fencepost_platform_tests target)
    fencepost_windows_program(${target})
    file(GLOB own CONFIGURE_DEPENDS platform/${FENCEPOST_SYSTEM}/*.cpp)
    target_sources(${target} PRIVATE ${own})
    if(WIN32)
        set_source_files_properties(${own} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
        file(GLOB sources CONFIGURE_DEPENDS platform/linux/*.cpp)
        set(skipped "#include <gtest/gtest.h>\n")
        foreach(source ${sources})
            set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
            file(READ ${source} text)
            string(REGEX MATCHALL "\n(SCENARIO|TEST|TEST_F)\\([A-Za-z0-9]+, [A-Za-z0-9]+" tests "${text}")
            if(NOT text MATCHES "// Not on Windows: ([^\n]+)" AND tests)
                message(SEND_ERROR "${source} needs a line that starts with \"// Not on Windows:\"")
            endif()
            set(reason "${CMAKE_MATCH_1}")
            foreach(test ${tests})
                string(REGEX REPLACE ".*\\((.*), (.*)" "\\1_\\2" name "${test}")
                string(APPEND skipped "TEST(OnlyOnLinux, ${name}) { GTEST_SKIP() << \"${reason}\"; }\n")
            endforeach()
        endforeach()
        file(CONFIGURE OUTPUT skipped.cpp CONTENT "${skipped}")
        target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/skipped.cpp)
    endif()
    add_test(NAME ${target}.none-dropped COMMAND python3 ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_list.py
        ${CMAKE_CURRENT_SOURCE_DIR} ${FENCEPOST_SYSTEM} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${target}>)
    set_tests_properties(${target}.none-dropped PROPERTIES LABELS quick)
endfunction()

# Processes start slowly under Wine and the sanitizers, so there one runs many tests. `name` is also their label.
function(fencepost_add_shards target name count filter)
    foreach(number RANGE 1 ${count})
        math(EXPR index "${number} - 1")
        set(test ${target}.${name}-${number})
        add_test(NAME ${test} COMMAND ${target} --gtest_filter=${filter})
        set_tests_properties(${test} PROPERTIES
            TIMEOUT 900 LABELS ${name} ENVIRONMENT "GTEST_TOTAL_SHARDS=${count};GTEST_SHARD_INDEX=${index}")
    endforeach()
endfunction()

add_library(fencepost_test_system STATIC platform/${FENCEPOST_SYSTEM}/fiber.cpp platform/${FENCEPOST_SYSTEM}/system.cpp)
target_include_directories(fencepost_test_system PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fencepost_test_system PRIVATE -O0 -g1)
target_link_libraries(fencepost_test_system PRIVATE ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:ntdll>)

# The Vulkan helpers, the log reader and the isolated environment: no GoogleTest.
add_library(fencepost_app STATIC
    app.cpp app_commands.cpp app_pipelines.cpp app_resources.cpp app_swapchain.cpp log.cpp sandbox.cpp)
target_link_libraries(fencepost_app
    PUBLIC fencepost_simulated_gpu fencepost_test_system Vulkan::Vulkan Threads::Threads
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
fencepost_windows_program(simulated_gpu_tests)
if(WIN32)
    # Under Wine a process counts as elevated, and only this build of the loader then heeds the environment.
    configure_file(${CMAKE_FIND_ROOT_PATH}/loader/trusting/vulkan-1.dll ${PROJECT_BINARY_DIR}/bin/vulkan-1.dll COPYONLY)
    fencepost_add_shards(simulated_gpu_tests quick 1 *)
else()
    gtest_discover_tests(simulated_gpu_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 60 LABELS legal)
endif()
