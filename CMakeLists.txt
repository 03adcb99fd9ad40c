# The development build, through cmake-js. Installs use binding.gyp; both read native/sources.txt.
cmake_minimum_required(VERSION 3.18)
project(stancegraph CXX)

set(SANITIZE "" CACHE STRING "A value for -fsanitize, such as address or thread")

file(STRINGS native/sources.txt SOURCES)
add_library(stancegraph MODULE ${SOURCES} ${CMAKE_JS_SRC})
set_target_properties(stancegraph PROPERTIES PREFIX "" SUFFIX ".node" CXX_VISIBILITY_PRESET hidden)
target_include_directories(stancegraph SYSTEM PRIVATE ${CMAKE_JS_INC})
target_link_libraries(stancegraph PRIVATE ${CMAKE_JS_LIB})
target_compile_features(stancegraph PRIVATE cxx_std_20)
target_compile_definitions(stancegraph PRIVATE NAPI_CPP_EXCEPTIONS NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_compile_options(stancegraph PRIVATE -ffp-contract=fast -fno-math-errno -Wall -Wextra -Werror -Wno-psabi)

if(SANITIZE)
  target_compile_options(stancegraph PRIVATE -fsanitize=${SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  target_link_options(stancegraph PRIVATE -fsanitize=${SANITIZE})
endif()
