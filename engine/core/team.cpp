#include "core/team.h"

#include <omp.h>

namespace jostle {

void dismissTeam() {
    omp_pause_resource_all(omp_pause_soft);
}

} // namespace jostle
