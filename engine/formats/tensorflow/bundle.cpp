#include "formats/tensorflow/bundle.h"

#include "io/files.h"

#include <array>
#include <cstring>
#include <filesystem>

namespace jostle::tensorflow {
namespace {

constexpr std::string_view tableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t footerBytes = 48;

[[noreturn]] void refuseIndex() {
    refuse("Its .index file is damaged, or cut short.");
}

std::string_view take(std::string_view& bytes, uint64_t count) {
    if (count > bytes.size())
        refuseIndex();
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
}

uint64_t takeVarint(std::string_view& bytes) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const auto byte = static_cast<uint8_t>(take(bytes, 1)[0]);
        value |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80)
            return value;
    }
    refuseIndex();
}

uint32_t fixed32(std::string_view bytes) {
    uint32_t value = 0;
    std::memcpy(&value, take(bytes, sizeof value).data(), sizeof value);
    return value;
}

/// CRC-32C, rotated and offset as LevelDB stores it.
uint32_t maskedChecksum(std::string_view bytes) {
    static constexpr auto table = [] {
        std::array<uint32_t, 256> values{};
        for (uint32_t index = 0; index < values.size(); ++index) {
            values[index] = index;
            for (int bit = 0; bit < 8; ++bit)
                values[index] = values[index] >> 1 ^ ((values[index] & 1) != 0 ? 0x82f63b78 : 0);
        }
        return values;
    }();
    uint32_t sum = ~0U;
    for (const char byte : bytes)
        sum = table[(sum ^ static_cast<uint8_t>(byte)) & 0xff] ^ sum >> 8;
    return (~sum >> 15 | ~sum << 17) + 0xa282ead8;
}

bool hasChecksum(std::string_view bytes, uint32_t checksum) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    checksum = maskedChecksum(bytes); // Otherwise none of the fuzzer's changes would get past this check.
#endif
    return maskedChecksum(bytes) == checksum;
}

/// The keys and values of the block that `handle` points to. Each key shares a prefix with the one before.
std::vector<std::pair<std::string, std::string_view>> readBlock(std::string_view file,
                                                                std::string_view handle) {
    take(file, takeVarint(handle));
    const uint64_t size = takeVarint(handle);
    const std::string_view checked = file.substr(0, size + 1);
    std::string_view block = take(file, size);
    const char compression = take(file, 1)[0];
    if (size < 4 || !hasChecksum(checked, fixed32(file)))
        refuseIndex();
    if (compression != 0)
        refuse("Its .index file is compressed, which is not supported.");
    block = take(block, size - 4 - 4 * uint64_t{fixed32(block.substr(size - 4))});
    std::vector<std::pair<std::string, std::string_view>> entries;
    for (std::string key; !block.empty();) {
        const uint64_t shared = takeVarint(block);
        const uint64_t own = takeVarint(block);
        const uint64_t valueSize = takeVarint(block);
        if (shared > key.size() || shared + own > 4096)
            refuseIndex();
        key.resize(shared);
        key += take(block, own);
        entries.emplace_back(key, take(block, valueSize));
    }
    return entries;
}

} // namespace

bool isIndexFile(const std::string& path) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    return !error && size >= footerBytes && readFile(path, size - tableMagic.size()) == tableMagic;
}

Bundle::Bundle(std::string stem) : stem_(std::move(stem)) {
    const std::string file = readFile(stem_ + ".index");
    if (file.starts_with("version https://git-lfs"))
        refuse("Its .index file is a Git LFS pointer; fetch it with \"git lfs pull\".");
    if (file.size() < footerBytes || !file.ends_with(tableMagic))
        refuseIndex();
    std::string_view footer = std::string_view(file).substr(file.size() - footerBytes);
    // The footer starts with the offset and the size of the block of metadata, which is empty.
    takeVarint(footer);
    takeVarint(footer);
    for (const auto& [last, handle] : readBlock(file, footer)) {
        for (const auto& [key, value] : readBlock(file, handle)) {
            BundleHeaderProto header;
            google::protobuf::MessageLite& message =
                key.empty() ? static_cast<google::protobuf::MessageLite&>(header) : entries_[key];
            if (!message.ParseFromArray(value.data(), static_cast<int>(value.size())))
                refuseIndex();
            if (header.endianness() != 0)
                refuse("It was written on a big-endian machine, which is not supported.");
            if (key.empty())
                shards_ = std::clamp(header.num_shards(), 1, 99999);
        }
    }
}

std::string Bundle::shardPath(int shard) const {
    return fmt::format("{}.data-{:05}-of-{:05}", stem_, shard, shards_);
}

std::vector<std::string> Bundle::files() const {
    std::vector<std::string> paths{stem_ + ".index"};
    for (int shard = 0; shard < shards_; ++shard)
        paths.push_back(shardPath(shard));
    return paths;
}

Stored Bundle::read(const std::string& name) const {
    const BundleEntryProto& entry = entries_.at(name);
    if (entry.slices_size() > 0)
        refuse("It is a partitioned variable, which is not supported.");
    const std::string path = companionPath(stem_ + ".index", fileName(shardPath(entry.shard_id())));
    if (readFile(path, 0, 23) == "version https://git-lfs")
        refuse("{} is a Git LFS pointer; fetch it with \"git lfs pull\".", fileName(path));
    const std::string bytes =
        readFile(path, static_cast<uint64_t>(entry.offset()), static_cast<uint64_t>(entry.size()));
    if (!hasChecksum(bytes, entry.crc32c()))
        refuse("{} is damaged, cut short, or from another step.", fileName(path));
    return unpackTensor(entry.dtype(), extentsOf(entry.shape()), bytes);
}

} // namespace jostle::tensorflow
