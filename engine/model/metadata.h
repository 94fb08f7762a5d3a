#pragma once

#include "model/classifier.h"

namespace jostle {

/// The preprocessing that the model's file states, if it states one.
std::optional<Preprocessing> statedPreprocessing(const Network& network);

/// How the model's file says that images get its size, if it does.
std::optional<Fit> statedFit(const Network& network);

std::optional<Interpolation> statedInterpolation(const Network& network);

/// Whether the stated preprocessing was only a guess when the file was saved.
bool statesAGuess(const Network& network);

/// Whether the stated preprocessing comes from a config.json that may belong to another model.
bool statementIsDoubtful(const Network& network);

/// Encodes the classifier with these weights as an ONNX file, which states its preprocessing and class names.
std::string encodeClassifier(const Classifier& classifier, const WeightSet& weights,
                             bool preprocessingIsGuessed);

/// Gives `head` the loss and the loss weight that it was compiled with, if the file states them.
void takeStatedLoss(const ModelFile& file, Head& head, Warnings& warnings);

/// The class names that the file gives for a head; empty if it gives none.
std::vector<std::string> statedClasses(const Network& network, size_t head);

} // namespace jostle
