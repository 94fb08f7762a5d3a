#include "support/suite.h"

#include <cstdio>
#include <map>
#include <string>

namespace jostle::testing {
namespace {

std::map<std::string, SuiteMain>& suites() {
    static std::map<std::string, SuiteMain> byName;
    return byName;
}

} // namespace

SuiteEntry::SuiteEntry(const char* name, SuiteMain run) {
    suites().emplace(name, run);
}

} // namespace jostle::testing

int main(int count, char** arguments) {
    const auto& suites = jostle::testing::suites();
    const auto suite = count > 1 ? suites.find(arguments[1]) : suites.end();
    if (suite == suites.end()) {
        std::fprintf(stderr, "Usage: %s SUITE [Qt Test's arguments]. The suites are:\n", arguments[0]);
        for (const auto& [name, run] : suites)
            std::fprintf(stderr, "  %s\n", name.c_str());
        return 2;
    }
    arguments[1] = arguments[0];
    return suite->second(count - 1, arguments + 1);
}
