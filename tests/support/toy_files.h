#pragma once

#include "study/study.h"
#include "support/onnx_builder.h"
#include "support/support.h"

namespace jostle::testing {

/// Adds a layer on 8×8 grey images whose logit k is `gain` times pixel k, plus the bias of class k.
std::string pixelLogits(OnnxBuilder& net, int64_t classes, float gain = 10, std::vector<float> biases = {},
                        const std::string& input = "x");

/// Saves a model that is that layer alone.
std::string pixelModel(const Scratch& scratch, int64_t classes, float gain = 10,
                       const std::vector<float>& biases = {});

/// A dark 8×8 image in which these pixels are bright, so that the pixel model takes it for their class.
Image imageWithBright(const std::vector<int>& pixels, float brightness = 0.8F);

/// Writes a folder with an image that shows each of `shown`, and a labels.csv with `labels`.
std::string labelledFolder(const Scratch& scratch, const std::string& name, const std::vector<int>& shown,
                           const std::vector<int>& labels);

std::string writeArchive(const Scratch& scratch, const std::string& name,
                         const std::map<std::string, Tensor>& arrays);

/// Returns the assumption as "value (source)", or "none" if the study has none of this name.
QString assumed(const Study& study, std::string_view name);

/// Returns the message of the first warning with this code, or an empty text.
QString warningText(const Warnings& warnings, std::string_view code);

double accuracyOf(const Study& study);

} // namespace jostle::testing
