#include "sites/secret_random.h"

#include <openssl/rand.h>

#include <array>
#include <cstdint>
#include <random>
#include <stdexcept>

namespace jostle {
namespace {

class SecretBits {
public:
    using result_type = uint64_t;
    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return UINT64_MAX; }

    result_type operator()() {
        if (left_ == 0) {
            if (RAND_priv_bytes(reinterpret_cast<unsigned char*>(drawn_.data()), sizeof drawn_) != 1)
                throw std::runtime_error("The system has no random numbers to give.");
            left_ = drawn_.size();
        }
        return drawn_[--left_];
    }

private:
    std::array<result_type, 512> drawn_{};
    size_t left_ = 0;
};

} // namespace

std::vector<float> secretNormals(size_t count) {
    SecretBits bits;
    std::normal_distribution<double> normal;
    std::vector<float> values(count);
    for (float& value : values)
        value = static_cast<float>(normal(bits));
    return values;
}

bool secretChance(double probability) {
    SecretBits bits;
    return std::bernoulli_distribution(probability)(bits);
}

} // namespace jostle
