#pragma once

#include "core/error.h"
#include "formats/onnx/source.h"

#include <tflite_subset_generated.h>

#include <memory>

namespace jostle::tflite {

/// A list of the file as a vector. A list that is left out is empty.
template <class Number>
Shape integersIn(const flatbuffers::Vector<Number>* list) {
    return list == nullptr ? Shape() : Shape(list->begin(), list->end());
}

template <class Table>
std::vector<const Table*> tablesIn(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list) {
    return list == nullptr ? std::vector<const Table*>()
                           : std::vector<const Table*>(list->begin(), list->end());
}

/// The file's tables refer to each other by their places in lists.
template <class Table>
const Table& tableAt(const flatbuffers::Vector<flatbuffers::Offset<Table>>* list, int64_t index) {
    if (list == nullptr || index < 0 || index >= list->size())
        refuse("It is not a well-formed TFLite model: it refers to a part that it doesn't have.");
    return *list->Get(static_cast<flatbuffers::uoffset_t>(index));
}

/// How a quantised tensor's levels stand for numbers: (level − zero) · scale. There is one of each, or one
/// for each index along `axis`.
struct Levels {
    std::vector<float> scales;
    Shape zeros;
    int64_t axis = 0;

    bool operator==(const Levels&) const = default;
};

/// Returns nothing for a tensor that is not quantised.
std::optional<Levels> levelsOf(const schema::Tensor& tensor);

bool holdsFloats(const schema::Tensor& tensor);

/// A file whose structure has been verified, and one of its graphs, which at first is the main one.
class FlatFile {
public:
    explicit FlatFile(const std::string& path);

    FlatFile withGraph(int64_t index) const;
    bool isMainGraph() const { return graphIndex_ == 0; }

    const schema::Model& model() const { return *schema::GetModel(bytes_->data()); }
    const schema::SubGraph& graph() const { return tableAt(model().subgraphs(), graphIndex_); }
    const schema::Tensor& tensor(int64_t index) const { return tableAt(graph().tensors(), index); }
    std::string nameOfTensor(int64_t index) const;

    /// The name in the schema, such as "CONV_2D", or that of a custom op.
    std::string nameOfOp(const schema::Operator& op) const;

    bool isStored(int64_t index) const { return !bytesOf(tensor(index).buffer()).empty(); }

    /// The values of a stored tensor. Those of a quantised one are the numbers that its levels stand for.
    /// A variable, which is the state of a recurrent op, starts as zeros.
    onnxformat::Stored read(int64_t index) const;

    std::string_view bytesOf(int64_t bufferIndex) const;

private:
    std::shared_ptr<const std::string> bytes_;
    int64_t graphIndex_ = 0;
};

} // namespace jostle::tflite
