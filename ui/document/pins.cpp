#include "document/pins.h"

#include <algorithm>

namespace jostle {

Pins::Pins(Document& document) : document_(document) {
    connect(&document, &Document::opened, this, [this, &document](bool sameFiles) {
        if (sameFiles || document.stored() == nullptr)
            return;
        // Every job announces a change of its own after this, once it has forgotten the earlier files.
        pins_.clear();
        for (const Experiment& experiment : document.stored()->experiments)
            if (!experiment.pin.empty())
                pins_.push_back(experiment);
    });
}

size_t Pins::countBeside(const Experiment& experiment) const {
    return static_cast<size_t>(
        std::ranges::count_if(pins_, [&](const Experiment& pin) { return pin.sharesPlaceWith(experiment); }));
}

void Pins::add(Experiment experiment, const std::string& name) {
    experiment.pin = name;
    if (experiment.studySerial == document_.study()->serial)
        experiment.assumptions = document_.study()->assumptions;
    pins_.push_back(std::move(experiment));
    Q_EMIT changed();
}

void Pins::addNumbered(const Experiment& experiment, const std::string& description) {
    add(experiment, fmt::format("Pin {}: {}", countBeside(experiment) + 1, description));
}

void Pins::removeBeside(const Experiment& experiment) {
    std::erase_if(pins_, [&](const Experiment& pin) { return pin.sharesPlaceWith(experiment); });
    Q_EMIT changed();
}

} // namespace jostle
