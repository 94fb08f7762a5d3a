#include "formats/keras/hdf5.h"

#include "core/error.h"
#include "io/binary_numbers.h"

#include <hdf5.h>

#include <mutex>

namespace jostle::keras {
namespace {

void requireSuccess(int64_t status) {
    if (status < 0)
        refuse("Its HDF5 data can't be read: it may be damaged, or cut short.");
}

/// Owns any of the library's ids.
class Id {
public:
    explicit Id(hid_t id) : id_(id) { requireSuccess(id); }
    ~Id() { H5Idec_ref(id_); }
    Id(const Id&) = delete;
    Id& operator=(const Id&) = delete;
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

std::vector<std::string> textsOf(hid_t attribute, size_t fileBytes) {
    const Id type(H5Aget_type(attribute));
    const Id space(H5Aget_space(attribute));
    const auto count = static_cast<size_t>(std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 0));
    const size_t width = H5Tget_size(type);
    std::vector<std::string> texts;
    if (H5Tget_class(type) != H5T_STRING || count == 0 || width > fileBytes / count)
        return texts;
    if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> pointers(count, nullptr);
        requireSuccess(H5Aread(attribute, type, static_cast<void*>(pointers.data())));
        for (char* text : pointers) {
            texts.emplace_back(text == nullptr ? "" : text);
            H5free_memory(text);
        }
        return texts;
    }
    std::string packed(count * width, '\0');
    requireSuccess(H5Aread(attribute, type, packed.data()));
    for (size_t index = 0; index < count; ++index)
        texts.emplace_back(packed.substr(index * width, width).c_str());
    return texts;
}

std::map<std::string, std::vector<std::string>> attributesOf(hid_t object, size_t fileBytes) {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5A_info_t*, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return herr_t{0};
    };
    requireSuccess(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names));
    std::map<std::string, std::vector<std::string>> texts;
    for (const std::string& name : names)
        texts[name] = textsOf(Id(H5Aopen(object, name.c_str(), H5P_DEFAULT)), fileBytes);
    return texts;
}

/// Returns null unless the dataset holds numbers. `room` is how many values the file can still plausibly
/// hold.
TensorPtr tensorOf(hid_t dataset, const std::string& path, size_t& room) {
    const Id type(H5Dget_type(dataset));
    // Keras stores bfloat16 as an opaque type of two bytes.
    const bool isOpaque = H5Tget_class(type) == H5T_OPAQUE && H5Tget_size(type) == 2;
    if (!isOpaque && H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)
        return nullptr;
    const Id creation(H5Dget_create_plist(dataset));
    if (H5Pget_external_count(creation) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL)
        refuse("Its tensor \"{}\" lies in another file.", path);
    const Id space(H5Dget_space(dataset));
    hsize_t extents[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, extents, nullptr);
    requireSuccess(rank);
    const Shape shape(extents, extents + rank);
    if (static_cast<size_t>(elementCount(shape)) > room)
        refuse("Its tensor \"{}\" of {} is larger than the file can hold.", path, describe(shape));
    Tensor tensor = Tensor::filled(shape, 0);
    room -= tensor.values.size();
    if (std::string packed(isOpaque ? 2 * tensor.values.size() : 0, '\0'); !packed.empty()) {
        requireSuccess(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, packed.data()));
        tensor.values = unpackNumbers<float>(packed, NumberType::BFloat16);
    } else if (!tensor.values.empty()) {
        requireSuccess(
            H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.values.data()));
    }
    return std::make_shared<const Tensor>(std::move(tensor));
}

} // namespace

std::vector<std::string> Hdf5Contents::list(const std::string& group, const std::string& name) const {
    const auto found = texts.find(group);
    if (found == texts.end())
        return {};
    std::vector<std::string> all =
        found->second.contains(name) ? found->second.at(name) : std::vector<std::string>();
    for (int piece = 0; found->second.contains(name + std::to_string(piece)); ++piece)
        for (const std::string& text : found->second.at(name + std::to_string(piece)))
            all.push_back(text);
    return all;
}

Hdf5Contents parseHdf5(const std::string& bytes) {
    // Not every build of the library is safe for threads.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    requireSuccess(H5Pset_fapl_core(access, 1 << 20, false));
    requireSuccess(H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size()));
    const Id file(H5Fopen("(in memory)", H5F_ACC_RDONLY, access));

    std::vector<std::string> paths;
    const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* list) {
        if (link->type == H5L_TYPE_HARD && !std::string_view(path).starts_with("optimizer"))
            static_cast<std::vector<std::string>*>(list)->emplace_back(path);
        return herr_t{0};
    };
    requireSuccess(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, note, &paths));
    Hdf5Contents contents;
    contents.texts[""] = attributesOf(Id(H5Oopen(file, "/", H5P_DEFAULT)), bytes.size());
    size_t room = 16 * bytes.size(); // Allows for compression.
    for (const std::string& path : paths) {
        const Id object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
        if (H5Iget_type(object) == H5I_GROUP)
            contents.texts[path] = attributesOf(object, bytes.size());
        else if (TensorPtr tensor =
                     H5Iget_type(object) == H5I_DATASET ? tensorOf(object, path, room) : nullptr)
            contents.tensors[path] = std::move(tensor);
    }
    return contents;
}

} // namespace jostle::keras
