#include "data/tables/idx.h"

#include "core/limits.h"
#include "io/files.h"
#include "io/text.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace jostle {
namespace fs = std::filesystem;
namespace {

/// Reads a file in order, unpacking it if it is gzipped.
class IdxStream {
public:
    explicit IdxStream(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {}

    std::string read(size_t count) {
        if (!file_)
            return {};
        std::string bytes(count, '\0');
        const int received = gzread(file_.get(), bytes.data(), static_cast<unsigned>(count));
        bytes.resize(static_cast<size_t>(std::max(0, received)));
        return bytes;
    }

    /// Returns the shape, which is empty unless this is an IDX file of unsigned bytes.
    Shape readHeader() {
        const std::string magic = read(4);
        if (magic.size() < 4 || !magic.starts_with(std::string_view("\0\0\x08", 3)) || magic[3] < 1 ||
            magic[3] > 4)
            return {};
        Shape shape(static_cast<size_t>(magic[3]), 0);
        for (int64_t& extent : shape)
            for (const char byte : read(4))
                extent = extent * 256 + static_cast<uint8_t>(byte);
        return shape;
    }

private:
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

/// An IDX file's values: in memory if they are few, else unpacked into a nameless temporary file.
class IdxValues {
public:
    explicit IdxValues(const std::string& path) {
        constexpr size_t keptInMemory = 64 << 20;
        constexpr size_t piece = 1 << 20;
        IdxStream stream(path);
        shape = stream.readHeader();
        if (shape.empty() || std::ranges::count(shape, 0) > 0)
            refuse("Can't read {}: it is not an IDX file of bytes, or it is empty.", fileName(path));
        const size_t total = static_cast<size_t>(shape[0]) *
                             static_cast<size_t>(elementCount({shape.begin() + 1, shape.end()}));
        if (total > limits::fileBytes)
            refuse("Can't read {}: its {} values are past the limit of {} GiB for a file.", fileName(path),
                   describe(shape), limits::fileBytes >> 30);
        if (total > keptInMemory)
            spill_.reset(std::tmpfile());
        for (size_t done = 0; done < total; done += piece) {
            const std::string bytes = stream.read(std::min(piece, total - done));
            if (bytes.size() < std::min(piece, total - done))
                refuse("Can't read {}: it is cut short of the {} values that its header promises.",
                       fileName(path), describe(shape));
            if (total <= keptInMemory)
                memory_ += bytes;
            else if (!spill_ || std::fwrite(bytes.data(), 1, bytes.size(), spill_.get()) != bytes.size() ||
                     std::fflush(spill_.get()) != 0)
                refuse("Can't unpack {}: there is no room in the temporary folder.", fileName(path));
        }
    }

    std::string read(size_t offset, size_t count) const {
        if (!spill_)
            return memory_.substr(offset, count);
        std::string bytes(count, '\0');
        if (::pread(fileno(spill_.get()), bytes.data(), count, static_cast<off_t>(offset)) !=
            static_cast<ssize_t>(count))
            throw std::runtime_error("The temporary copy of an IDX file can't be read.");
        return bytes;
    }

    Shape shape;

private:
    struct Close {
        void operator()(FILE* file) const { std::fclose(file); }
    };

    std::string memory_;
    std::unique_ptr<FILE, Close> spill_;
};

class IdxImages final : public SampleSource {
public:
    explicit IdxImages(const std::string& path) : values_(path) {
        const Shape& shape = values_.shape;
        if (shape.size() < 3 || (shape.size() == 4 && shape[3] != 1 && shape[3] != 3))
            refuse("{} holds values of shape {}, not images.", fileName(path), describe(shape));
        if (shape[1] * shape[2] > limits::imagePixels)
            refuse("The images of {} are past the limit of {} million pixels.", fileName(path),
                   limits::imagePixels / 1'000'000);
    }

    size_t size() const override { return static_cast<size_t>(values_.shape[0]); }
    std::string name(size_t index) const override { return fmt::format("image {}", index); }

    Image read(size_t index) const override {
        const Shape& shape = values_.shape;
        Image image{.height = shape[1],
                    .width = shape[2],
                    .channels = shape.size() == 4 ? shape[3] : 1,
                    .eightBit = true};
        image.pixels.resize(static_cast<size_t>(image.height * image.width * image.channels));
        std::ranges::transform(values_.read(index * image.pixels.size(), image.pixels.size()),
                               image.pixels.begin(),
                               [](char level) { return fromLevel(static_cast<uint8_t>(level)); });
        return image;
    }

private:
    IdxValues values_;
};

/// The file beside `path` whose name has "labels" for "images", or the other way round.
std::optional<std::string> partnerOf(const fs::path& path, bool wantLabels) {
    std::string name = lowerCase(path.filename().string());
    for (const auto& [images, labels] :
         {std::pair<std::string, std::string>("images", "labels"), {"idx3", "idx1"}})
        if (const size_t at = name.rfind(wantLabels ? images : labels); at != std::string::npos)
            name.replace(at, images.size(), wantLabels ? labels : images);
    if (name.ends_with(".gz"))
        name.resize(name.size() - 3);
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored))
        if (const std::string other = lowerCase(entry.path().filename().string());
            (other == name || other == name + ".gz") &&
            (IdxStream(entry.path()).readHeader().size() == 1) == wantLabels)
            return entry.path().string();
    return std::nullopt;
}

} // namespace

bool isIdxFile(const std::string& path) {
    return !IdxStream(path).readHeader().empty();
}

bool isIdxImagesName(const std::string& name) {
    return !name.starts_with('.') && matchesGlob("*images*ubyte*", name);
}

Dataset openIdx(std::vector<std::string> paths) {
    const auto rank = [](const std::string& path) {
        const std::string name = lowerCase(fileName(path));
        return std::tuple(IdxStream(path).readHeader().size() == 1,
                          !matchesGlob("*t10k*", name) && !matchesGlob("*test*", name), name);
    };
    std::ranges::sort(paths, {}, rank);
    const bool firstIsLabels = std::get<0>(rank(paths.front()));
    const std::string images =
        firstIsLabels ? partnerOf(paths.front(), false).value_or(paths.front()) : paths.front();
    const bool labelsGiven = paths.size() == 2 && std::get<0>(rank(paths.back()));

    Dataset dataset{std::make_shared<IdxImages>(images)};
    if (paths.size() > 1 && !labelsGiven)
        dataset.warnings.push_back(
            {"set-chosen",
             fmt::format("Of several IDX files, {} is used. Open another by its name.", fileName(images))});
    if (const auto path = labelsGiven ? paths.back() : partnerOf(images, true)) {
        const IdxValues labels(*path);
        if (labels.shape[0] != static_cast<int64_t>(dataset.source->size()))
            refuse("{} has {} labels for {}.", fileName(*path), labels.shape[0],
                   counted(dataset.source->size(), "image"));
        dataset.columns.push_back({"label", {}});
        for (const char label : labels.read(0, dataset.source->size()))
            dataset.columns[0].cells.push_back(std::to_string(static_cast<uint8_t>(label)));
    }
    return dataset;
}

} // namespace jostle
