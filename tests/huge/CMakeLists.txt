# It takes some minutes and 16 GB, so it runs only under `ctest -C huge`.
add_executable(test_huge sizes.c)
target_link_libraries(test_huge PRIVATE tpcgpu_test_support tpcgpu_raw_judge)

foreach(backend cpu cuda hip)
  add_test(NAME huge.${backend} CONFIGURATIONS huge COMMAND test_huge ${backend})
  set_tests_properties(huge.${backend} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endforeach()
