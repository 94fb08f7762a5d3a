#include "window/exporter.h"

#include "core/files.h"
#include "experiments/saving.h"
#include "widgets/banners.h"
#include "window/file_dialogs.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace jostle {
namespace {

const QString topic = "export";

QString fileNameFor(const LiveComparison::Result& shown, const QString& suffix) {
    return QFileInfo(qt(shown.study->samples.name(shown.comparison.request.sample)))
               .completeBaseName()
               .replace(' ', '-') +
           '-' + suffix;
}

QString readBackText(const Study& study, const SavedImage& saved, const std::string& path) {
    QString text = QString("Saved %1. ").arg(qt(fileName(path)));
    if (!saved.warnings.empty())
        return text + qt(saved.warnings.front().message);
    const std::vector<Bar> top = topBars(study.head(), saved.prediction[study.headIndex], std::nullopt);
    if (!top.empty())
        text +=
            QString("Read back, it is “%1” at %2: ").arg(top.front().label, formatShare(top.front().share));
    return text + (saved.success ? "it fools the model." : "it doesn't fool the model.");
}

} // namespace

Exporter::Exporter(Document& document, LiveComparison& comparison, Banners& banners, QWidget* window)
    : document_(document), comparison_(comparison), banners_(banners), window_(window),
      menu_(new QMenu("&Export", window)) {
    menu_->addAction("&Adversarial image…", QKeySequence("Ctrl+E"), this, &Exporter::askForAdversarial);
    menu_->addAction("&Perturbation…", this, &Exporter::askForPerturbation);
    menu_->addAction("&Three panes…", QKeySequence("Ctrl+Shift+E"), this, [this] {
        askForFigure(fileNameFor(*comparison_.result(), "attack"), figureOf(comparison_.result()->triptych));
    });
    menu_->addAction("&Copy three panes", QKeySequence("Ctrl+Shift+C"), this,
                     [this] { copyFigure(figureOf(comparison_.result()->triptych)); });
    const auto enable = [this, actions = menu_->actions()] {
        for (QAction* action : actions)
            action->setEnabled(comparison_.result() != nullptr);
    };
    connect(&comparison, &LiveComparison::changed, this, enable);
    enable();
    menu_->addSeparator();
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            banners_.post(topic, {Notice::Level::Error, message});
    });
}

QMenu* Exporter::addCurve(LiveCurve& curve, const QString& title, const QString& fileName) {
    QMenu* menu = menu_->addMenu(title);
    menu->setObjectName(fileName);
    menu->addAction("Save &figure…", this,
                    [=, this, &curve] { askForFigure(fileName, figureOf(curve.plot())); });
    menu->addAction("Save &table…", this, [=, this, &curve] {
        askToSave(window_, "Export the table", fileName, {"CSV table (*.csv)"},
                  [this, text = toCsv(curve.table())](const std::string& path) {
                      write(path, [=] { writeFile(path, text); });
                  });
    });
    menu->addAction("&Copy figure", this, [this, &curve] { copyFigure(figureOf(curve.plot())); });
    menu->setEnabled(false);
    connect(&curve, &LiveCurve::changed, menu,
            [menu, &curve] { menu->setEnabled(!curve.curve().points.empty()); });
    return menu;
}

void Exporter::write(const std::string& path, const std::function<void()>& work) {
    banners_.dismiss(topic);
    const auto job = [=, this, study = document_.study()](const JobContext& context) {
        protectSources(*study, path);
        work();
        context.deliver([this, path] {
            banners_.post(topic, {Notice::Level::Info, QString("Saved %1.").arg(qt(fileName(path)))});
        });
    };
    worker_.submit(job, Worker::Order::Queue);
}

void Exporter::askForFigure(const QString& name, const Figure& figure) {
    askToSave(window_, "Export the figure", name,
              {"PNG image (*.png)", "SVG drawing (*.svg)", "PDF document (*.pdf)"},
              [this, figure](const std::string& path) { write(path, [=] { saveFigure(figure, path); }); });
}

void Exporter::copyFigure(const Figure& figure) {
    const auto job = [this, figure](const JobContext& context) {
        context.deliver([this, picture = render(figure)] {
            QGuiApplication::clipboard()->setImage(picture);
            banners_.post(topic, {Notice::Level::Info, "Copied the figure."});
        });
    };
    worker_.submit(job, Worker::Order::Queue);
}

void Exporter::askForPerturbation() {
    const Shown shown = comparison_.result();
    askToSave(window_, "Export the perturbation", fileNameFor(*shown, "perturbation"),
              {"PNG image, magnified as shown (*.png)"}, [this, shown](const std::string& path) {
                  write(path, [=] { savePerturbation(shown->comparison, path); });
              });
}

void Exporter::askForAdversarial() {
    const Shown shown = comparison_.result();
    const auto save = [this, shown](const std::string& path, const JobContext& context) {
        Explorer explorer(*shown->study);
        const SavedImage saved = saveAdversarial(explorer, shown->comparison, path, context.control);
        Notice notice{saved.warnings.empty() ? Notice::Level::Info : Notice::Level::Warning,
                      readBackText(*shown->study, saved, path)};
        if (saved.survivingEps) {
            const ComparisonRequest& request = shown->comparison.request;
            notice.remedy = "Use ε = " + qt(formatEps(*saved.survivingEps, request.attack.norm));
            notice.apply = [this, norm = request.attack.norm, eps = *saved.survivingEps] {
                document_.changeView([&](View& view) { view.comparison.attack.norm = norm; });
                document_.changeView([&](View& view) { view.comparison.eps = eps; });
            };
        }
        context.deliver([this, notice] { banners_.post(topic, notice); });
    };
    askToSave(window_, "Export the adversarial image", fileNameFor(*shown, "adversarial"),
              {"PNG image (*.png)", "NumPy array, unrounded (*.npy)"}, [this, save](const std::string& path) {
                  banners_.dismiss(topic);
                  worker_.submit([=](const JobContext& context) { save(path, context); },
                                 Worker::Order::Queue);
              });
}

} // namespace jostle
