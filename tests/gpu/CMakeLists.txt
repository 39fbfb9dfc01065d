tracekit_test(gpu_name name_test.c)
tracekit_test(gpu_model model_test.c results.c)
tracekit_test(gpu_sweep sweep_test.c results.c)

if(TRACEKIT_VULKAN_INCLUDE)
  set(simulated results.c simulated_vulkan.c simulated_queues.c)
  tracekit_test(gpu_vulkan_hang vulkan_hang_test.c ${simulated})
  tracekit_test(gpu_vulkan_timing vulkan_timing_test.c ${simulated})
  target_link_options(gpu_vulkan_timing_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()

tracekit_test(gpu_opengl opengl_test.c results.c)

tracekit_test(gpu_headers headers_test.c)
target_compile_definitions(gpu_headers_test PRIVATE
  C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}"
  VULKAN_FLAGS="$<$<BOOL:${TRACEKIT_VULKAN_INCLUDE}>:-DWITH_VULKAN>")

# The programs for real drivers borrow the demo's way of opening one.
set(demo ${PROJECT_SOURCE_DIR}/examples/demo)
function(add_driver_host name source)
  tracekit_host(gpu_${name} host_${name}.c ${demo}/gpu/${source} ${demo}/gpu/passes.c)
  target_include_directories(host_gpu_${name} PRIVATE ${demo} ${demo}/gpu)
  add_dependencies(gpu_drivers_test host_gpu_${name})
endfunction()

tracekit_test(gpu_drivers drivers_test.c results.c)
set(has_vulkan 0)
set(has_gl 0)
if(TRACEKIT_VULKAN_INCLUDE AND TRACEKIT_GLSLANG)
  set(has_vulkan 1)
  add_driver_host(vulkan vulkan_device.c)
endif()
if(TRACEKIT_EGL_INCLUDE AND TRACEKIT_GL_INCLUDE)
  set(has_gl 1)
  add_driver_host(gles egl_context.c)
endif()
target_compile_definitions(gpu_drivers_test PRIVATE HAS_VULKAN=${has_vulkan} HAS_GL=${has_gl})
