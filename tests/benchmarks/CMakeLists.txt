find_package(benchmark REQUIRED)

add_executable(benchmarks host_families.cpp main.cpp measure.cpp recording_families.cpp table.cpp)
target_link_libraries(benchmarks PRIVATE fencepost_app benchmark::benchmark ${CMAKE_DL_LIBS})

# Times nothing: every workload is a legal program, and the run fails on any finding.
add_test(NAME Benchmarks.AreSilentUnderTheLayer COMMAND benchmarks --quick --repetitions 1 --layers fencepost)
set_tests_properties(Benchmarks.AreSilentUnderTheLayer PROPERTIES TIMEOUT 300 LABELS legal)
