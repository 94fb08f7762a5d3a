#include "cli/program.h"

#include <cstdio>

int main(int count, char** arguments) {
    jostle::Ranks alone;
    const jostle::Ending ending = jostle::runProgram("jostle-cli", count, arguments, alone);
    if (!ending.message.empty())
        std::fprintf(stderr, "jostle-cli: %s\n", ending.message.c_str());
    return ending.status;
}
