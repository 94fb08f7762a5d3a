#include "exports/exporter.h"

#include "exports/figure_dialog.h"
#include "exports/file_dialogs.h"
#include "exports/saved_model.h"
#include "exports/saved_set.h"
#include "figures/sweep_axes.h"
#include "io/files.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/messages.h"
#include "widgets/plot_view.h"

#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace jostle {
namespace {

QStringList savedModelFilters() {
    return {"ONNX model (*.onnx)", "Weights under their own names (*.safetensors)"};
}

const QString topic = "export";
const QString setTopic = "export-set";
const QString savingSet = "A set is still being saved.";

/// Returns what the changed images are called.
QString adjectiveOf(const CorruptionChoice& corruption) {
    return corruption.isOn() ? "corrupted" : "adversarial";
}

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

Exporter::Exporter(Workspace& work, Messages& messages, QWidget* window)
    : work_(work), document_(work.document), messages_(messages), window_(window),
      menu_(new QMenu("&Export", window)) {
    addImageEntries();
    addSetEntries();
    addStoringOptions();
    menu_->addSeparator();
    addModelEntries();
    // The pages add the menus of their charts below this.
    menu_->addSeparator();
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            messages_.post(topic, {Notice::Level::Error, message});
        else if (outcome == Worker::Outcome::Stopped)
            messages_.dismiss(topic);
    });
}

/// Returns an empty text if the panes show the current settings.
QString Exporter::whyNoImage() const {
    const LiveComparison& comparison = work_.comparison;
    if (!document_.canExplore())
        return document_.whyNotExplore();
    if (!comparison.failure().isEmpty())
        return comparison.failure();
    const bool isCurrent =
        comparison.result() && comparison.result()->comparison.request == document_.view().comparison;
    return isCurrent ? "" : "The attack is still running. Export it once the right pane shows its result.";
}

void Exporter::addImageEntries() {
    const auto add = [this](const QString& text, const QKeySequence& keys,
                            const std::function<void()>& save) {
        menu_->addAction(text, keys, this, [this, save] {
            if (const QString excuse = whyNoImage(); excuse.isEmpty())
                save();
            else
                messages_.post("excuse", {Notice::Level::Info, excuse});
        });
    };
    add("&Adversarial image…", QKeySequence("Ctrl+E"), [this] { askForAdversarial(); });
    add("&Perturbation…", {}, [this] { askForPerturbation(); });
    const Source panes{.chart = [this] { return NamedChart{"attack", figureOf(work_.panes())}; }};
    add("&Three panes…", QKeySequence("Ctrl+Shift+E"),
        [this, panes] { askForFigure(fileNameFor(*work_.comparison.result(), "attack"), panes); });
    add("&Copy three panes", QKeySequence("Ctrl+Shift+C"), [this, panes] { copyFigure(panes); });

    connect(&document_, &Document::viewChanged, this, [this, first = menu_->actions().front()] {
        if (document_.view().comparison.corruption.isOn())
            first->setText("Corrupted im&age…");
        else
            first->setText(document_.study()->samples.areFeatures ? "&Adversarial row…"
                                                                  : "&Adversarial image…");
    });
    menu_->addSeparator();
}

void Exporter::addSetEntries() {
    QMenu* menu = menu_->addMenu("Adversarial &set");
    menu->setObjectName("adversarial-set");
    for (const auto& [text, extension] : {std::pair("As &PNG…", ".png"), std::pair("As &JPEG…", ".jpg")})
        menu->addAction(text, this, [this, ending = extension] {
            const QString adjective = adjectiveOf(document_.view().comparison.corruption);
            askToSave(window_, "Name a new folder for the " + adjective + " set", adjective + "-set", {},
                      [this, ending](const std::string& folder) { saveSet(folder, ending); });
        });
    const auto enable = [this, menu] {
        QString excuse = document_.whyNotExplore();
        if (setWorker_.isBusy())
            excuse = savingSet;
        else if (excuse.isEmpty() && document_.study()->samples.areFeatures)
            excuse = "Only a set of images can be exported whole. Export → Adversarial row saves one row of "
                     "a table.";
        setExcuse(menu->menuAction(), excuse);
        menu->setEnabled(excuse.isEmpty());
    };
    connect(&document_, &Document::opened, this, enable);
    connect(&document_, &Document::viewChanged, menu, [this, menu] {
        menu->setTitle(document_.view().comparison.corruption.isOn() ? "Corrupted &set" : "Adversarial &set");
    });
    connect(&setWorker_, &Worker::ended, this,
            [this, enable](Worker::Outcome outcome, const QString& message) {
                enable();
                if (outcome == Worker::Outcome::Failed)
                    messages_.post(setTopic, {Notice::Level::Error, message});
                else if (outcome == Worker::Outcome::Stopped)
                    messages_.post(setTopic,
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

void Exporter::addModelEntries() {
    QAction* perturbed = menu_->addAction("Perturbed &model…", this, &Exporter::askForModel);
    setExcuse(perturbed, "No model is open yet.");
    connect(&document_, &Document::opened, perturbed, [perturbed] { setExcuse(perturbed, {}); });
    QAction* trained = menu_->addAction("T&rained model…", this, &Exporter::askForTrainedModel);
    const auto enable = [this, trained] {
        setExcuse(trained, work_.training.hasTrained()
                               ? ""
                               : "No model has been trained yet. The Train page does that.");
    };
    connect(&work_.training, &LiveJob::changed, trained, enable);
    enable();
}

QMenu* Exporter::addExperiment(LiveExperiment& live, const QString& title, const QString& fileName,
                               const std::function<NamedChart()>& chart) {
    if (QMenu* earlier = submenu(fileName))
        return earlier;
    return addSource(live, title, fileName,
                     {.exists = [&live] { return live.hasResult(); },
                      .chart = chart,
                      .table = [&live] { return live.table(); }});
}

QMenu* Exporter::addTensor() {
    const LiveWeights& weights = work_.weights;
    return addSource(work_.weights, "T&ensor", "tensor",
                     {.exists = [&weights] { return weights.result() != nullptr; },
                      .chart = [&weights] { return NamedChart{"tensor", figureOf(weights.result()->panel)}; },
                      .table = [&weights] { return valuesTable(weights.result()->panel); }});
}

QMenu* Exporter::addTraining() {
    const LiveTraining& training = work_.training;
    return addSource(work_.training, "Trainin&g curves", "training",
                     {.exists = [&training] { return training.shownRun().stages.size() > 1; },
                      .chart = [&training] { return training.chart(); },
                      .table = [&training] { return training.table(); }});
}

void Exporter::askForTrainedModel() {
    const LiveTraining& training = work_.training;
    const QString name =
        QFileInfo(qt(training.job()->study().request.model).remove("sample:")).completeBaseName();
    askToSave(window_, "Save the trained model", name + "-trained", savedModelFilters(),
              [this, job = training.job(), weights = training.run().weights](const std::string& path) {
                  write(path, [=] { saveTrained(*job, weights, path); });
              });
}

void Exporter::askForModel() {
    const ComparisonRequest view = document_.view().comparison;
    const QString name = QFileInfo(qt(document_.study()->request.model).remove("sample:")).completeBaseName();
    askToSave(window_, "Save the perturbed model", name + "-perturbed", savedModelFilters(),
              [this, view, study = document_.study()](const std::string& path) {
                  messages_.dismiss(topic);
                  const auto job = [=, this](const JobContext& context) {
                      checkModelPath(*study, path);
                      const WeightSet weights =
                          Perturber(*study, view.noise, view.seed, view.trial,
                                    study->network().threadsForOneSample(study->threads))
                              .at(view.level);
                      saveModel(*study, weights, path);
                      const QString text =
                          QString("Saved %1. ").arg(qt(fileName(path))) +
                          describeChange(measureChange(study->loadedNetwork()->weights(), weights));
                      context.deliver([this, text] { messages_.post(topic, {Notice::Level::Info, text}); });
                  };
                  worker_.submit(job, Worker::Order::Queue);
              });
}

QMenu* Exporter::addMenu(const QString& title, const QString& fileName, const Source& source) {
    QMenu* menu = menu_->addMenu(title);
    menu->setObjectName(fileName);
    menu->addAction("Save &figure…", this, [=, this] { askForFigure(fileName, source); });
    menu->addAction("Save &table…", this, [=, this] { askForTable(fileName, source.table()); });
    menu->addAction("&Copy figure", this, [=, this] { copyFigure(source); });
    enable(*menu, source);
    return menu;
}

void Exporter::enable(QMenu& menu, const Source& source) {
    setExcuse(menu.menuAction(),
              source.exists() ? "" : "This has no result yet. It is measured while its page is in view.");
    menu.setEnabled(source.exists());
}

void Exporter::saveSet(const std::string& folder, const std::string& extension) {
    // The set is the one that the gallery shows, which may come from a file and differ from the controls.
    const LiveExperiment& gallery = work_.live<GalleryKind>();
    const GalleryRequest request =
        gallery.hasRequest()
            ? gallery.run<GalleryKind>().request
            : GalleryKind::requestFor(*document_.study(), document_.view(), document_.ranges()).value();
    messages_.post(setTopic,
                   {Notice::Level::Progress, "Saving the set…", "Stop", [this] { setWorker_.stop(); }});
    submenu("adversarial-set")->setEnabled(false);
    setExcuse(submenu("adversarial-set")->menuAction(), savingSet);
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
                    QString("Saving the set: %1 of %2…").arg(done).arg(study->samples.size());
                context.deliver([this, text] { messages_.reword(setTopic, text); });
            });
        std::string text = fmt::format("Saved {} in {}. Read back, the model gets {} wrong.",
                                       counted(set.images, "image"), fileName(folder), set.successes);
        for (const Warning& warning : set.warnings)
            text += ' ' + warning.message;
        context.deliver([=, this] {
            messages_.post(setTopic, {Notice::Level::Info, qt(text), "Open it",
                                      [=, this] { document_.openPaths({qt(folder)}); }});
        });
    });
}

void Exporter::askForTable(const QString& fileName, const Table& table) {
    askToSave(window_, "Export the table", fileName, {"CSV table (*.csv)"},
              [this, text = toCsv(table)](const std::string& path) {
                  write(path, [=] { writeFile(path, text); });
              });
}

void Exporter::askForMask() {
    askToSave(window_, "Export the mask", "mask", {"PNG image (*.png)"},
              [this, mask = document_.view().comparison.mask](const std::string& path) {
                  write(path, [=] { writeFile(path, encodePng(*mask)); });
              });
}

void Exporter::write(const std::string& path, const std::function<void()>& work) {
    messages_.dismiss(topic);
    const auto job = [=, this, study = document_.study()](const JobContext& context) {
        protectSources(*study, path);
        work();
        context.deliver([this, path] {
            messages_.post(topic, {Notice::Level::Info, QString("Saved %1.").arg(qt(fileName(path)))});
        });
    };
    worker_.submit(job, Worker::Order::Queue);
}

/// Returns the stored settings, with the zoom, the scales and the hidden series that the plot has on screen.
FigureSettings Exporter::settingsOf(const NamedChart& shown) const {
    FigureSettings settings = figureSettingsOf(document_.view(), shown.name);
    QList<PlotView*> views = window_->findChildren<PlotView*>();
    std::ranges::stable_partition(views, &QWidget::isVisible);
    for (const PlotView* view : views)
        for (const Plot& plot : plotsOf(shown.chart))
            if (std::tie(plot.subtitle, plot.xTitle, plot.yTitle) ==
                std::tie(view->plot().subtitle, view->plot().xTitle, view->plot().yTitle))
                return view->asFigure(shown.chart, settings);
    return settings;
}

Assumptions Exporter::assumptionsOf(const Source& source) const {
    return source.assumptions ? source.assumptions() : document_.study()->assumptions;
}

void Exporter::askForFigure(const QString& fileName, const Source& source) {
    const NamedChart shown = source.chart();
    auto* dialog = new FigureDialog(window_, shown.chart, settingsOf(shown), assumptionsOf(source));
    connect(dialog, &QDialog::accepted, this, [this, dialog, name = shown.name] {
        document_.changeView([&](View& view) {
            view.figures[name] = dialog->settings();
            if (dialog->settings().values().empty())
                view.figures.erase(name);
        });
    });
    connect(dialog, &FigureDialog::copyWanted, this, [this, dialog] {
        copyFigure(dialog->figure());
        dialog->accept();
    });
    connect(dialog, &FigureDialog::saveWanted, this, [this, dialog, fileName] {
        askToSave(dialog, "Export the figure", fileName,
                  {"PNG image (*.png)", "SVG drawing (*.svg)", "PDF document (*.pdf)"},
                  [this, dialog](const std::string& path) {
                      write(path, [path, figure = dialog->figure()] { saveFigure(figure, path); });
                      dialog->accept();
                  });
    });
    dialog->open();
}

void Exporter::copyFigure(const Source& source) {
    const NamedChart shown = source.chart();
    copyFigure(withGuesses(figureOf(shown.chart, settingsOf(shown)), assumptionsOf(source)));
}

void Exporter::copyFigure(const Figure& figure) {
    const auto job = [this, figure](const JobContext& context) {
        context.deliver([this, picture = render(figure)] {
            QGuiApplication::clipboard()->setImage(picture);
            messages_.post(topic, {Notice::Level::Info, "Copied the figure."});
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
            notice.remedy = "Use ε = " + qt(request.attack.norm->format(*saved.survivingEps));
            notice.apply = [this, norm = request.attack.norm, eps = *saved.survivingEps] {
                document_.changeView([&](View& view) { view.comparison.attack.norm = norm; });
                document_.changeView([&](View& view) { view.comparison.eps = eps; });
            };
        }
        context.deliver([this, notice] { messages_.post(topic, notice); });
    };
    const QStringList filters{"PNG image (*.png)", "JPEG image (*.jpg)", "NumPy array, unrounded (*.npy)"};
    const QString adjective = adjectiveOf(shown->comparison.request.corruption);
    askToSave(
        window_, "Export the " + adjective + " image", fileNameFor(*shown, adjective),
        shown->study->samples.areFeatures ? filters.last(1) : filters, [this, save](const std::string& path) {
            messages_.post(topic,
                           {Notice::Level::Progress, "Looking for an image that holds when it is stored…",
                            "Stop", [this] { worker_.stop(); }});
            worker_.submit([=](const JobContext& context) { save(path, context); }, Worker::Order::Queue);
        });
}

} // namespace jostle
