#pragma once

#include "study/study.h"

namespace jostle {

/// Reads an image in which white may change and black or transparent may not, and fits it as the study fits
/// its images.
std::shared_ptr<const Image> readMask(const Study& study, const std::string& path);

} // namespace jostle
