#include "style/flat_style.h"

#include "figures/theme.h"
#include "widgets/icons.h"

#include <QApplication>
#include <QPainter>
#include <QStyleOption>
#include <QWidget>

namespace jostle {
namespace {

/// The colours of one control, which are mixed from its palette so that any desktop's colours work.
struct ControlColours {
    explicit ControlColours(const QStyleOption& option)
        : onField(Theme::of(option.palette)), onWindow{option.palette.color(QPalette::Window), onField.text},
          accent(option.palette.color(QPalette::Active, QPalette::Highlight)),
          isEnabled(option.state.testFlag(QStyle::State_Enabled)),
          isHovered(isEnabled && option.state.testFlag(QStyle::State_MouseOver)),
          isDown(option.state.testAnyFlags(QStyle::State_Sunken | QStyle::State_On)) {}

    QColor outline() const { return onWindow.mixed(onWindow.text, isEnabled ? 0.24 : 0.1); }

    QColor face() const {
        if (!isEnabled)
            return onWindow.background;
        if (isDown)
            return onWindow.mixed(accent, 0.25);
        if (onWindow.isDark())
            return onWindow.mixed(onWindow.text, isHovered ? 0.16 : 0.09);
        return onField.mixed(onField.text, isHovered ? 0.06 : 0);
    }

    Theme onField;
    Theme onWindow;
    QColor accent;
    bool isEnabled;
    bool isHovered;
    bool isDown;
};

bool hasMark(const QWidget* widget, const char* mark) {
    return widget != nullptr && widget->isEnabled() && widget->property(mark).toBool();
}

bool showsKeyboardFocus(const QStyleOption& option) {
    return option.state.testFlags(QStyle::State_HasFocus | QStyle::State_KeyboardFocusChange);
}

void paintBox(QPainter* painter, const QRectF& place, const QBrush& fill, const QPen& outline) {
    const double inset = outline.widthF() / 2;
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(outline);
    painter->setBrush(fill);
    painter->drawRoundedRect(place.adjusted(inset, inset, -inset, -inset), 4, 4);
    painter->restore();
}

void paintButtonFace(QPainter* painter, const QStyleOption& option, const QWidget* widget, bool isFlat) {
    const ControlColours colours(option);
    QColor fill = colours.face();
    QPen outline(colours.outline());
    if (hasMark(widget, "primary")) {
        fill = colours.accent.darker(colours.isHovered || colours.isDown ? 118 : 100);
        outline.setColor(fill);
    } else if (hasMark(widget, "caution")) {
        fill = colours.onWindow.mixed(colours.onWindow.caution(), colours.isHovered ? 0.45 : 0.32);
        outline.setColor(colours.onWindow.caution());
    } else if (isFlat) {
        fill = colours.isDown ? colours.accent : colours.onWindow.text;
        fill.setAlphaF(colours.isDown ? 0.25F : 0.1F);
        outline.setColor(Qt::transparent);
        if (!colours.isHovered && !colours.isDown)
            fill = Qt::transparent;
    }
    if (showsKeyboardFocus(option))
        outline = QPen(hasMark(widget, "primary") ? colours.onWindow.text : colours.accent, 2);
    paintBox(painter, option.rect, fill, outline);
}

void paintField(QPainter* painter, const QStyleOption& option) {
    const ControlColours colours(option);
    const bool isFocused = option.state.testFlag(QStyle::State_HasFocus);
    paintBox(painter, option.rect, colours.isEnabled ? colours.onField.background : colours.face(),
             isFocused ? QPen(colours.accent, 1.5) : QPen(colours.outline()));
}

void paintGlyph(QPainter* painter, const QStyleOption& option, const QRect& place, const QString& name,
                int side) {
    QRect square(0, 0, side, side);
    square.moveCenter(place.center());
    const QIcon::Mode mode = option.state.testFlag(QStyle::State_Enabled) ? QIcon::Normal : QIcon::Disabled;
    iconNamed(name).paint(painter, square, Qt::AlignCenter, mode);
}

void paintCheckBox(QPainter* painter, const QStyleOption& option) {
    const ControlColours colours(option);
    if (option.state.testFlag(QStyle::State_Off)) {
        paintBox(painter, option.rect, colours.onField.background,
                 colours.onField.mixed(colours.onField.text, 0.5));
        return;
    }
    const QColor fill = colours.isEnabled ? colours.accent : colours.onField.neutral();
    paintBox(painter, option.rect, fill, colours.onField.mixed(fill, 0.7));
    if (option.state.testFlag(QStyle::State_On))
        iconNamed("check", Qt::white).paint(painter, option.rect.adjusted(2, 2, -2, -2));
    else
        painter->fillRect(
            QRectF(option.rect.left() + 4, option.rect.center().y(), option.rect.width() - 8, 2), Qt::white);
}

void paintRadioButton(QPainter* painter, const QStyleOption& option) {
    const ControlColours colours(option);
    const bool isOn = option.state.testFlag(QStyle::State_On);
    const double thickness = isOn ? option.rect.height() / 4.0 : 1;
    const double inset = (thickness + 1) / 2;
    const QColor idle = colours.onField.mixed(colours.onField.text, colours.isEnabled ? 0.5 : 0.2);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(QPen(isOn ? colours.accent : idle, thickness));
    painter->setBrush(isOn ? QColor(Qt::white) : colours.onField.background);
    painter->drawEllipse(QRectF(option.rect).adjusted(inset, inset, -inset, -inset));
    painter->restore();
}

void paintTab(QPainter* painter, const QStyleOption& option) {
    const ControlColours colours(option);
    if (colours.isHovered || showsKeyboardFocus(option))
        paintBox(painter, option.rect, colours.onWindow.mixed(colours.onWindow.text, 0.07),
                 showsKeyboardFocus(option) ? QPen(colours.accent, 2) : QPen(Qt::transparent));
    if (option.state.testFlag(QStyle::State_Selected))
        painter->fillRect(option.rect.adjusted(4, option.rect.height() - 3, -4, 0), colours.accent);
}

void paintHeaderSection(QPainter* painter, const QStyleOption& option) {
    const Theme theme = Theme::of(option.palette);
    painter->fillRect(option.rect, theme.mixed(theme.text, 0.15));
    painter->fillRect(option.rect.adjusted(0, 0, -1, -1), theme.mixed(theme.text, 0.04));
}

} // namespace

FlatStyle::FlatStyle() : QProxyStyle("Fusion") {}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
    const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
    switch (element) {
    case PE_PanelButtonTool:
        paintButtonFace(painter, *option, widget, option->state.testFlag(State_AutoRaise));
        return;
    case PE_PanelLineEdit:
        // A field inside a combo box or a spin box has no frame of its own.
        if (frame != nullptr && frame->lineWidth > 0)
            paintField(painter, *option);
        else if (widget == nullptr || widget->parent() == nullptr || !widget->parent()->inherits("QComboBox"))
            break;
        return;
    case PE_IndicatorCheckBox:
    case PE_IndicatorItemViewItemCheck:
        paintCheckBox(painter, *option);
        return;
    case PE_IndicatorRadioButton:
        paintRadioButton(painter, *option);
        return;
    case PE_IndicatorArrowDown:
        paintGlyph(painter, *option, option->rect, "down", option->fontMetrics.height());
        return;
    case PE_FrameFocusRect:
        if (widget != nullptr && (widget->inherits("QPushButton") || widget->inherits("QTabBar")))
            return;
        break;
    case PE_Frame:
        if (!showsKeyboardFocus(*option))
            break;
        paintBox(painter, option->rect, Qt::NoBrush, QPen(ControlColours(*option).accent, 2));
        return;
    case PE_FrameStatusBarItem:
    case PE_FrameTabBarBase:
        return;
    default:
        break;
    }
    QProxyStyle::drawPrimitive(element, option, painter, widget);
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (element == CE_PushButtonBevel && button != nullptr) {
        paintButtonFace(painter, *option, widget, button->features.testFlag(QStyleOptionButton::Flat));
        const int side = option->fontMetrics.height();
        if (button->features.testFlag(QStyleOptionButton::HasMenu))
            paintGlyph(painter, *option, option->rect.adjusted(option->rect.width() - side - 8, 0, 0, 0),
                       "down", side);
    } else if (element == CE_PushButtonLabel && button != nullptr) {
        QStyleOptionButton label = *button;
        if (hasMark(widget, "primary"))
            label.palette.setColor(QPalette::ButtonText, Qt::white);
        // Fusion sets the text hard against the icon.
        if (!label.icon.isNull() && !label.text.isEmpty())
            label.text.prepend(' ');
        QProxyStyle::drawControl(element, &label, painter, widget);
    } else if (element == CE_TabBarTabShape) {
        paintTab(painter, *option);
    } else if (element == CE_HeaderSection) {
        paintHeaderSection(painter, *option);
    } else if (const auto* item = qstyleoption_cast<const QStyleOptionMenuItem*>(option);
               item != nullptr && element == CE_MenuBarItem) {
        const ControlColours colours(*option);
        if (option->state.testFlag(State_Selected))
            paintBox(painter, option->rect, colours.onWindow.mixed(colours.accent, 0.25),
                     QPen(Qt::transparent));
        drawItemText(painter, option->rect, Qt::AlignCenter | Qt::TextShowMnemonic, option->palette, true,
                     item->text, QPalette::WindowText);
    } else if (element != CE_MenuBarEmptyArea && element != CE_Splitter) {
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option,
                                   QPainter* painter, const QWidget* widget) const {
    const auto part = [&](SubControl which) { return subControlRect(control, option, which, widget); };
    const int line = option->fontMetrics.height();
    if (const auto* combo = qstyleoption_cast<const QStyleOptionComboBox*>(option)) {
        if (combo->editable)
            paintField(painter, *option);
        else
            paintButtonFace(painter, *option, widget, !combo->frame);
        paintGlyph(painter, *option, part(SC_ComboBoxArrow), "down", line);
    } else if (control == CC_SpinBox) {
        paintField(painter, *option);
        paintGlyph(painter, *option, part(SC_SpinBoxUp).translated(0, 1), "up", line * 4 / 5);
        paintGlyph(painter, *option, part(SC_SpinBoxDown).translated(0, -1), "down", line * 4 / 5);
    } else if (control == CC_ScrollBar) {
        const ControlColours colours(*option);
        painter->fillRect(option->rect, colours.onWindow.background);
        paintBox(painter, part(SC_ScrollBarSlider).adjusted(2, 2, -2, -2),
                 colours.onWindow.mixed(colours.onWindow.text, colours.isHovered ? 0.45 : 0.28),
                 QPen(Qt::transparent));
    } else {
        QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                                const QWidget* widget) const {
    const auto* bar = qstyleoption_cast<const QStyleOptionSlider*>(option);
    if (control != CC_ScrollBar || bar == nullptr)
        return QProxyStyle::subControlRect(control, option, part, widget);
    if (part == SC_ScrollBarAddLine || part == SC_ScrollBarSubLine)
        return {};
    // Laying out a longer bar pushes its two arrows out of view.
    const int arrow = pixelMetric(PM_ScrollBarExtent, option, widget);
    const QPoint shift = bar->orientation == Qt::Horizontal ? QPoint(arrow, 0) : QPoint(0, arrow);
    QStyleOptionSlider longer = *bar;
    longer.rect.setBottomRight(bar->rect.bottomRight() + 2 * shift);
    return QProxyStyle::subControlRect(control, &longer, part, widget).translated(-shift);
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const {
    QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
    if (option == nullptr)
        return size;
    const int line = option->fontMetrics.height();
    const int controlHeight = line * 5 / 3;
    if (type == CT_PushButton)
        size = {contents.width() + line + 6, controlHeight};
    else if (type == CT_ComboBox)
        size = {size.width() + 3, controlHeight};
    else if (type == CT_LineEdit || type == CT_SpinBox)
        size.setHeight(controlHeight);
    else if (type == CT_ItemViewItem)
        size.setHeight(std::max(size.height(), line + 4));
    else if (type == CT_TabBarTab)
        size.setHeight(2 * line);
    else if (type == CT_ToolButton)
        size = size.expandedTo({controlHeight - 2, controlHeight - 2});
    return size;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
    const int line = QFontMetrics(QApplication::font()).height();
    switch (metric) {
    case PM_ButtonIconSize:
    case PM_SmallIconSize:
    case PM_TabBarIconSize:
        return line + 1;
    case PM_IndicatorWidth:
    case PM_IndicatorHeight:
    case PM_ExclusiveIndicatorWidth:
    case PM_ExclusiveIndicatorHeight:
    case PM_MenuButtonIndicator:
        return line;
    case PM_ScrollBarExtent:
        return 11;
    case PM_TabBarTabShiftVertical:
        return 0;
    default:
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* answer) const {
    // A list drops down below its box, where its entries can be taller than one line.
    if (hint == SH_ComboBox_Popup || hint == SH_DialogButtonBox_ButtonsHaveIcons ||
        hint == SH_EtchDisabledText)
        return 0;
    return QProxyStyle::styleHint(hint, option, widget, answer);
}

} // namespace jostle
