# `cpack` in the build directory makes a .tar.gz and, where dpkg is installed, a .deb; for Windows, a .zip.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/fencepost)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/fencepost OPTIONAL)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/fencepost RENAME copyright)
# These libraries are compiled in, so their notices travel with the binaries.
set(packages libcli11-dev libfmt-dev libglm-dev libspdlog-dev libstb-dev libxxhash-dev nlohmann-json3-dev spirv-tools)
if(WIN32)
    list(APPEND packages glfw3 gcc-mingw-w64-base mingw-w64-common)
endif()
foreach(package ${packages})
    find_file(FENCEPOST_NOTICE_${package} doc/${package}/copyright PATHS ${CMAKE_FIND_ROOT_PATH}/share /usr/share
        NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    install(FILES ${FENCEPOST_NOTICE_${package}} DESTINATION share/doc/fencepost/third-party RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_PACKAGE_NAME fencepost)
set(CPACK_PACKAGE_VENDOR "The Fencepost project")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}" CACHE STRING "The maintainer named in packages")
set(CPACK_PACKAGE_DESCRIPTION
    "A Vulkan layer that finds missing barriers, wrong image layouts, thread races,
misused events, fences and semaphores, and hangs,
with a tool that runs programs under it and writes reports.")
set(CPACK_PACKAGE_FILE_NAME fencepost-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)
# The renderer's planted bugs are reported with their source lines, which needs its debug information.
set(CPACK_STRIP_FILES OFF)

set(CPACK_GENERATOR TGZ)
find_program(FENCEPOST_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(FENCEPOST_DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libdw is loaded with dlopen, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libvulkan1, libdw1 | libdw1t64")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")

include(CPack)
