# These check the build's own products with this machine's compilers, so a cross or sanitized build
# has nothing to add. `./dev consumers` runs the slower checks, with the script `run`.
if(CMAKE_CROSSCOMPILING OR CMAKE_C_FLAGS MATCHES "-fsanitize")
  return()
endif()

tracekit_test(interface interface_test.c)
tracekit_test(tracy tracy_test.c)
add_dependencies(interface_test tracekit tracekit_static)
add_dependencies(tracy_test tracekit tracekit_command)
