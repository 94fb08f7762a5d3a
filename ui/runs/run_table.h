#pragma once

#include "document/run_queue.h"
#include "results/run_names.h"

#include <QAbstractTableModel>

namespace jostle {

/// The kept runs as rows. After the fixed columns come the settings in which the runs differ.
class RunTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Name, State, Numbers, Samples, Model, FirstSetting };

    /// Any cell of a row has the list of the run's failure and warnings under this role.
    static constexpr int warningsRole = Qt::UserRole;

    RunTable(RunList& runs, const RunQueue& queue, QWidget* view);

    /// Sets the ε or the level at which each row's main numbers are read.
    void setPoints(const std::map<RunList::Id, double>& points);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

    RunList::Id idAt(int row) const { return ids_[static_cast<size_t>(row)]; }

private:
    void followRows();
    void announce(Column first, Column last);
    QString textOf(const Experiment& run, const QModelIndex& index) const;
    QStringList warningsOf(const Experiment& run, RunList::Id id) const;
    QString doubtsOf(const Experiment& run, RunList::Id id) const;

    RunList& runs_;
    const RunQueue& queue_;
    QWidget* view_;
    std::vector<RunList::Id> ids_;
    DifferingSettings settings_;
    std::map<RunList::Id, double> points_;
};

/// Draws a short piece of a run's line with its marker, in the widget's theme and at the size of its font.
QPixmap swatchOf(const Look& look, const QWidget& widget);

} // namespace jostle
