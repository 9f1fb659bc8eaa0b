find_package(benchmark REQUIRED)

add_executable(benchmarks
    compute_frames.cpp frame_ring.cpp graphics_frames.cpp host_families.cpp main.cpp measure.cpp pipelines.cpp
    recording_families.cpp resources.cpp table.cpp)
target_link_libraries(benchmarks PRIVATE fencepost_app benchmark::benchmark ${CMAKE_DL_LIBS})

# The shaders are compiled in, so that the program can be carried to another machine.
target_include_directories(benchmarks PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
foreach(source ${shaders})
    cmake_path(GET source FILENAME name)
    set(words ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
    add_custom_command(OUTPUT ${words} DEPENDS ${source}
        COMMAND ${GLSLANG_VALIDATOR} --quiet --target-env vulkan1.2 -x -o ${words} ${source})
    list(APPEND compiled_shaders ${words})
endforeach()
add_custom_target(fencepost_benchmark_shaders DEPENDS ${compiled_shaders})
add_dependencies(benchmarks fencepost_benchmark_shaders)

# Times nothing: every workload is a legal program, and the run fails on any finding.
add_test(NAME Benchmarks.AreSilentUnderTheLayer COMMAND benchmarks --quick --layers fencepost)
set_tests_properties(Benchmarks.AreSilentUnderTheLayer PROPERTIES TIMEOUT 300 LABELS legal)
