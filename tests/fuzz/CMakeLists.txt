add_library(tpcgpu_fuzz_decoding STATIC decoding.c)
target_include_directories(tpcgpu_fuzz_decoding PUBLIC ..)
target_link_libraries(tpcgpu_fuzz_decoding PUBLIC tpcgpu tpcgpu_common tpcgpu_npy)

# What the archive's suite shares with its fuzzer. The samples build on the frames of O2's suite.
add_library(tpcgpu_archive_judge STATIC archive/input.c archive/judge.c archive/model.c)
target_include_directories(tpcgpu_archive_judge PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(tpcgpu_archive_judge PUBLIC tpcgpu_fuzz_decoding PkgConfig::Check
  PRIVATE PkgConfig::Zlib)
target_sources(test_archive PRIVATE ../o2/codec.c ../o2/frames.c)
target_link_libraries(test_archive PRIVATE tpcgpu_archive_judge)

add_executable(fuzz_pages_seeds pages/seeds.c)
target_link_libraries(fuzz_pages_seeds PRIVATE tpcgpu_raw_judge)
add_executable(fuzz_archive_seeds archive/seeds.c
  ../archive/archiver.c ../archive/oracle.c ../archive/samples.c ../o2/codec.c ../o2/frames.c)
target_link_libraries(fuzz_archive_seeds PRIVATE tpcgpu_test_support tpcgpu_common)

# A target is always compiled, and linked with libFuzzer in the build that ./run makes.
function(add_fuzzer name library)
  add_library(tpcgpu_fuzz_${name} OBJECT entry.c ${name}/target.c ${ARGN})
  target_include_directories(tpcgpu_fuzz_${name} PRIVATE ..)
  target_link_libraries(tpcgpu_fuzz_${name} PUBLIC tpcgpu ${library})
  if(TPCGPU_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE tpcgpu_fuzz_${name})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX) # for the emulators' sanitizers
    target_compile_options(tpcgpu_fuzz_${name} PRIVATE -fno-sanitize=fuzzer-no-link)
  endif()
endfunction()

# The tests' own coverage must not guide it, and counting slows the emulators too much.
if(TPCGPU_SANITIZE MATCHES fuzzer)
  foreach(target raw_judge archive_judge fuzz_decoding ${emulators})
    target_compile_options(tpcgpu_${target} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()

add_fuzzer(pages tpcgpu_raw_judge)
add_fuzzer(archive tpcgpu_archive_judge)
target_sources(tpcgpu_fuzz_archive PRIVATE ../support/data.c) # for the canonical order
target_link_libraries(tpcgpu_fuzz_archive PUBLIC PkgConfig::Crypto)
add_fuzzer(o2 tpcgpu_fuzz_decoding o2/input.c)
add_fuzzer(npy tpcgpu_npy memory_file.c)
add_fuzzer(detector tpcgpu_command_parts memory_file.c)

foreach(name o2 npy detector)
  add_executable(replay_${name} replay.c)
  target_link_libraries(replay_${name} PRIVATE tpcgpu_fuzz_${name})
  add_dependencies(replay_${name} tpcgpu_test_support) # which unpacks the inputs
  add_test(NAME fuzz.${name} COMMAND replay_${name} ../data/fuzz/${name}.txt)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS cpu ENVIRONMENT TPCGPU_BACKEND=cpu)
endforeach()
