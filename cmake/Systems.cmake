# What the build does differently for Windows. FENCEPOST_SYSTEM names the folder of each `platform` that is built.
if(WIN32)
    set(FENCEPOST_SYSTEM windows)
    enable_language(RC)
    add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
    # Wherever there is debug information, it goes to a PDB beside the binary.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-gcodeview>)
    add_link_options(LINKER:--pdb=)
    # Clang 19 warns of a deprecated function inside GCC 12's own std::stable_partition.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-deprecated-declarations>)
    # Everything links with a mended copy of the C++ library; the script says why.
    set(mended ${PROJECT_BINARY_DIR}/mended)
    file(MAKE_DIRECTORY ${mended})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} --target=${CMAKE_CXX_COMPILER_TARGET} -print-file-name=libstdc++.a
        OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
    execute_process(COMMAND python3 ${CMAKE_CURRENT_LIST_DIR}/windows/mend_unwind_tables.py ${library} ${mended}/libstdc++.a
        COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${CMAKE_RANLIB} ${mended}/libstdc++.a COMMAND_ERROR_IS_FATAL ANY)
    link_directories(${mended})
    set(CMAKE_SHARED_LIBRARY_PREFIX "")
    set(CMAKE_SHARED_MODULE_PREFIX "")
    set(FENCEPOST_LAYER_DIR bin)
else()
    set(FENCEPOST_SYSTEM linux)
    set(FENCEPOST_LAYER_DIR lib)
endif()

# On Windows, makes UTF-8 the program's code page and lifts the limit on the length of its paths.
function(fencepost_windows_program target)
    if(WIN32)
        target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/windows/program.rc)
    endif()
endfunction()
