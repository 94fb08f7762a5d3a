#include "core/error.h"
#include "formats/onnx/importer.h"
#include "io/text.h"

#include <algorithm>

// An Einsum of two operands becomes a matrix product, between transposes and reshapes.
namespace jostle::onnxformat {
namespace {

/// A value with a letter for each axis.
struct Lettered {
    std::string value;
    std::string letters;

    bool has(char letter) const { return letters.find(letter) != std::string::npos; }
};

/// Puts a digit for each of `count` axes in place of "...". The digits count from the right, as broadcasting
/// does.
std::string withoutEllipsis(std::string term, size_t count) {
    constexpr std::string_view digits = "9876543210";
    if (const size_t at = term.find("..."); at != std::string::npos)
        term.replace(at, 3, digits.substr(digits.size() - std::min(count, digits.size())));
    return term;
}

/// Moves the axes into the order of `letters`, which must be the same ones.
std::string inOrder(Importer& in, const Lettered& operand, const std::string& letters) {
    if (!std::ranges::is_permutation(operand.letters, letters))
        refuse("Only a product in which each axis is kept, or is summed over both operands, is supported.");
    Shape order;
    for (const char letter : letters)
        order.push_back(static_cast<int64_t>(operand.letters.find(letter)));
    return std::ranges::is_sorted(order) ? operand.value : in.emitTranspose(operand.value, order);
}

std::string einsum(Importer& in, const SourceNode& node) {
    std::string equation = node.text("equation");
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    const std::vector<std::string> terms = jostle::split(equation.substr(0, arrow), ',');
    if (arrow == std::string::npos || terms.size() != 2)
        refuse("Only an equation with two operands and an arrow is supported, and not \"{}\".", equation);

    std::vector<Lettered> operands;
    std::map<char, int64_t> extents;
    size_t unnamed = 0;
    for (const std::string& term : terms) {
        const std::string value = in.operand(node.input(operands.size()));
        const Shape shape = in.shapeOf(value);
        const size_t count = shape.size() - std::min(shape.size(), withoutEllipsis(term, 0).size());
        const std::string letters = withoutEllipsis(term, count);
        if (letters.size() != shape.size())
            refuse("\"{}\" doesn't fit an operand of {}.", term, describe(shape));
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            const int64_t extent = extents.emplace(letters[axis], shape[axis]).first->second;
            if (letters.find(letters[axis]) != axis || extent != shape[axis])
                refuse("Diagonals and broadcasting are not supported.");
        }
        unnamed = std::max(unnamed, count);
        operands.push_back({value, letters});
    }
    const Lettered result{{}, withoutEllipsis(equation.substr(arrow + 2), unnamed)};

    std::string stacked;
    std::string rows;
    std::string summed;
    std::string columns;
    for (const char letter : operands[0].letters) {
        if (!operands[1].has(letter))
            rows += letter;
        else if (result.has(letter))
            stacked += letter;
        else
            summed += letter;
    }
    for (const char letter : operands[1].letters)
        if (!operands[0].has(letter))
            columns += letter;
    const auto shapeOf = [&](const std::string& letters) {
        Shape shape;
        for (const char letter : letters)
            shape.push_back(extents.at(letter));
        return shape;
    };
    const auto matrices = [&](const Lettered& operand, const std::string& down, const std::string& across) {
        Shape shape = shapeOf(stacked);
        shape.push_back(elementCount(shapeOf(down)));
        shape.push_back(elementCount(shapeOf(across)));
        return in.emitReshape(inOrder(in, operand, stacked + down + across), shape);
    };
    const std::string left = matrices(operands[0], rows, summed);
    const std::string product = in.apply("MatMul", {left, matrices(operands[1], summed, columns)});
    const std::string letters = stacked + rows + columns;
    return inOrder(in, {in.emitReshape(product, shapeOf(letters)), letters}, result.letters);
}

} // namespace

void addEinsum(Translations& ops) {
    ops["Einsum"] = einsum;
}

} // namespace jostle::onnxformat
