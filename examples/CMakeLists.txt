add_subdirectory(demo)

add_executable(minimal minimal.c)
set(small_examples minimal)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_executable(minimal-cpp minimal.cpp)
  list(APPEND small_examples minimal-cpp)
endif()

foreach(example IN LISTS small_examples)
  target_link_libraries(${example} PRIVATE tracekit::tracekit)
  set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
