#include "experiments/corruption/corruption_profile.h"

#include "experiments/common/eps_sweep.h"
#include "experiments/common/probability_curve.h"
#include "study/set_runner.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Returns the points of a corruption's curve.
std::vector<double> curveLevels(const CorruptionRequest& request, const Corruption& corruption) {
    std::vector<double> levels = positiveAscending(request.levelsOf(corruption));
    levels.insert(levels.begin(), 0);
    return levels;
}

/// Scores every sample under every corruption at every level, so that all points are of the same samples.
class SetProfile {
public:
    SetProfile(const Study& study, const CorruptionRequest& request, const Control& control)
        : study_(study), request_(request), control_(control), runner_(study, control),
          overallLevels_(curveLevels(request, request.leading())),
          scores_(overallLevels_.size(), std::vector<float>(study.samples.size(), NAN)),
          breaking_(study.samples.size(), NAN) {
        for (size_t place = 0; place < request.corruptions.size(); ++place) {
            const Corruption& corruption = request.corruption(place);
            Row& row = rows_.emplace_back(Row{&corruption, curveLevels(request, corruption)});
            row.right.assign(row.levels.size(), 0);
            row.isInOverall = request.isInOverall(corruption);
            overallRows_ += row.isInOverall ? 1 : 0;
        }
    }

    CorruptionProfile run(const Observer<CorruptionProfile>& observer) {
        Reporter<CorruptionProfile> reporter(observer, [this] { return snapshot(); });
        const auto measureBatch = [this](std::span<const size_t> samples, Session& session, size_t,
                                         Packer& result) { measure(samples, session, result); };
        const auto takeSample = [&](Unpacker& result) {
            take(result);
            reporter.progress();
        };
        reporter.during([&] {
            runner_.shareBatches({"corruptions"}, study_.samples.spreadOrder(), measureBatch, takeSample);
        });

        const Warnings warnings = runner_.finish(rows_.front().right.front(), scored_);
        CorruptionProfile profile = snapshot();
        profile.done = profile.overall.done = 1;
        profile.warnings = warnings;
        for (size_t point = 0; point < scores_.size(); ++point)
            profile.overall.points[point].scores = sharedScores(std::move(scores_[point]));
        return profile;
    }

private:
    struct Row {
        const Corruption* corruption;
        std::vector<double> levels;
        std::vector<size_t> right; ///< This counts the right answers at each level.
        bool isInOverall = false;
    };

    struct Sample {
        size_t index;
        int label;
        Image image;
        uint8_t isRightWhenClean;
        std::vector<uint8_t> isRight; ///< This goes by corruption, and then by level.
    };

    void measure(std::span<const size_t> indices, Session& session, Packer& result) {
        session.forward();
        std::vector<Sample> samples;
        for (size_t row = 0; row < indices.size(); ++row) {
            const std::span<const float> logits = session.logits(study_.headIndex, row);
            if (const std::optional<int> label = runner_.referenceClass(indices[row], logits))
                samples.push_back({indices[row], *label, study_.samples.image(indices[row]),
                                   study_.head().predictedClass(logits) == *label});
        }
        for (const Row& row : rows_) {
            for (const double level : row.levels) {
                for (Sample& sample : samples)
                    sample.isRight.push_back(level == 0 ? sample.isRightWhenClean : 1);
                if (level > 0)
                    test(samples, *row.corruption, level, session);
            }
        }
        for (const Sample& sample : samples)
            result.add(sample.index).add(sample.isRight);
    }

    /// Clears the last answer of each sample that the corruption breaks.
    void test(std::vector<Sample>& samples, const Corruption& corruption, double level, Session& session) {
        const bool overGrid = request_.worst && corruption.isGeometric();
        std::vector<Sample*> holding;
        holding.reserve(samples.size());
        for (Sample& sample : samples)
            holding.push_back(&sample);
        for (size_t point = 0; point < (overGrid ? corruption.gridPoints : 1) && !holding.empty(); ++point) {
            control_.checkpoint();
            for (size_t row = 0; row < holding.size(); ++row) {
                const Sample& sample = *holding[row];
                const Image image =
                    overGrid ? corruptAt(sample.image, corruption, level, point)
                             : corrupt(sample.image, corruption, level,
                                       corruptionKey(study_, request_.seed, sample.index, corruption));
                session.setInput(row, image.pixels);
            }
            session.forward();
            for (size_t row = 0; row < holding.size(); ++row)
                holding[row]->isRight.back() =
                    study_.head().predictedClass(session.logits(study_.headIndex, row)) ==
                    holding[row]->label;
            std::erase_if(holding, [](const Sample* sample) { return sample->isRight.back() == 0; });
        }
    }

    void take(Unpacker& result) {
        const auto sample = result.take<size_t>();
        const auto isRight = result.takeList<uint8_t>();
        std::vector<size_t> rightInOverall(overallLevels_.size(), 0);
        size_t place = 0;
        for (Row& row : rows_) {
            for (size_t point = 0; point < row.levels.size(); ++point) {
                const uint8_t right = isRight.at(place++);
                row.right[point] += right;
                if (row.isInOverall)
                    rightInOverall[point] += right;
            }
        }
        breaking_.at(sample) = INFINITY;
        for (size_t point = 0; point < overallLevels_.size(); ++point) {
            scores_[point][sample] =
                static_cast<float>(rightInOverall[point]) / static_cast<float>(overallRows_);
            if (rightInOverall[point] < overallRows_)
                breaking_[sample] = std::min(breaking_[sample], overallLevels_[point]);
        }
        ++scored_;
    }

    CorruptionProfile snapshot() const {
        if (scored_ == 0)
            return {};
        const double done = static_cast<double>(scored_) / static_cast<double>(study_.samples.size());
        const Curve blank{.measure = measureOf(study_, request_.subject), .samples = scored_, .done = done};
        CorruptionProfile profile{.overall = blank, .samples = scored_, .done = done};
        std::vector<size_t> sums(overallLevels_.size(), 0);
        for (const Row& row : rows_) {
            Curve& curve = profile.curves.emplace_back(blank);
            for (size_t point = 0; point < row.levels.size(); ++point) {
                curve.points.push_back(shareAt(row.levels[point], row.right[point], scored_));
                if (row.isInOverall)
                    sums[point] += row.right[point];
            }
        }
        for (size_t point = 0; point < sums.size(); ++point) {
            // The corruptions share their samples, so the mean is only as certain as that many samples make
            // it.
            CurvePoint mean =
                shareAt(overallLevels_[point], (sums[point] + overallRows_ / 2) / overallRows_, scored_);
            mean.value = static_cast<double>(sums[point]) / static_cast<double>(overallRows_ * scored_);
            profile.overall.points.push_back(mean);
        }
        profile.overall.breaking = breaking_;
        return profile;
    }

    const Study& study_;
    const CorruptionRequest& request_;
    const Control& control_;
    SetRunner runner_;
    std::vector<Row> rows_;
    std::vector<double> overallLevels_;
    size_t overallRows_ = 0;
    std::vector<std::vector<float>> scores_; ///< These go by the overall curve's level, and then by sample.
    std::vector<double> breaking_;
    size_t scored_ = 0;
};

/// A true worst case never rises with the level, so a rise shows that a grid has missed something.
Warnings coarseGridWarnings(const Corruption& corruption, const Curve& curve) {
    const auto before = std::ranges::adjacent_find(curve.points, std::less(), &CurvePoint::value);
    if (before == curve.points.end())
        return {};
    return {
        {"coarse-grid",
         fmt::format("{} scores higher up to {} than up to {}, whose grid has other points. The lower figure "
                     "holds for both.",
                     corruptionTitle(corruption, true), formatLevel(corruption.scale, std::next(before)->x),
                     formatLevel(corruption.scale, before->x))}};
}

/// The mean of a lone curve is that curve, with its rivals.
Curve meanOfImageCurves(const CorruptionRequest& request, const std::vector<Curve>& curves) {
    std::vector<const Curve*> parts;
    for (size_t place = 0; place < curves.size(); ++place)
        if (request.isInOverall(request.corruption(place)))
            parts.push_back(&curves[place]);
    if (parts.empty())
        return {};
    Curve mean = *parts.front();
    if (parts.size() > 1)
        mean.rivals.clear();
    for (size_t point = 0; point < mean.points.size(); ++point) {
        double sum = 0;
        for (const Curve* part : parts)
            sum += part->points[point].value;
        const double value = sum / static_cast<double>(parts.size());
        mean.points[point].value = value;
        mean.points[point].band = {value, value};
    }
    return mean;
}

CorruptionProfile imageProfile(const Study& study, const CorruptionRequest& request, const Control& control,
                               const Observer<CorruptionProfile>& observer) {
    CorruptionProfile profile{.samples = 1};
    Reporter<CorruptionProfile> reporter(observer, [&] { return profile; });
    reporter.during([&] {
        for (size_t place = 0; place < request.corruptions.size(); ++place) {
            const Corruption& corruption = request.corruption(place);
            const auto requestAt = [&](double level) {
                return ComparisonRequest{
                    .sample = request.subject->sample,
                    .label = request.subject->label,
                    .seed = request.seed,
                    .corruption = {corruption.name, level, request.worst && corruption.isGeometric()}};
            };
            profile.curves.push_back(
                probabilityCurve(study, curveLevels(request, corruption), requestAt, control, {}));
            append(profile.warnings, profile.curves.back().warnings);
            profile.overall = meanOfImageCurves(request, profile.curves);
            profile.done = static_cast<double>(place + 1) / static_cast<double>(request.corruptions.size());
            reporter.progress();
        }
    });
    return profile;
}

} // namespace

double CorruptionProfile::mean() const {
    double sum = 0;
    size_t count = 0;
    for (const Curve& curve : curves) {
        for (const CurvePoint& point : curve.points) {
            sum += point.x > 0 ? point.value : 0;
            count += point.x > 0 ? 1 : 0;
        }
    }
    return count > 0 ? sum / static_cast<double>(count) : overall.points.front().value;
}

CorruptionProfile corruptionProfile(const Study& study, const CorruptionRequest& request,
                                    const Control& control, const Observer<CorruptionProfile>& observer) {
    CorruptionKind::validate(study, request);
    CorruptionProfile profile = request.subject ? imageProfile(study, request, control, observer)
                                                : SetProfile(study, request, control).run(observer);
    for (size_t place = 0; place < request.corruptions.size(); ++place) {
        const Corruption& corruption = request.corruption(place);
        append(profile.warnings, corruptionWarnings(corruption));
        if (request.worst && corruption.isGeometric() && !request.subject)
            append(profile.warnings, coarseGridWarnings(corruption, profile.curves[place]));
    }
    return profile;
}

} // namespace jostle
