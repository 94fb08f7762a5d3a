#pragma once

#include "project/project.h"

namespace jostle {

/// The flags of `run` that say where a project's files are now.
struct MovedFiles {
    std::string model;
    std::string data;
    std::string classes;
    std::vector<std::string> others;
};

Fields fieldsOf(MovedFiles& moved);

/// Gives the project the new places of its files, and refuses if one is still missing.
void findFiles(Project& project, const MovedFiles& moved);

} // namespace jostle
