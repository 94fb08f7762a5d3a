#include "training/recipe.h"

#include "core/error.h"

namespace jostle {
namespace {

std::vector<Setting> listSettings(bool federated) {
    using enum Setting::Kind;
    return {
        federated
            ? Setting{"epochs", "Local epochs",
                      "A client passes over its samples this many times in each round.", Integer, 1, 1, 1e6}
            : Setting{"epochs", "Epochs", "Training passes over the samples this many times.", Integer, 5, 1,
                      1e6},
        {"batch",
         "Batch size",
         "Each step takes this many samples; full takes all of them.",
         Integer,
         32,
         0,
         1e7,
         {},
         "full"},
        {"optimizer",
         "Optimiser",
         "This rule turns each gradient into a step.",
         Choice,
         0,
         0,
         1,
         {"sgd", "adam"}},
        {"lr", "Learning rate", "This scales each step. With adam, the default is a tenth as large.", Real,
         0.01, 0, 1e6},
        {"momentum", "Momentum", "SGD keeps this share of its last step.", Real, 0, 0, 1},
        {"weight-decay", "Weight decay", "This times each weight is added to its gradient.", Real, 0, 0, 1e3},
        {"schedule",
         "Schedule",
         "With cosine, the rate falls to zero over the run.",
         Choice,
         0,
         0,
         1,
         {"constant", "cosine"}},
        {"reinitialize", "Start from fresh weights", "Start from random weights; frozen tensors stay.", Flag,
         0, 0, 1},
        {"adversarial-eps",
         "Adversarial ε",
         "Train on PGD's examples within this L∞ distance.",
         Real,
         0,
         0,
         1e6,
         {},
         "off"},
        {"adversarial-steps", "Attack steps",
         "The training attack takes this many steps, which add up to 2.5 ε.", Integer, 7, 1, 1000}};
}

SettingValues withDefaults(const SettingValues& chosen, bool federated) {
    SettingValues values = completeSettings(trainingSettings(federated), chosen, "training");
    if (values["optimizer"] == 1 && !chosen.contains("lr"))
        values["lr"] /= 10;
    return values;
}

} // namespace

const std::vector<Setting>& trainingSettings(bool federated) {
    static const std::vector<Setting> lists[] = {listSettings(false), listSettings(true)};
    return lists[federated ? 1 : 0];
}

Recipe::Recipe(const SettingValues& chosen, bool federated)
    : values(withDefaults(chosen, federated)), epochs(static_cast<size_t>(values["epochs"])),
      batch(static_cast<size_t>(values["batch"])), adam(values["optimizer"] == 1), rate(values["lr"]),
      momentum(values["momentum"]), weightDecay(values["weight-decay"]), cosine(values["schedule"] == 1),
      reinitialize(values["reinitialize"] != 0), attackEps(values["adversarial-eps"]),
      attackSteps(static_cast<size_t>(values["adversarial-steps"])) {
    if (adam && momentum != 0)
        refuse("Momentum is a setting of SGD; Adam has its own, of 0.9. Set it to 0, or choose SGD.");
}

} // namespace jostle
