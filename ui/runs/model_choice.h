#pragma once

#include "document/workspace.h"

#include <QTreeWidget>

namespace jostle {

/// The models that a queue can take, each with a tick and with its own preprocessing.
class ModelChoice : public QTreeWidget {
    Q_OBJECT

public:
    explicit ModelChoice(Workspace& work);

    /// Lists the open model first, then those that were added or have kept runs on these samples. The ticks
    /// stay.
    void refresh();
    void addModels(const QStringList& paths);

    size_t tickedCount() const;
    /// Returns the ticked models on the samples of `open`, which is the request for the open model.
    std::vector<NamedModel> ticked(const StudyRequest& open) const;

Q_SIGNALS:
    void changed();

private:
    void offer(const StudyRequest& request, bool isTicked);

    Workspace& work_;
    /// There is one for each row. Only what they say about their models counts, and not their data.
    std::vector<StudyRequest> requests_;
};

} // namespace jostle
