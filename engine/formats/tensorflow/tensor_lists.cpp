#include "formats/tensorflow/tensor_lists.h"

#include "formats/consumption.h"

namespace jostle::tensorflow {

bool TensorLists::handles(const std::string& op) {
    return formats::isListed(
        op, "TensorListFromTensor TensorListReserve TensorListGetItem TensorListSetItem TensorListStack");
}

std::string TensorLists::add(List list) {
    std::string name = fmt::format("(list {})", lists_.size());
    lists_[name] = std::move(list);
    return name;
}

std::string TensorLists::itemOf(formats::Emitter& emit, const List& list, int64_t index) {
    const List* version = &list;
    for (; version->earlier != nullptr; version = version->earlier)
        if (version->index == index)
            return version->value;
    if (version->value.empty())
        refuse("It reads the item {} of a list, which was never set.", index);
    return emit.op("Gather", {version->value, emit.constant({{}, {static_cast<double>(index)}, true})});
}

std::string TensorLists::apply(Operation& operation) {
    formats::Emitter& emit = operation.emit;
    const std::string& op = operation.node.op();
    if (op == "TensorListFromTensor")
        return add({.length = emit.shape(operation.input()).at(0), .value = operation.input()});
    if (op == "TensorListReserve")
        return add({.length = operation.integers(1).at(0)});

    const List& list = lists_.at(operation.input());
    if (op == "TensorListStack") {
        std::vector<std::string> rows;
        // The length comes from the file, so no room is reserved by it.
        while (std::ssize(rows) < list.length)
            rows.push_back(emit.op("Unsqueeze", {itemOf(emit, list, std::ssize(rows)), emit.integers({0})}));
        return emit.op("Concat", rows, {{"axis", int64_t{0}}});
    }
    const int64_t index = operation.integers(1).at(0);
    if (index < 0 || index >= list.length)
        refuse("The index {} is outside a list of {}.", index, list.length);
    if (op == "TensorListGetItem")
        return itemOf(emit, list, index);
    return add({.length = list.length, .value = operation.input(2), .earlier = &list, .index = index});
}

} // namespace jostle::tensorflow
