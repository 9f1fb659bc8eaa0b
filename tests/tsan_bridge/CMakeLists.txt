# The bridge serves an instrumented application under an ordinary layer, so a sanitized build has nothing to test.
if(FENCEPOST_SANITIZE)
    return()
endif()

include(CheckSourceRuns)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_source_runs(C "int main(void) { return 0; }" FENCEPOST_TSAN_RUNS)
if(NOT FENCEPOST_TSAN_RUNS)
    message(STATUS "Skipping the ThreadSanitizer bridge tests: programs built with -fsanitize=thread do not run here")
    return()
endif()

add_executable(tsan_application application.cpp)
target_compile_options(tsan_application PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(tsan_application PRIVATE -fsanitize=thread)
target_link_libraries(tsan_application PRIVATE fencepost_app)

function(add_bridge_test name)
    add_test(NAME TsanBridge.${name} COMMAND tsan_application ${ARGN})
    set_tests_properties(TsanBridge.${name} PROPERTIES TIMEOUT 60 ENVIRONMENT TSAN_OPTIONS=)
endfunction()

foreach(object pool queue set event recording)
    add_bridge_test(${object}/unlocked ${object} unlocked)
    set_tests_properties(TsanBridge.${object}/unlocked PROPERTIES
        PASS_REGULAR_EXPRESSION "WARNING: ThreadSanitizer: [^\n]*race.*second_user.*first_user")
    add_bridge_test(${object}/mutex ${object} mutex)
endforeach()
foreach(object readers reaper siblings descriptors recycled)
    add_bridge_test(${object}/unlocked ${object} unlocked)
endforeach()
