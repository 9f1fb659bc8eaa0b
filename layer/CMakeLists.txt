include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_file(FENCEPOST_VK_XML vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
find_path(FENCEPOST_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB generator CONFIGURE_DEPENDS generator/*.py generator/*.xml)
file(GLOB hook_files CONFIGURE_DEPENDS hooks/*)
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp threads/*.cpp objects/*.cpp record/*.cpp order/*.cpp memory/*.cpp rules/*.cpp
    engine/*.cpp hooks/*.cpp)
set(generated tables.h tables.cpp handlers.h hook_table.cpp recording_hooks.cpp other_hooks.cpp)
list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/generated/)

add_custom_command(OUTPUT generated.stamp BYPRODUCTS ${generated}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
        --registry ${FENCEPOST_VK_XML} ${CMAKE_CURRENT_SOURCE_DIR}/generator/newer.xml
        --hooks ${CMAKE_CURRENT_SOURCE_DIR}/hooks --output ${CMAKE_CURRENT_BINARY_DIR}/generated
    COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
    DEPENDS ${generator} ${hook_files} ${FENCEPOST_VK_XML}
    COMMENT "Generating hooks from vk.xml"
    VERBATIM)
add_custom_target(fencepost_generated DEPENDS generated.stamp)

# For unit tests of the model, which compile the few files that they need.
add_library(fencepost_model_headers INTERFACE)
target_include_directories(fencepost_model_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fencepost_model_headers INTERFACE Vulkan::Headers)
add_dependencies(fencepost_model_headers fencepost_generated)

add_library(VkLayer_fencepost MODULE ${sources} ${generated}
    platform/call_stack.cpp platform/page_faults.cpp platform/stack.cpp platform/stack_cache.cpp
    platform/thread.cpp platform/tsan.cpp)
set_target_properties(VkLayer_fencepost PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(VkLayer_fencepost SYSTEM PRIVATE ${FENCEPOST_XXHASH_INCLUDE_DIR})
target_compile_definitions(VkLayer_fencepost PRIVATE FENCEPOST_VERSION="${PROJECT_VERSION}")
if(FENCEPOST_SANITIZE)
    target_compile_definitions(VkLayer_fencepost PRIVATE FENCEPOST_INSTRUMENTED)
endif()
find_package(fmt REQUIRED)
target_link_libraries(VkLayer_fencepost PRIVATE fencepost_model_headers fencepost_report fencepost_settings
    fmt::fmt-header-only fencepost_shaders Threads::Threads)

# One export keeps the libraries inside from meeting the application's own copies. With nodelete, threads that outlive
# the last instance still find their state. Binding a symbol lazily takes kilobytes of the caller's stack, and can take
# the dynamic linker's lock.
target_link_options(VkLayer_fencepost PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete,-z,now LINKER:--gc-sections)

target_precompile_headers(VkLayer_fencepost PRIVATE <algorithm> <atomic> <chrono> <deque> <functional> <map> <memory>
    <mutex> <optional> <span> <string> <vector> <bitset> <vulkan/vulkan_core.h>)

add_dependencies(VkLayer_fencepost fencepost_manifest)
install(TARGETS VkLayer_fencepost LIBRARY DESTINATION lib)
