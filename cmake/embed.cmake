# gemmsmith_embed(TARGET FUNCTION FILES...): compiles text files into TARGET. It defines
#   const std::map<std::string_view, std::string_view>& gemmsmith::FUNCTION();
# which maps each file's path, relative to the project root, to its text.

if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include <map>\n#include <string_view>\nnamespace gemmsmith {\nusing namespace std::literals;\n")
  string(APPEND code "const std::map<std::string_view, std::string_view>& ${FUNCTION}() {\n")
  string(APPEND code "static const std::map<std::string_view, std::string_view> files{\n")
  foreach(file IN LISTS FILES)
    file(READ ${file} text)
    file(RELATIVE_PATH path ${ROOT} ${file})
    string(APPEND code "{\"${path}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  file(WRITE ${OUTPUT} "${code}};\nreturn files;\n}\n}\n")
  return()
endif()

function(gemmsmith_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output}
            "-DFILES=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
