find_package(Python3 3.11 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
  add_test(NAME external COMMAND sh -c "echo 'skipped: it needs a native Python 3.11'; exit 77")
  set_tests_properties(external PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

foreach(backend cpu cuda hip)
  add_test(NAME external.${backend}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py $<TARGET_FILE:tpcgpu_command>
      ${backend} --converted ${CMAKE_CURRENT_BINARY_DIR}/converted)
  set_tests_properties(external.${backend} PROPERTIES
    LABELS ${backend} SKIP_RETURN_CODE 77 RESOURCE_LOCK converted_samples)
endforeach()

add_test(NAME rating COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/rated_tracks.py
  $<TARGET_FILE:tpcgpu_command> ${PROJECT_BINARY_DIR}/tests/data/o2)
set_tests_properties(rating PROPERTIES LABELS cpu SKIP_RETURN_CODE 77)
