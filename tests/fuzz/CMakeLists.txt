# What the archive's suite shares with its fuzzer. The samples build on the frames of O2's suite.
add_library(tpcgpu_archive_judge STATIC archive/input.c archive/judge.c archive/model.c)
target_include_directories(tpcgpu_archive_judge PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(tpcgpu_archive_judge PUBLIC tpcgpu tpcgpu_common tpcgpu_npy PkgConfig::Check
  PRIVATE PkgConfig::Zlib)
target_sources(test_archive PRIVATE ../o2/codec.c ../o2/frames.c)
target_link_libraries(test_archive PRIVATE tpcgpu_archive_judge)

add_executable(fuzz_pages_seeds pages/seeds.c)
target_link_libraries(fuzz_pages_seeds PRIVATE tpcgpu_raw_judge)
add_executable(fuzz_archive_seeds archive/seeds.c
  ../archive/archiver.c ../archive/oracle.c ../archive/samples.c ../o2/codec.c ../o2/frames.c)
target_link_libraries(fuzz_archive_seeds PRIVATE tpcgpu_test_support tpcgpu_common)

# A target is always compiled, and linked with libFuzzer in the build that ./run makes.
function(add_fuzzer name judge)
  add_library(tpcgpu_fuzz_${name} OBJECT entry.c ${name}/target.c)
  target_link_libraries(tpcgpu_fuzz_${name} PUBLIC ${judge})
  if(TPCGPU_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE tpcgpu_fuzz_${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX) # for the emulators' sanitizers
    # The tests' own coverage must not guide it, and counting slows the emulators too much.
    foreach(target tpcgpu_fuzz_${name} ${judge} tpcgpu_emu32 tpcgpu_emu64)
      target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link)
    endforeach()
  endif()
endfunction()

add_fuzzer(pages tpcgpu_raw_judge)
add_fuzzer(archive tpcgpu_archive_judge)
target_sources(tpcgpu_fuzz_archive PRIVATE ../support/data.c) # for the canonical order
target_link_libraries(tpcgpu_fuzz_archive PUBLIC PkgConfig::Crypto)
