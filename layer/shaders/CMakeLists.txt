include(${PROJECT_SOURCE_DIR}/cmake/LayerLibrary.cmake)

find_path(FENCEPOST_SPIRV_HEADERS_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
find_path(FENCEPOST_SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h REQUIRED)
find_library(FENCEPOST_SPIRV_TOOLS NAMES libSPIRV-Tools.a SPIRV-Tools REQUIRED)
find_path(FENCEPOST_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

fencepost_add_layer_library(fencepost_shaders
    expressions.cpp guards.cpp lowering.cpp module.cpp plan.cpp planner.cpp shader.cpp sites.cpp static_use.cpp
    tracer_flow.cpp tracer_loops.cpp tracer_memory.cpp tracer_resources.cpp tracer_values.cpp ../platform/lock.cpp)
target_include_directories(fencepost_shaders SYSTEM PRIVATE
    ${FENCEPOST_SPIRV_HEADERS_INCLUDE_DIR} ${FENCEPOST_SPIRV_TOOLS_INCLUDE_DIR} ${FENCEPOST_XXHASH_INCLUDE_DIR})
target_link_libraries(fencepost_shaders PUBLIC fencepost_model_headers PRIVATE ${FENCEPOST_SPIRV_TOOLS})
