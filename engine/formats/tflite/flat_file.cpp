#include "formats/tflite/flat_file.h"

#include "core/memory.h"
#include "io/binary_numbers.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace jostle::tflite {
namespace {

NumberType packingOfTensor(const schema::Tensor& tensor) {
    using Type = schema::TensorType;
    static const std::map<Type, NumberType> types = {
        {Type::FLOAT32, NumberType::Float32}, {Type::FLOAT16, NumberType::Float16},
        {Type::FLOAT64, NumberType::Float64}, {Type::BFLOAT16, NumberType::BFloat16},
        {Type::INT8, NumberType::Int8},       {Type::INT16, NumberType::Int16},
        {Type::INT32, NumberType::Int32},     {Type::INT64, NumberType::Int64},
        {Type::UINT8, NumberType::UInt8},     {Type::BOOL, NumberType::UInt8}};
    if (!types.contains(tensor.type()))
        refuse("Its element type {} (number {}) is not supported.", schema::EnumNameTensorType(tensor.type()),
               static_cast<int>(tensor.type()));
    return types.at(tensor.type());
}

void dequantise(Tensor& tensor, const Levels& levels) {
    size_t run = tensor.values.size();
    if (levels.scales.size() > 1) {
        // Early converters give a bias the axis of its kernel.
        const size_t axis = tensor.shape.size() == 1 ? 0 : resolveAxis(levels.axis, tensor.shape.size());
        if (tensor.shape[axis] != std::ssize(levels.scales))
            refuse("It needs one scale, or one for each channel.");
        run = static_cast<size_t>(rowMajorStrides(tensor.shape)[axis]);
    }
    for (size_t index = 0; index < tensor.values.size(); ++index) {
        const size_t channel = index / run % levels.scales.size();
        tensor.values[index] =
            (tensor.values[index] - static_cast<float>(levels.zeros[channel])) * levels.scales[channel];
    }
}

} // namespace

bool holdsFloats(const schema::Tensor& tensor) {
    using enum schema::TensorType;
    return std::ranges::count(std::array{FLOAT32, FLOAT16, FLOAT64, BFLOAT16}, tensor.type()) > 0;
}

std::optional<Levels> levelsOf(const schema::Tensor& tensor) {
    const schema::Quantization* stated = tensor.quantization();
    if (stated == nullptr || holdsFloats(tensor))
        return std::nullopt;
    if (stated->details_type() != 0)
        refuse("Quantisation in blocks, or of a custom kind, is not supported.");
    if (stated->scale() == nullptr || stated->scale()->size() == 0)
        return std::nullopt;
    Levels levels{{stated->scale()->begin(), stated->scale()->end()}, {}, stated->quantized_dimension()};
    // These 64-bit numbers may be aligned to only four bytes, so they are read as bytes.
    if (const auto* zeros = stated->zero_point(); zeros != nullptr) {
        const std::string_view bytes(reinterpret_cast<const char*>(zeros->Data()),
                                     zeros->size() * sizeof(int64_t));
        levels.zeros = onnxformat::Constant{{}, unpackNumbers<double>(bytes, NumberType::Int64)}.integers();
    }
    if (levels.zeros.size() == 1)
        levels.zeros = Shape(levels.scales.size(), levels.zeros[0]);
    const auto isUsable = [](float scale) { return std::isfinite(scale) && scale >= 0; };
    if (levels.zeros.size() != levels.scales.size() || !std::ranges::all_of(levels.scales, isUsable))
        refuse("Its scales and zero points are not well formed.");
    return levels;
}

FlatFile::FlatFile(const std::string& path) {
    if (std::filesystem::file_size(path) >= FLATBUFFERS_MAX_BUFFER_SIZE)
        refuse("It is over 2 GiB, which is more than Jostle reads of a TFLite file.");
    bytes_ = std::make_shared<const std::string>(readFile(path));
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes_->data()), bytes_->size());
    if (!schema::VerifyModelBuffer(verifier))
        refuse("It is not a whole TFLite file: it may be damaged, or cut short.");
    if (model().version() != 3)
        refuse("It has version {} of TFLite's schema, and Jostle reads version 3.", model().version());
}

FlatFile FlatFile::withGraph(int64_t index) const {
    FlatFile other = *this;
    other.graphIndex_ = index;
    return other;
}

std::string FlatFile::nameOfTensor(int64_t index) const {
    // The converter joins the names of all the nodes that it merged, and the first says the most.
    const std::string name = flatbuffers::GetString(tensor(index).name());
    return name.empty() ? fmt::format("tensor {}", index) : name.substr(0, name.find(';'));
}

std::string FlatFile::nameOfOp(const schema::Operator& op) const {
    const schema::OperatorCode& stated = tableAt(model().operator_codes(), op.opcode_index());
    const auto code =
        std::max(stated.builtin_code(), static_cast<schema::BuiltinOperator>(stated.short_code()));
    if (code == schema::BuiltinOperator::CUSTOM)
        return fmt::format("{} (custom)", flatbuffers::GetString(stated.custom_code()));
    const std::string name = schema::EnumNameBuiltinOperator(code);
    return name.empty() ? fmt::format("number {}", static_cast<int>(code)) : name;
}

std::string_view FlatFile::bytesOf(int64_t bufferIndex) const {
    const schema::Buffer& buffer = tableAt(model().buffers(), bufferIndex);
    if (buffer.offset() > 1)
        return std::string_view(*bytes_).substr(std::min<size_t>(buffer.offset(), bytes_->size()),
                                                buffer.size());
    const auto* data = buffer.data();
    if (data == nullptr)
        return {};
    return {reinterpret_cast<const char*>(data->data()), data->size()};
}

onnxformat::Stored FlatFile::read(int64_t index) const {
    const schema::Tensor& stored = tensor(index);
    try {
        if (stored.sparsity() != nullptr)
            refuse("It is sparse, which is not supported.");
        const Shape shape = integersIn(stored.shape());
        const NumberType packing = packingOfTensor(stored);
        const std::string_view bytes = bytesOf(stored.buffer());
        const auto count = static_cast<size_t>(elementCount(shape));
        if (stored.is_variable()) {
            constexpr size_t largestState = 1 << 20;
            if (count > largestState || bytes.find_first_not_of('\0') != std::string_view::npos)
                refuse("A state must start as zeros, and have at most {} values.", largestState);
            return onnxformat::Constant{shape, std::vector<double>(count)};
        }
        if (bytes.size() != count * byteWidth(packing))
            refuse("Its shape {} needs {}, but the file holds {}.", describe(shape),
                   counted(count * byteWidth(packing), "byte"), bytes.size());
        // Any number of tensors may share one buffer, so the file's size is no bound on their memory.
        requireMemory(static_cast<double>(count * sizeof(double)), "It");
        const std::optional<Levels> levels = levelsOf(stored);
        if (!levels && !holdsFloats(stored))
            return onnxformat::Constant{shape, unpackNumbers<double>(bytes, packing), true};
        Tensor numbers{shape, unpackNumbers<float>(bytes, packing)};
        if (levels)
            dequantise(numbers, *levels);
        return std::make_shared<const Tensor>(std::move(numbers));
    } catch (const InputError& error) {
        refuse("The tensor \"{}\" can't be read. {}", nameOfTensor(index), error.what());
    }
}

} // namespace jostle::tflite
