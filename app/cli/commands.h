#pragma once

#include "cli/report.h"
#include "experiments/saving.h"

namespace jostle {

struct Invocation {
    const Options& options;
    const Study& study;
    const Control& control;
};

Report inspectCommand(const Invocation& call);
Report predictCommand(const Invocation& call);
Report evaluateCommand(const Invocation& call);
Report benchCommand(const Invocation& call);
Report attackCommand(const Invocation& call);
Report curveCommand(const Invocation& call);
Report galleryCommand(const Invocation& call);
Report noiseCommand(const Invocation& call);
Report layersCommand(const Invocation& call);
Report gridCommand(const Invocation& call);
Report landscapeCommand(const Invocation& call);
Report tensorCommand(const Invocation& call);
/// Both "train" and "federate".
Report trainingCommand(const Invocation& call);

ExportOptions exportOptionsOf(const Options& options);
void noteSettings(Report& report, const Options& options, const AttackChoice& attack);
void noteSettings(Report& report, const NoiseChoice& noise);

} // namespace jostle
