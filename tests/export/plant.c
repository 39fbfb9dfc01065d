#include "planted.h"

int main(int argc, char **argv) {
    if (argc == 2)
        plant_profile(argv[1]);
    return argc != 2;
}
