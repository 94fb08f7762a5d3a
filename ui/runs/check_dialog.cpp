#include "runs/check_dialog.h"

#include "io/text.h"
#include "presenters/check.h"
#include "study/assumptions.h"
#include "widgets/controls.h"
#include "widgets/icons.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QShortcut>
#include <QTreeWidget>

namespace jostle {
namespace {

enum CheckColumn { OutcomeColumn, RequirementColumn, MeasuredColumn };

QLabel* makeParagraph(const QString& name) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    return label;
}

/// Refuses a requirement that is malformed, or that doesn't suit the study.
Requirement checkedRequirement(const std::string& text, const Study& study) {
    Requirement requirement = Requirement::parse(text);
    requirement.gauge.validate(study);
    return requirement;
}

} // namespace

CheckDialog::CheckDialog(Workspace& work, QWidget* parent)
    : QDialog(parent), work_(work), check_(work.live<CheckKind>()), verdict_(makeParagraph("checkVerdict")),
      details_(makeParagraph("checkDetails")), rows_(new QTreeWidget), share_(new QDoubleSpinBox),
      gauge_(new QComboBox), meaning_(makeParagraph("requirementMeaning")),
      add_(makeButton("addRequirement", "&Add", "Add this requirement (Enter)")),
      remove_(
          makeButton("removeRequirement", "Re&move", "Remove the selected requirements (Delete)", "remove")),
      report_(makeButton("checkReport", "Re&port…", "Save the verdict and all results as one web page",
                         "export")),
      copy_(makeButton("copyCheck", "&Copy command", "Copy the command that runs this check, as for CI")),
      run_(makePrimaryButton("runCheck", "&Run check", "Measure every requirement on the open samples",
                             "play")) {
    setObjectName("checkDialog");
    setWindowTitle("Check");
    followFont(verdict_, [this] { verdict_->setFont(boldFont(scaledFont(font(), 1.6))); });
    nameControl(rows_, "requirements", "Requirements");
    rows_->setRootIsDecorated(false);
    rows_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    rows_->setHeaderLabels({"Outcome", "Required accuracy", "Measured (95% interval)"});
    rows_->header()->setStretchLastSection(false);
    rows_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    rows_->header()->setSectionResizeMode(RequirementColumn, QHeaderView::Stretch);
    new QShortcut(QKeySequence::Delete, rows_, this, [this] { removeSelected(); }, Qt::WidgetShortcut);

    auto* column = new QVBoxLayout(this);
    column->addWidget(verdict_);
    column->addWidget(details_);
    column->addWidget(rows_, 1);
    column->addLayout(makeEntry());
    column->addWidget(meaning_);
    column->addSpacing(8);
    column->addLayout(makeButtons());
    resize(54 * fontMetrics().height(), 27 * fontMetrics().height());

    connect(&check_, &LiveJob::changed, this, &CheckDialog::refresh);
    connect(&work.document, &Document::viewChanged, this, &CheckDialog::refresh);
    connect(rows_, &QTreeWidget::itemSelectionChanged, this, [this] {
        setExcuse(remove_, rows_->selectedItems().isEmpty() ? "Select a requirement first." : "");
    });
    setExcuse(remove_, "Select a requirement first.");
    // A requirement is changed by adding it again with another share.
    connect(rows_, &QTreeWidget::itemActivated, this, [this](QTreeWidgetItem* item) {
        gauge_->setEditText(qt(requirements()[static_cast<size_t>(rows_->indexOfTopLevelItem(item))]));
        gauge_->setFocus();
    });
}

QLayout* CheckDialog::makeEntry() {
    constexpr double usualShare = 80;
    nameControl(share_, "requiredShare", "The least accuracy");
    share_->setRange(0, 100);
    share_->setDecimals(1);
    share_->setSuffix("%");
    share_->setValue(usualShare);
    nameControl(gauge_, "requiredGauge", "What is measured");
    gauge_->setEditable(true);
    gauge_->setInsertPolicy(QComboBox::NoInsert);
    gauge_->setCompleter(nullptr);
    add_->setDefault(true);
    connect(share_, &QDoubleSpinBox::valueChanged, this, &CheckDialog::describeTyped);
    connect(gauge_, &QComboBox::editTextChanged, this, &CheckDialog::describeTyped);
    connect(add_, &QPushButton::clicked, this, &CheckDialog::add);
    auto* row = new QHBoxLayout;
    row->addWidget(labelFor(share_, "At &least"));
    row->addWidget(share_);
    row->addWidget(labelFor(gauge_, "&for"));
    row->addWidget(gauge_, 1);
    row->addWidget(add_);
    return row;
}

QLayout* CheckDialog::makeButtons() {
    QPushButton* standard =
        makeButton("standardRequirements", "&Standard set",
                   "Add a starting point that suits the model's input and its number of classes");
    connect(standard, &QPushButton::clicked, this, [this] {
        change([this](std::vector<std::string>& texts) {
            for (const std::string& text : standardRequirements(*work_.document.study()))
                if (std::ranges::count(texts, text) == 0)
                    texts.push_back(text);
        });
    });
    connect(remove_, &QPushButton::clicked, this, &CheckDialog::removeSelected);
    connect(report_, &QPushButton::clicked, this, &CheckDialog::reportWanted);
    connect(copy_, &QPushButton::clicked, this, &CheckDialog::commandWanted);
    connect(run_, &QPushButton::clicked, this, &CheckDialog::runOrStop);
    followFont(run_, [this] { run_->setMinimumWidth(8 * fontMetrics().height()); });
    auto* row = new QHBoxLayout;
    row->addWidget(standard);
    row->addWidget(remove_);
    row->addStretch();
    row->addWidget(copy_);
    row->addWidget(report_);
    row->addWidget(run_);
    return row;
}

void CheckDialog::showEvent(QShowEvent* event) {
    offerGauges();
    refresh();
    QDialog::showEvent(event);
}

/// What the sliders stand at comes first.
void CheckDialog::offerGauges() {
    const ComparisonRequest& view = work_.document.view().comparison;
    gauge_->clear();
    if (view.corruption.isOn())
        gauge_->addItem(qt(gaugeText(view.corruption)));
    else if (view.eps > 0)
        gauge_->addItem(qt(gaugeText(view.attack, view.eps)));
    if (work_.document.view().proves && !view.corruption.isOn() && view.eps > 0)
        gauge_->addItem(
            qt(fmt::format("certified:{}@{}", view.attack.norm->name(), view.attack.norm->format(view.eps))));
    if (view.level != 0)
        gauge_->addItem(qt(gaugeText(view.noise, view.level)));
    for (const GaugeForm& form : gaugeForms()) {
        gauge_->addItem(qt(form.example));
        gauge_->setItemData(gauge_->count() - 1, qt(form.help), Qt::ToolTipRole);
    }
}

std::string CheckDialog::typedRequirement() const {
    const QString text = gauge_->currentText().trimmed();
    const bool isWhole = text.contains(">=") || text.contains("≥");
    return isWhole ? text.toStdString() : fmt::format("{}>={:g}%", text.toStdString(), share_->value());
}

void CheckDialog::describeTyped() {
    QString problem;
    try {
        meaning_->setText(
            qt(checkedRequirement(typedRequirement(), *work_.document.study()).description() + '.'));
    } catch (const InputError& error) {
        problem = qt(error.what());
        meaning_->setText(problem);
    }
    setExcuse(add_, problem);
}

void CheckDialog::change(const std::function<void(std::vector<std::string>&)>& edit) {
    work_.document.changeView([&](View& view) { edit(view.requirements); });
}

void CheckDialog::add() {
    const std::string typed = typedRequirement();
    const auto hasSameGauge = [gauge = Requirement::parse(typed).gauge.description](const std::string& text) {
        try {
            return Requirement::parse(text).gauge.description == gauge;
        } catch (const InputError&) {
            return false;
        }
    };
    change([&](std::vector<std::string>& texts) {
        if (const auto same = std::ranges::find_if(texts, hasSameGauge); same != texts.end())
            *same = typed;
        else
            texts.push_back(typed);
    });
}

void CheckDialog::removeSelected() {
    std::vector<std::string> kept;
    for (int row = 0; row < rows_->topLevelItemCount(); ++row)
        if (!rows_->topLevelItem(row)->isSelected())
            kept.push_back(requirements()[static_cast<size_t>(row)]);
    rows_->clearSelection();
    change([&](std::vector<std::string>& texts) { texts = kept; });
}

/// A check can take long, so unlike a curve it starts only when it is asked to.
void CheckDialog::runOrStop() {
    if (check_.state() == LiveJob::State::Running) {
        check_.stop();
    } else if (check_.hasRequest()) {
        check_.restart();
    } else {
        check_.setWatched(true);
        check_.setWatched(false);
    }
}

void CheckDialog::refresh() {
    if (!isVisible())
        return;
    const Study& study = *work_.document.study();
    const bool isCurrent =
        check_.hasRequest() && check_.run<CheckKind>().request.requirements == requirements();
    const std::vector<Finding> findings =
        isCurrent ? check_.run<CheckKind>().resultSoFar().findings : std::vector<Finding>();
    while (std::cmp_greater(rows_->topLevelItemCount(), requirements().size()))
        delete rows_->takeTopLevelItem(rows_->topLevelItemCount() - 1);
    QString excuse = work_.document.whyNotExplore();
    for (size_t row = 0; row < requirements().size(); ++row) {
        QTreeWidgetItem* item = rows_->topLevelItem(static_cast<int>(row));
        if (item == nullptr)
            item = new QTreeWidgetItem(rows_);
        const std::string& text = requirements()[row];
        QStringList cells;
        QString icon;
        try {
            Judgement judgement{text, checkedRequirement(text, study)};
            if (row < findings.size()) {
                judgement.finding = findings[row];
                icon = judgement.passed() ? "check" : "close";
            }
            cells = {describeOutcome(judgement), qt(judgement.requirement.description()),
                     describeFinding(judgement)};
        } catch (const InputError& error) {
            cells = {"Can't be run", qt(text) + ": " + qt(error.what()), QString()};
            icon = "warning";
            excuse = cells[RequirementColumn];
        }
        for (int column = 0; column < cells.size(); ++column)
            item->setText(column, cells[column]);
        item->setIcon(OutcomeColumn, icon.isEmpty() ? QIcon() : iconNamed(icon));
        item->setForeground(OutcomeColumn, icon == "close" ? QBrush(Theme::of(palette()).bad()) : QBrush());
    }
    if (excuse.isEmpty() && !study.isLabelled())
        excuse = "The samples have no labels, so no requirement can pass. Open a labelled set.";
    if (excuse.isEmpty() && requirements().empty())
        excuse = "Add a requirement, or start from the standard set.";
    const bool isRunning = check_.state() == LiveJob::State::Running;
    run_->setText(isRunning ? "S&top" : "&Run check");
    run_->setIcon(iconNamed(isRunning ? "stop" : "play", Qt::white));
    setExcuse(run_, isRunning ? "" : excuse);
    setExcuse(copy_, excuse);
    setExcuse(report_, check_.hasResult() && !isRunning ? "" : "Run the check first.");
    showVerdict(excuse);
    describeTyped();
}

void CheckDialog::showVerdict(const QString& excuse) {
    const Study& study = *work_.document.study();
    QPalette colours = palette();
    QStringList details{qt(fmt::format("{} on {}.", modelTitle(study.request),
                                       describeScored(study, &check_.run<CheckKind>().resultSoFar())))};
    if (check_.state() == LiveJob::State::Running) {
        verdict_->setText(QString("Checking… %1%").arg(static_cast<int>(100 * check_.done())));
    } else if (!check_.hasResult() || check_.state() == LiveJob::State::Failed) {
        verdict_->setText("Not checked");
        details << (check_.state() == LiveJob::State::Failed ? check_.failure() : excuse);
    } else {
        const Run<CheckKind>& run = check_.run<CheckKind>();
        const CheckVerdict verdict = verdictOf(run);
        const Theme theme = Theme::of(palette());
        verdict_->setText(titleOf(verdict));
        if (verdict != CheckVerdict::Unfinished)
            colours.setColor(QPalette::WindowText,
                             verdict == CheckVerdict::Passed ? theme.good() : theme.bad());
        details << describeVerdict(run);
        for (const Warning& warning : run.result->warnings)
            details << qt(warning.message);
        if (const std::string guesses = listGuesses(study.assumptions); !guesses.empty())
            details << "Guessed, not confirmed – " + qt(guesses) + '.';
    }
    verdict_->setPalette(colours);
    details_->setText(details.join(' '));
}

} // namespace jostle
