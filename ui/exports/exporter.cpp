#include "exports/exporter.h"

#include "experiments/set_export.h"
#include "exports/file_dialogs.h"
#include "figures/confusion_map.h"
#include "figures/part_plots.h"
#include "io/files.h"
#include "io/text.h"
#include "widgets/banners.h"

#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace jostle {
namespace {

const QString topic = "export";
const QString setTopic = "export-set";

QString fileNameFor(const LiveComparison::Result& shown, const QString& suffix) {
    return QFileInfo(qt(shown.study->samples.name(shown.comparison.request.sample)))
               .completeBaseName()
               .replace(' ', '-') +
           '-' + suffix;
}

QString readBackText(const Study& study, const Goal& goal, const SavedImage& saved, const std::string& path) {
    QString text = QString("Saved %1. ").arg(qt(fileName(path)));
    const std::vector<Bar> top = topBars(study.head(), saved.prediction[study.headIndex], std::nullopt);
    if (!top.empty())
        text +=
            QString("Read back, it is “%1” at %2: ").arg(top.front().label, formatShare(top.front().share));
    text += qt("it " + describeOutcome(goal, saved.success) + '.');
    if (saved.encoderDistance)
        text += qt(fmt::format(
            " Compression took the change from L∞ {:.3g}/255 and L2 {:.3g} to {:.3g}/255 and {:.3g}.",
            255 * saved.encoderDistance->linf, saved.encoderDistance->l2, 255 * saved.distance.linf,
            saved.distance.l2));
    for (const Warning& warning : saved.warnings)
        text += ' ' + qt(warning.message);
    return text;
}

} // namespace

Exporter::Exporter(Workspace& work, Banners& banners, QWidget* window)
    : work_(work), document_(work.document), banners_(banners), window_(window),
      menu_(new QMenu("&Export", window)) {
    addImageEntries();
    addSetEntries();
    addStoringOptions();
    menu_->addSeparator();
    addCurve(work.attackCurve, "ε &plot");
    addCurve(work.imageCurve, "This &image's plot");
    addCurve(work.noiseCurve, "&Noise plot");
    LiveGallery& gallery = work.gallery;
    addResult(gallery, "Con&fusion matrix", "confusion",
              {[&gallery] { return !gallery.pairs().empty(); },
               [this, &gallery] {
                   return figureOf(confusionMap(*document_.study(), gallery.shownRequest(),
                                                confusionOf(gallery.entries(), 20)));
               },
               [this, &gallery] { return galleryTable(*document_.study(), gallery.entries()); }});

    addWeightEntries();
    addTrainingEntries();
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            banners_.post(topic, {Notice::Level::Error, message});
        else if (outcome == Worker::Outcome::Stopped)
            banners_.dismiss(topic);
    });
}

void Exporter::addImageEntries() {
    menu_->addAction("&Adversarial image…", QKeySequence("Ctrl+E"), this, &Exporter::askForAdversarial);
    menu_->addAction("&Perturbation…", this, &Exporter::askForPerturbation);
    menu_->addAction("&Three panes…", QKeySequence("Ctrl+Shift+E"), this, [this] {
        askForFigure(fileNameFor(*work_.comparison.result(), "attack"),
                     figureOf(work_.comparison.result()->triptych));
    });
    menu_->addAction("&Copy three panes", QKeySequence("Ctrl+Shift+C"), this,
                     [this] { copyFigure(figureOf(work_.comparison.result()->triptych)); });
    const auto enable = [this, actions = menu_->actions()] {
        for (QAction* action : actions)
            action->setEnabled(work_.comparison.result() != nullptr);
    };
    connect(&work_.comparison, &LiveComparison::changed, this, enable);
    enable();
    menu_->addSeparator();
}

void Exporter::addSetEntries() {
    QMenu* menu = menu_->addMenu("Adversarial &set");
    menu->setObjectName("adversarial-set");
    for (const auto& [text, extension] : {std::pair("As &PNG…", ".png"), std::pair("As &JPEG…", ".jpg")})
        menu->addAction(text, this, [this, ending = extension] {
            askToSave(window_, "Name a new folder for the adversarial set", "adversarial-set", {},
                      [this, ending](const std::string& folder) { saveSet(folder, ending); });
        });
    const auto enable = [this, menu] {
        menu->setEnabled(document_.canExplore() && !document_.study()->samples.areFeatures &&
                         !setWorker_.isBusy());
    };
    connect(&document_, &Document::opened, this, enable);
    connect(&setWorker_, &Worker::ended, this,
            [this, enable](Worker::Outcome outcome, const QString& message) {
                enable();
                if (outcome == Worker::Outcome::Failed)
                    banners_.post(setTopic, {Notice::Level::Error, message});
                else if (outcome == Worker::Outcome::Stopped)
                    banners_.post(setTopic,
                                  {Notice::Level::Info,
                                   "Stopped. The set's labels.csv lists the images that were finished."});
            });
    enable();
}

void Exporter::addStoringOptions() {
    QAction* size =
        menu_->addAction("&Keep the source's size", this, [this](bool on) { options_.sourceSize = on; });
    size->setCheckable(true);
    QMenu* qualities = menu_->addMenu("JPEG &quality");
    auto* group = new QActionGroup(this);
    for (const int quality : {50, 75, 85, 90, 95, 100}) {
        QAction* action = qualities->addAction(QString::number(quality), this,
                                               [this, quality] { options_.jpegQuality = quality; });
        action->setCheckable(true);
        action->setChecked(quality == options_.jpegQuality);
        group->addAction(action);
    }
}

QMenu* Exporter::submenu(const QString& fileName) const {
    return menu_->findChild<QMenu*>(fileName);
}

QString Exporter::fileNameOf(const LiveCurve& curve) {
    constexpr const char* names[] = {"accuracy-vs-eps", "accuracy-vs-noise", "classes-vs-eps"};
    return names[static_cast<size_t>(curve.kind())];
}

void Exporter::addCurve(LiveCurve& curve, const QString& title) {
    addResult(curve, title, fileNameOf(curve),
              {[&curve] { return !curve.curve().points.empty(); },
               [&curve] { return figureOf(curve.plot()); }, [&curve] { return curve.table(); }});
}

void Exporter::addWeightEntries() {
    menu_->addSeparator();
    QAction* model = menu_->addAction("Perturbed &model…", this, &Exporter::askForModel);
    model->setEnabled(false);
    connect(&document_, &Document::opened, model, [model] { model->setEnabled(true); });
    const LiveWeights& weights = work_.weights;
    addResult(work_.weights, "T&ensor", "tensor",
              {[&weights] { return weights.result() != nullptr; },
               [&weights] { return figureOf(weights.result()->panel); },
               [&weights] { return valuesTable(weights.result()->panel); }});
    const LiveLayers& layers = work_.layers;
    addResult(
        work_.layers, "&Layer sensitivity", "layers",
        {[&layers] { return layers.hasResult(); }, [&layers] { return figureOf(layers.map()); },
         [this, &layers] { return layerTable(*document_.study(), layers.request(), layers.result()); }});
    const LiveGrid& grid = work_.grid;
    addResult(work_.grid, "ε × n&oise map", "eps-by-noise",
              {[&grid] { return grid.hasResult(); }, [&grid] { return figureOf(grid.map()); },
               [&grid] { return gridTable(grid.request(), grid.result()); }});
    const LiveLandscape& landscape = work_.landscape;
    const auto exists = [&landscape] { return landscape.hasResult(); };
    const auto table = [&landscape] { return landscapeTable(landscape.result()); };
    addResult(work_.landscape, "Loss along a &direction", "loss-lines",
              {exists, [&landscape] { return figureOf(landscape.plot()); }, table});
    addResult(work_.landscape, "Loss s&urface", "loss-surface",
              {exists, [&landscape] { return figureOf(landscape.map()); }, table});
}

void Exporter::addTrainingEntries() {
    menu_->addSeparator();
    const LiveTraining& training = work_.training;
    QAction* model = menu_->addAction("T&rained model…", this, &Exporter::askForTrainedModel);
    model->setEnabled(false);
    connect(&training, &LiveJob::changed, model,
            [model, &training] { model->setEnabled(training.hasTrained()); });
    addResult(work_.training, "Trainin&g curves", "training",
              {[&training] { return training.shownRun().stages.size() > 1; },
               [&training] {
                   return trainingFigure(
                       *training.job(), training.run(),
                       [&](size_t head, const std::string& value) { return training.plot(head, value); });
               },
               [&training] { return trainingTable(*training.job(), training.run()); }});
}

void Exporter::askForTrainedModel() {
    const LiveTraining& training = work_.training;
    const QString name =
        QFileInfo(qt(training.job()->study().request.model).remove("sample:")).completeBaseName();
    askToSave(window_, "Save the trained model", name + "-trained", {"ONNX model (*.onnx)"},
              [this, job = training.job(), weights = training.run().weights](const std::string& path) {
                  write(path, [=] { saveTrained(*job, weights, path); });
              });
}

void Exporter::askForModel() {
    const ComparisonRequest view = document_.view().comparison;
    const QString name = QFileInfo(qt(document_.study()->request.model).remove("sample:")).completeBaseName();
    askToSave(window_, "Save the perturbed model", name + "-perturbed", {"ONNX model (*.onnx)"},
              [this, view, study = document_.study()](const std::string& path) {
                  banners_.dismiss(topic);
                  const auto job = [=, this](const JobContext& context) {
                      checkModelPath(*study, path);
                      const WeightSet weights =
                          Perturber(*study, view.noise, view.seed, view.trial,
                                    study->network().threadsForOneSample(study->threads))
                              .at(view.level);
                      saveModel(*study, weights, path);
                      const QString text = QString("Saved %1. ").arg(qt(fileName(path))) +
                                           describeChange(measureChange(study->network().weights(), weights));
                      context.deliver([this, text] { banners_.post(topic, {Notice::Level::Info, text}); });
                  };
                  worker_.submit(job, Worker::Order::Queue);
              });
}

template <class Source>
void Exporter::addResult(Source& source, const QString& title, const QString& fileName,
                         const Result& result) {
    QMenu* menu = menu_->addMenu(title);
    menu->setObjectName(fileName);
    menu->addAction("Save &figure…", this, [=, this] { askForFigure(fileName, result.figure()); });
    menu->addAction("Save &table…", this, [=, this] {
        askToSave(window_, "Export the table", fileName, {"CSV table (*.csv)"},
                  [this, text = toCsv(result.table())](const std::string& path) {
                      write(path, [=] { writeFile(path, text); });
                  });
    });
    menu->addAction("&Copy figure", this, [=, this] { copyFigure(result.figure()); });
    menu->setEnabled(false);
    connect(&source, &Source::changed, menu, [=] { menu->setEnabled(result.exists()); });
}

void Exporter::saveSet(const std::string& folder, const std::string& extension) {
    const ComparisonRequest& view = document_.view().comparison;
    const GalleryRequest request{view.attack, view.eps, view.seed};
    banners_.post(setTopic, {Notice::Level::Info, "Saving the adversarial set…", "Stop",
                             [this] { setWorker_.stop(); }});
    submenu("adversarial-set")->setEnabled(false);
    setWorker_.submit([=, this, study = document_.study(), options = options_](const JobContext& context) {
        size_t done = 0;
        Stopwatch sinceShown;
        const SavedSet set = saveAdversarialSet(
            *study, request, folder, extension, options, context.control, [&](Explorer&, const Comparison&) {
                ++done;
                if (sinceShown.seconds() < 0.2)
                    return;
                sinceShown.restart();
                const QString text =
                    QString("Saving the adversarial set: %1 of %2…").arg(done).arg(study->samples.size());
                context.deliver([this, text] { banners_.reword(setTopic, text); });
            });
        std::string text = fmt::format("Saved {} in {}. Read back, the model gets {} wrong.",
                                       counted(set.images, "image"), fileName(folder), set.successes);
        for (const Warning& warning : set.warnings)
            text += ' ' + warning.message;
        context.deliver([=, this] {
            banners_.post(setTopic, {Notice::Level::Info, qt(text), "Open it",
                                     [=, this] { document_.openPaths({qt(folder)}); }});
        });
    });
}

void Exporter::askForMask() {
    askToSave(window_, "Export the mask", "mask", {"PNG image (*.png)"},
              [this, mask = document_.view().comparison.mask](const std::string& path) {
                  write(path, [=] { writeFile(path, encodePng(*mask)); });
              });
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
    const Shown shown = work_.comparison.result();
    askToSave(window_, "Export the perturbation", fileNameFor(*shown, "perturbation"),
              {"PNG image, magnified as shown (*.png)"}, [this, shown](const std::string& path) {
                  write(path, [=] { savePerturbation(shown->comparison, path); });
              });
}

void Exporter::askForAdversarial() {
    const Shown shown = work_.comparison.result();
    const auto save = [this, shown, chosen = options_](const std::string& path, const JobContext& context) {
        ExportOptions options = chosen;
        options.sourceSize = chosen.sourceSize && fileExtension(path) != ".npy";
        Explorer explorer(*shown->study);
        const SavedImage saved = saveAdversarial(explorer, shown->comparison, path, options, context.control);
        Notice notice{saved.warnings.empty() ? Notice::Level::Info : Notice::Level::Warning,
                      readBackText(*shown->study, shown->comparison.goal, saved, path)};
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
    const QStringList filters{"PNG image (*.png)", "JPEG image (*.jpg)", "NumPy array, unrounded (*.npy)"};
    askToSave(
        window_, "Export the adversarial image", fileNameFor(*shown, "adversarial"),
        shown->study->samples.areFeatures ? filters.last(1) : filters, [this, save](const std::string& path) {
            banners_.post(topic, {Notice::Level::Info, "Looking for an image that holds when it is stored…",
                                  "Stop", [this] { worker_.stop(); }});
            worker_.submit([=](const JobContext& context) { save(path, context); }, Worker::Order::Queue);
        });
}

} // namespace jostle
