#include "study/contest.h"

#include "study/set_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace jostle {
namespace {

/// Labelled samples in a fixed random order. Where one class is most of the set, the classes take turns.
std::vector<size_t> orderOfTrial(const Study& probe, size_t most) {
    const Labels& labels = probe.samples.labels[probe.headIndex];
    std::vector<size_t> order = probe.samples.spreadOrder();
    std::erase_if(order, [&](size_t sample) { return std::isnan(labels[sample]); });
    std::map<float, size_t> counts;
    std::vector<size_t> turns(labels.size());
    size_t largest = 0;
    for (const size_t sample : order) {
        turns[sample] = ++counts[labels[sample]];
        largest = std::max(largest, turns[sample]);
    }
    if (3 * largest > 2 * order.size())
        std::ranges::stable_sort(order, {}, [&](size_t sample) { return turns[sample]; });
    order.resize(std::min(order.size(), most));
    return order;
}

class Contest {
public:
    Contest(const Study& study, const std::vector<Reading>& readings, bool isAttacked)
        : probe_(study), readings_(readings), isAttacked_(isAttacked), answers_(readings.size()),
          running_(readings.size()) {
        probe_.samples.first = 0;
        probe_.samples.count = study.samples.store->source().size();
        std::iota(running_.begin(), running_.end(), 0);
    }

    ContestResult run(size_t mostSamples, const Control& control) {
        constexpr size_t round = 32;
        const std::vector<size_t> order = orderOfTrial(probe_, mostSamples);
        for (size_t at = 0; at < order.size() && running_.size() > 1; at += round) {
            tryOn(std::span(order).subspan(at, std::min(round, order.size() - at)), control);
            eliminate();
        }
        // Among readings that can't be told apart, the usual labels and the usual preprocessing stand.
        result_.winner = *std::ranges::max_element(running_, {}, [&](size_t each) {
            return std::tuple(readings_[each].labels == readings_[0].labels,
                              readings_[each].preprocessing == readings_[0].preprocessing, balanced(each));
        });
        const Reading& winner = readings_[result_.winner];
        result_.preprocessingIsClear = hasDecided_ && std::ranges::all_of(running_, [&](size_t each) {
                                           return readings_[each].preprocessing == winner.preprocessing;
                                       });
        result_.labelsAreClear = hasDecided_ && std::ranges::all_of(running_, [&](size_t each) {
                                     return readings_[each].labels == winner.labels;
                                 });
        for (size_t each = 0; each < readings_.size(); ++each)
            result_.accuracies.push_back(score(each) / std::max<double>(1, std::ssize(answers_[each])));
        if (result_.winner != 0)
            result_.offered.reset();
        return result_;
    }

private:
    void tryOn(std::span<const size_t> samples, const Control& control) {
        std::map<size_t, int> predicted;
        const Preprocessing* last = nullptr;
        for (const size_t each : running_) {
            if (last == nullptr || *last != readings_[each].preprocessing) {
                last = &readings_[each].preprocessing;
                probe_.classifier.preprocessing = *last;
                SetRunner runner(probe_, control);
                runner.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t) {
                    const auto lock = runner.lock();
                    predicted[sample] = probe_.head().predictedClass(session.logits(probe_.headIndex, row));
                });
            }
            for (const size_t sample : samples)
                answers_[each].push_back(predicted.contains(sample) ? predicted[sample] : -1);
        }
        for (const size_t sample : samples) {
            tried_.push_back(sample);
            ++classSizes_[classOf(tried_.size() - 1)];
        }
    }

    /// The class of a tried sample, as the set spells it.
    float classOf(size_t place) const { return (*readings_[0].labels)[tried_[place]]; }

    bool isRight(size_t each, size_t place) const {
        return static_cast<float>(answers_[each][place]) == (*readings_[each].labels)[tried_[place]];
    }

    double score(size_t each) const {
        double right = 0;
        for (size_t place = 0; place < answers_[each].size(); ++place)
            right += isRight(each, place) ? 1 : 0;
        return right;
    }

    /// The mean of the classes' accuracies.
    double balanced(size_t each) const {
        double sum = 0;
        for (size_t place = 0; place < answers_[each].size(); ++place)
            sum += isRight(each, place) ? 1 / classSizes_.at(classOf(place)) : 0;
        return sum / static_cast<double>(std::max<size_t>(classSizes_.size(), 1));
    }

    size_t classesRight(size_t each) const {
        std::set<float> classes;
        for (size_t place = 0; place < answers_[each].size(); ++place)
            if (isRight(each, place))
                classes.insert(classOf(place));
        return classes.size();
    }

    /// A sign test on the samples where the two differ.
    bool clearlyBeats(size_t leader, size_t other) const {
        constexpr double standardErrors = 2.5;
        double disagreements = 0;
        for (size_t place = 0; place < tried_.size(); ++place)
            disagreements += isRight(leader, place) != isRight(other, place) ? 1 : 0;
        // Other labels must do much better, or a poor model would get them by luck.
        const bool enough =
            readings_[leader].labels == readings_[other].labels || score(leader) > 3 * score(other);
        return enough && balanced(leader) >= balanced(other) &&
               score(leader) - score(other) > standardErrors * std::sqrt(disagreements);
    }

    /// Whether the reading does clearly better than one fixed answer could. An untrained model doesn't, and
    /// says nothing about preprocessing or labels.
    bool knowsTheTask(size_t each) const {
        const auto size = static_cast<double>(tried_.size());
        const auto classes = static_cast<double>(classSizes_.size());
        // On a set of one class, a fixed answer is perfect. Only among many classes is it unlikely to be that
        // one.
        if (classes == 1)
            return probe_.head().classCount() >= manyClasses;
        double most = 0;
        for (const auto& [label, count] : classSizes_)
            most = std::max(most, count);
        const bool beatsTheMajority = score(each) > most + std::sqrt(most * (1 - most / size));
        const bool isLopsided = most > 0.6 * size;
        return classesRight(each) > 1 &&
               (beatsTheMajority || (isLopsided && balanced(each) > 1 / classes + 0.15));
    }

    /// A wrong preprocessing leaves a model guessing, or stuck on a few answers. Only an attack makes it
    /// wrong on nearly everything in many different ways.
    bool looksAttacked() const {
        constexpr size_t enoughToJudge = 20;
        const auto size = static_cast<double>(answers_[0].size());
        const std::set<int> distinct(answers_[0].begin(), answers_[0].end());
        const auto isUsual = [&](size_t each) {
            return readings_[each].preprocessing == readings_[0].preprocessing;
        };
        double best = 0;
        for (size_t each = 0; each < readings_.size(); ++each)
            if (isUsual(each))
                best = std::max(best, score(each) / size);
        const double farBelowChance = std::max(0.5 / static_cast<double>(probe_.head().classCount()), 0.02);
        return answers_[0].size() >= enoughToJudge && best <= farBelowChance && distinct.size() > 1 &&
               2 * distinct.size() >= classSizes_.size();
    }

    /// Whether its score may put this reading ahead of the usual one.
    bool mayLead(size_t each) const {
        if (each == 0)
            return knowsTheTask(each);
        if (isAttacked_ || !knowsTheTask(each))
            return false;
        if (readings_[each].preprocessing != readings_[0].preprocessing && looksAttacked())
            return false;
        // An attack turns one or two classes into their neighbours, which looks just like labels that are off
        // by one.
        const size_t fewestClasses = probe_.head().classCount() >= manyClasses ? 2 : 3;
        return readings_[each].labels == readings_[0].labels || classesRight(each) >= fewestClasses;
    }

    void eliminate() {
        std::vector<size_t> ranking = running_;
        std::ranges::stable_sort(ranking, std::greater(),
                                 [&](size_t each) { return std::pair(balanced(each), score(each)); });
        const auto leader = std::ranges::find_if(ranking, [&](size_t each) { return mayLead(each); });
        const size_t best = ranking.front();
        if (running_.front() == 0 && leader != ranking.begin() && clearlyBeats(best, 0) &&
            4 * score(best) > 3 * static_cast<double>(tried_.size()))
            result_.offered = best;
        if (leader == ranking.end())
            return;
        hasDecided_ = true;
        std::erase_if(running_, [&](size_t other) { return clearlyBeats(*leader, other); });
    }

    static constexpr size_t manyClasses = 10;

    Study probe_;
    const std::vector<Reading>& readings_;
    bool isAttacked_;
    std::vector<std::vector<int>> answers_; ///< For each reading, in the order of `tried_`.
    std::vector<size_t> running_;
    std::vector<size_t> tried_;
    std::map<float, double> classSizes_;
    bool hasDecided_ = false;
    ContestResult result_;
};

} // namespace

ContestResult holdContest(const Study& study, const std::vector<Reading>& readings, size_t mostSamples,
                          bool isAttacked, const Control& control) {
    return Contest(study, readings, isAttacked).run(mostSamples, control);
}

} // namespace jostle
