#pragma once

#include "document/live_job.h"
#include "figures/weight_maps.h"

namespace jostle {

/// One of the Weights page's experiments. It starts only while it is watched.
template <class Request, class Result>
class LiveExperiment : public LiveJob {
public:
    using Run = Result (*)(const Study&, const Request&, const Control&, const Observer<Result>&);

    bool hasResult() const { return !result_.isEmpty(); }
    const Result& result() const { return result_; }
    bool hasRequest() const { return request_.has_value(); }
    const Request& request() const { return *request_; }

    double done() const override { return result_.done; }
    QString progressText() const override {
        return QString("%1: %2%").arg(title_).arg(static_cast<int>(100 * done()));
    }
    Warnings warnings() const override { return result_.warnings; }

    std::vector<Part> parts() const override {
        return request_ ? partOf(*request_, hasResult() ? result_ : Answer()) : unstartedPart();
    }

    void restart() override {
        result_ = {};
        start([this, study = document_.study(), request = *request_](const JobContext& context) {
            const Observer<Result> show = [&](const Result& result) {
                context.deliver([this, result] {
                    result_ = result;
                    Q_EMIT changed();
                });
            };
            show(run_(*study, request, context.control, show));
        });
    }

protected:
    LiveExperiment(Document& document, QString title, Run run)
        : LiveJob(document, false), title_(std::move(title)), run_(run) {}

    virtual Request wanted() const = 0;

private:
    void forget(bool) override {
        request_.reset();
        result_ = {};
    }

    void refresh() override {
        std::optional<Request> now = document_.knowsNoiseScale() ? std::optional(wanted()) : std::nullopt;
        const Part* stored = now ? storedFor(*now) : nullptr;
        if (stored != nullptr)
            now = std::get<Request>(stored->question);
        if (now == request_)
            return;
        if (stored != nullptr && stored->answer.index() > 0) {
            request_ = now;
            result_ = std::get<Result>(stored->answer);
            settle(result_.done < 1 ? State::Stopped : State::Done);
        } else if (now && isWatched()) {
            request_ = now;
            restart();
        } else if (request_) {
            forget(true);
            settle(State::Empty);
        }
    }

    QString title_;
    Run run_;
    std::optional<Request> request_;
    Result result_;
};

class LiveLayers : public LiveExperiment<LayerRequest, AccuracyMap> {
public:
    explicit LiveLayers(Document& document) : LiveExperiment(document, "Layers", layerSensitivity) {}
    HeatMap map() const;

private:
    LayerRequest wanted() const override;
};

class LiveGrid : public LiveExperiment<GridRequest, AccuracyMap> {
public:
    explicit LiveGrid(Document& document) : LiveExperiment(document, "ε × noise", attackNoiseGrid) {}
    HeatMap map() const;

private:
    GridRequest wanted() const override;
};

class LiveLandscape : public LiveExperiment<LandscapeRequest, Landscape> {
public:
    explicit LiveLandscape(Document& document) : LiveExperiment(document, "Landscape", lossLandscape) {}
    HeatMap map() const;
    Plot plot() const;

private:
    LandscapeRequest wanted() const override;
};

} // namespace jostle
