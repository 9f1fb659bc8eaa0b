add_executable(windowed_app WIN32 sample_app.cpp)
target_include_directories(windowed_app PRIVATE ${PROJECT_SOURCE_DIR}/layer)
target_compile_options(windowed_app PRIVATE -O0 -g)
target_link_libraries(windowed_app PRIVATE Vulkan::Vulkan)

add_executable(puppet windows/puppet.cpp)
target_link_libraries(puppet PRIVATE fencepost_cli)
set_target_properties(puppet windowed_app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# With this loader the programs here find the simulated GPU. Installed ones get the loader that users have.
file(COPY ${CMAKE_FIND_ROOT_PATH}/loader/trusting/vulkan-1.dll DESTINATION ${CMAKE_CURRENT_BINARY_DIR})

foreach(topic run settings report released stacks foreign_logs)
    add_cli_test(${topic} test_${topic})
endforeach()
foreach(topic run registry zip)
    add_cli_test(windows.${topic} windows.test_${topic})
endforeach()
add_cli_test(windows.killed_run windows.test_registry.ElevatedRun.test_it_leaves_nothing_when_its_job_is_terminated)
set_property(TEST cli.windows.zip cli.windows.killed_run cli.foreign_logs APPEND PROPERTY LABELS quick)

# Every run under Wine is elevated, and so changes the registry that others examine.
get_property(tests DIRECTORY PROPERTY TESTS)
list(REMOVE_ITEM tests cli.settings cli.foreign_logs)
set_tests_properties(${tests} PROPERTIES RESOURCE_LOCK registry)

foreach(topic html pictures packages)
    add_test(NAME cli.${topic} COMMAND ${CMAKE_COMMAND} -E echo
        "Skipped: the Linux build tests the pages, which no system changes, and its own packages. See cli.windows.zip.")
    set_tests_properties(cli.${topic} PROPERTIES LABELS cli SKIP_REGULAR_EXPRESSION "Skipped")
endforeach()
