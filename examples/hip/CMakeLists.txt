# An ordinary HIP project. gcnopt comes in from the command line:
#   cmake -B build -DCMAKE_HIP_COMPILER_LAUNCHER="gcnopt;cc" && cmake --build build
cmake_minimum_required(VERSION 3.21)
set(CMAKE_HIP_ARCHITECTURES gfx90a gfx1030 CACHE STRING "The GPUs to compile for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "gcnopt leaves unoptimized builds alone")
project(brightest LANGUAGES HIP)

add_executable(brightest main.hip filters.hip)
