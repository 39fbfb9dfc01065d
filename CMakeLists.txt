cmake_minimum_required(VERSION 3.21)

file(STRINGS include/tracekit/api.h version_line REGEX "define TRACEKIT_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(tracekit VERSION ${version} LANGUAGES C
        DESCRIPTION "A profiler that embeds in game engines")

option(TRACEKIT_TESTS "Build the tests and benchmarks" OFF)
option(TRACEKIT_WERROR "Treat warnings in tracekit's source as errors" OFF)
option(TRACEKIT_TOOLS "Build the tracekit command" ${PROJECT_IS_TOP_LEVEL})
option(TRACEKIT_INSTALL "Install the libraries, headers and packages" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The type of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/library.cmake)
include(cmake/install.cmake)

# A folder with a CMakeLists.txt is a part of the build.
function(tracekit_add_folders)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

function(tracekit_add_every_folder)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
  tracekit_add_folders(${folders})
endfunction()

tracekit_add_folders(preload)
if(TRACEKIT_TOOLS)
  tracekit_add_folders(tools)
endif()
if(PROJECT_IS_TOP_LEVEL)
  tracekit_add_folders(examples)
  if(TRACEKIT_TESTS)
    enable_language(CXX)
    enable_testing()
    tracekit_add_folders(tests bench)
  endif()
endif()
