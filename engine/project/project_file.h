#pragma once

#include "project/project.h"

/// The .jostle file, which docs/experiments.md specifies.
namespace jostle {

bool isProjectPath(const std::string& path);

/// Paths are written from the file's folder. The files for which `isTemporary` holds go inside it.
void writeProject(Project project, const std::string& path,
                  const std::function<bool(const std::string&)>& isTemporary = {});

/// The files inside it are written below `folder`, which is made if it is needed.
Project readProject(const std::string& path, const std::string& folder);

} // namespace jostle
