#pragma once

#include "runtime/value.h"

#include <array>

namespace jostle {

/// Walks up to three views of one shape row by row, in the memory order of the first. Axes that are
/// contiguous in all of them are merged, so rows are as long as they can be.
class StridedLoop {
public:
    using Offsets = std::array<int64_t, 3>;

    explicit StridedLoop(const std::vector<Value>& views);

    size_t rows() const { return rows_; }
    size_t rowLength() const { return static_cast<size_t>(inner_.extent); }
    int64_t stride(size_t view) const { return inner_.strides[view]; }

    /// Calls `body(offsets)` for each row from `begin` to `end`. The offsets say where the row starts in each
    /// view.
    template <class Body>
    void forRows(size_t begin, size_t end, Body body) const {
        while (begin < end) {
            const auto extent = static_cast<size_t>(outer_.front().extent);
            const size_t run = std::min(end - begin, extent - begin % extent);
            Offsets offsets = locate(begin);
            for (size_t row = 0; row < run; ++row) {
                body(offsets);
                for (size_t view = 0; view < offsets.size(); ++view)
                    offsets[view] += outer_.front().strides[view];
            }
            begin += run;
        }
    }

private:
    struct Axis {
        int64_t extent = 1;
        Offsets strides{};
    };

    Offsets locate(size_t row) const;

    Axis inner_;
    std::vector<Axis> outer_; ///< The fastest axis comes first, and there is at least one.
    size_t rows_ = 1;
};

} // namespace jostle
