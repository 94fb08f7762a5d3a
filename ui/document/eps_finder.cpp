#include "document/eps_finder.h"

#include "experiments/attack/smallest_eps.h"

namespace jostle {

void EpsFinder::refresh() {
    if (request_ && request_ != document_.view().comparison) {
        request_.reset();
        settle(State::Empty);
    }
}

void EpsFinder::reopened(bool /*sameFiles*/) {
    request_.reset();
    settle(State::Empty);
}

void EpsFinder::restart() {
    request_ = document_.view().comparison;
    done_ = 0;
    start([this, study = document_.study(), request = *request_,
           grid = document_.epsScale().grid](const JobContext& context) {
        Explorer explorer(*study);
        Stopwatch sinceProgress;
        const std::optional<double> eps = findSmallestEps(explorer, request, grid, [&](double done) {
            context.control.checkpoint();
            if (sinceProgress.seconds() > 0.1) {
                sinceProgress.restart();
                context.deliver([this, done] {
                    done_ = done;
                    Q_EMIT changed();
                });
            }
        });
        context.deliver([this, eps] {
            request_.reset();
            if (eps)
                document_.changeView([&](View& view) { view.comparison.eps = *eps; });
            Q_EMIT found(eps);
        });
    });
}

} // namespace jostle
