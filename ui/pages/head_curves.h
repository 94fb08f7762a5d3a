#pragma once

#include "document/live_training.h"

#include <QScrollArea>

class QComboBox;

namespace jostle {

/// A plot for each head of the training run, each with a choice of what it shows.
class HeadCurves : public QScrollArea {
    Q_OBJECT
public:
    explicit HeadCurves(LiveTraining& training);

    QSize minimumSizeHint() const override;

private:
    void refresh();
    void rebuild(const TrainingJob& job);
    QWidget* makeCardFor(size_t head, const std::vector<std::string>& values);
    QWidget* makePrivacyCard();

    LiveTraining& training_;
    std::vector<std::vector<std::string>> offered_; ///< By head.
    bool hasPrivacy_ = false;
    std::map<size_t, std::string> chosen_;
    std::vector<std::function<void()>> painters_;
};

} // namespace jostle
