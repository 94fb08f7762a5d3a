#include "bounds/affine_form.h"

#include "core/error.h"

#include <cmath>
#include <utility>

namespace jostle {

void refuseAsTooLargeForBounds() {
    refuse("Bounds take models of up to {} million multiply-adds, and this one has more.",
           AffineForm::mostTerms / 1'000'000);
}

AffineForm AffineForm::ofConstant(const Tensor& tensor) {
    AffineForm form(tensor.shape);
    for (const float value : tensor.values) {
        form.addConstant(value);
        form.endElement();
    }
    return form;
}

AffineForm AffineForm::ofNeurons(Shape shape, std::span<const uint32_t> neurons) {
    AffineForm form(std::move(shape));
    for (const uint32_t neuron : neurons) {
        form.terms_.push_back({neuron, 1});
        form.endElement();
    }
    return form;
}

void AffineForm::add(const AffineForm& source, size_t element, double factor) {
    for (const Term& term : source.terms(element)) {
        // A later factor could shrink such a weight again, and hide that the model overflows on the way.
        const bool isTame = std::abs(factor * term.weight) <= largestMagnitude;
        terms_.push_back({term.neuron, isTame ? static_cast<float>(factor * term.weight) : NAN});
    }
    openConstant_ += factor * source.constants_[element];
    openSize_ += std::abs(factor) * source.constantSizes_[element];
}

void AffineForm::addConstant(double value) {
    openConstant_ += value;
    openSize_ += std::abs(value);
}

void AffineForm::endElement() {
    if (terms_.size() > mostTerms)
        refuseAsTooLargeForBounds();
    ends_.push_back(terms_.size());
    constants_.push_back(std::exchange(openConstant_, 0));
    constantSizes_.push_back(openSize_ <= largestMagnitude ? openSize_ : NAN);
    openSize_ = 0;
}

std::span<const AffineForm::Term> AffineForm::terms(size_t element) const {
    const size_t begin = element == 0 ? 0 : ends_[element - 1];
    return std::span(terms_).subspan(begin, ends_[element] - begin);
}

bool AffineForm::isSimple() const {
    for (size_t element = 0; element < size(); ++element)
        if (terms(element).size() > 1)
            return false;
    return true;
}

AffineForm AffineForm::scaled(double factor, double shift) const {
    AffineForm form(shape_);
    for (size_t element = 0; element < size(); ++element) {
        form.add(*this, element, factor);
        form.addConstant(shift);
        form.endElement();
    }
    return form;
}

std::vector<size_t> broadcastPlaces(const Shape& from, const Shape& to) {
    Shape padded = from;
    padded.insert(padded.begin(), to.size() - from.size(), 1);
    const Shape strides = rowMajorStrides(padded);
    std::vector<size_t> places{0};
    for (size_t axis = 0; axis < to.size(); ++axis) {
        std::vector<size_t> longer;
        longer.reserve(places.size() * static_cast<size_t>(to[axis]));
        for (const size_t place : places)
            for (int64_t index = 0; index < to[axis]; ++index)
                longer.push_back(place + static_cast<size_t>(padded[axis] == 1 ? 0 : index * strides[axis]));
        places = std::move(longer);
    }
    return places;
}

} // namespace jostle
