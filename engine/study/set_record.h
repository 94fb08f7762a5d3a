#pragma once

#include "study/study.h"

/// The file in an exported set that says which model it was attacked on, and with which preprocessing.
namespace jostle {

struct SetRecord {
    int version = 1;
    std::string modelHash;
    Preprocessing preprocessing;
    bool preprocessingWasGuessed = false;
};

void writeSetRecord(const Study& study, const std::string& folder);

/// Returns the record of the study's data, if the data has one and it is about the study's model.
std::optional<SetRecord> readSetRecord(const Study& study);

} // namespace jostle
