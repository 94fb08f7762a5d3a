#include "pages/training_form.h"

#include "exports/file_dialogs.h"
#include "figures/theme.h"
#include "io/text.h"

#include "pages/hardening_rows.h"
#include "pages/training_summaries.h"
#include "widgets/controls.h"
#include "widgets/folding_section.h"
#include "widgets/number_box.h"
#include "widgets/settings_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

namespace jostle {
namespace {

const QString longestLabel = "Server momentum";

/// The form has room for plainer words than the command line's.
Setting withPlainChoices(Setting setting) {
    static const std::map<std::string, std::string> words = {{"sgd", "SGD"},
                                                             {"adam", "Adam"},
                                                             {"constant", "Constant"},
                                                             {"cosine", "Cosine decay"},
                                                             {"flip", "Flipped labels"},
                                                             {"negate", "Reversed update"},
                                                             {"noise", "Noisy update"}};
    for (std::string& choice : setting.choices)
        if (words.contains(choice))
            choice = words.at(choice);
    return setting;
}

} // namespace

TrainingForm::TrainingForm(TrainingSetup& setup) : setup_(setup) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    const auto federation = &TrainingRequest::federation;
    column->addWidget(startForm());
    addSettings(federation, {"rounds"}, federated_);
    addSettings(&TrainingRequest::training, {"epochs"}, std::not_fn(federated_));

    startSection("data", "Data", [this] { return dataSummary(setup_.sources()); });
    addData();

    startSection("clients", "Clients", [this] { return clientsSummary(request()); });
    addMode();
    addPartition();
    addSettings(federation, {"min-samples"}, [this] {
        return request().federated && request().partition.kind == Partition::Kind::Dirichlet;
    });
    addSettings(federation, {"clients"},
                [this] { return request().federated && !request().partition.isGiven(); });
    addSettings(federation, {"fraction", "drop-out", "baseline"}, federated_);

    QWidget* faults =
        startSection("faults", "Faults and defences", [this] { return faultsSummary(request()); });
    addSettings(federation, {"faulty", "fault"});
    addSettings(federation, {"fault-scale"},
                [this] { return Federation(request().federation, 0).fault != Federation::Fault::Flip; });
    const auto isPrivate = [this] { return Federation(request().federation, 0).isPrivate(); };
    addSettings(federation, {"clip"}, std::not_fn(isPrivate));
    addSettings(federation, {"update-noise"});

    QWidget* privacy = startSection("privacy", "Privacy", [this] { return privacySummary(request()); });
    addSettings(federation, {"dp-noise", "dp-epsilon"});
    addSettings(federation, {"dp-delta", "clip"}, isPrivate);

    QWidget* server = startSection("server", "The server's rule",
                                   [this] { return qt(strategyNamed(request().strategy).title); });
    addStrategy();
    whenChanged([=, this] {
        faults->setVisible(request().federated);
        privacy->setVisible(request().federated);
        server->setVisible(request().federated);
    });

    startSection("learning", "Learning", [this] { return learningSummary(request()); });
    addLearning();

    startSection("hardening", "Hardening", [this] { return hardeningSummary(request()); });
    addRow({}, new HardeningRows(setup_, longestLabel, form_->verticalSpacing()));
    column->addStretch();
}

void TrainingForm::addLearning() {
    const auto training = &TrainingRequest::training;
    const auto recipe = [this] { return Recipe(request().training, request().federated); };
    addSettings(training, {"reinitialize"});
    addSettings(training, {"epochs"}, federated_);
    addSettings(training, {"batch", "optimizer", "lr"});
    addSettings(training, {"momentum"}, [recipe] { return !recipe().adam; });
    addSettings(training, {"weight-decay", "schedule", "adversarial-eps"});
    addSettings(training, {"adversarial-steps"},
                [this, recipe] { return recipe().attackEps > 0 || request().certified.isOn(); });
    addFrozen();
}

void TrainingForm::edit(const std::function<void(TrainingRequest&)>& change) {
    setup_.change([&](TrainingChoices& choices) { change(choices.request); });
}

void TrainingForm::whenChanged(const std::function<void()>& refresh) {
    connect(&setup_, &TrainingSetup::changed, this, refresh);
    refresh();
}

QWidget* TrainingForm::startForm() {
    auto* rows = new QWidget;
    form_ = new QFormLayout(rows);
    form_->setContentsMargins(4, 2, 6, 8);
    form_->setVerticalSpacing(4);
    return rows;
}

FoldingSection* TrainingForm::startSection(const QString& name, const QString& title,
                                           const std::function<QString()>& summary) {
    auto* section = new FoldingSection(name + "Section", title, startForm());
    layout()->addWidget(section);
    whenChanged([section, summary] { section->setSummary(summary()); });
    return section;
}

void TrainingForm::addRow(const QString& title, QWidget* control, const std::function<bool()>& shown) {
    if (title.isEmpty()) {
        form_->addRow(control);
    } else {
        QLabel* label = labelFor(control, title);
        alignLabel(label, longestLabel);
        control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        if (qobject_cast<QComboBox*>(control) != nullptr)
            ignoreIdleWheel(control);
        form_->addRow(label, control);
    }
    if (shown)
        whenChanged([=, rows = form_] { rows->setRowVisible(control, shown()); });
}

void TrainingForm::addSettings(Values values, const std::vector<std::string>& names,
                               const std::function<bool()>& shown) {
    // Plain and federated training word some settings differently.
    std::array<const std::vector<Setting>*, 2> lists{};
    for (const bool federated : {false, true}) {
        const std::vector<Setting>& all =
            values == &TrainingRequest::training ? trainingSettings(federated) : federationSettings();
        lists[federated ? 1 : 0] = &lists_.emplace_back();
        for (const std::string& name : names)
            lists_.back().push_back(withPlainChoices(*std::ranges::find(all, name, &Setting::name)));
    }
    auto* form = new SettingsForm;
    form->fitInto(longestLabel, form_->verticalSpacing());
    connect(form, &SettingsForm::edited, this, [this, values](const std::string& name, double value) {
        if (name == "reinitialize") {
            setup_.changeApproach([&](TrainingRequest& each) { each.training[name] = value; });
            return;
        }
        edit([&](TrainingRequest& each) {
            SettingValues& chosen = each.*values;
            // One optimiser's rate and momentum are wrong for the other.
            if (name == "optimizer" && value != (chosen.contains(name) ? chosen[name] : 0))
                std::erase_if(chosen, [](const auto& entry) {
                    return entry.first == "lr" || entry.first == "momentum";
                });
            // The noise and ε decide each other, so the one that was set last stands.
            if (name == "dp-noise" || name == "dp-epsilon")
                std::erase_if(chosen, [](const auto& entry) {
                    return entry.first == "dp-noise" || entry.first == "dp-epsilon";
                });
            chosen[name] = value;
        });
    });
    whenChanged([=, this] {
        SettingValues now = values == &TrainingRequest::training
                                ? Recipe(request().training, request().federated).values
                                : Federation(request().federation, 0).values;
        std::erase_if(now, [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
        form->showSettings(*lists[request().federated ? 1 : 0], now);
    });
    addRow({}, form, shown);
}

void TrainingForm::addData() {
    QLabel* start = makeLabel();
    start->setObjectName("trainingStart");
    whenChanged([this, start] {
        start->setText(setup_.start() ? qt("Trains " + modelTitle(setup_.start()->request)) : "");
    });
    addRow({}, start);
    addDataButton("trainingData", "Training data", false);
    addDataButton("testData", "Test data", true);
}

void TrainingForm::addMode() {
    QComboBox* mode = makeCombo("trainingMode", "How to train", [this](const QString& name) {
        setup_.changeApproach([&](TrainingRequest& each) {
            if (std::exchange(each.federated, name == "federated") != each.federated)
                each.training.erase("epochs");
        });
    });
    mode->addItem("Federated", "federated");
    mode->addItem("In one place", "plain");
    whenChanged([this, mode] { selectItem(mode, request().federated ? "federated" : "plain"); });
    addRow("Train", mode);
}

void TrainingForm::addDataButton(const QString& name, const QString& title, bool forTest) {
    auto* button = new QPushButton;
    nameControl(button, name, title);
    auto* menu = new QMenu(button);
    menu->setObjectName(name + "Menu");
    button->setMenu(menu);
    const auto choose = [this, forTest](const std::optional<std::string>& path) {
        setup_.change([&](TrainingChoices& choices) {
            if (forTest)
                choices.testData = path;
            else
                choices.data = path;
        });
    };
    for (const auto& entry : {std::pair("A folder…", QFileDialog::Directory),
                              std::pair("A table or an IDX file…", QFileDialog::ExistingFile)})
        menu->addAction(entry.first, this, [=, this] {
            askToOpen(window(), title, entry.second, {},
                      [choose](const QStringList& paths) { choose(paths.front().toStdString()); });
        });
    menu->addAction("Fashion-MNIST sample", this, [choose] { choose("sample:fashion"); });
    menu->addAction("As the open images suggest", this, [choose] { choose(std::nullopt); });
    if (forTest)
        menu->addAction("None", this, [choose] { choose(""); });
    whenChanged([=, this] {
        const std::vector<std::string>& training = setup_.sources().training.data;
        const std::string trainingPath = training.empty() ? "" : training.front();
        const std::string path = forTest ? setup_.sources().test : trainingPath;
        button->setText(
            fontMetrics()
                .elidedText(nameOfData(path), Qt::ElideMiddle, fontMetrics().horizontalAdvance(longestLabel))
                .replace('&', "&&"));
        button->setToolTip("<p>" + qt(path).toHtmlEscaped());
    });
    addRow(title, button);
}

void TrainingForm::addPartition() {
    using Kind = Partition::Kind;
    QComboBox* kind =
        makeCombo("partition", "How the samples are shared among clients", [this](const QString& number) {
            edit([&](TrainingRequest& each) {
                each.partition = {static_cast<Kind>(number.toInt())};
                if (each.partition.isGiven())
                    each.federation.erase("clients");
            });
        });
    for (const Kind each : {Kind::Iid, Kind::Dirichlet, Kind::Shards, Kind::Column, Kind::Folders})
        kind->addItem(titleOfSplit(each), QString::number(static_cast<int>(each)));
    addRow("Split", kind, federated_);
    const auto when = [this](Kind wanted) {
        return [this, wanted] { return request().federated && request().partition.kind == wanted; };
    };

    auto* alpha = new NumberBox({.defaultValue = 0.5, .minimum = 1e-3, .maximum = 1e6});
    nameControl(alpha, "alpha", "Dirichlet's α");
    alpha->setToolTip("The smaller it is, the fewer classes each client sees.");
    connect(alpha, &NumberBox::valueChanged, this,
            [this](double value) { edit([&](TrainingRequest& each) { each.partition.alpha = value; }); });
    addRow("Evenness α", alpha, when(Kind::Dirichlet));

    auto* shards = new NumberBox({.kind = Setting::Kind::Integer, .minimum = 1, .maximum = 1e6});
    nameControl(shards, "shards", "Shards for each client");
    connect(shards, &NumberBox::valueChanged, this, [this](double value) {
        edit([&](TrainingRequest& each) { each.partition.shards = static_cast<size_t>(value); });
    });
    addRow("Shards each", shards, when(Kind::Shards));

    QComboBox* column =
        makeCombo("clientColumn", "The column that names the clients", [this](const QString& name) {
            edit([&](TrainingRequest& each) { each.partition.column = name.toStdString(); });
        });
    addRow("Column", column, when(Kind::Column));
    whenChanged([=, this] {
        const Partition& partition = request().partition;
        const QSignalBlocker quiet[] = {QSignalBlocker(alpha), QSignalBlocker(shards)};
        kind->setCurrentIndex(static_cast<int>(partition.kind));
        alpha->setValue(partition.alpha);
        shards->setValue(static_cast<double>(partition.shards));
        column->clear();
        for (const std::string& name :
             setup_.opened() ? setup_.opened()->samples.allColumns : std::vector<std::string>())
            column->addItem(qt(name), qt(name));
        column->setCurrentIndex(column->findText(qt(partition.column), Qt::MatchFixedString));
    });
}

void TrainingForm::addStrategy() {
    QComboBox* strategy = makeCombo("strategy", "Strategy", [this](const QString& name) {
        edit([&](TrainingRequest& each) {
            if (std::exchange(each.strategy, name.toStdString()) != each.strategy)
                each.strategySettings.clear();
        });
    });
    for (const Strategy& each : allStrategies()) {
        strategy->addItem(qt(each.title), qt(each.name));
        strategy->setItemData(strategy->count() - 1, qt(each.help), Qt::ToolTipRole);
    }
    addRow("Strategy", strategy);
    QLabel* help = makeLabel();
    help->setWordWrap(true);
    addRow({}, help);
    auto* form = new SettingsForm;
    form->setObjectName("strategySettings");
    form->fitInto(longestLabel, form_->verticalSpacing());
    connect(form, &SettingsForm::edited, this, [this](const std::string& name, double value) {
        edit([&](TrainingRequest& each) { each.strategySettings[name] = value; });
    });
    addRow({}, form);
    whenChanged([=, this, rows = form_] {
        const Strategy& chosen = strategyNamed(request().strategy);
        help->setText(qt(chosen.help));
        selectItem(strategy, qt(chosen.name));
        form->showSettings(chosen.settings,
                           completeSettings(chosen.settings, request().strategySettings, chosen.title));
        rows->setRowVisible(form, !chosen.settings.empty());
    });
}

void TrainingForm::addFrozen() {
    QLineEdit* frozen = makeField("frozen", "Frozen tensors", [this](const QString& text) {
        edit([&](TrainingRequest& each) {
            each.frozen.clear();
            for (const QString& pattern : text.split(',', Qt::SkipEmptyParts))
                each.frozen.push_back(pattern.trimmed().toStdString());
        });
    });
    frozen->setPlaceholderText("none");
    frozen->setToolTip("Names or patterns between commas, such as conv1.*, role:statistic");
    addRow("Frozen tensors", frozen);
    auto* seed = new NumberBox({.kind = Setting::Kind::Integer, .maximum = 1e9});
    nameControl(seed, "trainingSeed", "The seed of the split and the training");
    connect(seed, &NumberBox::valueChanged, this, [this](double value) {
        edit([&](TrainingRequest& each) { each.seed = static_cast<uint64_t>(value); });
    });
    addRow("Seed", seed);
    whenChanged([=, this] {
        if (!frozen->isModified())
            frozen->setText(qt(join(request().frozen)));
        const QSignalBlocker quiet(seed);
        if (!seed->hasFocus())
            seed->setValue(static_cast<double>(request().seed));
    });
}

} // namespace jostle
