#include "experiments/common/view.h"

#include "experiments/common/shared_fields.h"
#include "settings/stored_json.h"

namespace jostle {

Fields fieldsOf(View& view) {
    const Fields own{
        field(view.trials, {.key = "trials",
                            .title = "Tr&ials",
                            .help = "How many draws of the noise its curve takes.",
                            .minimum = 1,
                            .maximum = View::mostTrials}),
        field(view.mapTrials,
              {.key = "map_trials",
               .title = "Trials per &map cell",
               .help = "How many draws of the noise layer sensitivity and the ε × noise map take.",
               .minimum = 1,
               .maximum = View::mostTrials}),
        storedField(view.tensor, {.key = "tensor"}),
        storedFigures(view.figures),
        storedField(view.requirements, {.key = "requirements", .sinceVersion = 3}),
        storedField(view.bitFormat, {.key = "bit_format", .sinceVersion = 4}),
        storedField(view.bitRate, {.key = "bit_rate", .sinceVersion = 4}),
        storedField(view.brokenAccuracy, {.key = "broken_accuracy", .sinceVersion = 4}),
        storedField(view.mostFlips, {.key = "most_flips", .sinceVersion = 4}),
        storedField(view.allowedLoss, {.key = "allowed_loss", .sinceVersion = 4}),
        storedField(view.quantisesByChannel, {.key = "by_channel", .sinceVersion = 4})};
    const Field proves = field(view.proves, {.key = "certify",
                                             .help = "Draw the proven curve under the attack's.",
                                             .heading = proofHeading,
                                             .sinceVersion = 4});
    return joined({fieldsOf(view.comparison),
                   {proves},
                   proofFields(view.proof),
                   underHeading(noiseHeading, own),
                   fieldsOf(view.explanation)});
}

} // namespace jostle
