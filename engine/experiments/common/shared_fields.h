#pragma once

#include "experiments/common/curve.h"
#include "experiments/common/explanation.h"
#include "settings/field.h"

/// The settings that several kinds of experiment have.
namespace jostle {

inline const std::string attackHeading = "Attack";
inline const std::string noiseHeading = "Weight noise";
inline const std::string imageHeading = "One image";

/// A painted mask is no file, so a copied command calls it this.
inline const std::string maskFileName = "mask.png";

/// Chooses a list that suits the study, for when its flag is left out.
using ListSuggestion = std::function<std::vector<double>(const Study&, const Control&)>;

Fields fieldsOf(AttackChoice& attack);
Fields fieldsOf(NoiseChoice& noise);
Fields fieldsOf(CurveSubject& subject);
Fields fieldsOf(ComparisonRequest& request);
Fields fieldsOf(ExplanationRequest& request);

/// Stores the attack under the key "attack".
Fields attackFields(AttackChoice& attack);
Field precisionField(Precision& precision);
Field epsField(double& eps, const AttackChoice& attack);
Field epsListField(std::vector<double>& eps, const ListSuggestion& suggestion);

/// Stores the noise under the key "noise".
Fields noiseFields(NoiseChoice& noise);
Field tensorsField(std::vector<std::string>& tensors);
Field levelField(double& level, const NoiseChoice& noise);
Field levelsField(std::vector<double>& levels, const NoiseChoice& noise, const ListSuggestion& suggestion);
Field trialField(uint64_t& trial);
Field trialsField(size_t& trials);
Field attackerField(bool& seesNoise);

Field seedField(uint64_t& seed);
Field targetField(std::optional<int>& target);

/// Stores the subject under the key "image". `flags` names those of its flags that the experiment can use.
Fields subjectFields(std::optional<CurveSubject>& subject, const std::vector<std::string>& flags);

} // namespace jostle
