#pragma once

#include "formats/tensorflow/operations.h"

#include <map>

namespace jostle::tensorflow {

/// The lists of tensors that a loop reads its steps from and collects its results in. They exist only while
/// the graph is read: a list is passed around as a name that is no value.
class TensorLists {
public:
    static bool handles(const std::string& op);

    /// Returns the node's output, which is a list or a value.
    std::string apply(Operation& operation);

private:
    /// A list is the rows of `value`, or is blank, or is the list `earlier` with `value` at `index`.
    struct List {
        int64_t length = 0;
        std::string value;
        const List* earlier = nullptr;
        int64_t index = 0;
    };

    std::string add(List list);
    static std::string itemOf(formats::Emitter& emit, const List& list, int64_t index);

    std::map<std::string, List> lists_;
};

} // namespace jostle::tensorflow
