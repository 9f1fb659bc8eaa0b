find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)
find_package(glm REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)

# Each shader becomes a header with one array: shaders/sky.vert.h defines sky_vert.
foreach(shader confetti.frag confetti.vert cull.comp drift.comp object.frag object.vert shadow.vert sky.frag sky.vert)
    string(MAKE_C_IDENTIFIER ${shader} array)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/shaders/${shader}.h)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${GLSLANG_VALIDATOR} --quiet --target-env vulkan1.1 --vn ${array} -o ${header} shaders/${shader}
        DEPENDS shaders/${shader} shaders/common.glsl shaders/confetti.glsl
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        VERBATIM)
    list(APPEND shader_headers ${header})
endforeach()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shaders)

add_custom_target(fencepost_renderer_shaders DEPENDS ${shader_headers})

add_executable(fencepost-renderer
    benchmark.cpp
    breaks.cpp
    main.cpp
    renderer.cpp
    window.cpp
    frame/frame.cpp
    gpu/device.cpp
    gpu/events.cpp
    gpu/resources.cpp
    gpu/swapchain.cpp
    passes/assets.cpp
    passes/cull_pass.cpp
    passes/graphics_passes.cpp
    passes/pipelines.cpp
    passes/worker_share.cpp
    scene/procedural.cpp
    scene/scene.cpp
    threads/submit_thread.cpp
    threads/upload_thread.cpp
    options.cpp)
add_dependencies(fencepost-renderer fencepost_renderer_shaders)
target_include_directories(fencepost-renderer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fencepost-renderer SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fencepost-renderer PRIVATE GLM_FORCE_DEPTH_ZERO_TO_ONE GLFW_INCLUDE_VULKAN)
# The layer names a call by its return address. That needs line tables, and a call that stays a call.
target_compile_options(fencepost-renderer PRIVATE -g -fno-optimize-sibling-calls
    $<$<CXX_COMPILER_ID:Clang>:-gdwarf-aranges>)
# Compile time matters more than speed in the option parser, and under a sanitizer.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(FENCEPOST_SANITIZE)
    target_compile_options(fencepost-renderer PRIVATE -O1)
endif()
target_link_libraries(fencepost-renderer PRIVATE
    CLI11::CLI11 glfw glm::glm PkgConfig::stb Threads::Threads Vulkan::Vulkan)

install(TARGETS fencepost-renderer RUNTIME DESTINATION bin)
