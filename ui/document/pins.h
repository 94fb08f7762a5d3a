#pragma once

#include "document/document.h"

namespace jostle {

/// The results that are kept for comparison, of all kinds. They outlast a change of model or images, and give
/// way to those of an experiment file that is opened.
class Pins : public QObject {
    Q_OBJECT

public:
    explicit Pins(Document& document);

    const std::vector<Experiment>& all() const { return pins_; }
    /// Counts the pins that are shown in the same place as `experiment`.
    size_t countBeside(const Experiment& experiment) const;

    void add(Experiment experiment, const std::string& name);
    /// Names the pin "Pin 2: ", or whichever number is next in its place, and then `description`.
    void addNumbered(const Experiment& experiment, const std::string& description);
    void removeBeside(const Experiment& experiment);

Q_SIGNALS:
    void changed();

private:
    const Document& document_;
    std::vector<Experiment> pins_;
};

} // namespace jostle
