find_package(CLI11 REQUIRED)
find_package(glfw3 REQUIRED)
find_package(glm REQUIRED)
find_path(FENCEPOST_STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)
find_library(FENCEPOST_STB_LIBRARY stb REQUIRED)
add_library(stb UNKNOWN IMPORTED GLOBAL)
set_target_properties(stb PROPERTIES
    IMPORTED_LOCATION ${FENCEPOST_STB_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${FENCEPOST_STB_INCLUDE_DIR})
find_program(GLSLANG_VALIDATOR glslangValidator REQUIRED)

# A shader becomes a header with one array: shaders/sky.frag.h defines sky_frag. Further arguments go to the compiler.
function(add_shader name source)
    string(MAKE_C_IDENTIFIER ${name} array)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/shaders/${name}.h)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${GLSLANG_VALIDATOR} --quiet --target-env vulkan1.2 ${ARGN} --vn ${array} -o ${header} shaders/${source}
        DEPENDS shaders/${source} shaders/common.glsl shaders/confetti.glsl shaders/object.glsl
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        VERBATIM)
    set(shader_headers ${shader_headers} ${header} PARENT_SCOPE)
endfunction()

foreach(shader confetti.frag confetti.vert cull.comp drift.comp object.frag object.vert screen.vert shadow.vert sky.frag
        tone_map.frag)
    add_shader(${shader} ${shader})
endforeach()
add_shader(object_constant_indices.frag object.frag -DCONSTANT_INDICES)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shaders)

add_custom_target(fencepost_renderer_shaders DEPENDS ${shader_headers})

add_executable(fencepost-renderer
    benchmark.cpp
    main.cpp
    renderer.cpp
    window.cpp
    breaks/barrier_breaks.cpp
    breaks/breaks.cpp
    breaks/event_breaks.cpp
    breaks/host_breaks.cpp
    breaks/queue_breaks.cpp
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
    CLI11::CLI11 glfw glm::glm stb Threads::Threads Vulkan::Vulkan)

fencepost_windows_program(fencepost-renderer)
install(TARGETS fencepost-renderer RUNTIME DESTINATION bin)

if(WIN32)
    target_sources(fencepost-renderer PRIVATE platform/windows/system.cpp)
    # The macros of windows.h must not reach the other files.
    set_source_files_properties(platform/windows/system.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_libraries(fencepost-renderer PRIVATE synchronization)
    # Its source lines are in there.
    install(FILES $<TARGET_FILE_DIR:fencepost-renderer>/fencepost-renderer.pdb DESTINATION bin)
else()
    target_sources(fencepost-renderer PRIVATE platform/linux/system.cpp)
endif()
