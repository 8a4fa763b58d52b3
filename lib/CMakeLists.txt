find_package(ZLIB REQUIRED)

add_library(tpcgpu SHARED
  alice.c backend_choice.c budget.c buffer.c calibration.c call.c clusters.c context.c detector.c
  error.c handle.c host_mode.c memory.c pages.c plugin.c processor.c settings.c tracks.c
  archive_head.c archive_head_reader.c archive_info.c compressor.c decompressor.c
  clusterizer.c decoder.c its_fitter.c o2_compressor.c o2_decompressor.c o2_format.c
  tpc_fitter.c tracker.c)
add_library(tpcgpu::tpcgpu ALIAS tpcgpu)
target_include_directories(tpcgpu PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(tpcgpu PRIVATE TPCGPU_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(tpcgpu PRIVATE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} m)
target_link_options(tpcgpu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tpcgpu.map)
set_target_properties(tpcgpu PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH ""
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/tpcgpu.map)
