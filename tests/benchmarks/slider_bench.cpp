// slider_bench MODEL IMAGES [MANY]: times the real window from a mouse move to the painted frame, and the
// gallery's scrolling on the set MANY. Without MANY, it gives each frame of the two sliders alone. Prints
// JSON.

#include "core/memory.h"
#include "core/threads.h"
#include "experiments/benchmark/benchmark.h"
#include "noise/edits.h"
#include "ui/driver.h"

#include <QListView>
#include <QScrollBar>

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <QTest>
#include <QTimer>

#include <cstdio>
#include <ctime>

using namespace jostle;
using namespace jostle::testing;

namespace {

void rest(int milliseconds) {
    QEventLoop loop;
    QTimer::singleShot(milliseconds, Qt::PreciseTimer, &loop, &QEventLoop::quit);
    loop.exec();
}

/// Ends a wait once the panes have painted the current settings and the frame has gone to the screen.
class FrameWatcher : public QObject {
public:
    explicit FrameWatcher(Driver& ui) : ui_(ui) { ui.find("panes")->installEventFilter(this); }

    void wait() { loop_.exec(); }

    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() == QEvent::Paint && ui_.shown().request == ui_.view())
            loop_.quit();
        return false;
    }

private:
    Driver& ui_;
    QEventLoop loop_;
};

std::vector<double> latencies(Driver& ui, const QString& name, int moves = 100) {
    QWidget* slider = ui.find(name);
    const auto at = [&](int move) { return QPoint(slider->width() * (20 + move % 61 * 37 % 61) / 100, 10); };
    QTest::mousePress(slider, Qt::LeftButton, {}, at(0));
    ui.settle();
    FrameWatcher frames(ui);
    std::vector<double> times;
    for (int move = 1; move <= moves; ++move) {
        // A hand pauses between moves, and background work starts again in the gaps.
        rest(5 + move % 12);
        const Stopwatch watch;
        QTest::mouseMove(slider, at(move));
        frames.wait();
        times.push_back(watch.milliseconds());
    }
    QTest::mouseRelease(slider, Qt::LeftButton);
    QTest::keyClick(ui.find("noiseSlider"), Qt::Key_Home);
    ui.settle();
    return times;
}

double medianLatency(Driver& ui, const QString& name, int moves = 100) {
    return medianOf(latencies(ui, name, moves));
}

void listFrames(const std::string& model, const std::string& images) {
    Driver ui({.model = model, .preprocess = "unit", .data = {images}, .limit = 4});
    ui.choose("attack", "FGSM");
    ui.settle(true);
    const Json frames{{"eps", latencies(ui, "epsSlider")}, {"noise", latencies(ui, "noiseSlider")}};
    fmt::print("{}\n", frames.dump());
}

/// Times each of many changes on the Weights page, until the new prediction has been painted.
double medianUntilPrediction(Driver& ui, const std::function<void(int step)>& change) {
    std::vector<double> times;
    for (int step = 1; step <= 20; ++step) {
        rest(30);
        QEventLoop loop;
        QObject::connect(&ui.window.work().weights, &LiveWeights::changed, &loop, &QEventLoop::quit);
        const Stopwatch watch;
        change(step);
        loop.exec();
        ui.find("editedPrediction")->repaint();
        times.push_back(watch.milliseconds());
    }
    return medianOf(times);
}

/// Returns the times of a move of the noise slider and of an edit.
std::pair<double, double> weightsPageTimes(Driver& ui) {
    Document& document = ui.window.document();
    ui.trigger("Weights");
    ui.settle();
    const double slider = medianUntilPrediction(ui, [&](int step) {
        document.changeView([step](View& view) { view.comparison.level = 0.001 * (step % 20); });
    });
    const WeightInfo first = document.study()->network().graph().weights.front();
    const double edit = medianUntilPrediction(ui, [&](int step) {
        const WeightEdit zeroed{first.name, WeightEdit::indexOf(first.shape, static_cast<size_t>(step))};
        document.changeHardware([&](Hardware& hardware) { hardware.edits.push_back(zeroed.text()); });
    });
    return {slider, edit};
}

/// The longest that a timer was late while `work` ran.
double longestWait(const std::function<void()>& work) {
    constexpr int period = 8;
    double longest = 0;
    Stopwatch sinceTick;
    QTimer ticks;
    ticks.setTimerType(Qt::PreciseTimer);
    QObject::connect(&ticks, &QTimer::timeout, [&] {
        longest = std::max(longest, sinceTick.milliseconds() - period);
        sinceTick.restart();
    });
    ticks.start(period);
    work();
    return longest;
}

/// The slowest frame in a hundred.
double scrollFrame(const std::string& images) {
    Driver ui({.data = {images}});
    ui.trigger("Gallery");
    ui.settle(true);
    QScrollBar* bar = ui.find<QListView>("pairs")->verticalScrollBar();
    std::vector<double> times;
    for (int move = 1; move <= 300; ++move) {
        rest(2);
        const Stopwatch watch;
        bar->setValue(move % 2 == 0 ? bar->value() + 40 : bar->maximum() / 300 * move);
        QCoreApplication::processEvents();
        times.push_back(watch.milliseconds());
    }
    std::ranges::sort(times);
    return times[times.size() * 99 / 100];
}

/// Returns the median frame of each corruption, by its name.
Json corruptionFrames(Driver& ui) {
    Json frames;
    for (const Corruption& corruption : allCorruptions()) {
        ui.window.document().changeView([&](View& view) { view.comparison.corruption = {corruption.name}; });
        ui.settle();
        ui.click("stop");
        frames[corruption.name] = medianLatency(ui, "severitySlider", 30);
    }
    ui.choose("attack", "FGSM");
    return frames;
}

void measure(const std::string& model, const std::string& images, double scroll) {
    const StudyRequest request{.model = model, .preprocess = "unit", .data = {images}};
    // Before the window is there to slow it.
    const double forward = measureSpeed(openStudy(request), Precision::Fp32, 0.7).forward;
    dismissTeam();
    Driver ui(request);
    ui.window.document().changeView([](View& view) { view.trials = 100; });
    ui.choose("attack", "FGSM");
    rest(1500);
    double epsBusy = 0;
    double noiseBusy = 0;
    const double wait = longestWait([&] {
        epsBusy = medianLatency(ui, "epsSlider");
        noiseBusy = medianLatency(ui, "noiseSlider");
    });
    if (ui.window.work().live<NoiseKind>().state() != LiveJob::State::Running)
        throw std::runtime_error("The curves ended too soon to measure against.");

    ui.click("stop");
    ui.settle(true);
    const double eps = medianLatency(ui, "epsSlider");
    const double noise = medianLatency(ui, "noiseSlider");

    // The window is idle once it has measured the accuracy where the sliders were left.
    ui.settle(true);
    rest(1000);
    const std::clock_t before = std::clock();
    rest(2000);
    const double idle = 1e3 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    const Json corruptions = corruptionFrames(ui);
    const auto [weightsSlider, edit] = weightsPageTimes(ui);
    fmt::print(
        R"({{"forward": {}, "eps": {}, "noise": {}, "eps_busy": {}, "noise_busy": {}, "longest_wait": {}, "idle_cpu": {}, "scroll": {}, "weights_slider": {}, "edit": {}, "corruptions": {}}})"
        "\n",
        forward, eps, noise, epsBusy, noiseBusy, wait, idle, scroll, weightsSlider, edit, corruptions.dump());
}

} // namespace

int main(int count, char** arguments) {
    keepFreedMemory();
    const QApplication application(count, arguments);
    const QTemporaryDir settings;
    Driver::prepare(settings.path().toStdString());
    try {
        if (count == 3)
            listFrames(arguments[1], arguments[2]);
        else if (count == 4)
            measure(arguments[1], arguments[2], scrollFrame(arguments[3]));
        else
            throw std::runtime_error("Usage: slider_bench MODEL IMAGES [MANY]");
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
