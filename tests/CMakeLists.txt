pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(json REQUIRED IMPORTED_TARGET jansson)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Tests see the library's private symbols.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support} ${tracekit_objects})
target_include_directories(test_support PUBLIC support)
target_compile_definitions(test_support PUBLIC
  _GNU_SOURCE BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
target_link_libraries(test_support PUBLIC tracekit_reading PkgConfig::check PkgConfig::json)

# tracekit_test(NAME SOURCE...): a Check program, as the target NAME_test.
function(tracekit_test name)
  add_executable(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

# tracekit_host(NAME SOURCE... [PLUGIN] [STATIC | UNLINKED]): a program or plugin for tests to profile,
# as the target host_NAME. It is built as HOSTS "NAME", or "NAME.so".
function(tracekit_host name)
  cmake_parse_arguments(PARSE_ARGV 1 host "PLUGIN;STATIC;UNLINKED" "" "")
  if(host_PLUGIN)
    add_library(host_${name} MODULE ${host_UNPARSED_ARGUMENTS})
  else()
    add_executable(host_${name} ${host_UNPARSED_ARGUMENTS})
  endif()
  set_target_properties(host_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/hosts
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/hosts)
  target_compile_definitions(host_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(host_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
  if(host_STATIC)
    target_link_libraries(host_${name} PRIVATE tracekit::static)
  elseif(NOT host_UNLINKED)
    target_link_libraries(host_${name} PRIVATE tracekit::tracekit)
  endif()
endfunction()

tracekit_add_every_folder()
