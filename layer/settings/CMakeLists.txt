include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

fencepost_add_layer_library(fencepost_settings
    setting_sources.cpp setting_table.cpp settings.cpp ../platform/settings_file.cpp)
target_link_libraries(fencepost_settings PUBLIC fencepost_findings)

find_library(FENCEPOST_VK_LAYER_UTILS VkLayer_utils)
if(FENCEPOST_VK_LAYER_UTILS)
    target_compile_definitions(fencepost_settings PRIVATE FENCEPOST_HAS_VK_LAYER_UTILS)
    target_link_libraries(fencepost_settings PRIVATE ${FENCEPOST_VK_LAYER_UTILS})
endif()
