include(${PROJECT_SOURCE_DIR}/cmake/LayerFolder.cmake)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_file(FENCEPOST_VK_XML vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
find_path(FENCEPOST_SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)
find_path(FENCEPOST_SPIRV_HEADERS_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
find_path(FENCEPOST_SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h REQUIRED)
find_path(FENCEPOST_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(FENCEPOST_SPIRV_TOOLS NAMES libSPIRV-Tools.a SPIRV-Tools REQUIRED)

file(GLOB generator CONFIGURE_DEPENDS generator/*.py generator/*.xml)
file(GLOB hook_files CONFIGURE_DEPENDS hooks/*)
set(generated_tables tables.h tables.cpp)
set(generated_hooks handlers.h hook_table.cpp recording_hooks.cpp other_hooks.cpp)
list(TRANSFORM generated_tables PREPEND ${CMAKE_CURRENT_BINARY_DIR}/generated/)
list(TRANSFORM generated_hooks PREPEND ${CMAKE_CURRENT_BINARY_DIR}/generated/)

add_custom_command(OUTPUT generated.stamp BYPRODUCTS ${generated_tables} ${generated_hooks}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
        --registry ${FENCEPOST_VK_XML} ${CMAKE_CURRENT_SOURCE_DIR}/generator/newer.xml
        --hooks ${CMAKE_CURRENT_SOURCE_DIR}/hooks --output ${CMAKE_CURRENT_BINARY_DIR}/generated
    COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
    DEPENDS ${generator} ${hook_files} ${FENCEPOST_VK_XML}
    COMMENT "Generating hooks from vk.xml"
    VERBATIM)
add_custom_target(fencepost_generated DEPENDS generated.stamp)

add_library(fencepost_layer_headers INTERFACE)
target_include_directories(fencepost_layer_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fencepost_layer_headers INTERFACE Vulkan::Headers Threads::Threads)

add_library(fencepost_layer_options INTERFACE)
target_include_directories(fencepost_layer_options SYSTEM INTERFACE ${FENCEPOST_XXHASH_INCLUDE_DIR})
target_compile_definitions(fencepost_layer_options INTERFACE FENCEPOST_VERSION="${PROJECT_VERSION}")
# GCC clears and copies small structs with string instructions, which take longer to start than the rest of a hook.
# It also takes what follows the comparison of two regions for cold code, and optimizes it for size.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_BUILD_TYPE MATCHES Rel)
    target_compile_options(fencepost_layer_options INTERFACE
        -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign -mmemcpy-strategy=libcall:-1:noalign
        --param=hot-bb-frequency-fraction=10000000)
endif()
target_link_libraries(fencepost_layer_options INTERFACE fmt::fmt-header-only)

fencepost_add_folder(platform)
fencepost_add_folder(findings platform)
fencepost_add_folder(settings findings)
fencepost_add_folder(report settings)
fencepost_add_folder(api platform)
fencepost_add_folder(shaders api)
fencepost_add_folder(threads api)
fencepost_add_folder(objects shaders threads)
fencepost_add_folder(record objects)
fencepost_add_folder(order record)
fencepost_add_folder(device order settings)
fencepost_add_folder(memory device)
fencepost_add_folder(rules memory report)
fencepost_add_folder(advice rules)
fencepost_add_folder(engine advice)
fencepost_add_folder(hooks engine)

# The tool and the tests take only the files that they need.
set_target_properties(fencepost_platform PROPERTIES UNITY_BUILD OFF)
target_link_libraries(fencepost_platform PRIVATE ${CMAKE_DL_LIBS})
# Link-time optimization, which distributions turn on, would part its assembly from the code that calls it.
set_source_files_properties(platform/linux/stack_crossing.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
if(FENCEPOST_SANITIZE)
    target_compile_definitions(fencepost_platform PRIVATE FENCEPOST_INSTRUMENTED)
endif()

target_link_libraries(fencepost_findings PRIVATE nlohmann_json::nlohmann_json)

# spdlog's headers only: its package would link the shared fmt, and its library shares loggers with the application.
target_include_directories(fencepost_report SYSTEM PRIVATE ${FENCEPOST_SPDLOG_INCLUDE_DIR})
target_compile_definitions(fencepost_report PRIVATE SPDLOG_FMT_EXTERNAL SPDLOG_NO_THREAD_ID SPDLOG_NO_TLS SPDLOG_EOL="\\n")

target_sources(fencepost_api PRIVATE ${generated_tables})
set_source_files_properties(${generated_tables} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(fencepost_api fencepost_generated)

target_include_directories(fencepost_shaders SYSTEM PRIVATE
    ${FENCEPOST_SPIRV_HEADERS_INCLUDE_DIR} ${FENCEPOST_SPIRV_TOOLS_INCLUDE_DIR})
target_link_libraries(fencepost_shaders PRIVATE ${FENCEPOST_SPIRV_TOOLS})

set_target_properties(fencepost_device PROPERTIES LINKER_LANGUAGE CXX)

add_library(VkLayer_fencepost MODULE ${generated_hooks})
set_target_properties(VkLayer_fencepost PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)
target_link_libraries(VkLayer_fencepost PRIVATE fencepost_hooks fencepost_layer_options)

# One export keeps the libraries inside from meeting the application's own copies.
target_link_options(VkLayer_fencepost PRIVATE LINKER:--gc-sections LINKER:--undefined=vkNegotiateLoaderLayerInterfaceVersion)
if(WIN32)
    target_sources(VkLayer_fencepost PRIVATE exports.def)
    target_link_libraries(fencepost_platform PRIVATE ntdll synchronization)
    target_link_libraries(fencepost_report PRIVATE dbghelp)
    # For __try.
    set_source_files_properties(platform/windows/foreign_memory.cpp platform/windows/stack_crossing.cpp
        PROPERTIES COMPILE_OPTIONS -fms-extensions)
    # Keeps the macros of windows.h from the files beside it.
    set_source_files_properties(report/platform/windows/debug_info.cpp report/output.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    # With nodelete, threads that outlive the last instance still find their state. Binding a symbol lazily takes
    # kilobytes of the caller's stack, and can take the dynamic linker's lock.
    target_link_options(VkLayer_fencepost PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete,-z,now)
    find_path(FENCEPOST_LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
    target_include_directories(fencepost_report SYSTEM PRIVATE ${FENCEPOST_LIBDW_INCLUDE_DIR})
    find_library(FENCEPOST_VK_LAYER_UTILS VkLayer_utils)
    if(FENCEPOST_VK_LAYER_UTILS)
        target_compile_definitions(fencepost_platform PRIVATE FENCEPOST_HAS_VK_LAYER_UTILS)
        target_link_libraries(fencepost_platform PRIVATE ${FENCEPOST_VK_LAYER_UTILS})
    endif()
endif()

add_dependencies(VkLayer_fencepost fencepost_manifest)
install(TARGETS VkLayer_fencepost LIBRARY DESTINATION ${FENCEPOST_LAYER_DIR})
