cmake_minimum_required(VERSION 3.22)
project(Fencepost VERSION 0.1.0 DESCRIPTION "Vulkan synchronization diagnostics" LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests, the simulated GPU and the benchmarks" ON)
option(FENCEPOST_IMPLICIT "Install the layer as an implicit layer, switched on by FENCEPOST_ENABLE=1" OFF)
option(CMAKE_UNITY_BUILD "Compile a folder's files together, which is several times faster" ON)
set(FENCEPOST_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Vulkan structs are meant to be initialized in part.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(FENCEPOST_SANITIZE)
    add_compile_options(-fsanitize=${FENCEPOST_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    # GCC reports values inside std::variant that instrumentation only makes look unset.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    add_link_options(-fsanitize=${FENCEPOST_SANITIZE})
endif()

include(cmake/Systems.cmake)

# The build tree has the layout of an installed one, so the tools find the layer the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FENCEPOST_LAYER_DIR})
set(FENCEPOST_MANIFEST_DIR ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d)

find_package(Vulkan REQUIRED)
find_package(Threads REQUIRED)

if(BUILD_TESTING)
    enable_testing()
    find_package(GTest REQUIRED)
    include(GoogleTest)
endif()

foreach(part layer manifest cli reference_renderer)
    add_subdirectory(${part})
endforeach()
if(BUILD_TESTING)
    set(parts driver harness unit scenarios robustness renderer cli)
    # These test Linux's own tools, or code that no system changes.
    if(NOT WIN32)
        list(APPEND parts model tsan_bridge real_programs property barrier_oracle benchmarks shaders)
    endif()
    foreach(part ${parts})
        add_subdirectory(tests/${part})
    endforeach()
endif()
include(cmake/Packaging.cmake)
