#include "data/tables/npy.h"

#include "core/error.h"
#include "io/archive.h"
#include "io/binary_numbers.h"
#include "io/decode_text.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace jostle {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `key` in the header's Python dictionary, between `open` and `close`.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
    const size_t start = header.find(open, header.find(':', header.find(key)));
    const size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
    if (end == std::string_view::npos)
        refuse("Its header has no {}.", key);
    return trim(header.substr(start + 1, end - start - 1));
}

NumberType numberTypeOf(std::string_view code) {
    using enum NumberType;
    static const std::map<std::string_view, NumberType> types = {
        {"f2", Float16}, {"f4", Float32}, {"f8", Float64}, {"i1", Int8},   {"i2", Int16},  {"i4", Int32},
        {"i8", Int64},   {"u1", UInt8},   {"u2", UInt16},  {"u4", UInt32}, {"u8", UInt64}, {"b1", UInt8}};
    const auto found = code.empty() ? types.end() : types.find(code.substr(1));
    if (found == types.end())
        refuse("It holds \"{}\", not plain numbers.", code);
    return found->second;
}

Shape shapeOf(std::string_view header) {
    Shape shape;
    for (const std::string& part : split(field(header, "shape", '(', ')'), ',')) {
        const auto extent = parseDecimal(part.substr(0, part.find('L')));
        if (extent && std::abs(*extent) < 0x1p53)
            shape.push_back(static_cast<int64_t>(*extent));
        else if (!trim(part).empty())
            refuse("Its shape is damaged.");
    }
    return shape;
}

std::vector<float> fromColumnMajor(const Tensor& stored) {
    const Shape strides = rowMajorStrides(stored.shape);
    std::vector<float> values(stored.values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        auto rest = static_cast<int64_t>(i);
        int64_t target = 0;
        for (size_t axis = 0; axis < strides.size(); ++axis) {
            target += rest % stored.shape[axis] * strides[axis];
            rest /= stored.shape[axis];
        }
        values[static_cast<size_t>(target)] = stored.values[i];
    }
    return values;
}

/// NumPy pads strings with zeros: bytes for "S", and UTF-32 for "U".
NpyArray textsOf(std::string_view code, const Shape& shape, std::string_view data) {
    const size_t letterBytes = code[1] == 'U' ? 4 : 1;
    const auto width =
        static_cast<size_t>(std::clamp(parseDecimal(code.substr(2)).value_or(0), 0.0, 1e6)) * letterBytes;
    const auto count = static_cast<size_t>(elementCount(shape));
    if (width == 0 || data.size() / width < count)
        refuse("It is cut short.");
    NpyArray array{{shape, {}}};
    for (size_t index = 0; index < count; ++index) {
        std::string text;
        for (const double each :
             unpackNumbers<double>(data.substr(index * width, width),
                                   letterBytes == 1 ? NumberType::UInt8 : NumberType::UInt32)) {
            const auto letter = static_cast<uint32_t>(each);
            if (letter != 0 && letterBytes == 1)
                text += static_cast<char>(letter);
            else if (letter != 0)
                text += letter > 0xffff
                            ? std::string("\xfd\xff")
                            : std::string{static_cast<char>(letter & 0xff), static_cast<char>(letter >> 8)};
        }
        if (letterBytes > 1 && !text.empty())
            text.insert(0, "\xff\xfe");
        array.texts.push_back(decodeText(text));
    }
    return array;
}

NpyArray parse(std::string_view bytes, bool withTexts = false) {
    if (!bytes.starts_with(magic) || bytes.size() < 12)
        refuse("It is not a NumPy array file.");
    const NumberType lengthType = bytes[6] == 1 ? NumberType::UInt16 : NumberType::UInt32;
    const auto length = static_cast<size_t>(unpackNumbers<double>(bytes.substr(8, 4), lengthType)[0]);
    const std::string_view rest = bytes.substr(8 + byteWidth(lengthType));
    const std::string_view header = rest.substr(0, length);
    const std::string_view code = field(header, "descr", '\'', '\'');
    if (withTexts && (code.starts_with("<U") || code.starts_with("|S")))
        return textsOf(code, shapeOf(header), rest.substr(header.size()));
    if (code.starts_with("|O"))
        refuse("It holds Python objects. Save it as numbers, or with astype(str).");
    if (header.find("[(") != std::string_view::npos)
        refuse("It holds records with named fields. Save it as a plain array.");
    const NumberType type = numberTypeOf(code);
    const Shape shape = shapeOf(header);

    const size_t width = byteWidth(type);
    const size_t needed = static_cast<size_t>(elementCount(shape)) * width;
    if (rest.size() - header.size() < needed)
        refuse("It is cut short: the shape {} needs {}.", describe(shape), counted(needed, "byte"));
    std::string data(rest.substr(header.size(), needed));
    if (code[0] == '>')
        for (size_t at = 0; at < needed; at += width)
            std::reverse(&data[at], &data[at] + width);
    NpyArray array{{shape, unpackNumbers<float>(data, type)}, code.ends_with("u1")};
    constexpr float largestExact = 1 << 24;
    const bool isListOfIntegers = shape.size() == 1 && (code[1] == 'i' || code[1] == 'u');
    if (withTexts && isListOfIntegers && width >= sizeof(float) &&
        std::ranges::any_of(array.tensor.values, [](float value) { return std::abs(value) >= largestExact; }))
        for (const double id : unpackNumbers<double>(data, type))
            array.texts.push_back(fmt::format("{:.0f}", id));
    // The value is True or False, and is read up to its final "e".
    if (field(header, "fortran_order", ' ', 'e') == "Tru")
        array.tensor.values = fromColumnMajor(array.tensor);
    return array;
}

} // namespace

NpyArray readNpy(const std::string& path, bool withTexts) {
    const std::string bytes = readFile(path);
    try {
        return parse(bytes, withTexts);
    } catch (const InputError& error) {
        refuse("Can't read {}. {}", fileName(path), error.what());
    }
}

std::map<std::string, NpyArray> readNpz(const std::string& path) {
    requireReadable(path);
    const Archive archive(path);
    if (!archive.isOpen())
        refuse("Can't read {}: it is damaged, or not a NumPy archive.", fileName(path));
    std::map<std::string, NpyArray> arrays;
    for (const std::string& name : archive.names()) {
        if (!name.ends_with(".npy"))
            continue;
        try {
            arrays[name.substr(0, name.size() - 4)] = parse(archive.read(name), true);
        } catch (const InputError& error) {
            arrays[name.substr(0, name.size() - 4)].fault = error.what();
        }
    }
    return arrays;
}

std::string encodeNpy(const Tensor& tensor) {
    std::string extents;
    for (const int64_t extent : tensor.shape)
        extents += fmt::format("{},", extent);
    std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}), }}", extents);
    constexpr size_t preamble = 10;
    header.append(63 - (preamble + header.size()) % 64, ' ').push_back('\n');
    std::string bytes(magic);
    bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    return bytes.append(header).append(reinterpret_cast<const char*>(tensor.values.data()),
                                       tensor.values.size() * sizeof(float));
}

} // namespace jostle
