#include "data/images/image.h"
#include "io/files.h"
#include "support/suite.h"
#include "support/support.h"

#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

using namespace jostle;
using namespace jostle::testing;

class TiffTest : public QObject {
    Q_OBJECT

    /// Neither side is a whole number of tiles or strips.
    static constexpr int width = 21;
    static constexpr int height = 18;

    struct Form {
        int photometric = PHOTOMETRIC_MINISBLACK;
        int samples = 1;
        int bits = 8;
        bool isPlanar = false;
        bool isTiled = false;
        bool isBigEndian = false;
        std::function<void(TIFF*)> addFields;
    };

    using Levels = std::function<int(int row, int column, int sample)>;

    static Levels pattern(int bits) {
        return [bits](int row, int column, int sample) {
            return (7919 * row + 2503 * column + 19001 * sample) % (1 << bits);
        };
    }

    /// Packs the rows of one strip or tile. A plane of -1 has all samples side by side.
    static std::vector<uint8_t> packed(const Form& form, const Levels& levels, int top, int left, int plane) {
        const int across = form.isTiled ? 16 : width;
        const int down = form.isTiled ? 16 : std::min(4, height - top);
        const int samples = plane < 0 ? form.samples : 1;
        const int rowBytes = (across * samples * form.bits + 7) / 8;
        std::vector<uint8_t> bytes(static_cast<size_t>(rowBytes * down));
        for (int row = 0; row < down; ++row) {
            for (int index = 0; index < across * samples; ++index) {
                const auto level = static_cast<uint16_t>(
                    levels(top + row, left + index / samples, plane < 0 ? index % samples : plane));
                if (form.bits == 16) {
                    std::memcpy(&bytes[row * rowBytes + 2 * index], &level, sizeof level);
                    continue;
                }
                for (int bit = 0; bit < form.bits; ++bit) {
                    const int at = index * form.bits + bit;
                    bytes[row * rowBytes + at / 8] |= (level >> (form.bits - 1 - bit) & 1) << (7 - at % 8);
                }
            }
        }
        return bytes;
    }

    static std::string encoded(const Form& form, const Levels& levels) {
        const Scratch scratch;
        TIFF* const tiff = TIFFOpen(scratch.path("a.tif").c_str(), form.isBigEndian ? "wb" : "wl");
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, form.bits);
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, form.samples);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, form.photometric);
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, form.isPlanar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
        if (form.isTiled) {
            TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
            TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
        } else {
            TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 4);
        }
        if (form.addFields)
            form.addFields(tiff);
        const auto write = form.isTiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
        uint32_t piece = 0;
        for (int plane = 0; plane < (form.isPlanar ? form.samples : 1); ++plane) {
            for (int top = 0; top < height; top += form.isTiled ? 16 : 4) {
                for (int left = 0; left < width; left += form.isTiled ? 16 : width) {
                    std::vector<uint8_t> bytes = packed(form, levels, top, left, form.isPlanar ? plane : -1);
                    write(tiff, piece++, bytes.data(), std::ssize(bytes));
                }
            }
        }
        TIFFClose(tiff);
        return readFile(scratch.path("a.tif"));
    }

    static Image decoded(const Form& form, const Levels& levels) {
        return decodeImage(encoded(form, levels), "a.tif");
    }

    /// Lays out levels as an image's pixels are, with `full` for white.
    static std::vector<float> shares(const Levels& levels, int channels, int full) {
        std::vector<float> values;
        for (int row = 0; row < height; ++row)
            for (int column = 0; column < width; ++column)
                for (int channel = 0; channel < channels; ++channel)
                    values.push_back(static_cast<float>(levels(row, column, channel)) /
                                     static_cast<float>(full));
        return values;
    }

    static std::function<void(TIFF*)> withAlpha(uint16_t meaning) {
        return [meaning](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &meaning); };
    }

private Q_SLOTS:
    void everyLayoutGivesItsOwnLevels() {
        for (int layout = 0; layout < 64; ++layout) {
            const auto has = [&](int bit) { return (layout >> bit & 1) != 0; };
            const int colours = has(0) ? 3 : 1;
            Form form{.photometric = has(0) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK,
                      .samples = has(1) ? colours + 1 : colours,
                      .bits = has(2) ? 16 : 8,
                      .isPlanar = has(3),
                      .isTiled = has(4),
                      .isBigEndian = has(5)};
            if (has(1))
                form.addFields = withAlpha(EXTRASAMPLE_UNASSALPHA);
            const Levels levels = pattern(form.bits);
            const int full = (1 << form.bits) - 1;
            const Image image = decoded(form, levels);
            const std::string name = fmt::format("layout {:06b}", layout);
            QVERIFY2(image.pixels == shares(levels, colours, full), name.c_str());
            const Levels alpha = [&](int row, int column, int) { return levels(row, column, colours); };
            QVERIFY2(image.alpha == shares(alpha, has(1) ? 1 : 0, full), name.c_str());
            QCOMPARE(image.eightBit, form.bits == 8);
        }
    }

    void zeroMayBeWhite() {
        for (const int bits : {1, 4, 8, 16}) {
            const int full = (1 << bits) - 1;
            const Levels light = [&](int row, int column, int) {
                return full - pattern(bits)(row, column, 0);
            };
            QCOMPARE(decoded({.photometric = PHOTOMETRIC_MINISWHITE, .bits = bits}, pattern(bits)).pixels,
                     shares(light, 1, full));
        }
    }

    void twelveBitsAreTheHighOnesOfSixteen() {
        const Levels shifted = [](int row, int column, int) { return 16 * pattern(12)(row, column, 0); };
        QCOMPARE(decoded({.bits = 12}, pattern(12)).pixels, shares(shifted, 1, 65535));
    }

    void inksBecomeLight() {
        for (const int bits : {8, 16}) {
            const int fifth = ((1 << bits) - 1) / 5;
            const std::vector<int> inks{0, 5 * fifth, 2 * fifth, fifth};
            const Image image = decoded({.photometric = PHOTOMETRIC_SEPARATED, .samples = 4, .bits = bits},
                                        [&](int, int, int sample) { return inks[sample]; });
            QCOMPARE(image.channels, 3);
            QCOMPARE(image.pixels[0], 0.8F);
            QCOMPARE(image.pixels[1], 0.0F);
            VERIFY_NEAR(image.pixels[2], 0.6 * 0.8, 0.2 / fifth);
            QVERIFY(image.alpha.empty());
        }
    }

    void premultipliedColoursAreRestored() {
        const Form form{.photometric = PHOTOMETRIC_RGB,
                        .samples = 4,
                        .bits = 16,
                        .addFields = withAlpha(EXTRASAMPLE_ASSOCALPHA)};
        const Image image = decoded(form, [](int, int, int sample) { return sample == 3 ? 5000 : 1000; });
        QCOMPARE(image.pixels[0], 0.2F);
    }

    void aSmallPaletteKeepsItsColours() {
        const auto addPalette = [](TIFF* tiff) {
            const uint16_t reds[] = {65535, 0};
            const uint16_t greens[] = {0, 13107};
            const uint16_t blues[] = {0, 65535};
            TIFFSetField(tiff, TIFFTAG_COLORMAP, reds, greens, blues);
        };
        const Image image =
            decoded({.photometric = PHOTOMETRIC_PALETTE, .bits = 1, .addFields = addPalette}, pattern(1));
        QCOMPARE(std::vector(image.pixels.begin(), image.pixels.begin() + 6),
                 (std::vector<float>{1, 0, 0, 0, 0.2F, 1}));
    }

    void theImageIsTurnedUpright() {
        // These are the corners of the upright image at which the file's first pixel lies, by orientation.
        const int last = width * height - 1;
        const int corners[] = {0, width - 1,  last, last - (width - 1),
                               0, height - 1, last, last - (height - 1)};
        for (const int bits : {1, 16}) {
            for (int orientation = 1; orientation <= 8; ++orientation) {
                const auto orient = [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_ORIENTATION, orientation); };
                const Image image =
                    decoded({.bits = bits, .addFields = orient},
                            [](int row, int column, int) { return row + column == 0 ? 1 : 0; });
                QCOMPARE(image.width, orientation < 5 ? width : height);
                QCOMPARE(std::ranges::max_element(image.pixels) - image.pixels.begin(),
                         corners[orientation - 1]);
            }
        }
    }

    void whatCantBeReadRightlyIsRefusedByName() {
        const auto makeSigned = [](TIFF* tiff) {
            TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
        };
        VERIFY_REFUSED(decoded({.bits = 16, .addFields = makeSigned}, pattern(16)), "not 8-bit or 16-bit");
        VERIFY_REFUSED(decoded({.samples = 3, .bits = 16}, pattern(16)), "it has 3 channels");
        for (const int bits : {4, 16}) {
            std::string damaged = encoded({.bits = bits}, pattern(bits));
            damaged.replace(10, 20, 20, '\xff');
            VERIFY_REFUSED(decodeImage(damaged, "a.tif"), "damaged");
        }
    }
};

JOSTLE_SUITE(tiff, TiffTest)
#include "tiff_test.moc"
