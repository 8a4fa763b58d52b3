# The package runs from its sources, on the library of this build.
set(TPCGPU_TEST_PYTHON "" CACHE FILEPATH "A Python with tests/python/requirements.txt installed")
if(NOT TPCGPU_TEST_PYTHON)
  message(STATUS "No TPCGPU_TEST_PYTHON: the Python package's tests are left out")
  return()
endif()

function(add_python_test name backend)
  add_test(NAME ${name}.${backend} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${TPCGPU_TEST_PYTHON} -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set(environment TPCGPU_BACKEND=${backend} PYTHONPATH=${PROJECT_SOURCE_DIR}/python
    TPCGPU_LIBRARY=$<TARGET_FILE:tpcgpu> TPCGPU_COMMAND=$<TARGET_FILE:tpcgpu_command>
    CC=${CMAKE_C_COMPILER})
  set_tests_properties(${name}.${backend} PROPERTIES LABELS ${backend} ENVIRONMENT "${environment}")
endfunction()

add_python_test(python cpu)
add_python_test(python emu32 test_memory.py)
foreach(backend cuda hip)
  add_python_test(python ${backend} test_jobs.py test_memory.py test_long_calls.py
    test_gpu_arrays.py)
  set_tests_properties(python.${backend} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
