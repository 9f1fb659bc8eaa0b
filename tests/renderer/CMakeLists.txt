add_executable(renderer_tests renderer_tests.cpp renderer_run.cpp virtual_screen.cpp
    platform/${FENCEPOST_SYSTEM}/shell.cpp platform/${FENCEPOST_SYSTEM}/virtual_screen.cpp)
target_include_directories(renderer_tests PRIVATE .)
target_link_libraries(renderer_tests PRIVATE fencepost_app GTest::gtest_main stb)
target_compile_definitions(renderer_tests PRIVATE
    FENCEPOST_RENDERER="$<TARGET_FILE:fencepost-renderer>"
    FENCEPOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(renderer_tests PRIVATE -O0)
add_dependencies(renderer_tests fencepost-renderer)
fencepost_windows_program(renderer_tests)
if(WIN32)
    target_sources(renderer_tests PRIVATE platform/windows/stb_image.cpp)
    set_target_properties(renderer_tests PROPERTIES UNITY_BUILD OFF)
else()
    find_package(X11 REQUIRED)
    target_link_libraries(renderer_tests PRIVATE X11::X11)
endif()

set(discovery TEST_PREFIX renderer. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
# Under Wine the windows of all tests are on one desktop.
set(windowed "WindowLegal.*:AdviceLegal.NorInAWindow")
gtest_discover_tests(renderer_tests TEST_FILTER "${windowed}" ${discovery}
    PROPERTIES TIMEOUT 180 LABELS legal RESOURCE_LOCK desktop)
gtest_discover_tests(renderer_tests TEST_FILTER "*Legal.*-${windowed}" ${discovery} PROPERTIES TIMEOUT 180 LABELS legal)
gtest_discover_tests(renderer_tests TEST_FILTER "-*Legal.*" ${discovery} PROPERTIES TIMEOUT 180)
