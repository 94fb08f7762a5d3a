#include "widgets/icons.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QSvgRenderer>

namespace jostle {
namespace {

/// The colour is looked up at each painting, so that icons follow a change of theme.
class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString name, const QColor& colour) : name_(std::move(name)), colour_(colour) {}

    QIconEngine* clone() const override { return new TintedIcon(name_, colour_); }

    void paint(QPainter* painter, const QRect& place, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(place,
                            pixmap(place.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QColor ink = inkFor(mode);
        const int side = std::min(size.width(), size.height());
        const QString key = QString("icon/%1/%2/%3").arg(name_, ink.name()).arg(side);
        QPixmap picture;
        if (side <= 0 || QPixmapCache::find(key, &picture))
            return picture;
        picture = QPixmap(side, side);
        picture.fill(Qt::transparent);
        QPainter painter(&picture);
        QSvgRenderer(":/icons/" + name_ + ".svg").render(&painter);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(picture.rect(), ink);
        painter.end();
        QPixmapCache::insert(key, picture);
        return picture;
    }

private:
    QColor inkFor(QIcon::Mode mode) const {
        const QPalette palette = QApplication::palette();
        if (mode == QIcon::Disabled)
            return palette.color(QPalette::Disabled, QPalette::ButtonText);
        return colour_.isValid() ? colour_ : palette.color(QPalette::ButtonText);
    }

    QString name_;
    QColor colour_;
};

} // namespace

QIcon iconNamed(const QString& name, const QColor& colour) {
    return QIcon(new TintedIcon(name, colour));
}

} // namespace jostle
