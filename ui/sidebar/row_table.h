#pragma once

#include "document/table_rows.h"

#include <QTableView>

namespace jostle {

/// The open table's rows to pick from. A click on a column's name, or Space in the column, sorts by it.
class RowTable : public QTableView {
    Q_OBJECT

public:
    explicit RowTable(Document& document);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void fitColumns();
    void showCurrentSample();

    Document& document_;
    TableRows* rows_;
    int columns_ = 0;
};

} // namespace jostle
