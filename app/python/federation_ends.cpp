#include "python/federation_ends.h"

#include "arguments.h"
#include "options.h"
#include "study/hub_models.h"

#include <algorithm>
#include <set>

namespace jostle {
namespace {

Arguments readFlags(const Fields& fields, Words flags, std::string_view owner) {
    for (const std::string& word : flags) {
        const std::string flag = word.substr(2, word.find('=') - 2);
        if (std::ranges::none_of(fields,
                                 [&](const Field& field) { return field.parse && field.flag == flag; }))
            refuse("{} has no setting \"{}\".", owner, flag);
    }
    flags.insert(flags.begin(), "jostle-cli federate");
    Arguments arguments = readLine({{.fields = fields}}, flags).value().arguments;
    parseFields(fields, arguments, nullptr);
    return arguments;
}

} // namespace

ServerPlan serverPlanFrom(const Words& flags, const std::vector<std::string>& sites,
                          const std::string& experimentPath, const std::string& scratchFolder) {
    ServerRequest request{.sites = sites, .experimentPath = experimentPath};
    StudyOptions options;
    const Arguments arguments =
        readFlags(joined({fieldsOf(request.training), fieldsOf(options)}), flags, "A server");
    if (!arguments.has("model"))
        refuse("Name the model to train (model).");
    request.study = options.request(true);
    if (isHubName(request.study.model))
        fetchHubModel(request.study.model, {});
    // The flags about heads can be read only once the model is open.
    const Study study = openStudy(request.study);
    parseFields(fieldsOf(request.training), arguments, &study);
    return {request, scratchFolder, {}};
}

Site siteFrom(const Words& flags, const std::string& name) {
    Site site{.name = name};
    // The model and the way that samples are fitted to it are the same at all sites.
    static const std::set<std::string> fitting{"preprocess", "mean",          "std",          "channels",
                                               "resize",     "crop-fraction", "interpolation"};
    Fields fields = fieldsOf(site.study);
    std::erase_if(fields, [](const Field& field) {
        return field.heading == "Model" || field.heading == "Hardware" || fitting.contains(field.flag);
    });
    fields.push_back(field(site.testData, {.flag = "test-data"}));
    if (!readFlags(fields, flags, "A site").has("data"))
        refuse("Name the site's samples (data).");
    return site;
}

} // namespace jostle
