#include "files/opener.h"

#include "exports/file_dialogs.h"
#include "figures/theme.h"
#include "files/hub_dialog.h"
#include "study/hub_models.h"
#include "widgets/icons.h"

#include <QAction>
#include <QMenu>
#include <QMimeData>
#include <QSettings>

namespace jostle {
namespace {

const QString recentKey = "recentFiles";

QStringList localPaths(const QMimeData* data) {
    QStringList paths;
    for (const QUrl& url : data->urls())
        if (url.isLocalFile())
            paths << url.toLocalFile();
    if (const QString text = data->text().trimmed();
        paths.isEmpty() && QDir::isAbsolutePath(text) && QFileInfo::exists(text))
        paths << text;
    return paths;
}

} // namespace

Opener::Opener(Document& document, QWidget* window)
    : QObject(window), document_(document), window_(window), menu_(new QMenu("&Open", window)) {
    menu_->addAction(iconNamed("model"), "Open &model…", QKeySequence::Open, this, &Opener::askForModel);
    menu_->addAction(iconNamed("download"), "&Get a model…", QKeySequence("Ctrl+G"), this,
                     &Opener::askForHubModel);
    QAction* weights =
        menu_->addAction("Open &weights…", QKeySequence("Ctrl+Shift+W"), this, &Opener::askForWeights);
    weights->setEnabled(false);
    connect(&document, &Document::opened, weights, [weights] { weights->setEnabled(true); });
    addDataActions();
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        if (!sameFiles && document_.stored() == nullptr)
            rememberOpened();
    });

    QMenu* samples = menu_->addMenu("Open &sample");
    for (const SampleModel& sample : sampleModels())
        samples->addAction(qt(sample.title), this,
                           [this, name = qt(sample.name)] { document_.openPaths({name}); });
    samples->addAction("Photos, for the open model", this,
                       [this] { document_.openPaths({qt(samplePhotos)}); });
    QMenu* recent = menu_->addMenu("Open &recent");
    recent->setObjectName("recent");
    connect(menu_, &QMenu::aboutToShow, this, [this, recent] { fillRecent(recent); });
}

void Opener::addDataActions() {
    QAction* files = menu_->addAction(iconNamed("image"), "Open &images…", QKeySequence("Ctrl+I"), this,
                                      &Opener::askForImageFiles);
    QAction* folder = menu_->addAction(
        iconNamed("open"), "Open image &folder…", QKeySequence("Ctrl+Shift+I"), this, [this] {
            askToOpen(window_, "Open a folder", QFileDialog::Directory, {},
                      [this](const QStringList& paths) { document_.openPaths(paths); });
        });
    connect(&document_, &Document::opened, this, [=, this] {
        const bool takesImages = document_.study()->classifier.input().isImage;
        files->setText(takesImages ? "Open &images…" : "Open &data…");
        folder->setText(takesImages ? "Open image &folder…" : "Open data &folder…");
    });
}

void Opener::askForModel() {
    askToOpen(window_, "Open a model", QFileDialog::ExistingFile, modelFilters(),
              [this](const QStringList& paths) { document_.openModel(paths.front()); });
}

void Opener::askForWeights() {
    askToOpen(window_, "Put weights into the open model", QFileDialog::ExistingFile,
              {"Weights (*.pt *.pth *.pth.tar *.pt2 *.bin *.ckpt *.safetensors *.h5 *.keras *.npz *.onnx)"},
              [this](const QStringList& paths) { document_.openWeights(paths.front()); });
}

void Opener::askForHubModel() {
    auto* dialog = new HubDialog(window_);
    connect(dialog, &HubDialog::chosen, &document_, &Document::openModel);
    dialog->open();
}

void Opener::askForImageFiles() {
    QStringList patterns;
    for (const std::string& extension : imageExtensions())
        patterns << '*' + qt(extension);
    const bool takesImages = !document_.study() || document_.study()->classifier.input().isImage;
    const QString tables = "*.csv *.tsv *.xlsx *.xlsm *.npy *.npz";
    const QString sets = " *ubyte* *_batch* train test *.bin *.zip *.tar *.tar.gz *.tgz *.tar.bz2 *.tar.xz ";
    const QString filter = takesImages ? "Images and sets (" + patterns.join(' ') + sets + tables + ')'
                                       : "Tables and arrays (" + tables + " *.txt *.data *.gz)";
    askToOpen(window_, takesImages ? "Open images" : "Open data", QFileDialog::ExistingFiles, {filter},
              [this](const QStringList& paths) { document_.openPaths(paths); });
}

void Opener::askForClassList() {
    askToOpen(window_, "Open class names", QFileDialog::ExistingFile, {"Text files (*.txt *.names *.csv)"},
              [this](const QStringList& paths) {
                  document_.changeStudy(
                      [&](StudyRequest& request) { request.classesFile = paths.front().toStdString(); });
              });
}

bool Opener::canOpen(const QMimeData* data) {
    return data != nullptr && (!localPaths(data).isEmpty() || data->hasImage());
}

bool Opener::open(const QMimeData* data) {
    if (!canOpen(data))
        return false;
    if (const QStringList paths = localPaths(data); !paths.isEmpty()) {
        document_.openPaths(paths);
        return true;
    }
    const auto picture = data->imageData().value<QImage>();
    if (!picture.isNull())
        document_.openPicture(picture);
    return !picture.isNull();
}

void Opener::remember(const QString& path) {
    constexpr qsizetype most = 12;
    QStringList recent = QSettings().value(recentKey).toStringList();
    recent.removeAll(path);
    recent.prepend(path);
    QSettings().setValue(recentKey, QStringList(recent.mid(0, most)));
}

void Opener::rememberOpened() {
    const StudyRequest& request = document_.study()->request;
    for (const std::string& path :
         {request.data.size() == 1 ? request.data.front() : std::string(), request.model}) {
        if (path.empty() || isSampleName(path) || document_.isTemporary(qt(path)))
            continue;
        remember(isHubName(path) ? qt(path) : QFileInfo(qt(path)).absoluteFilePath());
    }
}

void Opener::fillRecent(QMenu* menu) {
    menu->clear();
    for (const QString& path : QSettings().value(recentKey).toStringList()) {
        const QString text = menu->fontMetrics()
                                 .elidedText(path, Qt::ElideMiddle, 40 * menu->fontMetrics().height())
                                 .replace('&', "&&");
        menu->addAction(text, this, [this, path] { document_.openPaths({path}); });
    }
    menu->setEnabled(!menu->isEmpty());
}

} // namespace jostle
