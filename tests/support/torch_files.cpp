#include "support/torch_files.h"

#include <zip.h>

namespace jostle::testing {
namespace {

std::string littleEndianBytes(uint64_t value, size_t width) {
    return {reinterpret_cast<const char*>(&value), width};
}

std::string pickled(const std::string& value) {
    return "\x80\x02" + value + '.';
}

} // namespace

std::string writeZip(const Scratch& scratch, const std::string& name,
                     const std::map<std::string, std::string>& entries) {
    std::string path = scratch.path(name);
    zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [entry, bytes] : entries)
        zip_file_add(zip, entry.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    zip_close(zip);
    return path;
}

std::string bytesOf(const std::vector<float>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

std::string TorchWriter::text(const std::string& value) {
    return 'X' + littleEndianBytes(value.size(), 4) + value;
}

std::string TorchWriter::integer(int64_t value) {
    return "\x8a\x08" + littleEndianBytes(static_cast<uint64_t>(value), 8);
}

std::string TorchWriter::tuple(const Shape& values) {
    std::string opcodes = "(";
    for (const int64_t value : values)
        opcodes += integer(value);
    return opcodes + 't';
}

std::string TorchWriter::dict(const Entries& entries) {
    std::string opcodes = "ccollections\nOrderedDict\n)R(";
    for (const auto& [key, value] : entries)
        opcodes += text(key) + value;
    return opcodes + 'u';
}

std::string TorchWriter::module(const std::string& type, Entries attributes, const Entries& parameters,
                                const Entries& children) {
    attributes.insert(attributes.begin(), {{"_parameters", dict(parameters)},
                                           {"_modules", dict(children)},
                                           {"_buffers", "}"},
                                           {"_forward_hooks", "}"},
                                           {"_forward_pre_hooks", "}"}});
    return fmt::format("ctorch.nn.modules.{}\n)\x81{}b", type, dict(attributes));
}

std::string TorchWriter::tensor(const Tensor& value) {
    return view(value.values, 0, value.shape, rowMajorStrides(value.shape));
}

std::string TorchWriter::view(const std::vector<float>& storage, int64_t offset, const Shape& shape,
                              const Shape& strides) {
    const std::string reference =
        fmt::format("({}ctorch\nFloatStorage\n{}{}{}tQ", text("storage"),
                    text(std::to_string(storages_.size())), text("cuda:0"), integer(std::ssize(storage)));
    storages_.push_back(storage);
    return fmt::format("ctorch._utils\n_rebuild_tensor_v2\n({}{}{}{}\x89{}tR", reference, integer(offset),
                       tuple(shape), tuple(strides), dict({}));
}

std::string TorchWriter::stateDict(const StateDict& state, const std::string& prefix) {
    Entries entries;
    for (const auto& [name, value] : state)
        entries.emplace_back(prefix + name, tensor(*value));
    return dict(entries);
}

std::string TorchWriter::saveZip(const Scratch& scratch, const std::string& name,
                                 const std::string& value) const {
    std::map<std::string, std::string> entries{{"archive/data.pkl", pickled(value)}};
    for (size_t key = 0; key < storages_.size(); ++key)
        entries[fmt::format("archive/data/{}", key)] = bytesOf(storages_[key]);
    return writeZip(scratch, name, entries);
}

std::string TorchWriter::saveLegacy(const Scratch& scratch, const std::string& name,
                                    const std::string& value) const {
    std::string keys;
    std::string data;
    for (size_t key = 0; key < storages_.size(); ++key) {
        keys += text(std::to_string(key));
        data += littleEndianBytes(storages_[key].size(), 8) + bytesOf(storages_[key]);
    }
    return scratch.write(name, pickled("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") +
                                   pickled(integer(1001)) + pickled('}' + text("little_endian") + "\x88s") +
                                   pickled(value) + pickled("](" + keys + 'e') + data);
}

} // namespace jostle::testing
