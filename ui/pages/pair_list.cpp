#include "pages/pair_list.h"

#include "figures/feature_bars.h"
#include "figures/pictures.h"
#include "presenters/gallery_pictures.h"
#include "study/features.h"
#include "widgets/controls.h"

#include <QCache>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <cmath>
#include <stdexcept>

namespace jostle {

class PairList::Model : public QAbstractListModel {
public:
    Model(Workspace& work, const Run<GalleryKind>& shown, QObject* parent)
        : QAbstractListModel(parent), work_(work), shown_(shown) {}

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }

    /// Returns null while the gallery has moved on and the rows have not.
    const GalleryPair* pairAt(int row) const {
        const auto place = static_cast<size_t>(row);
        return place < rows_.size() && rows_[place] < shown_.resultSoFar().pairs.size()
                   ? &shown_.resultSoFar().pairs[rows_[place]]
                   : nullptr;
    }

    double breakingOf(const GalleryEntry& entry) const {
        const Curve* curve = curveOfGallery();
        const bool isKnown = curve != nullptr && entry.sample < curve->breaking.size();
        return breakingEps(entry, shown_.request.strength(), isKnown ? curve->breaking[entry.sample] : NAN);
    }

    bool isProven(const GalleryEntry& entry) const {
        const Run<CertifyKind>& proofs = work_.live<CertifyKind>().run<CertifyKind>();
        const GalleryRequest& own = shown_.request;
        const bool areItsProofs = work_.document.view().proves && !own.corruption.isOn() &&
                                  proofs.request.norm == own.attack.norm && !proofs.request.proof.smooths();
        return areItsProofs && entry.verdict == Verdict::Held &&
               proofs.resultSoFar().decisionOn(entry.sample, own.eps) == Decision::Certified;
    }

    /// Returns null if the slider's curve is of another attack or corruption than the gallery.
    const Curve* curveOfGallery() const {
        const GalleryRequest& own = shown_.request;
        if (own.corruption.isOn()) {
            const Run<CorruptionKind>& curve = work_.live<CorruptionKind>().run<CorruptionKind>();
            const bool isSame = curve.request.corruptions == std::vector{own.corruption.name} &&
                                curve.request.worst == own.corruption.worst && curve.request.seed == own.seed;
            return isSame ? &curve.resultSoFar().overall : nullptr;
        }
        const Run<CurveKind>& curve = work_.live<CurveKind>().run<CurveKind>();
        const bool isSame = curve.request.attack == own.attack && curve.request.seed == own.seed;
        return isSame ? &curve.resultSoFar() : nullptr;
    }

    const Study& study() const { return *work_.document.study(); }
    bool showsRows() const { return work_.document.study() && study().samples.areFeatures; }

    QString className(int index) const {
        return index < 0 ? "not finite"
                         : qt(work_.document.study()->head().classes[static_cast<size_t>(index)]);
    }

    QString footnote(const GalleryEntry& entry) const {
        const double breaking = breakingOf(entry);
        if (entry.verdict == Verdict::AlreadyWrong)
            return "already wrong";
        const QString held = isProven(entry) ? "proven" : "held";
        QString verdict = entry.verdict == Verdict::Held ? held : "fooled";
        const CorruptionChoice& corruption = shown_.request.corruption;
        if (entry.clean != entry.label)
            return "wrong when clean";
        if (std::isnan(breaking))
            return verdict;
        if (std::isinf(breaking))
            return isProven(entry) ? verdict
                                   : verdict + (corruption.isOn() ? " at every level" : " at every ε");
        const QString eps = qt(corruption.isOn() ? formatLevel(corruption.corruption().scale, breaking)
                                                 : shown_.request.attack.norm->format(breaking));
        const bool isSeverity = corruption.isOn() && !corruption.corruption().isGeometric();
        return entry.verdict == Verdict::Held ? held + " · breaks by " + eps
                                              : (isSeverity ? "fooled by severity " : "fooled by ") + eps;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const GalleryPair* pair = pairAt(index.row());
        if (pair == nullptr || (role != Qt::ToolTipRole && role != Qt::AccessibleTextRole))
            return {};
        const GalleryEntry& entry = pair->entry;
        QString text = QString("%1: %2 → %3, %4")
                           .arg(qt(work_.document.study()->samples.name(entry.sample)),
                                className(entry.label), className(entry.attacked), footnote(entry));
        if (pair->picture && showsRows())
            for (const FeatureChange& each : notedChanges(*pair->picture))
                text += QString("\n%1: %2, changed by %3")
                            .arg(qt(featureName(study(), each.feature)), formatFeature(each.original),
                                 formatFeatureChange(each.change));
        return role == Qt::ToolTipRole ? "<p style=\"white-space: pre\">" + text.toHtmlEscaped() + "</p>"
                                       : text;
    }

    void arrange(const Filter& filter, Order order) {
        double sign = 0;
        if (order != Order::Set)
            sign = order == Order::WeakestFirst ? 1 : -1;
        std::vector<std::tuple<double, double, size_t, size_t>> keys;
        const std::vector<GalleryPair>& pairs = shown_.resultSoFar().pairs;
        for (size_t i = 0; i < pairs.size(); ++i) {
            const GalleryEntry& entry = pairs[i].entry;
            if (!filter(entry))
                continue;

            // Those that were wrong to begin with, or whose breaking ε isn't known yet, go last either way.
            const double breaking = order == Order::Set ? 1 : breakingOf(entry);
            keys.emplace_back(breaking > 0 ? sign * std::min(breaking, 1e30) : INFINITY,
                              sign * entry.cleanProbability, entry.sample, i);
        }
        std::ranges::sort(keys);

        // Rows are added and removed at the end, so that the view stays where it is.
        const auto before = static_cast<int>(rows_.size());
        const auto after = static_cast<int>(keys.size());
        if (after > before)
            beginInsertRows({}, before, after - 1);
        else if (after < before)
            beginRemoveRows({}, after, before - 1);
        rows_.clear();
        for (const auto& key : keys)
            rows_.push_back(std::get<3>(key));
        if (after > before)
            endInsertRows();
        else if (after < before)
            endRemoveRows();
    }

private:
    Workspace& work_;
    const Run<GalleryKind>& shown_;
    std::vector<size_t> rows_;
};

class PairList::Tiles : public QStyledItemDelegate {
public:
    explicit Tiles(Model* model) : QStyledItemDelegate(model), model_(*model) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        const int line = option.fontMetrics.height();
        return {2 * halfWidthFor(line) + 3 * gap, heightFor(line) + 2 * line + 3 * gap};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const GalleryPair* pair = model_.pairAt(index.row());
        if (pair == nullptr)
            return;
        const GalleryEntry& entry = pair->entry;
        const Theme theme = Theme::of(option.palette);
        QColor colour = theme.neutral();
        if (entry.verdict == Verdict::Held)
            colour = theme.good();
        else if (entry.verdict == Verdict::Fooled)
            colour = theme.bad();
        const int line = option.fontMetrics.height();
        const int side = halfWidthFor(line);
        painter->save();
        if (option.state.testFlag(QStyle::State_MouseOver) || option.state.testFlag(QStyle::State_HasFocus))
            painter->fillRect(option.rect, theme.mixed(theme.text, 0.12));
        const QRectF left(option.rect.left() + gap, option.rect.top() + gap, side, heightFor(line));
        const QRectF right = left.translated(side + 2, 0);
        if (pair->picture) {
            const Decoded content = decoded(pair->picture);
            if (content.changes.empty()) {
                const auto& [original, adversarial] = content.pictures;
                paintPicture(*painter, fitInside(original.size(), left), original);
                paintPicture(*painter, fitInside(adversarial.size(), right), adversarial);
            } else {
                painter->setFont(option.font);
                paintChanges(*painter, left.united(right), entry.sample, content.changes, theme);
            }
        }
        painter->fillRect(QRectF(right.bottomLeft(), QSizeF(side, 3)), colour);

        painter->setFont(scaledFont(option.font, 0.88));
        const QFontMetricsF metrics(painter->font());
        const auto write = [&](const QRectF& place, const QString& text, const QColor& ink) {
            painter->setPen(ink);
            painter->drawText(place, Qt::AlignCenter,
                              metrics.elidedText(text, Qt::ElideRight, place.width()));
        };
        write({left.left(), left.bottom() + 3, left.width(), 1.0 * line}, model_.className(entry.label),
              theme.text);
        write({right.left(), left.bottom() + 3, left.width(), 1.0 * line}, model_.className(entry.attacked),
              entry.verdict == Verdict::AlreadyWrong ? theme.muted() : colour);
        const QRectF foot(left.left() - gap, left.bottom() + line + 1, 2.0 * (side + gap), line);
        const QString note = model_.footnote(entry);
        // Where room is short, the verdict gives way to the number.
        write(foot, metrics.horizontalAdvance(note) > foot.width() ? note.section(" · ", -1) : note,
              theme.muted());
        painter->restore();
    }

private:
    static constexpr int gap = 5;
    int halfWidthFor(int line) const { return model_.showsRows() ? 6 * line : 9 * line / 2; }

    int heightFor(int line) const {
        if (!model_.showsRows())
            return halfWidthFor(line);
        const size_t features = std::min(model_.study().classifier.input().count(), mostNotedChanges);
        return static_cast<int>(features + 1) * (line + 1) + gap;
    }

    /// Writes the row's name, and under it the name, value and change of each of its most changed features.
    void paintChanges(QPainter& painter, const QRectF& frame, size_t sample,
                      const std::vector<FeatureChange>& changes, const Theme& theme) const {
        const QFont font = painter.font();
        const QFontMetricsF metrics(font);
        const Study& study = model_.study();
        painter.fillRect(frame, theme.mixed(theme.text, 0.06));
        QRectF row(frame.left() + gap, frame.top() + 2, frame.width() - 2 * gap,
                   QFontMetrics(font).height() + 1);
        painter.setPen(theme.text);
        painter.setFont(boldFont(font));
        painter.drawText(row, Qt::AlignVCenter | Qt::TextSingleLine, qt(study.samples.name(sample)));
        painter.setFont(font);
        double changeWidth = 0;
        for (const FeatureChange& each : changes)
            changeWidth = std::max(changeWidth, metrics.horizontalAdvance(formatFeatureChange(each.change)));
        for (const FeatureChange& each : changes) {
            row.translate(0, row.height());
            const QString value = formatFeature(each.original);
            const QRectF rest = row.adjusted(0, 0, -changeWidth - 2 * gap, 0);
            painter.setPen(theme.text);
            painter.drawText(rest, Qt::AlignVCenter | Qt::AlignRight, value);
            painter.drawText(rest, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip,
                             metrics.elidedText(qt(featureName(study, each.feature)), Qt::ElideMiddle,
                                                rest.width() - metrics.horizontalAdvance(value) - gap));
            const QColor moved = each.change > 0 ? theme.bad() : theme.good();
            painter.setPen(each.change == 0 ? theme.muted() : moved);
            painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, formatFeatureChange(each.change));
        }
    }

    struct Decoded {
        /// Holding the file keeps its address, which is the key, from being used again.
        std::shared_ptr<const std::string> file;
        std::pair<QImage, QImage> pictures;
        std::vector<FeatureChange> changes;
    };

    Decoded decoded(const std::shared_ptr<const std::string>& file) const {
        if (const Decoded* known = decoded_.object(file.get()))
            return *known;
        Decoded content{file, unpackPair(*file)};
        if (model_.showsRows())
            content.changes = notedChanges(*file);
        decoded_.insert(file.get(), new Decoded(content));
        return content;
    }

    Model& model_;
    static constexpr int mostTilesInView = 500;
    mutable QCache<const std::string*, Decoded> decoded_{mostTilesInView};
};

bool PairList::isProven(const GalleryEntry& entry) const {
    return model_->isProven(entry);
}

PairList::PairList(Workspace& work, const Run<GalleryKind>& shown) : model_(new Model(work, shown, this)) {
    nameControl(this, "pairs", "Original and adversarial images");
    setFlow(LeftToRight);
    setWrapping(true);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setMouseTracking(true);
    setSelectionMode(NoSelection);
    setVerticalScrollMode(ScrollPerPixel);
    followFont(this, [this] { verticalScrollBar()->setSingleStep(2 * fontMetrics().height()); });
    setItemDelegate(new Tiles(model_));
    setModel(model_);
    connect(&work.document, &Document::opened, this, [this] {
        setAccessibleName(model_->showsRows() ? "Rows and their changes" : "Original and adversarial images");
        // The tiles of rows and of images differ in size.
        scheduleDelayedItemsLayout();
    });
    for (const auto signal : {&QListView::clicked, &QListView::activated})
        connect(this, signal, this,
                [this](const QModelIndex& index) { Q_EMIT chosen(entryAt(index.row()).sample); });
}

void PairList::arrange(const Filter& filter, Order order) {
    model_->arrange(filter, order);
    viewport()->update();
}

const GalleryEntry& PairList::entryAt(int row) const {
    const auto* pair = model_->pairAt(row);
    if (pair == nullptr)
        throw std::out_of_range("The gallery has no such row.");
    return pair->entry;
}

} // namespace jostle
