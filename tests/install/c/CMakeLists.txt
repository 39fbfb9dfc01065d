cmake_minimum_required(VERSION 3.21)
project(c_game LANGUAGES C)
set(source game.c)
include(../consumer.cmake)
