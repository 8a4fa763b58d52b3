# What `cpack` makes: a tarball of the whole tree, and Debian packages.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT unspecified CACHE STRING "The Debian packages' Maintainer field")
set(CPACK_PACKAGE_FILE_NAME tpcgpu-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

foreach(component LIBRARY DEVELOPMENT COMMAND CPU CUDA)
  set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME tpcgpu)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The library with its headers, its plugins and the command.")
# CPack's own shlibs file comes with a warning for each plugin.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libtpcgpu ${PROJECT_VERSION_MAJOR} tpcgpu (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

# Only the HIP plugin links to a GPU runtime. In a package of its own it forces that on nobody.
set(CPACK_DEBIAN_HIP_PACKAGE_DEPENDS "tpcgpu (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_HIP_DESCRIPTION "The plugin for AMD GPUs.")
if(TARGET tpcgpu_hip)
  set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS tpcgpu-hip)
endif()

include(CPack)
