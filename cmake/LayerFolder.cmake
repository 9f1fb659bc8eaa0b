# Makes a folder of layer/ the static library fencepost_<folder>. Further arguments are the folders that it stands on.
# Its files may include only those, and what they stand on.
function(fencepost_add_folder folder)
    set(target fencepost_${folder})
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h
        ${folder}/${FENCEPOST_SYSTEM}/* ${folder}/platform/${FENCEPOST_SYSTEM}/*)
    add_library(${target} STATIC ${files})
    # It goes into the layer, and so must share no symbol with the application.
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    target_link_libraries(${target} PUBLIC fencepost_layer_headers PRIVATE fencepost_layer_options)

    set(reachable ${folder} generated)
    foreach(below ${ARGN})
        target_link_libraries(${target} PUBLIC fencepost_${below})
        get_target_property(its_reach fencepost_${below} FENCEPOST_REACHABLE)
        list(APPEND reachable ${its_reach})
    endforeach()
    list(REMOVE_DUPLICATES reachable)
    set_target_properties(${target} PROPERTIES FENCEPOST_REACHABLE "${reachable}")

    list(JOIN reachable | allowed)
    foreach(file ${files})
        file(STRINGS ${file} includes REGEX "^#include \"")
        list(FILTER includes EXCLUDE REGEX "\"(${allowed})/")
        if(includes)
            message(SEND_ERROR "${file} runs against the flow with ${includes}")
        endif()
    endforeach()
endfunction()
