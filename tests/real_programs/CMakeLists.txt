# A sanitized layer cannot be loaded into a program that is not.
if(FENCEPOST_SANITIZE)
    return()
endif()

function(add_real_program name true_findings)
    add_test(NAME RealPrograms.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:fencepost> ${true_findings} ${ARGN})
    set_tests_properties(RealPrograms.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 180 RESOURCE_LOCK display)
endfunction()

# vkcube 1.3.239 picks present semaphores and fences by frame, but uniform buffers by image.
add_real_program(Vkcube "semaphore.present-reuse|memory.host-write-in-flight" vkcube --c 100)
# Zink 22.3 transitions a swapchain image from TOP_OF_PIPE, which does not follow the wait for its acquire.
add_real_program(Glmark2OnZink barrier.write-after-read glmark2 --validate -b build -b texture -b shading -b bump)
