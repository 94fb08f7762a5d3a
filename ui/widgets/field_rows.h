#pragma once

#include "settings/field.h"

#include <QObject>

class QFormLayout;
class QWidget;

namespace jostle {

/// The rows of a form that are made from the descriptions of a request's fields.
class FieldRows : public QObject {
public:
    using Change = std::function<void(const Fields&)>;
    /// Applies a change to the fields of the present request. The change may refuse what was typed.
    using Edit = std::function<void(const Change&)>;

    /// Adds a row for each field that has a title, and that is under `heading` unless that is empty.
    /// `defaults` are the fields of a request that is at its defaults.
    FieldRows(QFormLayout* form, const Fields& defaults, const std::string& heading, Edit edit);

    /// Shows the present values, and hides the rows that don't apply to the study.
    void showFields(const Fields& fields, const Study& study);
    bool showsAny() const;

private:
    struct Row {
        std::string flag;
        QWidget* control;
    };

    QWidget* makeControl(const Field& described);
    /// Applies `change` to the field that is described by `described`.
    void editField(const Field& described, const std::function<void(const Field&)>& change);

    QFormLayout* form_;
    Edit edit_;
    std::vector<Row> rows_;
    const Study* study_ = nullptr;
};

} // namespace jostle
