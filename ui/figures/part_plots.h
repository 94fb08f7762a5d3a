#pragma once

#include "experiments/experiment.h"
#include "figures/training_plots.h"

#include <QImage>

/// The parts of an experiment, with the pinned ones beside them.
namespace jostle {

/// Of a part that asks for a curve: with the pins that share its axes, and their worst case.
Plot curvePlot(const Study& study, const Part& part, std::span<const Part> pins);
/// With the pinned runs that have a head of that name.
Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value,
                  std::span<const Part> pins);

Table galleryTable(const Study& study, std::vector<GalleryEntry> entries);

/// A sample for the gallery, small enough that the whole set's pairs take at most `budget` bytes.
QImage galleryPicture(const Study& study, const Image& image, double budget);
/// What `GalleryPair` holds, and back. The pictures are null if the PNG is damaged.
std::string packPair(const Study& study, const QImage& original, const QImage& adversarial);
std::pair<QImage, QImage> unpackPair(const std::string& png);
std::string pairPicture(const Study& study, const Comparison& comparison);

} // namespace jostle
