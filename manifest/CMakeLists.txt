find_package(nlohmann_json REQUIRED)

add_executable(fencepost_write_manifest write_manifest.cpp)
set_target_properties(fencepost_write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fencepost_write_manifest PRIVATE fencepost_settings nlohmann_json::nlohmann_json)
fencepost_windows_program(fencepost_write_manifest)
# It runs once, so compile time matters more than speed.
target_compile_options(fencepost_write_manifest PRIVATE -O0)

set(manifests "")
# `root` leads from the manifest's directory to the one that holds the layer's.
function(add_manifest kind directory root)
    set(file ${directory}/VkLayer_fencepost.json)
    set(library ${root}/${FENCEPOST_LAYER_DIR}/${CMAKE_SHARED_MODULE_PREFIX}VkLayer_fencepost${CMAKE_SHARED_MODULE_SUFFIX})
    add_custom_command(OUTPUT ${file}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${directory}
        COMMAND fencepost_write_manifest ${kind} ${library} ${file}
        DEPENDS fencepost_write_manifest
        VERBATIM)
    set(manifests ${manifests} ${file} PARENT_SCOPE)
endfunction()

add_manifest(explicit ${FENCEPOST_MANIFEST_DIR} ../../..)
# For tests, which point XDG_DATA_HOME at implicit/share.
add_manifest(implicit ${PROJECT_BINARY_DIR}/implicit/share/vulkan/implicit_layer.d ../../../..)
add_manifest(implicit ${CMAKE_CURRENT_BINARY_DIR} ../../..)

if(FENCEPOST_IMPLICIT)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/VkLayer_fencepost.json DESTINATION share/vulkan/implicit_layer.d)
else()
    install(FILES ${FENCEPOST_MANIFEST_DIR}/VkLayer_fencepost.json DESTINATION share/vulkan/explicit_layer.d)
endif()

add_custom_target(fencepost_manifest ALL DEPENDS ${manifests})
