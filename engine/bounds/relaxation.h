#pragma once

#include "bounds/layered_model.h"
#include "bounds/region.h"
#include "kernels/bound_kernels.h"

namespace jostle {

/// What is known about every neuron over one region: the interval of its input, and the lines around its
/// output. The layers are worked out in order, each by `boundByIntervals`, any number of `tighten`, and
/// `drawLines`.
class Relaxation {
public:
    enum class Lines {
        Sloped,
        Flat ///< Each line is an end of the output's interval, as in IBP.
    };

    explicit Relaxation(const LayeredModel& model);

    void start(const Region& region);
    void boundByIntervals(const LayeredModel::Layer& layer);
    /// A bound that is NaN, or no better than the present one, changes nothing.
    void tighten(uint32_t neuron, double low, double high);
    void drawLines(const LayeredModel::Layer& layer, Lines lines);

    /// Returns the neurons of the layer whose lines would gain from tighter bounds.
    std::vector<uint32_t> looseNeurons(const LayeredModel::Layer& layer) const;

    const Region& region() const { return *region_; }
    const std::vector<kernels::NeuronLines>& lines() const { return lines_; }
    /// Returns the unstable ReLUs, by their slots.
    const std::vector<uint32_t>& unstable() const { return unstable_; }
    /// Whether the neuron's output is 0 all over the region.
    bool isDead(uint32_t neuron) const { return isDead_[neuron] != 0; }
    /// Whether one of the neuron's lines depends on its input.
    bool isSloped(uint32_t neuron) const {
        return lines_[neuron].lowerSlope != 0 || lines_[neuron].upperSlope != 0;
    }

private:
    void drawRelu(uint32_t neuron);
    void drawCurve(uint32_t neuron, LayeredModel::Function function);
    void drawMaximum(uint32_t first, uint32_t end);
    void setOutput(uint32_t neuron, float low, float high);

    const LayeredModel& model_;
    const Region* region_ = nullptr;
    std::vector<float> lows_;
    std::vector<float> highs_;
    /// A ReLU's lower slope is 1 where the last method's own interval reaches further above 0 than below it.
    std::vector<uint8_t> leansUp_;
    std::vector<float> outputLows_;
    std::vector<float> outputHighs_;
    std::vector<kernels::NeuronLines> lines_;
    std::vector<uint8_t> isDead_;
    std::vector<uint32_t> unstable_;
};

} // namespace jostle
