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

    const std::string& text() const { return text_; }

private:
    void addFields(const Fields& fields, const Fields& defaults);
    void addFlag(const Field& field, const std::string& word);

    const Study& study_;
    IsTemporary isTemporary_;
    std::string text_;
};

} // namespace jostle
