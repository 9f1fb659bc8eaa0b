include_guard()

# A static library that goes into the layer and so must share no symbol with the application.
function(fencepost_add_layer_library name)
    add_library(${name} STATIC ${ARGN})
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/layer)
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
    find_package(fmt REQUIRED)
    target_link_libraries(${name} PUBLIC Vulkan::Headers PRIVATE fmt::fmt-header-only)
endfunction()
