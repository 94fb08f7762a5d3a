#include "pages/bit_views.h"

#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/messages.h"
#include "widgets/share_list.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>

namespace jostle {
namespace {

/// Makes a field for a share of the view, which is typed in percent. `usual` stands for an empty member.
QLineEdit* makePercentField(const QString& name, const QString& spokenName, Document& document,
                            Messages& messages, std::optional<double> View::* member, double usual) {
    const auto enter = [=, &document, &messages](QString text) {
        messages.dismiss("typing");
        try {
            const double share = typedNumber(text.remove('%').trimmed()) / 100;
            if (share < 0 || share > 1)
                refuse("Give a percentage from 0 to 100.");
            document.changeView([&](View& view) { view.*member = share; });
        } catch (const InputError& error) {
            messages.post("typing", {Notice::Level::Info, qt(error.what())});
        }
    };
    QLineEdit* field = makeNumberField(name, spokenName, enter);
    const auto show = [=, &document] {
        field->setText(qt(fmt::format("{:.6g}%", 100 * (document.view().*member).value_or(usual))));
    };
    QObject::connect(field, &QLineEdit::editingFinished, field, show);
    QObject::connect(&document, &Document::viewChanged, field, show);
    show();
    return field;
}

QVBoxLayout* makeControlsColumn(QWidget* view, QLayout* controls) {
    auto* column = new QVBoxLayout(view);
    column->setContentsMargins(0, 4, 0, 0);
    column->addLayout(controls);
    return column;
}

std::vector<ShareList::Row> widthRows(const LiveExperiment& search) {
    if (!search.hasResult())
        return {};
    const Run<FewestBitsKind>& run = search.run<FewestBitsKind>();
    const Graph& graph = search.study()->network().graph();
    const std::vector<size_t> tensors = run.request.noise().select(graph);
    const std::vector<int>& bits = run.result->bits;
    std::vector<ShareList::Row> rows(bits.size());
    for (size_t place = 0; place < bits.size(); ++place) {
        const double share = bits[place] / std::max<double>(std::ranges::max(bits), 8);
        rows[place] = {qt(graph.weights[tensors[place]].name), share, share,
                       QString("%1 bits").arg(bits[place])};
    }
    return rows;
}

} // namespace

QString noteOf(const Document& document, const LiveJob& job) {
    return document.canExplore() ? job.note() : "Open some images or a table to measure this.";
}

BitMapView::BitMapView(Workspace& work, Messages& messages, QWidget* exportButton) {
    Document& document = work.document;
    const LiveExperiment& job = work.live<BitMapKind>();
    QComboBox* format = makeCombo("bitFormat", "The number format", [&document](const QString& name) {
        document.changeView([&](View& view) { view.bitFormat = name.toStdString(); });
    });
    format->addItem("int8", QString());
    for (const char* name : {"fp16", "bf16", "fp32"})
        format->addItem(name, name);
    QLineEdit* rate = makePercentField("bitRate", "The share of the weights whose bit flips", document,
                                       messages, &View::bitRate, BitMapRequest().level);
    auto* controls = new QHBoxLayout;
    controls->addWidget(labelFor(format, "Stored as"));
    controls->addWidget(format);
    controls->addSpacing(10);
    controls->addWidget(labelFor(rate, "The bit flips in"));
    controls->addWidget(rate);
    controls->addWidget(new QLabel("of the weights"), 1);
    auto* map = new HeatMapView;
    map->setObjectName("bitMap");
    map->addTool(exportButton);
    makeControlsColumn(this, controls)->addWidget(map, 1);

    connect(&document, &Document::viewChanged, format, [format, &document] {
        format->setCurrentIndex(std::max(format->findData(qt(document.view().bitFormat)), 0));
    });
    connect(&job, &LiveJob::changed, map, [map, &job, &document] {
        map->showMap(job.chart<HeatMap>("Bit positions"), noteOf(document, job));
    });
    connect(map, &HeatMapView::picked, this, [map, &job, &document](QPoint cell) {
        map->mark(cell);
        const std::vector<size_t> tensors =
            job.run<BitMapKind>().request.noise.select(job.study()->network().graph());
        document.changeView([&](View& view) { view.tensor = tensors.at(static_cast<size_t>(cell.y())); });
    });
}

FewestBitsView::FewestBitsView(Workspace& work, Messages& messages, QWidget* exportButton)
    : document_(work.document), search_(work.live<FewestBitsKind>()) {
    QLineEdit* loss = makePercentField("allowedLoss", "The accuracy that may be lost", document_, messages,
                                       &View::allowedLoss, FewestBitsRequest().allowedLoss);
    loss->setToolTip("1% allows a fall from 91% to 90%.");
    auto* byChannel = new QCheckBox("By channel");
    nameControl(byChannel, "byChannel", "Give each output channel a step of its own");
    QPushButton* use =
        makePrimaryButton("useWidths", "Use as rules", "Round each tensor to its width from now on.");
    auto* controls = new QHBoxLayout;
    controls->addWidget(labelFor(loss, "Allowed loss"));
    controls->addWidget(loss);
    controls->addSpacing(10);
    controls->addWidget(byChannel, 1);
    controls->addWidget(exportButton);
    controls->addWidget(use);
    QLabel* size = makeLabel(true);
    size->setObjectName("quantisedSize");
    QLabel* verdict = makeLabel();
    verdict->setObjectName("widthsVerdict");
    auto* widths = new ShareList;
    nameControl(widths, "widthBars", "The width of each tensor");
    widths->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    QVBoxLayout* column = makeControlsColumn(this, controls);
    for (QLabel* label : {size, verdict}) {
        label->setWordWrap(true);
        column->addWidget(label);
    }
    column->addWidget(widths, 1);

    connect(byChannel, &QCheckBox::clicked, this,
            [this](bool on) { document_.changeView([on](View& view) { view.quantisesByChannel = on; }); });
    connect(&document_, &Document::viewChanged, byChannel,
            [this, byChannel] { byChannel->setChecked(document_.view().quantisesByChannel); });
    connect(use, &QPushButton::clicked, this, &FewestBitsView::takeOver);
    connect(widths, &ShareList::picked, this, [this](int row) {
        const std::vector<size_t> tensors =
            search_.run<FewestBitsKind>().request.noise().select(search_.study()->network().graph());
        document_.changeView([&](View& view) { view.tensor = tensors.at(static_cast<size_t>(row)); });
    });
    const auto show = [=, this] {
        QStringList lines{noteOf(document_, search_)};
        if (search_.hasResult())
            lines = summaryOf({*search_.study()}, search_.shown()).lines;
        size->setText(lines.takeFirst());
        if (search_.hasResult() && search_.shown().study.hardware.isOn())
            lines << qt("The search is on top of " + search_.shown().study.hardware.summary() + '.');
        verdict->setText(lines.join('\n'));
        widths->showRows(widthRows(search_));
        setExcuse(use, search_.state() == LiveJob::State::Done ? "" : "The search has not finished.");
    };
    connect(&search_, &LiveJob::changed, this, show);
    show();
}

void FewestBitsView::takeOver() {
    const Run<FewestBitsKind>& run = search_.run<FewestBitsKind>();
    const std::vector<std::string> rules = rulesOf(*search_.study(), run.request, run.result.value());
    Q_EMIT takenOver();
    document_.changeHardware(
        [&](Hardware& hardware) { std::ranges::copy(rules, std::back_inserter(hardware.rules)); });
}

} // namespace jostle
