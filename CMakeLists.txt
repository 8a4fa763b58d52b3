cmake_minimum_required(VERSION 3.25)

file(STRINGS include/tpcgpu/status.h version REGEX "#define TPCGPU_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(tpcgpu VERSION ${version} LANGUAGES C)

set(TPCGPU_CUDA AUTO CACHE STRING "Build the CUDA plugin: ON, OFF or AUTO")
set(TPCGPU_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
option(TPCGPU_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/BuildFlags.cmake)
include(cmake/Plugin.cmake)
find_package(Threads REQUIRED)

add_subdirectory(lib)
add_subdirectory(backends)
add_subdirectory(tools)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
