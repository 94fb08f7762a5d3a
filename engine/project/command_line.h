#pragma once

#include "experiments/experiment.h"

namespace jostle {

/// A `jostle-cli` line, quoted for a POSIX shell. It has the flags whose values differ from their defaults.
class CommandLine {
public:
    using IsTemporary = std::function<bool(const std::string& path)>;

    /// Begins with the flags that open `request`, from which `study` was opened. The study must outlive the
    /// line. Whatever names a temporary file is refused.
    CommandLine(std::string_view command, const Study& study, StudyRequest request,
                IsTemporary isTemporary = {});

    /// Begins a line for a kept run, whose study is closed. It has no flags yet, and can't name a class.
    CommandLine(std::string_view command, IsTemporary isTemporary);

    /// Makes the whole line that gives an experiment's numbers.
    static CommandLine of(const Experiment& experiment, const Study& study, IsTemporary isTemporary = {});

    template <class Request>
    CommandLine& add(Request request) {
        Request defaults;
        addFields(fieldsOf(request), fieldsOf(defaults));
        return *this;
    }

    /// Adds a figure's settings, with a --plot for them to apply to. Without settings, it adds nothing.
    CommandLine& addFigure(const std::string& name, const FigureSettings& settings);
    /// Adds the flags of `study`, and then those of the experiment's request.
    void addRun(const Experiment& experiment, StudyRequest study);
    void addFields(const Fields& fields, const Fields& defaults);
    CommandLine& addFlag(const std::string& flag, const std::string& word);
    CommandLine& addSwitch(const std::string& flag);

    const std::string& text() const { return text_; }

private:
    void addFlag(const Field& field, const std::string& word);

    const Study* study_ = nullptr;
    IsTemporary isTemporary_;
    std::string text_;
};

} // namespace jostle
