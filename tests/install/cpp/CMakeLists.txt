cmake_minimum_required(VERSION 3.21)
project(cpp_game LANGUAGES CXX)
set(source game.cpp)
include(../consumer.cmake)
