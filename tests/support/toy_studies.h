#pragma once

#include "attacks/attack.h"
#include "study/study.h"
#include "support/support.h"

namespace jostle::testing {

/// Every registered attack, in each of its norms.
std::vector<AttackChoice> everyAttack();

/// A number for each norm.
struct ByNorm {
    double linf;
    double l2;
    double l1;
    double l0;

    double of(const AttackChoice& attack) const;
};

/// A lone sigmoid of `gain` · w · x + `margin`, with 64 weights of ±1, on one mid-grey image with alpha.
Study linearStudy(const Scratch& scratch, float margin, float gain = 1,
                  const std::vector<double>& deviation = {1});

/// A sigmoid head "smile" and a three-class head "mood" on `images` unlabelled 8×8 pictures.
StudyRequest twoHeadRequest(const Scratch& scratch, size_t images);

/// An MLP with these widths, from its features to its classes.
std::string featureModel(const Scratch& scratch, const std::vector<int64_t>& widths);

/// Writes unlabelled 8×8 pictures, and returns their folder.
std::string randomPictures(const Scratch& scratch, size_t count);

} // namespace jostle::testing
