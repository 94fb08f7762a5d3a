#include "federated/strategy.h"

#include <cmath>

// The rules that start from the clients' mean. They keep one running sum, however many clients there are.
namespace jostle {
namespace {

class Averaging : public Rule {
public:
    using Rule::Rule;

    void add(std::span<const float> values, size_t samples) final {
        sums_.resize(values.size());
        for (size_t i = 0; i < values.size(); ++i)
            sums_[i] += static_cast<double>(samples) * values[i];
        samples_ += static_cast<double>(samples);
    }

    void finish(std::span<float> global, RuleMemory&) override { takeMean(global, 0); }

protected:
    void takeMean(std::span<float> global, size_t first) const {
        for (size_t i = first; i < global.size(); ++i)
            global[i] = static_cast<float>(sums_[i] / samples_);
    }

    /// Moves each learned value by `step(index, change)`, where the change would lead to the mean.
    template <class Step>
    void optimise(std::span<float> global, Step step) const {
        for (size_t i = 0; i < context_.learned; ++i)
            global[i] = static_cast<float>(global[i] + step(i, sums_[i] / samples_ - global[i]));
        takeMean(global, context_.learned);
    }

private:
    std::vector<double> sums_;
    double samples_ = 0;
};

class ServerMomentum final : public Averaging {
public:
    using Averaging::Averaging;

    void finish(std::span<float> global, RuleMemory& memory) override {
        const double rate = context_.settings.at("server-lr");
        const double momentum = context_.settings.at("momentum");
        memory.resize(1, std::vector<float>(context_.learned));
        optimise(global, [&](size_t i, double change) {
            memory[0][i] = static_cast<float>(momentum * memory[0][i] + change);
            return rate * memory[0][i];
        });
    }
};

template <bool Yogi>
class Adaptive final : public Averaging {
public:
    using Averaging::Averaging;

    void finish(std::span<float> global, RuleMemory& memory) override {
        const double beta1 = context_.settings.at("beta1");
        const double beta2 = context_.settings.at("beta2");
        const double tau = context_.settings.at("tau");
        // Flower corrects Adam's moments for one round more than there has been.
        const auto rounds = static_cast<double>(context_.round + 1);
        const double rate =
            context_.settings.at("server-lr") *
            (Yogi ? 1 : std::sqrt(1 - std::pow(beta2, rounds)) / (1 - std::pow(beta1, rounds)));
        memory.resize(2, std::vector<float>(context_.learned));
        optimise(global, [&](size_t i, double change) {
            float& mean = memory[0][i];
            float& variance = memory[1][i];
            const double square = change * change;
            const double excess = variance - square;
            mean = static_cast<float>(beta1 * mean + (1 - beta1) * change);
            // Adam moves the variance by a share of its excess. Yogi takes only the direction from that.
            double correction = excess;
            if constexpr (Yogi)
                correction = excess == 0 ? 0 : std::copysign(square, excess);
            variance = static_cast<float>(variance - (1 - beta2) * correction);
            return rate * mean / (std::sqrt(variance) + tau);
        });
    }
};

Setting serverRate(double defaultValue) {
    return {"server-lr",
            "Server rate",
            "The server scales its step by this learning rate η.",
            Setting::Kind::Real,
            defaultValue,
            0,
            1e3};
}

std::vector<Setting> adaptiveSettings(double rate) {
    using enum Setting::Kind;
    return {
        serverRate(rate),
        {"beta1", "β₁", "Each round keeps this share of the first moment.", Real, 0.9, 0, 0.9999},
        {"beta2", "β₂", "The second moment decays by this factor in each round.", Real, 0.99, 0, 0.999999},
        {"tau", "τ", "This is added to the root of the second moment, which divides the step.", Real, 1e-3,
         1e-12, 1e3}};
}

} // namespace

std::vector<Strategy> averagingStrategies() {
    using enum Setting::Kind;
    return {
        {"fedavg", "FedAvg", "Takes the clients' mean, weighted by their samples.", {}, startRule<Averaging>},
        {"fedprox",
         "FedProx",
         "Runs FedAvg with the clients held near the global weights.",
         {{"mu", "μ", "This weighs the penalty on a client's distance from the global weights.", Real, 0.01,
           0, 1e3}},
         startRule<Averaging>},
        {"fedavgm",
         "FedAvgM",
         "Runs FedAvg with momentum on the server.",
         {serverRate(1),
          {"momentum", "Server momentum", "The server keeps this share β of its last step.", Real, 0.9, 0,
           1}},
         startRule<ServerMomentum>},
        {"fedadam", "FedAdam", "Runs Adam on the server.", adaptiveSettings(0.1), startRule<Adaptive<false>>},
        {"fedyogi", "FedYogi", "Runs Yogi on the server.", adaptiveSettings(0.01),
         startRule<Adaptive<true>>}};
}

} // namespace jostle
