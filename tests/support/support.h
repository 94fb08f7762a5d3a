#pragma once

#include "core/tensor.h"
#include "data/images/image.h"

#include <QString>
#include <QTemporaryDir>
#include <QTest>

#include <functional>
#include <map>
#include <span>

namespace jostle::testing {

/// A folder that goes away with the test.
class Scratch {
public:
    std::string path(const std::string& name = {}) const;

    /// Makes the folders on the way, and returns the whole path.
    std::string write(const std::string& name, std::string_view bytes) const;
    std::string write(const std::string& name, const Image& image) const;

private:
    QTemporaryDir folder_;
};

/// A file or folder in tests/fixtures.
std::string fixture(const std::string& name);

/// The message with which `work` refuses its input, or "(not refused)".
QString refusalOf(const std::function<void()>& work);

Tensor randomTensor(const Shape& shape, uint64_t seed, float scale = 1);

/// On the 8-bit grid.
Image randomImage(int64_t height, int64_t width, int64_t channels, uint64_t seed);

/// Uncompressed, of 8 bits, in one strip. `tags` are set beside those that this needs.
std::string greyTiff(std::map<uint16_t, uint32_t> tags, const std::string& pixels, bool bigEndian = false);

/// The largest difference over the largest expected magnitude. Infinite if the sizes differ or one is NaN.
double relativeError(std::span<const float> actual, std::span<const float> expected);

template <class Warnings>
bool hasWarning(const Warnings& warnings, std::string_view code) {
    for (const auto& warning : warnings)
        if (warning.code == code)
            return true;
    return false;
}

inline QString copyOf(const QString& text) {
    return text;
}

} // namespace jostle::testing

// The text is copied, since it may be a part of a temporary, such as the first of a list that a call returns.
#define VERIFY_CONTAINS(text, part)                                                                          \
    do {                                                                                                     \
        const QString whole = jostle::testing::copyOf(text);                                                 \
        QVERIFY2(whole.contains(part), qPrintable(whole));                                                   \
    } while (false)

#define VERIFY_REFUSED(statement, part) VERIFY_CONTAINS(jostle::testing::refusalOf([&] { statement; }), part)

#define VERIFY_NEAR(actual, expected, tolerance)                                                             \
    do {                                                                                                     \
        const double got = (actual);                                                                         \
        const double wanted = (expected);                                                                    \
        QVERIFY2(std::abs(got - wanted) <= (tolerance),                                                      \
                 qPrintable(QString("%1 is %2, not %3").arg(#actual).arg(got).arg(wanted)));                 \
    } while (false)
