#pragma once

#include "core/tensor.h"

#include <span>

namespace jostle {

/// A tensor whose every element is a constant plus a weighted sum of neurons' outputs.
class AffineForm {
public:
    /// The forms of one model have no more terms than this, which is about its multiply-adds.
    static constexpr size_t mostTerms = 20'000'000;

    /// Nothing is proven where a weight or a value is larger than this.
    static constexpr float largestMagnitude = 1e15F;

    struct Term {
        uint32_t neuron;
        float weight;
    };

    explicit AffineForm(Shape shape) : shape_(std::move(shape)) {}
    static AffineForm ofConstant(const Tensor& tensor);
    /// Each element is the output of one neuron.
    static AffineForm ofNeurons(Shape shape, std::span<const uint32_t> neurons);

    // The elements are made one after another, in row-major order, by these three.
    void add(const AffineForm& source, size_t element, double factor);
    void addConstant(double value);
    void endElement();

    const Shape& shape() const { return shape_; }
    size_t size() const { return constants_.size(); }
    std::span<const Term> terms(size_t element) const;
    double constant(size_t element) const { return constants_[element]; }
    /// Returns the sum of the magnitudes that went into the constant, by which its rounding is judged.
    double constantSize(size_t element) const { return constantSizes_[element]; }
    /// Whether no element has more than one term.
    bool isSimple() const;

    /// Returns factor · x + shift for each element x.
    AffineForm scaled(double factor, double shift) const;

private:
    Shape shape_;
    std::vector<Term> terms_;
    std::vector<size_t> ends_;
    std::vector<double> constants_;
    std::vector<double> constantSizes_;
    double openConstant_ = 0;
    double openSize_ = 0;
};

[[noreturn]] void refuseAsTooLargeForBounds();

/// Returns, for each element of a tensor of the shape `to`, the element of `from` that is broadcast to it.
std::vector<size_t> broadcastPlaces(const Shape& from, const Shape& to);

} // namespace jostle
