#include "document/thumbnails.h"

#include "figures/pictures.h"
#include "figures/theme.h"

#include <QPainter>

namespace jostle {
namespace {

constexpr int pixels = 2 * Thumbnails::side;

QImage blankTile() {
    QImage tile(pixels, pixels, QImage::Format_ARGB32_Premultiplied);
    tile.fill(QColor(128, 128, 128, 50));
    return tile;
}

/// A cross where the image can't be read.
QImage thumbnailOf(const Study& study, int row) {
    QImage tile = blankTile();
    QPainter painter(&tile);
    try {
        const QImage picture = toPicture(study.samples.image(static_cast<size_t>(row)));
        const QRect target = fitInside(picture.size(), tile.rect()).toRect();
        painter.drawImage(target, picture.scaled(target.size(), Qt::IgnoreAspectRatio,
                                                 picture.width() > pixels / 2 ? Qt::SmoothTransformation
                                                                              : Qt::FastTransformation));
    } catch (const InputError&) {
        const QRect cross = tile.rect().adjusted(30, 30, -30, -30);
        painter.setPen(QPen(Qt::gray, 5));
        painter.drawLine(cross.topLeft(), cross.bottomRight());
        painter.drawLine(cross.topRight(), cross.bottomLeft());
    }
    return tile;
}

QIcon iconOf(const QImage& picture) {
    const QPixmap pixmap = QPixmap::fromImage(picture);
    QIcon icon(pixmap);
    icon.addPixmap(pixmap, QIcon::Selected); // Else the style tints it.
    return icon;
}

} // namespace

QString describeSample(const Study& study, size_t sample) {
    QString text = qt(study.samples.name(sample));
    if (const auto label = study.samples.label(study.headIndex, sample);
        label && study.head().classCount() > 0)
        text += (study.head().classes.areNumbers() ? ": class " : ": ") +
                qt(study.head().classes[static_cast<size_t>(*label)]);
    return text;
}

Thumbnails::Thumbnails(Document& document) : blank_(iconOf(blankTile())) {
    soon_.setSingleShot(true);
    connect(&soon_, &QTimer::timeout, this, &Thumbnails::fetch);
    connect(&document, &Document::opened, this, [this, &document] {
        if (document.onlyHardwareChanged())
            return;
        beginResetModel();
        worker_.discard();
        study_ = document.study()->samples.areFeatures ? nullptr : document.study();
        icons_.clear();
        wanted_.clear();
        endResetModel();
    });
}

int Thumbnails::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !study_ ? 0 : static_cast<int>(study_->samples.size());
}

QVariant Thumbnails::data(const QModelIndex& index, int role) const {
    const auto sample = static_cast<size_t>(index.row());
    if (role == Qt::ToolTipRole || role == Qt::AccessibleTextRole) {
        const QString text = describeSample(*study_, sample);
        return role == Qt::ToolTipRole ? "<nobr>" + text.toHtmlEscaped() + "</nobr>" : text;
    }
    if (role != Qt::DecorationRole)
        return {};
    if (const QIcon* icon = icons_.object(index.row()))
        return *icon;
    if (!wanted_.contains(index.row())) {
        // Rows that were scrolled past are forgotten.
        constexpr qsizetype aScreenful = 400;
        wanted_ = wanted_.last(std::min(wanted_.size(), aScreenful)) << index.row();
        soon_.start();
    }
    return blank_;
}

void Thumbnails::fetch() {
    const auto job = [this, study = study_, rows = wanted_](const JobContext& context) {
        for (const int row : rows) {
            context.control.checkpoint();
            context.deliver([this, row, picture = thumbnailOf(*study, row)] { store(row, picture); });
        }
    };
    worker_.submit(job, Worker::Order::Follow);
}

void Thumbnails::store(int row, const QImage& picture) {
    wanted_.removeOne(row);
    icons_.insert(row, new QIcon(iconOf(picture)));
    Q_EMIT dataChanged(index(row), index(row), {Qt::DecorationRole});
}

} // namespace jostle
