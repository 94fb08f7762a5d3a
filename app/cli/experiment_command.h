#pragma once

#include "cli/following.h"

namespace jostle {

/// The command of any kind of experiment. Its flags are the fields of the request, and it prints what the
/// kind and its presenter give.
class ExperimentCommand : public StudyCommand {
public:
    ExperimentCommand(std::string_view name, std::string_view help, AnyRun blank)
        : StudyCommand(name, help), experiment_{.run = std::move(blank)} {}

    bool isShared() const override { return experiment_.isShared(); }

protected:
    Fields ownFields() override { return joined({experiment_.fields(), journalFields(resuming_)}); }
    void readOwnFlags(const Arguments& arguments, const Study* study) override;
    Report runOn(const Study& study, Invocation& call) final;

    /// Does the command's work once the flags are read. The steps below are for those that do more.
    virtual Report runExperiment(const Study& study, Invocation& call);

    /// Chooses the values that were left out, and refuses a request that doesn't fit the study. The flags in
    /// `stated` have their values from elsewhere.
    void completeRequest(const Study& study, const Invocation& call, const Words& stated = {});
    /// Begins the report with the settings of the study and of the request.
    Report reportSettings(const Study& study, const Invocation& call);
    /// Runs the command's experiment, or a variant of it, and returns that with its result.
    Experiment compute(Experiment experiment, const Study& study, Invocation& call, Report& report);

    template <class Kind>
    typename Kind::Request& request() {
        return experiment_.as<Kind>()->request;
    }

    Experiment experiment_;
    ResumeOptions resuming_;

private:
    std::optional<Fingerprint> hashes_;
    std::vector<std::string> suggestedFlags_;
};

/// With --input and no --data, a curve follows that image, as it does with --index 0.
Arguments withImpliedIndex(Arguments arguments);

} // namespace jostle
