#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace jostle {

/// Names a stream of random numbers. Element i of a stream depends on the key and i alone, so draws
/// don't change with threads, batches or the order of work.
class RandomKey {
public:
    explicit RandomKey(uint64_t seed);

    RandomKey with(uint64_t part) const;
    RandomKey with(std::string_view part) const;

    /// Fills `values` with numbers that are uniform on (−1, 1).
    void fillSymmetric(std::span<float> values) const;
    void fillNormal(std::span<float> values) const;

    /// The stream's element at `index`, which is uniform on (0, 1).
    double uniform(uint64_t index) const;
    /// The numbers from 0 to `count` − 1, shuffled.
    std::vector<size_t> permutation(size_t count) const;

private:
    uint64_t bits(uint64_t index) const;

    uint64_t state_;
};

} // namespace jostle
