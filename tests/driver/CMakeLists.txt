# Every command that the headers declare gets an entry point, so the driver keeps up with any SDK.
foreach(header core win32)
    set(header ${Vulkan_INCLUDE_DIRS}/vulkan/vulkan_${header}.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} declared REGEX "VKAPI_CALL vk")
    list(APPEND commands ${declared})
endforeach()
list(TRANSFORM commands REPLACE ".*VKAPI_CALL (vk[A-Za-z0-9]+).*" "ENTRY(\\1, PFN_\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT command_list.inc CONTENT "${commands}\n")

add_library(fencepost_simulated_gpu SHARED
    call.cpp entry_points.cpp execution.cpp memory.cpp null_device.cpp objects.cpp physical_device.cpp queues.cpp
    recording.cpp swapchain.cpp sync.cpp win32.cpp platform/${FENCEPOST_SYSTEM}/system.cpp)
target_include_directories(fencepost_simulated_gpu
    PUBLIC ${PROJECT_SOURCE_DIR}/tests ${Vulkan_INCLUDE_DIRS}
    PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fencepost_simulated_gpu PRIVATE Threads::Threads)
target_link_options(fencepost_simulated_gpu PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
# Higher levels only slow the build: the code that benchmarks run is trivial.
target_compile_options(fencepost_simulated_gpu PRIVATE -O1)
set_source_files_properties(entry_points.cpp null_device.cpp platform/${FENCEPOST_SYSTEM}/system.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(fencepost_simulated_gpu PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(FENCEPOST_GPU_MANIFEST ${PROJECT_BINARY_DIR}/share/vulkan/icd.d/fencepost_simulated_gpu.json
    CACHE INTERNAL "Manifest of the simulated GPU, for VK_DRIVER_FILES")
set(library $<TARGET_FILE:fencepost_simulated_gpu>)
if(WIN32)
    set(library [[..\\..\\..\\bin\\$<TARGET_FILE_NAME:fencepost_simulated_gpu>]])
endif()
file(GENERATE OUTPUT ${FENCEPOST_GPU_MANIFEST} CONTENT "{
    \"file_format_version\": \"1.0.0\",
    \"ICD\": {\"library_path\": \"${library}\", \"api_version\": \"1.3.239\"}
}
")
