#include "io/unpacked_archive.h"
#include "mpi/mpi_ranks.h"

#include <csignal>
#include <cstdio>
#include <thread>

int main(int count, char** arguments) {
    using namespace jostle;
    PostOffice office(count, arguments);
    MpiRanks ranks(office);
    if (!ranks.leads()) {
        // The leader decides what an interruption ends, and prints the help.
        std::signal(SIGINT, SIG_IGN);
        [[maybe_unused]] const FILE* silenced = std::freopen("/dev/null", "w", stdout);
    }
    // After an error elsewhere this thread may still be at work, so it is never waited for.
    std::thread([&] { office.reportEnd(runProgram("jostle-mpi", count, arguments, ranks)); }).detach();
    const Ending ending = office.serve();
    if (!ending.message.empty())
        std::fprintf(stderr, "jostle-mpi: %s\n", ending.message.c_str());
    std::fflush(nullptr);
    UnpackedArchive::dropKeptCopy();
    std::_Exit(ending.status);
}
