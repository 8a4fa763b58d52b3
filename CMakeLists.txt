cmake_minimum_required(VERSION 3.25)

file(STRINGS include/tpcgpu/status.h version REGEX "#define TPCGPU_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(tpcgpu VERSION ${version} LANGUAGES C
  DESCRIPTION "TPC cluster finding, tracking and compression on GPUs and CPUs")

set(TPCGPU_CUDA AUTO CACHE STRING "Build the CUDA plugin: ON, OFF or AUTO")
set(TPCGPU_HIP AUTO CACHE STRING "Build the HIP plugin: ON, OFF or AUTO")
set(TPCGPU_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
option(TPCGPU_WERROR "Treat warnings as errors" OFF)
option(TPCGPU_COMMAND "Build the command, which the tests need too" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL) # otherwise this name belongs to the enclosing project
  option(BUILD_TESTING "Build the tests" ON)
endif()

include(GNUInstallDirs)
include(cmake/BuildFlags.cmake)
include(cmake/Plugin.cmake)
find_package(Threads REQUIRED)

add_subdirectory(lib)
add_subdirectory(backends)
if(TPCGPU_COMMAND)
  add_subdirectory(tools)
endif()
include(cmake/Install.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  # A program that links the library must find a back end, whichever target was asked for.
  add_dependencies(tpcgpu tpcgpu_plugins)
  return()
endif()

include(cmake/Packages.cmake)
if(BUILD_TESTING AND TPCGPU_COMMAND)
  enable_testing()
  add_subdirectory(tests)
endif()
