# To build against an installation: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(tpcgpu_examples LANGUAGES C CXX)

if(NOT TARGET tpcgpu::tpcgpu)
  find_library(TPCGPU_LIBRARY tpcgpu REQUIRED)
  find_path(TPCGPU_INCLUDE_DIR tpcgpu/tpcgpu.h REQUIRED)
  add_library(tpcgpu::tpcgpu SHARED IMPORTED)
  set_target_properties(tpcgpu::tpcgpu PROPERTIES
    IMPORTED_LOCATION ${TPCGPU_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${TPCGPU_INCLUDE_DIR})
endif()

add_executable(find_clusters find_clusters.c)
target_link_libraries(find_clusters PRIVATE tpcgpu::tpcgpu)

add_executable(clusterize_pages clusterize_pages.c)
target_link_libraries(clusterize_pages PRIVATE tpcgpu::tpcgpu)

add_executable(compress_clusters compress_clusters.cpp)
target_link_libraries(compress_clusters PRIVATE tpcgpu::tpcgpu)
