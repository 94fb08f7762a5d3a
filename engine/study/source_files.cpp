#include "study/source_files.h"

#include "io/files.h"

#include <algorithm>

namespace jostle {

void protectSources(const Study& study, const std::string& path) {
    if (path.empty())
        return;
    std::vector<std::string> sources = study.request.data;
    sources.insert(sources.end(),
                   {study.request.model, study.request.classesFile, study.request.reading.labelsFile});
    sources.insert(sources.end(), study.network().file().dataFiles.begin(),
                   study.network().file().dataFiles.end());
    if (isSampleName(study.request.model))
        sources.push_back(samplePath(study.request.model));
    if (!study.request.data.empty())
        sources.push_back(study.request.data.front() + "/labels.csv");
    const std::string name = fileName(path);
    for (size_t index = 0; study.samples.store && index < study.samples.wholeSource().size(); ++index)
        if (const std::string source = study.samples.wholeSource().path(index); source.ends_with(name))
            sources.push_back(source);
    if (std::ranges::any_of(sources, [&](const std::string& source) { return isSameFile(source, path); }))
        refuse("{} is one of the files being studied. Choose another name.", fileName(path));
}

} // namespace jostle
