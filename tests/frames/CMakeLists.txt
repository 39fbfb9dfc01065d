add_library(planted_games STATIC planted_game.c planted_truth.c scores.c)
target_link_libraries(planted_games PUBLIC test_support)
