# cmake -DPAGE=FOLDER -DOUTPUT=FILE -P embed.cmake: writes the page's files as C (see assets.h).
set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

file(GLOB_RECURSE files RELATIVE ${PAGE} ${PAGE}/*.html ${PAGE}/*.css ${PAGE}/*.js ${PAGE}/*.svg)
foreach(file IN LISTS files)
  string(MAKE_C_IDENTIFIER "page_${file}" name)
  cmake_path(GET file EXTENSION LAST_ONLY extension)
  file(READ ${PAGE}/${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}};\n")
  string(APPEND rows "    {\"/${file}\", \"${type${extension}}\", ${name}, sizeof ${name}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"tools/viewer/assets.h\"\n\n${arrays}\n"
                     "const struct tk_asset tk_assets[] = {\n${rows}    {NULL, NULL, NULL, 0},\n};\n")
