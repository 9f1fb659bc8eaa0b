add_executable(property_test executions.cpp generator.cpp main.cpp oracle.cpp program.cpp runner.cpp shrink.cpp)
target_link_libraries(property_test PRIVATE fencepost_app)
# Optimizing would merge the runner's call sites.
set_source_files_properties(runner.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(FENCEPOST_SANITIZE)
    set(programs 2000)
endif()
add_test(NAME Property.LayerAgreesWithOracle COMMAND property_test ${programs})
set_tests_properties(Property.LayerAgreesWithOracle PROPERTIES TIMEOUT 300)
