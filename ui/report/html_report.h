#pragma once

#include "report/report_sections.h"

namespace jostle {

/// One page that needs no other file and runs no script. It names files, but not the folders that they lie
/// in. `study` is the project's.
std::string htmlReport(const std::string& title, const Project& project, const Study& study,
                       const Warnings& warnings, const std::vector<ReportSection>& sections);

/// Refuses a name that doesn't end in .html or .htm.
void checkReportPath(const std::string& path);

} // namespace jostle
