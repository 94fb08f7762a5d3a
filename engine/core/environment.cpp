#include "core/environment.h"

#include <cstdlib>

namespace jostle {

std::string environmentVariable(const char* name) {
    // Reading is unsafe only while another thread changes the environment, which no job does.
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe)
    return value != nullptr ? value : "";
}

} // namespace jostle
