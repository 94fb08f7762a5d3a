#include "experiments/check/check.h"
#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "io/text.h"

namespace jostle {

Fields fieldsOf(CheckRequest& request) {
    std::vector<std::string> forms;
    for (const GaugeForm& form : gaugeForms())
        forms.push_back(fmt::format("  {}: {}.", form.example, form.help));
    const auto parse = [&request](const Words& words, const Study*) {
        for (const std::string& word : words)
            Requirement::parse(word);
        request.requirements = words;
    };
    return {
        field(request.requirements,
              {.key = "requirements",
               .flag = "require",
               .help = fmt::format("A requirement, in quotes. Default: a standard set. WHAT is one of:\n{}\n",
                                   join(forms, "\n")),
               .placeholder = "WHAT>=SHARE",
               .heading = "Check",
               .sinceVersion = 3,
               .suggest = [&request](const Study& study,
                                     const Control&) { request.requirements = standardRequirements(study); },
               .parse = parse}),
        trialsField(request.trials), seedField(request.seed)};
}

std::optional<CheckRequest> CheckKind::requestFor(const Study& /*study*/, const View& view,
                                                  const Ranges& /*ranges*/) {
    if (view.requirements.empty())
        return std::nullopt;
    return Request{view.requirements, view.trials, view.comparison.seed};
}

void CheckKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    requireFit(!request.requirements.empty(), "list of requirements");
    if (!study.isLabelled())
        refuse("The samples have no labels, so no requirement can pass. Open a labelled set.");
    for (const std::string& text : request.requirements) {
        const Requirement requirement = Requirement::parse(text);
        try {
            requirement.gauge.validate(study);
        } catch (const InputError& error) {
            refuse("The requirement \"{}\" doesn't suit this model. {}", text, error.what());
        }
    }
}

void CheckKind::validateResult(const Study& study, const Request& request, const Check& check) {
    const size_t asked = request.requirements.size();
    requireFit(check.findings.size() <= asked && (!check.focus || *check.focus < asked), "check");
    for (const Finding& finding : check.findings)
        requireFit(finding.assured >= 0 && finding.assured <= finding.value && finding.value <= 1, "check");
    for (const WeakClass& weak : check.weakestClasses)
        requireFit(isClassOf(study, weak.index), "check");
    if (!check.examples.empty())
        GalleryKind::validateResult(study, {}, {check.examples});
}

Check CheckKind::compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Check>& observer) {
    return runCheck(study, request, context, observer);
}

Table CheckKind::table(const Study& /*study*/, const Request& request, const Check& check) {
    Table table{{"requirement", "value", "low", "high", "samples", "passed", "close"}};
    for (const Judgement& each : judgementsOf(request, check)) {
        std::vector<std::string>& row =
            table.emplace_back(std::vector<std::string>{each.text, "", "", "", ""});
        if (const std::optional<Finding>& found = each.finding)
            row = {each.text, fmt::format("{:.6g}", found->value), fmt::format("{:.6g}", found->interval.low),
                   fmt::format("{:.6g}", found->interval.high), std::to_string(found->samples)};
        row.push_back(fmt::format("{}", each.passed()));
        row.push_back(fmt::format("{}", each.isClose()));
    }
    return table;
}

Json CheckKind::json(const Study& study, const Request& request, const Check& check) {
    Json json = {{"passed", hasPassed(request, check)}, {"weakest_classes", Json::array()}};
    for (const Judgement& each : judgementsOf(request, check)) {
        Json entry = {{"text", each.text},      {"description", each.requirement.description()},
                      {"value", nullptr},       {"low", nullptr},
                      {"high", nullptr},        {"passed", each.passed()},
                      {"close", each.isClose()}};
        if (const std::optional<Finding>& found = each.finding) {
            entry.update({{"value", found->value},
                          {"low", found->interval.low},
                          {"high", found->interval.high},
                          {"samples", found->samples},
                          {"assured", found->assured}});
            if (!found->detail.empty())
                entry["weakest"] = found->detail;
        }
        json["requirements"].push_back(entry);
    }
    for (const WeakClass& weak : check.weakestClasses)
        json["weakest_classes"].push_back({{"index", weak.index},
                                           {"label", className(study, weak.index)},
                                           {"samples", weak.samples},
                                           {"clean_accuracy", weak.clean},
                                           {"accuracy", weak.stressed}});
    return json;
}

ComparedNumbers CheckKind::numbers(const Check& check) {
    ComparedNumbers numbers;
    for (const Finding& finding : check.findings)
        numbers.values.push_back(finding.value);
    return numbers;
}

} // namespace jostle
