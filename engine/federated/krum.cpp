#include "federated/krum.h"

#include "core/threads.h"
#include "kernels/kernels.h"
#include "runtime/matrix_product.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

/// Returns the matrix of the products of all pairs of updates.
std::vector<float> productsOfUpdates(const std::vector<std::vector<float>>& clients,
                                     std::span<const float> centre,
                                     const std::function<void(double)>& onProgress) {
    constexpr size_t mostColumns = 2048;
    constexpr size_t mostRows = 512;
    const size_t count = clients.size();
    std::vector<float> products(count * count);
    std::vector<float> updates(count * std::min(mostColumns, centre.size()));
    for (size_t column = 0; column < centre.size(); column += mostColumns) {
        const size_t columns = std::min(mostColumns, centre.size() - column);
        for (size_t client = 0; client < count; ++client)
            kernels::addScaled(std::span(clients[client]).subspan(column, columns), -1,
                               centre.subspan(column, columns),
                               std::span(updates).subspan(client * columns, columns));
        for (size_t first = 0; first < count; first += mostRows) {
            // The matrix is symmetric, so its rows are computed only up to the diagonal.
            const size_t end = std::min(first + mostRows, count);
            addRowProducts({&updates[first * columns], end - first, columns, columns},
                           {updates.data(), end, columns, columns},
                           {&products[first * count], end - first, end, count});
            const double rowsDone = static_cast<double>(end) / static_cast<double>(count);
            onProgress((static_cast<double>(column) + static_cast<double>(columns) * rowsDone * rowsDone) /
                       static_cast<double>(centre.size()));
        }
    }
    for (size_t row = 0; row < count; ++row)
        for (size_t other = 0; other < row; ++other)
            products[other * count + row] = products[row * count + other];
    return products;
}

/// Sums the smallest of a client's distances to the others. `distanceTo` gives one of them.
template <class Distance>
double scoreOf(size_t client, size_t count, size_t neighbours, Distance distanceTo) {
    std::vector<double> distances;
    distances.reserve(count);
    for (size_t other = 0; other < count; ++other) {
        if (other == client)
            continue;
        const double distance = distanceTo(other);
        distances.push_back(std::isfinite(distance) ? distance : INFINITY);
    }
    const auto end = distances.begin() + static_cast<ptrdiff_t>(std::min(neighbours, distances.size()));
    std::ranges::nth_element(distances, end);
    return std::accumulate(distances.begin(), end, 0.0);
}

} // namespace

size_t mostCentral(const std::vector<std::vector<float>>& clients, std::span<const float> centre,
                   size_t neighbours, const std::function<void(double)>& onProgress) {
    // The matrix product rounds more than a sum of differences does, so it only picks these few to compare.
    constexpr size_t shortlist = 12;
    const size_t count = clients.size();
    std::vector<size_t> candidates(count);
    std::iota(candidates.begin(), candidates.end(), 0);
    std::vector<double> scores(count);
    if (count > shortlist) {
        const std::vector<float> products = productsOfUpdates(clients, centre, onProgress);
        std::vector<double> squares(count);
        for (size_t client = 0; client < count; ++client)
            squares[client] = products[client * count + client];
        forEachOnTeam(count, [&](size_t client) {
            scores[client] = scoreOf(client, count, neighbours, [&](size_t other) {
                return squares[client] + squares[other] - 2.0 * products[client * count + other];
            });
        });
        std::ranges::stable_sort(candidates, {}, [&](size_t client) { return scores[client]; });
        candidates.resize(shortlist);
        std::ranges::sort(candidates);
    }
    forEachOnTeam(candidates.size(), [&](size_t place) {
        const size_t client = candidates[place];
        scores[client] = scoreOf(client, count, neighbours, [&](size_t other) {
            return kernels::difference(clients[client], clients[other]).sumOfSquares;
        });
    });
    return std::ranges::min(candidates, {}, [&](size_t client) { return scores[client]; });
}

} // namespace jostle
