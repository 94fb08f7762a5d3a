#include "runs/queue_dialog.h"

#include "experiments/common/shared_fields.h"
#include "exports/file_dialogs.h"
#include "io/text.h"
#include "runs/model_choice.h"
#include "widgets/controls.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QTabWidget>

namespace jostle {
namespace {

template <class Described>
QListWidget* makeTickList(const QString& name, const QString& spokenName, const std::vector<Described>& all) {
    auto* list = new QListWidget;
    nameControl(list, name, spokenName);
    for (const Described& each : all) {
        auto* item = new QListWidgetItem(qt(each.title), list);
        item->setData(Qt::UserRole, qt(each.name));
        item->setToolTip(qt(each.help));
        item->setCheckState(Qt::Unchecked);
    }
    return list;
}

std::vector<Corruption> corruptionsWithMean() {
    std::vector<Corruption> all{
        {.name = allBenchmarkCorruptions,
         .title = CorruptionRequest().title(),
         .help = "One run, with the mean of ImageNet-C's corruptions at each severity."}};
    all.insert(all.end(), allCorruptions().begin(), allCorruptions().end());
    return all;
}

QWidget* withNote(QListWidget* list, const QString& text) {
    auto* note = new QLabel(text);
    note->setWordWrap(true);
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->addWidget(list, 1);
    column->addWidget(note);
    return page;
}

std::vector<std::string> tickedIn(const QListWidget& list) {
    std::vector<std::string> names;
    for (int row = 0; row < list.count(); ++row)
        if (list.item(row)->checkState() == Qt::Checked)
            names.push_back(list.item(row)->data(Qt::UserRole).toString().toStdString());
    return names;
}

void tickIfNoneIs(QListWidget& list, const std::string& name) {
    if (!tickedIn(list).empty())
        return;
    for (int row = 0; row < list.count(); ++row)
        if (list.item(row)->data(Qt::UserRole).toString() == qt(name))
            list.item(row)->setCheckState(Qt::Checked);
}

} // namespace

QueueDialog::QueueDialog(Workspace& work, QWidget* parent)
    : QDialog(parent), work_(work), models_(new ModelChoice(work)), tabs_(new QTabWidget),
      lists_{makeTickList("queueAttacks", "Attacks", allAttacks()),
             makeTickList("queueCorruptions", "Corruptions", corruptionsWithMean()),
             makeTickList("queueNoises", "Noises", allNoiseModels()),
             makeTickList("queueStrategies", "Strategies", allStrategies())},
      summary_(new QLabel),
      start_(makePrimaryButton("startQueue", "&Run", "Add these runs to the queue", "play")) {
    setObjectName("queueDialog");
    setWindowTitle("Queue runs");
    nameControl(tabs_, "queueKinds", "What to compare");
    tabs_->addTab(makeAttacksTab(), "A&ttacks");
    tabs_->addTab(makeCorruptionsTab(), "&Corruptions");
    tabs_->addTab(withNote(lists_[Noises],
                           "The trials and the seed are those under Options. So are the settings and "
                           "the tensors of the noise that the slider has."),
                  "&Weight noise");
    tabs_->addTab(
        withNote(lists_[Strategies], "The data, the clients and the recipe are those on the Train page."),
        "&Strategies");
    summary_->setObjectName("queueSummary");
    summary_->setTextFormat(Qt::PlainText);
    summary_->setWordWrap(true);
    QPushButton* cancel = makeButton("cancelQueue", "Cancel", "Close without adding a run");
    start_->setDefault(true);

    auto* choices = new QHBoxLayout;
    choices->addLayout(makeModels(), 6);
    choices->addWidget(tabs_, 5);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(summary_, 1);
    buttons->addWidget(cancel);
    buttons->addWidget(start_);
    auto* column = new QVBoxLayout(this);
    column->addLayout(choices, 1);
    column->addLayout(buttons);
    resize(50 * fontMetrics().height(), 31 * fontMetrics().height());

    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(this, &QDialog::rejected, &work.queue, &RunQueue::stopPlanning);
    connect(start_, &QPushButton::clicked, this, &QueueDialog::submit);
    connect(models_, &ModelChoice::changed, this, &QueueDialog::refresh);
    connect(tabs_, &QTabWidget::currentChanged, this, &QueueDialog::refresh);
    connect(transfer_, &QCheckBox::toggled, this, &QueueDialog::refresh);
    for (const QListWidget* list : lists_)
        connect(list, &QListWidget::itemChanged, this, &QueueDialog::refresh);
    connect(&work.document, &Document::opened, this, &QDialog::reject);
    connect(&work.queue, &RunQueue::planned, this, &QDialog::accept);
    connect(&work.queue, &RunQueue::refused, this, [this](const QString& message) {
        refresh();
        summary_->setText(message);
    });
    connect(&work.queue, &RunQueue::heldBack, this, [this](const QString& guesses) {
        refresh();
        hasShownGuesses_ = true;
        start_->setText("&Run anyway");
        summary_->setText(guesses +
                          " A wrong guess can reverse the comparison. Choose the preprocessing above, or "
                          "open that model and confirm its assumptions.");
    });
}

QLayout* QueueDialog::makeModels() {
    QPushButton* add = makeButton("addQueueModels", "&Add models…", "Add models to the list", "model");
    connect(add, &QPushButton::clicked, this, [this] {
        askToOpen(this, "Add models", QFileDialog::ExistingFiles, modelFilters(),
                  [this](const QStringList& paths) { models_->addModels(paths); });
    });
    auto* column = new QVBoxLayout;
    column->addWidget(models_, 1);
    column->addWidget(add, 0, Qt::AlignLeft);
    return column;
}

QWidget* QueueDialog::makeAttacksTab() {
    norm_ = makeCombo("queueNorm", "Norm", [](const QString&) {});
    for (const Norm* norm : allNorms())
        norm_->addItem(qt(norm->title()), qt(norm->name()));
    eps_ = makeField("queueEps", "Values of ε", [](const QString&) {});
    eps_->setPlaceholderText("values that suit all the models");
    target_ = makeField("queueTarget", "Target class", [](const QString&) {});
    target_->setPlaceholderText("any wrong class");
    target_->setToolTip(
        "A class's name or number, or least-likely. The curve is then the share that reach it.");
    transfer_ = new QCheckBox("Trans&fer: score each model's images on all");
    transfer_->setObjectName("queueTransfer");

    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    form->addRow(lists_[Attacks]);
    form->addRow("&Norm", norm_);
    form->addRow("&Values of ε", eps_);
    form->addRow("T&owards", target_);
    form->addRow(transfer_);
    prove_ = new QCheckBox("&Prove: seek each model's certificates too");
    prove_->setObjectName("queueProve");
    prove_->setToolTip("The method and its time are those under Options.");
    connect(prove_, &QCheckBox::toggled, this, &QueueDialog::refresh);
    form->addRow(prove_);
    return page;
}

QWidget* QueueDialog::makeCorruptionsTab() {
    worst_ = new QCheckBox("Worst case of &geometric ones, over a grid");
    worst_->setObjectName("queueWorst");
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->addWidget(lists_[Corruptions], 1);
    column->addWidget(worst_);
    return page;
}

void QueueDialog::showEvent(QShowEvent* event) {
    const ComparisonRequest& view = work_.document.view().comparison;
    if (tickedIn(*lists_[Attacks]).empty())
        selectItem(norm_, qt(view.attack.norm->name()));
    tickIfNoneIs(*lists_[Attacks], view.attack.name);
    tickIfNoneIs(*lists_[Corruptions],
                 view.corruption.isOn() ? view.corruption.name : allBenchmarkCorruptions);
    tickIfNoneIs(*lists_[Noises], view.noise.name);
    tickIfNoneIs(*lists_[Strategies], work_.trainingSetup.choices().request.strategy);
    models_->refresh();
    QDialog::showEvent(event);
}

std::vector<std::string> QueueDialog::tickedNames() const {
    return tickedIn(*lists_[static_cast<size_t>(tabs_->currentIndex())]);
}

void QueueDialog::refresh() {
    constexpr const char* nouns[] = {"attack", "corruption", "noise", "strategy"};
    hasShownGuesses_ = false;
    start_->setText("&Run");
    const int tab = tabs_->currentIndex();
    const size_t models = models_->tickedCount();
    const size_t variants = tickedNames().size();
    setExcuse(transfer_, models > 1 ? "" : "A transfer needs two or more models.");
    const bool transfers = tab == Attacks && transfer_->isChecked() && models > 1;
    const SampleSet& samples = work_.document.study()->samples;
    const bool proves = tab == Attacks && prove_->isChecked();
    const size_t runs = models * (variants * (transfers ? 2 : 1) + (proves ? 1 : 0));
    std::string text = fmt::format("{} × {}{}{}: {}", counted(models, "model"), counted(variants, nouns[tab]),
                                   transfers ? ", and their transfers" : "",
                                   proves ? ", and certificates" : "", counted(runs, "run"));
    if (tab != Strategies)
        text += " on the same " + counted(samples.size(), samples.noun());
    summary_->setText(qt(text + '.'));
    setExcuse(start_, models * variants > 0
                          ? ""
                          : qt(fmt::format("Tick at least one model and one {}.", nouns[tab])));
}

RunPlan QueueDialog::attacksPlan() const {
    const ComparisonRequest& view = work_.document.view().comparison;
    const std::vector<double> eps =
        eps_->text().trimmed().isEmpty() ? std::vector<double>() : typedNumbers(eps_->text());
    std::vector<AttackCurveRequest> requests;
    for (const std::string& name : tickedNames()) {
        // The attack that the slider has keeps its settings.
        AttackChoice attack = view.attack;
        if (name != attack.name)
            attack.settings.clear();
        attack.name = name;
        attack.norm = allNorms()[static_cast<size_t>(norm_->currentIndex())];
        attack.validate();
        requests.push_back({attack, eps, view.seed});
    }
    std::optional<CertifyRequest> proofs;
    if (prove_->isChecked())
        proofs = {allNorms()[static_cast<size_t>(norm_->currentIndex())], eps,
                  work_.document.view().proof.essence(), view.seed};
    const auto runsFor = [requests, proofs,
                          target = target_->text().trimmed().toStdString()](const Study& study) {
        std::vector<AnyRun> runs;
        for (AttackCurveRequest request : requests) {
            if (!target.empty())
                targetField(request.target).parse({target}, &study);
            runs.emplace_back(Run<CurveKind>{request});
        }
        if (proofs)
            runs.emplace_back(Run<CertifyKind>{*proofs});
        return runs;
    };
    return {models_->ticked(work_.document.study()->request), runsFor,
            transfer_->isEnabled() && transfer_->isChecked()};
}

RunPlan QueueDialog::corruptionsPlan() const {
    std::vector<AnyRun> runs;
    for (const std::string& name : tickedNames()) {
        auto request = CorruptionRequest::of(name, false, {}, work_.document.view().comparison.seed);
        request.worst = worst_->isChecked() && request.leading().isGeometric();
        runs.emplace_back(Run<CorruptionKind>{request});
    }
    return {models_->ticked(work_.document.study()->request), [runs](const Study&) { return runs; }};
}

RunPlan QueueDialog::noisesPlan() const {
    const View& view = work_.document.view();
    std::vector<AnyRun> runs;
    for (const std::string& name : tickedNames()) {
        const NoiseChoice noise =
            name == view.comparison.noise.name ? view.comparison.noise : NoiseChoice{name};
        runs.emplace_back(
            Run<NoiseKind>{{.noise = noise, .trials = view.trials, .seed = view.comparison.seed}});
    }
    return {models_->ticked(work_.document.study()->request), [runs](const Study&) { return runs; }};
}

RunPlan QueueDialog::strategiesPlan() const {
    const TrainingSources sources = work_.trainingSetup.chosenSources();
    std::vector<AnyRun> runs;
    for (const std::string& name : tickedNames()) {
        TrainingRequest request = work_.trainingSetup.choices().request;
        if (name != request.strategy)
            request.strategySettings.clear();
        request.strategy = name;
        if (!request.federated)
            refuse("The Train page is set to train in one place. Set it to federate, and then compare "
                   "strategies.");
        runs.emplace_back(Run<TrainingKind>{{sources.test, request}});
    }
    return {models_->ticked(sources.training), [runs](const Study&) { return runs; }};
}

void QueueDialog::submit() {
    using MakePlan = RunPlan (QueueDialog::*)() const;
    constexpr MakePlan plans[] = {&QueueDialog::attacksPlan, &QueueDialog::corruptionsPlan,
                                  &QueueDialog::noisesPlan, &QueueDialog::strategiesPlan};
    try {
        const MakePlan makePlan = plans[tabs_->currentIndex()];
        work_.queue.add((this->*makePlan)(), hasShownGuesses_);
        summary_->setText("Opening and checking the models…");
        setExcuse(start_, "The models are being opened.");
    } catch (const InputError& error) {
        summary_->setText(qt(error.what()));
    }
}

} // namespace jostle
