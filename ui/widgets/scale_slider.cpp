#include "widgets/scale_slider.h"

#include "figures/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

namespace jostle {
namespace {

constexpr int positions = 1000;
constexpr double handleRadius = 8;
constexpr double smallText = 0.82;

} // namespace

ScaleSlider::ScaleSlider(QWidget* parent) : QSlider(Qt::Horizontal, parent) {
    setRange(0, positions);
    setSingleStep(positions / 50);
    setPageStep(positions / 10);
    setFocusPolicy(Qt::StrongFocus);
    connect(this, &QSlider::valueChanged, this, [this](int position) {
        amount_ = amountAt(static_cast<double>(position) / positions);
        Q_EMIT amountMoved(amount_);
    });
}

void ScaleSlider::setAxis(Axis axis, std::function<double(double)> round, double mark) {
    const bool same = axis.ticks == axis_.ticks && mark == mark_ &&
                      axis.format(axis.largest) == axis_.format(axis_.largest);
    axis_ = std::move(axis);
    round_ = std::move(round);
    mark_ = mark;
    if (!same) {
        showAmount(std::exchange(amount_, -1));
        update();
    }
}

double ScaleSlider::amountAt(double position) const {
    const double amount = axis_.valueAt(position);
    return amount == 0 || (position >= 1 && !axis_.descending)
               ? amount
               : std::clamp(round_(amount), axis_.smallest, axis_.largest);
}

void ScaleSlider::showAmount(double amount) {
    if (std::exchange(amount_, amount) == amount)
        return;
    const QSignalBlocker quiet(this);
    setValue(qRound(positions * axis_.positionOf(amount)));
    update();
}

void ScaleSlider::showLimits(std::optional<double> provenUpTo, std::optional<double> brokenFrom) {
    if (provenUpTo == provenUpTo_ && brokenFrom == brokenFrom_)
        return;
    provenUpTo_ = provenUpTo;
    brokenFrom_ = brokenFrom;
    update();
}

QSize ScaleSlider::sizeHint() const {
    return {300, qRound(2 * handleRadius + 6 + QFontMetricsF(scaledFont(font(), smallText)).height())};
}

QSize ScaleSlider::minimumSizeHint() const {
    return {140, sizeHint().height()};
}

QRectF ScaleSlider::track() const {
    const double right = QFontMetricsF(scaledFont(font(), smallText)).horizontalAdvance("128/255") / 2 + 2;
    return {handleRadius + 4, handleRadius + 1, width() - handleRadius - 4 - right, 4};
}

void ScaleSlider::paintEvent(QPaintEvent*) {
    Theme theme = Theme::of(palette());
    theme.background = palette().color(QPalette::Window);
    const QRectF groove = track();
    const auto xOf = [&](double position) { return groove.left() + position * groove.width(); };
    const QColor accent = isEnabled() ? theme.good() : theme.neutral();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);

    const QFont small = scaledFont(font(), smallText);
    const QFontMetricsF metrics(small);
    const auto widthOf = [&](const QString& text) { return 1.3 * metrics.horizontalAdvance(text); };
    for (const double tick :
         isEnabled() ? axis_.labelledTicks(groove.width(), widthOf, mark_) : std::vector<double>()) {
        const bool marked = tick == mark_ && tick > 0;
        const double x = xOf(axis_.positionOf(tick));
        painter.setPen(marked ? QPen(theme.text, 1.5) : QPen(theme.neutral()));
        painter.drawLine(QPointF(x, groove.top() - (marked ? 4 : -4)), QPointF(x, groove.bottom() + 4));
        painter.setPen(marked ? theme.text : theme.muted());
        painter.setFont(marked ? boldFont(small) : small);
        painter.drawText(QRectF(x - 60, height() - metrics.height(), 120, metrics.height()), Qt::AlignCenter,
                         axis_.format(tick));
    }

    // Each limit is a bracket above the groove, which opens towards the amounts that it is about.
    const auto bracket = [&](double amount, double end, const QColor& colour) {
        const double x = xOf(std::clamp(axis_.positionOf(amount), 0.0, 1.0));
        painter.setPen(QPen(colour, 2.5, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin));
        painter.drawPolyline(
            QPolygonF({{xOf(end), groove.top() - 5}, {x, groove.top() - 5}, {x, groove.bottom() + 2}}));
    };
    if (provenUpTo_)
        bracket(*provenUpTo_, 0, theme.good());
    if (brokenFrom_)
        bracket(*brokenFrom_, 1, theme.bad());

    const QPointF handle(xOf(static_cast<double>(value()) / positions), groove.center().y());
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.mixed(theme.text, 0.2));
    painter.drawRoundedRect(groove, 2, 2);
    painter.setBrush(accent);
    painter.drawRoundedRect(QRectF(groove.topLeft(), QPointF(handle.x(), groove.bottom())), 2, 2);
    if (hasFocus()) {
        painter.setBrush(theme.mixed(accent, 0.35));
        painter.drawEllipse(handle, handleRadius + 3, handleRadius + 3);
    }
    painter.setPen(QPen(theme.background, 1.5));
    painter.setBrush(accent);
    painter.drawEllipse(handle, handleRadius, handleRadius);
}

void ScaleSlider::dragTo(double x) {
    setValue(qRound(positions * std::clamp((x - track().left()) / track().width(), 0.0, 1.0)));
}

void ScaleSlider::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    setSliderDown(true);
    dragTo(event->position().x());
}

void ScaleSlider::mouseMoveEvent(QMouseEvent* event) {
    if (isSliderDown())
        dragTo(event->position().x());
}

void ScaleSlider::mouseReleaseEvent(QMouseEvent*) {
    setSliderDown(false);
}

void ScaleSlider::keyPressEvent(QKeyEvent* event) {
    // Several positions can round to one amount, and a key should always get to the next.
    const double before = amount_;
    for (int last = -1; amount_ == before && last != value();) {
        last = value();
        QSlider::keyPressEvent(event);
    }
}

} // namespace jostle
