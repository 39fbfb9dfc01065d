# What the C and C++ projects share: tracekit from a package, or fetched from -DREPOSITORY.

set(watched CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS
  CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_POSITION_INDEPENDENT_CODE BUILD_SHARED_LIBS BUILD_TESTING)
foreach(name IN LISTS watched)
  set(before_${name} "${${name}}")
endforeach()

enable_testing()
if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(tracekit GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(tracekit)
else()
  find_package(tracekit 0.1 REQUIRED)
endif()

foreach(name IN LISTS watched)
  if(NOT "${${name}}" STREQUAL "${before_${name}}")
    message(FATAL_ERROR "tracekit changed its parent's ${name}")
  endif()
endforeach()

add_executable(shared_game ${source})
target_link_libraries(shared_game PRIVATE tracekit::tracekit)
add_executable(static_game ${source})
target_link_libraries(static_game PRIVATE tracekit::static)
