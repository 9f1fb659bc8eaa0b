find_package(nlohmann_json REQUIRED)

# The programs, the oracle and the generator: no Vulkan call.
add_library(barrier_oracle_model STATIC
    describe.cpp generator.cpp graph.cpp masks.cpp oracle.cpp program.cpp random_work.cpp shrink.cpp synchronize.cpp
    validity.cpp weaken.cpp)
target_include_directories(barrier_oracle_model PUBLIC ${PROJECT_SOURCE_DIR}/tests ${Vulkan_INCLUDE_DIRS})

add_executable(barrier_oracle_tests oracle_test.cpp)
target_link_libraries(barrier_oracle_tests PRIVATE barrier_oracle_model GTest::gtest_main)
target_compile_options(barrier_oracle_tests PRIVATE -O0)
gtest_discover_tests(barrier_oracle_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 60)

add_executable(barrier_oracle
    advice.cpp comparison.cpp fixes.cpp main.cpp mix.cpp objects.cpp pass_objects.cpp recorder.cpp runner.cpp
    submission.cpp)
target_link_libraries(barrier_oracle PRIVATE barrier_oracle_model fencepost_app nlohmann_json::nlohmann_json)
fencepost_test_shaders(barrier_oracle ${CMAKE_CURRENT_SOURCE_DIR}/shaders)

if(FENCEPOST_SANITIZE)
    set(programs 2000)
endif()
foreach(seed 1070592 1349628 1720324 1819888)
    add_test(NAME BarrierOracle.AStoreFollowsThePassesOwnUses/${seed} COMMAND barrier_oracle 1 ${seed})
endforeach()
foreach(seed 301982 310434 314910)
    add_test(NAME BarrierOracle.AdviceTakesNoLeniency/${seed} COMMAND barrier_oracle --advice 1 ${seed})
endforeach()
add_test(NAME BarrierOracle.LayerAgreesAndFixesWork COMMAND barrier_oracle ${programs})
set_tests_properties(BarrierOracle.LayerAgreesAndFixesWork PROPERTIES TIMEOUT 300)
add_test(NAME BarrierOracle.AdviceIsSafe COMMAND barrier_oracle --advice 200)
set_tests_properties(BarrierOracle.AdviceIsSafe PROPERTIES TIMEOUT 300)
