# libtracekit-memory.so: hooks on the C and C++ allocators, which `tracekit run --memory` preloads.
add_library(tracekit_memory MODULE malloc.c operators.c start.c)
tracekit_source_settings(tracekit_memory)
set_target_properties(tracekit_memory PROPERTIES OUTPUT_NAME tracekit-memory C_VISIBILITY_PRESET hidden)
target_include_directories(tracekit_memory PRIVATE ${PROJECT_SOURCE_DIR})
# no-builtin: the compiler must not reason about malloc here. Unwind tables: bad_alloc passes through.
target_compile_options(tracekit_memory PRIVATE
  -fno-builtin -fasynchronous-unwind-tables -ftls-model=initial-exec -fno-plt)
target_link_options(tracekit_memory PRIVATE LINKER:-z,now)
target_link_libraries(tracekit_memory PRIVATE tracekit ${CMAKE_DL_LIBS})
tracekit_install_library(tracekit_memory)
