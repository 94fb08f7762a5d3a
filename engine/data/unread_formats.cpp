#include "data/unread_formats.h"

#include "core/error.h"
#include "io/files.h"

#include <filesystem>

namespace jostle {
namespace {

struct UnreadFormat {
    std::string_view title;
    size_t offset;
    std::string_view mark;
    /// In this, {0} stands for the file's name.
    std::string_view advice;
};

constexpr std::string_view unpackFirst = "Unpack it, and open the folder.";

constexpr UnreadFormat unreadFormats[] = {
    {"a Parquet file", 0, "PAR1\x15",
     R"(Convert it in Python: import pandas; pandas.read_parquet("{0}").to_csv("table.csv", index=False))"},
    {"an Arrow or Feather file", 0, "ARROW1",
     R"(Convert it in Python: import pandas; pandas.read_feather("{0}").to_csv("table.csv", index=False))"},
    {"a MATLAB file", 0, "MATLAB 5.0 MAT-file",
     R"(Convert it in Python: import numpy, scipy.io; numpy.savez("data.npz", **{{k: v for k, v in scipy.io.loadmat("{0}").items() if k[0] != "_"}}))"},
    {"a MATLAB 7.3 file", 0, "MATLAB 7.3 MAT-file",
     R"(Convert it in Python: import h5py, numpy; numpy.savez("data.npz", **{{k: v[()].T for k, v in h5py.File("{0}").items() if k[0] != "#"}}))"},
    {"a DICOM file", 128, "DICM",
     R"(Convert it as the model's training images were converted. If those kept their stored levels, state their bits (--bits), and use this in Python: import pydicom, PIL.Image; PIL.Image.fromarray(pydicom.dcmread("{0}").pixel_array.clip(0).astype("uint16")).save("image.png"))"},
    {"an Excel 97 file", 0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
     R"(Save it as .xlsx, or convert it in Python: import pandas; pandas.read_excel("{0}", engine="calamine").to_csv("table.csv", index=False))"},
    {"a 7-Zip archive", 0, "7z\xbc\xaf\x27\x1c", unpackFirst},
    {"a RAR archive", 0, "Rar!\x1a\x07", unpackFirst}};

} // namespace

void refuseUnreadFormat(std::string_view bytes, const std::string& name) {
    for (const UnreadFormat& format : unreadFormats)
        if (bytes.size() > format.offset && bytes.substr(format.offset).starts_with(format.mark))
            refuse("{} is {}, which Jostle doesn't read. {}", name, format.title,
                   fmt::format(fmt::runtime(format.advice), name));
}

void refuseUnreadFile(const std::string& path) {
    constexpr uint64_t enough = 256;
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
        refuseUnreadFormat(readFile(path, 0, enough), fileName(path));
}

} // namespace jostle
