# Each renderer is built where its headers are. Both load their API's library when asked for, so the
# demo runs without either.
find_path(TRACEKIT_VULKAN_INCLUDE vulkan/vulkan_core.h)
find_program(TRACEKIT_GLSLANG NAMES glslangValidator glslang)
find_path(TRACEKIT_EGL_INCLUDE EGL/egl.h)
find_path(TRACEKIT_GL_INCLUDE GL/glcorearb.h)

set(built ${CMAKE_CURRENT_BINARY_DIR})
file(READ shaders/common.glsl common)
foreach(shader sphere.vert screen.vert shadow.frag sky.frag sphere.frag tone.frag)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shaders/${shader} shaders/common.glsl)
  file(READ shaders/${shader} body)
  string(MAKE_C_IDENTIFIER ${shader} name)

  string(REPLACE "\n" "\\n\"\n\"" text "#version 330 core\n${common}${body}")
  string(APPEND glsl "static const char ${name}[] = \"${text}\";\n")

  file(CONFIGURE OUTPUT ${shader} CONTENT "#version 450\n${common}${body}" @ONLY)
  add_custom_command(OUTPUT ${name}.h DEPENDS ${built}/${shader} VERBATIM
    COMMAND ${TRACEKIT_GLSLANG} -V --quiet --vn ${name} -o ${name}.h ${shader})
  list(APPEND spirv_headers ${built}/${name}.h)
  string(APPEND spirv "#include \"${name}.h\"\n")
endforeach()
file(CONFIGURE OUTPUT glsl.h CONTENT "${glsl}" @ONLY)
file(CONFIGURE OUTPUT spirv.h CONTENT "#include <stdint.h>\n${spirv}" @ONLY)

function(add_renderer api)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  target_sources(tracekit-demo PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/passes.c ${ARGN})
  target_compile_definitions(tracekit-demo PRIVATE DEMO_HAS_${api})
  target_include_directories(tracekit-demo PRIVATE ${built})
  target_link_libraries(tracekit-demo PRIVATE ${CMAKE_DL_LIBS})
endfunction()

if(TRACEKIT_VULKAN_INCLUDE AND TRACEKIT_GLSLANG)
  add_renderer(VULKAN vulkan.c vulkan_device.c vulkan_resources.c)
  target_include_directories(tracekit-demo SYSTEM PRIVATE ${TRACEKIT_VULKAN_INCLUDE})
  add_custom_target(demo_spirv DEPENDS ${spirv_headers})
  add_dependencies(tracekit-demo demo_spirv)
endif()
if(TRACEKIT_EGL_INCLUDE AND TRACEKIT_GL_INCLUDE)
  add_renderer(GL opengl.c egl_context.c)
  target_include_directories(tracekit-demo SYSTEM PRIVATE ${TRACEKIT_EGL_INCLUDE} ${TRACEKIT_GL_INCLUDE})
endif()
