#include "formats/pytorch/checkpoint.h"

#include "formats/consumption.h"
#include "formats/pytorch/storage.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace jostle::pytorch {
namespace {

using Pickled = pickle::Value;

/// All that a checkpoint's pickle may name. None of it is ever run.
const std::vector<std::string_view>& allowedNames() {
    static const std::vector<std::string_view> names = {
        // Tensors.
        "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2", "torch._utils._rebuild_parameter",
        "torch.nn.parameter.Parameter", "torch.*Storage",
        // Layers, of which a Sequential may have only those that its reader lists.
        "torch.nn.modules.*",
        // Containers, and the plain values that training scripts keep beside their weights.
        "collections.OrderedDict", "collections.defaultdict", "collections.Counter", "argparse.Namespace",
        "__builtin__.set", "__builtin__.dict", "__builtin__.list", "builtins.set", "builtins.dict",
        "builtins.list", "_codecs.encode", "pathlib.*Path", "torch.Size", "torch.device", "torch.float16",
        "torch.bfloat16", "torch.float32", "torch.torch_version.TorchVersion", "numpy.dtype", "numpy.ndarray",
        "numpy.*core.multiarray.scalar", "numpy.*core.multiarray._reconstruct", "*lightning*.AttributeDict"};
    return names;
}

NumberType typeOfStorage(const Pickled& storageClass) {
    static const std::map<std::string_view, NumberType> types = {
        {"FloatStorage", NumberType::Float32},     {"HalfStorage", NumberType::Float16},
        {"BFloat16Storage", NumberType::BFloat16}, {"DoubleStorage", NumberType::Float64},
        {"LongStorage", NumberType::Int64},        {"IntStorage", NumberType::Int32},
        {"ShortStorage", NumberType::Int16},       {"CharStorage", NumberType::Int8},
        {"ByteStorage", NumberType::UInt8},        {"BoolStorage", NumberType::UInt8}};
    const auto found = types.find(storageClass.text.substr(storageClass.text.rfind('.') + 1));
    if (storageClass.kind != Pickled::Kind::Name || found == types.end())
        refuse("It has tensors of the type {}, which is not supported.", storageClass.text.substr(0, 100));
    return found->second;
}

bool isParameter(const Pickled& value) {
    return value.isObject("torch._utils._rebuild_parameter") ||
           value.isObject("torch.nn.parameter.Parameter");
}

bool isTensor(const Pickled& value) {
    return isParameter(value) || value.isObject("torch._utils._rebuild_tensor_v2") ||
           value.isObject("torch._utils._rebuild_tensor");
}

/// Some scripts note a number or a text, such as the epoch, in the state dict itself.
bool isPlain(const Pickled& value) {
    return value.isString() || value.kind == Pickled::Kind::Integer || value.kind == Pickled::Kind::Real;
}

/// The earliest versions pickled an OrderedDict as a list of pairs.
std::vector<std::pair<const Pickled*, const Pickled*>> entriesOf(const Pickled& dict) {
    auto entries = dict.entries;
    if (dict.isObject("collections.OrderedDict") && !dict.items.empty())
        for (const Pickled* pair : dict.item(0).items)
            entries.emplace_back(&pair->item(0), &pair->item(1));
    return entries;
}

/// Averaging keeps a count beside the weights, and Lightning the class weights of a loss. A loss that has a
/// matrix may be the classifier itself.
bool servesOnlyTraining(const std::string& name, const Tensor& tensor) {
    return tensor.shape.size() < 2 &&
           formats::isListed(name, "n_averaged criterion.weight criterion.pos_weight loss.weight "
                                   "loss.pos_weight loss_fn.weight loss_fn.pos_weight");
}

/// A dict of tensors, with the keys that lead to it.
struct WeightsEntry {
    std::string key;
    const Pickled* dict = nullptr;
};

bool isDict(const Pickled& value) {
    return !value.entries.empty() || value.isObject("collections.OrderedDict");
}

bool mayHoldWeights(const Pickled& value) {
    // A list may be long, and state dicts are among its first items.
    return isDict(value) || (value.kind == Pickled::Kind::List &&
                             std::ranges::any_of(value.items | std::views::take(16),
                                                 [](const Pickled* item) { return isDict(*item); }));
}

/// Looks through the dicts within dicts and lists, in the file's order, but not through an optimiser's state.
std::vector<WeightsEntry> weightsEntriesIn(const Pickled& root) {
    constexpr size_t mostDicts = 1000;
    std::vector<WeightsEntry> dicts{{"", &root}};
    std::vector<WeightsEntry> found;
    for (size_t index = 0; index < dicts.size(); ++index) {
        const WeightsEntry outer = dicts[index];
        const auto entries = entriesOf(*outer.dict);
        const auto isWeight = [](const auto& entry) {
            return entry.first->isString() && isTensor(*entry.second);
        };
        const auto isNote = [](const auto& entry) {
            return entry.first->isString() && isPlain(*entry.second);
        };
        const auto weights = std::ranges::count_if(entries, isWeight);
        const auto notes = std::ranges::count_if(entries, isNote);
        if (weights > notes && weights + notes == std::ssize(entries))
            found.push_back(outer);
        const auto lookInto = [&](std::string_view name, const Pickled* inner) {
            if (mayHoldWeights(*inner) && dicts.size() < mostDicts &&
                !formats::isListed(lowerCase(name), "optim* *scheduler* callbacks loops"))
                dicts.push_back(
                    {fmt::format("{}{}{}", outer.key, outer.key.empty() ? "" : "/", name), inner});
        };
        for (const auto& [name, inner] : entries)
            if (name->isString())
                lookInto(name->text.substr(0, 100), inner);
        if (outer.dict->kind == Pickled::Kind::List)
            for (size_t place = 0; place < outer.dict->items.size(); ++place)
                lookInto(std::to_string(place), outer.dict->items[place]);
    }
    // A few tensors beside a model's are a record of something else, such as the losses.
    size_t most = 0;
    for (const WeightsEntry& entry : found)
        most = std::max(most, entriesOf(*entry.dict).size());
    std::ranges::stable_partition(
        found, [&](const WeightsEntry& entry) { return entriesOf(*entry.dict).size() == most; });
    return found;
}

const Pickled& chooseWeights(const Pickled& root, const std::string& stated, ModelFile& model) {
    if (root.text.starts_with("torch.nn.modules."))
        refuse("It holds a whole module. In PyTorch, torch.save(model.state_dict(), \"weights.pt\") writes "
               "its weights.");
    const std::vector<WeightsEntry> entries = weightsEntriesIn(root);
    if (entries.empty())
        refuse("It holds no state dict, which is a dict of tensors under their names.");
    if (entries.size() == 1 && stated.empty())
        return *entries.front().dict;
    std::vector<std::string> keys(entries.size());
    std::ranges::transform(entries, keys.begin(), &WeightsEntry::key);
    const auto chosen =
        stated.empty() ? entries.begin() : std::ranges::find(entries, stated, &WeightsEntry::key);
    if (chosen == entries.end())
        refuse("It has no weights under the key \"{}\". They are {}.", stated,
               keys.front().empty() ? "under no key" : "under: " + joinSome(keys, 8));
    model.assumptions.push_back(settled(
        {.name = "weights-key",
         .value = chosen->key,
         .evidence = "The checkpoint has several sets of tensors, and this is the first of the largest.",
         .alternatives = keys},
        stated));
    return *chosen->dict;
}

} // namespace

bool isCheckpoint(const std::string& path, std::string_view start) {
    constexpr std::string_view magicNumber = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    if (start.starts_with("PK"))
        return !folderWith(Archive(path), "data.pkl").empty();
    return pickle::probe(start) && start.substr(0, 32).find(magicNumber) != std::string::npos;
}

Checkpoint::Checkpoint(const std::string& path) {
    try {
        if (readFile(path, 0, 2) == "PK")
            openZip(path);
        else
            openLegacy(path);
    } catch (const pickle::UnknownName& error) {
        refuse("{} {}", error.what(), exportAdvice);
    }
}

void Checkpoint::openZip(const std::string& path) {
    const Archive& archive = archive_.emplace(path);
    folder_ = folderWith(archive, "data.pkl");
    if (!folderWith(archive, "constants.pkl").empty())
        refuse("It is TorchScript, which is a program, and Jostle never runs code from a file. In PyTorch, "
               "torch.onnx.export(torch.jit.load(\"{}\").eval(), (example,), \"model.onnx\", dynamo=False) "
               "converts it.",
               fileName(path));
    requireLittleEndian(archive, folder_);
    bytes_ = archive.read(folder_ + "data.pkl");
    pickle_.emplace(bytes_, allowedNames());
}

/// Five pickles follow each other: a magic number, a version, the machine's traits, the object, and the keys
/// of the storages. Then each storage has its number of values, and those values.
void Checkpoint::openLegacy(const std::string& path) {
    bytes_ = readFile(path);
    const pickle::Pickle magic(bytes_, {});
    const pickle::Pickle version(magic.rest(), {});
    const pickle::Pickle machine(version.rest(), {});
    if (const Pickled* isLittle = machine.root().find("little_endian");
        isLittle == nullptr || isLittle->asInteger() == 0)
        refuse("It was saved on a big-endian machine, which is not supported.");
    const pickle::Pickle keys(pickle_.emplace(machine.rest(), allowedNames()).rest(), {});

    std::map<std::string_view, size_t> widths;
    for (const Pickled& value : pickle_->values())
        if (value.kind == Pickled::Kind::Persistent && value.item(0).item(0).asString() == "storage")
            widths[value.item(0).item(2).asString()] = byteWidth(typeOfStorage(value.item(0).item(1)));
    std::string_view rest = keys.rest();
    for (const Pickled* key : keys.root().items) {
        const size_t width = widths[key->asString()];
        uint64_t count = 0;
        if (rest.size() >= sizeof count)
            std::memcpy(&count, rest.data(), sizeof count);
        if (width == 0 || rest.size() < sizeof count || count > (rest.size() - sizeof count) / width)
            refuse("It is damaged, or cut short.");
        legacyStorages_[std::string(key->text)] = rest.substr(sizeof count, count * width);
        rest.remove_prefix(sizeof count + count * width);
    }
}

std::string_view Checkpoint::storage(const std::string& key) {
    if (!archive_)
        return legacyStorages_[key];
    if (key != heldKey_) {
        held_ = archive_->read(folder_ + "data/" + key);
        heldKey_ = key;
    }
    return held_;
}

TensorPtr Checkpoint::tensor(const Pickled& value, const std::string& name) {
    const Pickled& data = isParameter(value) ? value.item(0) : value;
    if (!isTensor(data) || data.item(0).kind != Pickled::Kind::Persistent)
        refuse("Its \"{}\" is not a tensor.", name);
    // This holds the word "storage", the class, the key, the device, the size and, in early versions, a view.
    const Pickled& reference = data.item(0).item(0);
    constexpr size_t viewPlace = 5;
    constexpr size_t flagsPlace = 6;
    if ((reference.items.size() > viewPlace && reference.item(viewPlace).kind != Pickled::Kind::None) ||
        (data.items.size() > flagsPlace && !data.item(flagsPlace).entries.empty()))
        refuse("Its tensor \"{}\" is a kind of view that is not supported.", name);
    const StorageView view{.type = typeOfStorage(reference.item(1)),
                           .offset = data.item(1).asInteger(),
                           .shape = data.item(2).asIntegers(),
                           .strides = data.item(3).asIntegers()};
    return std::make_shared<const Tensor>(
        Tensor{view.shape, valuesIn<float>(storage(std::string(reference.item(2).asString())), view, name)});
}

StateDict Checkpoint::stateDict(const std::string& key, ModelFile& model) {
    StateDict state;
    for (const auto& [stored, value] : entriesOf(chooseWeights(root(), key, model))) {
        const std::string name(stored->text);
        if (name.ends_with("num_batches_tracked"))
            continue;
        if (isPlain(*value)) {
            model.ignored.push_back(name);
            continue;
        }
        TensorPtr values = tensor(*value, name);
        if (servesOnlyTraining(name, *values))
            model.ignored.push_back(name);
        else
            state[name] = std::move(values);
    }
    return state;
}

} // namespace jostle::pytorch
