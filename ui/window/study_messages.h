#pragma once

#include "document/document.h"

namespace jostle {

class Messages;

/// Tells what opening a model and its data has brought: a download's progress, a refusal, or warnings.
class StudyMessages : public QObject {
    Q_OBJECT

public:
    StudyMessages(Document& document, Messages& messages, QWidget* window);

    void showFailure(const QString& message);

Q_SIGNALS:
    void assumptionsWanted();

private:
    void showDownload();
    void showOpened(bool sameFiles);
    void fileWarning(const Warning& warning);
    void fallBackOnTheSample();

    Document& document_;
    Messages& messages_;
    QWidget* window_;
    bool isFallingBack_ = false;
    bool showsDownload_ = false;
};

} // namespace jostle
