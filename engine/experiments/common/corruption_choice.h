#pragma once

#include "corruptions/corruption.h"
#include "settings/field.h"
#include "study/study.h"

namespace jostle {

inline const std::string corruptionHeading = "Corruption";

/// One corruption at one level, which takes the place of an attack.
struct CorruptionChoice {
    std::string name; ///< It is empty while the image is attacked instead.
    double level = 0;
    /// A geometric corruption then gives the point of its grid that is worst for the model.
    bool worst = false;

    bool isOn() const { return !name.empty(); }
    const Corruption& corruption() const { return corruptionNamed(name); }
    /// Returns a text such as "Fog at severity 3" or "Worst rotation up to 30°".
    std::string description() const;
    /// Refuses a level or a worst case that the corruption doesn't have.
    void validate() const;
    bool operator==(const CorruptionChoice&) const = default;
};

Fields fieldsOf(CorruptionChoice& choice);

/// Stores the choice under the key "corruption" while it is on.
Fields corruptionFields(CorruptionChoice& choice);

/// While the corruption is on, these fields of an attack refuse their flags and stay out of copied commands.
Fields unlessCorrupted(const CorruptionChoice& choice, Fields ofAttack);

/// Returns "Fog", or "Worst rotation".
std::string corruptionTitle(const Corruption& corruption, bool worst);

/// Returns a level with its unit, such as "2.5" or "30°".
std::string formatLevel(const LevelScale& scale, double level);

/// Returns the middle one of its standard levels.
double usualLevel(const Corruption& corruption);

/// Reads a level, with or without its unit, and refuses one that the corruption doesn't have.
double parseLevel(const Corruption& corruption, std::string_view text);

/// Says why the study's samples can't be corrupted, or returns an empty text if they can.
std::string whyNoCorruptions(const Study& study);
void requireCorruptible(const Study& study);

/// The key is made from the image's file name, so that it gets the same draws alone as in its set.
RandomKey corruptionKey(const Study& study, uint64_t seed, size_t sample, const Corruption& corruption);

/// Says where the corruption's figures can't stand beside the benchmark's.
Warnings corruptionWarnings(const Corruption& corruption);

} // namespace jostle
