# The library: every layer is compiled once, for the shared and the static form.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(tracekit_linked REQUIRED IMPORTED_TARGET libzstd liburcu-bp zlib libdeflate)
# Only their headers: xxHash is inlined, and the other two are loaded when they are needed.
pkg_check_modules(tracekit_included REQUIRED libxxhash libdw libunwind-generic)
# Its demangler is built in, so that a C host never has a C++ runtime loaded into it.
find_library(TRACEKIT_LIBIBERTY libiberty.a REQUIRED)

# The build tree is laid out like an installed one, so programs find the libraries in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

# The language and warnings of tracekit's own source.
function(tracekit_source_settings target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${TRACEKIT_WERROR}>:-Werror>)
endfunction()

# An installed package names the libraries plainly, so its users need no pkg-config.
list(TRANSFORM tracekit_linked_LIBRARIES PREPEND -l OUTPUT_VARIABLE tracekit_link_flags)
list(APPEND tracekit_link_flags -pthread -ldl -lm)
set(dependencies PkgConfig::tracekit_linked Threads::Threads ${CMAKE_DL_LIBS} m)

function(tracekit_layers target)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  # A file whose name ends in an architecture's is for that one alone.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(FILTER sources EXCLUDE REGEX "x86_64\\.c$")
  else()
    list(FILTER sources EXCLUDE REGEX "aarch64\\.c$")
  endif()
  add_library(${target} OBJECT ${sources})
  tracekit_source_settings(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PUBLIC . include PRIVATE ${tracekit_included_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec -fno-semantic-interposition -fno-plt)
  # The static library is merged by the plain linker, whatever the host's project does.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  target_compile_options(${target} PRIVATE -fno-lto)
  # A slow profiler would distort the host's debug builds, and fast maths would break its checks.
  if(NOT PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -O2 -fno-fast-math)
  endif()
  target_link_libraries(${target} PUBLIC ${dependencies} ${TRACEKIT_LIBIBERTY})
endfunction()

# The command links the reading half alone, so that it never records itself.
tracekit_layers(tracekit_reading base format symbols store analysis)
tracekit_layers(tracekit_recording runtime sampler control)
# The signal handler can interrupt a sanitizer's runtime, which also calls the hooks as it starts.
file(GLOB handler_sources CONFIGURE_DEPENDS sampler/handler/*.c sampler/hooks.c sampler/signal.c)
set_source_files_properties(${handler_sources} PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=all;-fno-stack-protector")
# It reads images that the loader maps, and ThreadSanitizer remembers what was at their addresses.
set_source_files_properties(sampler/stacks/loaded.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
set(tracekit_objects $<TARGET_OBJECTS:tracekit_reading> $<TARGET_OBJECTS:tracekit_recording>)

add_library(tracekit SHARED ${tracekit_objects})
add_library(tracekit::tracekit ALIAS tracekit)
set_target_properties(tracekit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# nodelete: its threads outlive a plugin that loaded it. now: the handler never enters the loader.
target_link_options(tracekit PRIVATE LINKER:-z,nodelete LINKER:-z,now)
target_link_options(tracekit PRIVATE LINKER:--exclude-libs,libiberty.a)
target_link_libraries(tracekit PRIVATE ${TRACEKIT_LIBIBERTY})

# One object whose private symbols are local, so that none can clash with the host's.
set(merged ${PROJECT_BINARY_DIR}/tracekit.o)
add_custom_command(OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r -o ${merged} ${tracekit_objects} ${TRACEKIT_LIBIBERTY}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --localize-symbol=cplus_demangle*
          --localize-symbol=java_demangle* --localize-symbol=is_gnu_v3* ${merged}
  DEPENDS tracekit_reading tracekit_recording ${tracekit_objects} COMMAND_EXPAND_LISTS VERBATIM)
add_library(tracekit_static STATIC ${merged})
add_library(tracekit::static ALIAS tracekit_static)
set_target_properties(tracekit_static PROPERTIES OUTPUT_NAME tracekit EXPORT_NAME static LINKER_LANGUAGE C)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT TRACEKIT_INSTALL)
  set_target_properties(tracekit_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

target_link_libraries(tracekit PUBLIC tracekit_headers PRIVATE ${dependencies})
target_link_libraries(tracekit_static PUBLIC tracekit_headers
  INTERFACE "$<BUILD_INTERFACE:${dependencies}>" "$<INSTALL_INTERFACE:${tracekit_link_flags}>")
