#include "document/confirmed_choices.h"

#include "figures/theme.h"
#include "settings/field.h"

#include <QSettings>

#include <algorithm>

namespace jostle {
namespace {

/// The flags of one group make one choice together, so a request that has any of them gets none of the
/// others.
const std::vector<std::vector<std::string>> choiceGroups{{"preprocess", "mean", "std"},
                                                         {"channels"},
                                                         {"head", "activation"},
                                                         {"class-names"},
                                                         {"architecture"},
                                                         {"weights-key"},
                                                         {"input-layout"},
                                                         {"input-size"},
                                                         {"resize", "crop-fraction"},
                                                         {"input-node", "output-node"}};

QString keyOfChoices(const Study& study) {
    return "confirmed/" + qt(study.modelHash);
}

/// Returns no words if the request leaves the flag at its default.
Words statedWords(StudyRequest request, const std::string& flag) {
    StudyRequest blank;
    const auto spell = [&](const Fields& fields) {
        return std::ranges::find(fields, flag, &Field::flag)->spell(nullptr);
    };
    const Words words = spell(fieldsOf(request));
    return words == spell(fieldsOf(blank)) ? Words() : words;
}

/// Each entry is a flag and one of its words, as in "preprocess=unit".
Arguments keptChoices(const Study& study) {
    Arguments kept;
    for (const QString& entry : QSettings().value(keyOfChoices(study)).toStringList()) {
        const std::string flag = entry.section('=', 0, 0).toStdString();
        Words words = kept.words(flag);
        words.push_back(entry.section('=', 1).toStdString());
        kept.set(flag, words);
    }
    return kept;
}

} // namespace

void rememberChoices(const Study& study) {
    QStringList entries;
    for (const std::vector<std::string>& group : choiceGroups)
        for (const std::string& flag : group)
            for (const std::string& word : statedWords(study.request, flag))
                entries << qt(flag) + '=' + qt(word);
    if (entries.isEmpty())
        forgetChoices(study);
    else
        QSettings().setValue(keyOfChoices(study), entries);
}

void forgetChoices(const Study& study) {
    QSettings().remove(keyOfChoices(study));
}

bool isRemembered(const Study& study, const std::string& flag) {
    if (flag.empty())
        return QSettings().contains(keyOfChoices(study));
    const Arguments kept = keptChoices(study);
    const auto isInUse = [&](const std::string& each) {
        return kept.has(each) && kept.words(each) == statedWords(study.request, each);
    };
    return isInUse(flag) || (flag == "preprocess" && (isInUse("mean") || isInUse("std")));
}

StudyRequest withoutRememberedChoices(const Study& study) {
    const Arguments kept = keptChoices(study);
    StudyRequest request = study.request;
    StudyRequest blank;
    const Fields defaults = fieldsOf(blank);
    for (const Field& field : fieldsOf(request)) {
        if (!kept.has(field.flag))
            continue;
        const Json usual = fieldWithKey(defaults, field.key).store();
        field.load(usual.is_null() && !field.choices.empty() ? Json(field.choices.front()) : usual,
                   field.key);
    }
    return request;
}

StudyRequest withRememberedChoices(const Study& study) {
    const Arguments kept = keptChoices(study);
    StudyRequest request = study.request;
    Arguments taken;
    for (const std::vector<std::string>& group : choiceGroups) {
        if (std::ranges::any_of(group,
                                [&](const std::string& flag) { return !statedWords(request, flag).empty(); }))
            continue;
        for (const std::string& flag : group)
            taken.set(flag, kept.words(flag));
    }
    parseFields(fieldsOf(request), taken, nullptr);
    return request;
}

} // namespace jostle
