find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_executable(fencepost_sample_app sample_app.cpp)
set_target_properties(fencepost_sample_app PROPERTIES
    OUTPUT_NAME sample_app RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(fencepost_sample_app PRIVATE ${PROJECT_SOURCE_DIR}/layer)
target_compile_options(fencepost_sample_app PRIVATE -O0 -g)
target_link_libraries(fencepost_sample_app PRIVATE Vulkan::Vulkan)
target_link_options(fencepost_sample_app PRIVATE LINKER:--build-id)
fencepost_windows_program(fencepost_sample_app)

foreach(level O0 O2)
    add_executable(fencepost_wrapped_app_${level} wrapped_app.cpp)
    set_target_properties(fencepost_wrapped_app_${level} PROPERTIES
        OUTPUT_NAME wrapped_app_${level} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_options(fencepost_wrapped_app_${level} PRIVATE -${level} -g1)
    target_link_libraries(fencepost_wrapped_app_${level} PRIVATE Vulkan::Vulkan)
endforeach()

set(environment FENCEPOST_BUILD_DIR=${PROJECT_BINARY_DIR} FENCEPOST_CMAKE=${CMAKE_COMMAND}
    FENCEPOST_SANITIZE=${FENCEPOST_SANITIZE} FENCEPOST_WINE=${CMAKE_CROSSCOMPILING_EMULATOR})

# `tests` is a module, class or method, as unittest names it.
function(add_cli_test name tests)
    add_test(NAME cli.${name} COMMAND ${Python3_EXECUTABLE} -B -m unittest -v ${tests}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli.${name} PROPERTIES TIMEOUT 600 LABELS cli ENVIRONMENT "${environment}"
        SKIP_REGULAR_EXPRESSION "skipped 'needs chromium'")
endfunction()

if(WIN32)
    include(windows/Tests.cmake)
    return()
endif()

set(topics run settings report released stacks foreign_logs)
if(NOT FENCEPOST_SANITIZE)
    # These spend their time in Chromium and CPack, where a sanitizer has nothing to find.
    list(APPEND topics html pictures packages)
endif()
foreach(topic ${topics})
    add_cli_test(${topic} test_${topic})
    if(topic MATCHES "run|html|pictures|packages")
        set_property(TEST cli.${topic} APPEND PROPERTY LABELS slow)
    endif()
endforeach()
