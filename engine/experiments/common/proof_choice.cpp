#include "experiments/common/proof_choice.h"

#include "io/text.h"
#include "settings/stored_json.h"

namespace jostle {

std::string ProofChoice::description() const {
    switch (method) {
    case Method::Ibp:
        return "IBP";
    case Method::Crown:
        return "CROWN";
    case Method::Alpha:
        return "α-CROWN";
    case Method::Smoothing:
        return fmt::format("smoothing, σ = {:g}, {}", sigma, counted(draws, "draw"));
    case Method::Complete:
        break;
    }
    return fmt::format("branch and bound, {:g} s each", timeout);
}

ProofChoice ProofChoice::essence() const {
    if (smooths())
        return {.method = method, .sigma = sigma, .draws = draws};
    return method == Method::Complete ? ProofChoice{.timeout = timeout} : ProofChoice{.method = method};
}

Fields fieldsOf(ProofChoice& choice) {
    return underHeading(
        proofHeading,
        {field(choice.method,
               {.key = "method",
                .title = "Metho&d",
                .help = "With complete, each sample gets the cheapest attack or bound that settles it.",
                .choices = {"complete", "ibp", "crown", "alpha", "smoothing"}}),
         field(choice.timeout, {.key = "timeout",
                                .title = "Seconds to bra&nch",
                                .help = "The processor time that branch and bound gets for each sample.",
                                .placeholder = "SECONDS",
                                .maximum = 86400}),
         field(choice.sigma,
               {.key = "sigma",
                .title = "σ of smoothin&g",
                .help = "The deviation of the noise that smoothing votes over, in pixels of 0..1.",
                .minimum = 1e-6,
                .maximum = 1e6}),
         field(choice.draws, {.key = "draws",
                              .title = "Dra&ws of smoothing",
                              .help = "How many draws of the noise smoothing counts for each sample.",
                              .minimum = 10,
                              .maximum = 1e7})});
}

Fields proofFields(ProofChoice& choice) {
    Fields fields = nestedFields(choice, "proof");
    Field& stored = fields.back();
    stored.sinceVersion = 4;
    stored.store = [&choice, store = stored.store] { return choice == ProofChoice() ? Json() : store(); };
    return fields;
}

} // namespace jostle
