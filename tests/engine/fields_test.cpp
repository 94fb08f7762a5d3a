#include "io/text.h"
#include "project/command_line.h"
#include "project/project_format.h"
#include "support/suite.h"
#include "support/support.h"

#include <QTest>

#include <set>

using namespace jostle;
using namespace jostle::testing;

/// Whatever a flag sets has to survive both an experiment file and a copied command.
class FieldsTest : public QObject {
    Q_OBJECT

    Study study_ = openStudy({.limit = 4});

    /// Returns values that differ from the flag's default. A new flag whose form says too little is added
    /// here.
    static Words wordsFor(const Field& field, bool federates) {
        static const std::map<std::string, Words> particular{
            {"attack", {"deepfool"}},
            {"norm", {"linf"}},
            {"noise", {"bitflip"}},
            {"steps", {"7"}},
            {"timeout", {"2"}},
            {"draws", {"30"}},
            {"eps", {"3/255"}},
            {"level", {"1e-3"}},
            {"label", {"Bag"}},
            {"bits", {"12"}},
            {"explain-class", {"Coat"}},
            {"target", {"least-likely"}},
            {"index", {"2"}},
            {"tensors", {"conv*", "role:bias"}},
            {"freeze", {"conv1.*"}},
            {"augment", {"flip,fog:3"}},
            {"weight-noise", {"1e-3"}},
            {"loss", {"garment=squared"}},
            {"loss-weight", {"garment=0.5"}},
            {"metrics", {"garment=f1,auc"}},
            {"partition", {"shards:3"}},
            {"strategy", {"fedavgm"}},
            {"optimizer", {"adam"}},
            {"schedule", {"cosine"}},
            {"fault", {"noise"}},
            {"lr", {"0.01"}},
            {"dimensions", {"1"}},
            {"precision", {"fp32"}},
            {"mask", {}},
            {"rule", {"conv*=quantize:4", "fc1.weight=bitflip:1e-3,format=bf16"}},
            {"edit", {"conv1.weight[3,:,1]=0"}},
            {"no-test-data", {}},
            {"input-size", {"8x9"}},
            {"map-label", {"a=Bag", "b="}},
            {"mean", {"0.1,0.2,0.3"}},
            {"std", {"0.5"}},
            {"require", {"clean>=0.5"}},
            {"threads", {}},
            {"cache-mb", {}}};
        if (field.flag == "set")
            return federates ? Words{"strategy.momentum=0.5", "noise.format=fp16"}
                             : Words{"attack.overshoot=0.5", "noise.format=fp16"};
        if (particular.contains(field.flag))
            return particular.at(field.flag);
        if (field.form == Field::Form::Switch)
            return {"on"};
        if (!field.choices.empty())
            return {field.choices.back()};
        if (field.placeholder == "N")
            return {"3"};
        return {field.placeholder == "X" ? "0.25" : "/a name"};
    }

    /// A corruption takes the place of an attack, so a request that has both is set once for each.
    static Words corruptionWordsFor(const Field& field, const Fields& fields) {
        if (field.flag == "corruption")
            return {field.placeholder == "LIST" ? "fog,rotate" : "rotate"};
        const bool takesLists = std::ranges::count(fields, "amount", &Field::flag) == 0;
        if (field.flag == "severity" && !takesLists)
            return {};
        return {field.flag == "worst" ? "on" : "2.5"};
    }

    void setCorruptionFlags(const Fields& fields) const {
        Arguments arguments;
        for (const Field& field : fields)
            if (field.parse && field.heading == corruptionHeading)
                arguments.set(field.flag, corruptionWordsFor(field, fields));
        parseFields(fields, arguments, &study_);
    }

    void setEveryFlag(const Fields& fields) const {
        const bool federates = std::ranges::count(fields, "strategy", &Field::flag) > 0;
        Arguments arguments;
        for (const Field& field : fields)
            if (field.parse && field.heading != corruptionHeading)
                arguments.set(field.flag, wordsFor(field, federates));
        parseFields(fields, arguments, &study_);
    }

    Arguments spelled(const Fields& fields) const {
        Arguments arguments;
        for (const Field& field : fields) {
            if (!field.spell)
                continue;
            Words words = arguments.words(field.flag);
            std::ranges::copy(field.spell(&study_), std::back_inserter(words));
            arguments.set(field.flag, words);
        }
        return arguments;
    }

    static std::vector<Experiment> blankExperiments() {
        std::vector<Experiment> all{{.run = Run<TrainingKind>{{.settings = {.federated = true}}}}};
        forEachKind([&]<class Kind>(Kind) { all.push_back({.run = Run<Kind>()}); });
        return all;
    }

    void verifySurvival(const Experiment& blank, Experiment changed) const {
        const QByteArray name = QByteArray::fromStdString(std::string(blank.command()));
        QVERIFY2(!changed.hasSameRequest(blank), name);

        const Project reopened = decodeProject(encodeProject({.experiments = {changed}})).first;
        QVERIFY2(reopened.experiments.at(0).hasSameRequest(changed), name);

        Experiment typed = blank;
        parseFields(typed.fields(), spelled(changed.fields()), &study_);
        QVERIFY2(typed.hasSameRequest(changed), name);
    }

private Q_SLOTS:
    void everyRequestSurvivesItsFileAndItsFlags() {
        for (const Experiment& blank : blankExperiments()) {
            Experiment changed = blank;
            setEveryFlag(changed.fields());
            verifySurvival(blank, changed);

            Experiment corrupted = blank;
            if (std::ranges::count(corrupted.fields(), corruptionHeading, &Field::heading) == 0)
                continue;
            setCorruptionFlags(corrupted.fields());
            verifySurvival(blank, corrupted);
        }
    }

    void theStudyAndTheViewSurviveTheirFileAndTheirFlags() {
        Project changed;
        setEveryFlag(fieldsOf(changed.study));
        setEveryFlag(fieldsOf(changed.view));
        QVERIFY(changed.study.loneLogit);
        QCOMPARE(changed.view.trials, 3U);

        const Project reopened = decodeProject(encodeProject(changed)).first;
        QVERIFY(reopened.study == changed.study);
        QVERIFY(reopened.view == changed.view);

        Project typed;
        parseFields(fieldsOf(typed.study), spelled(fieldsOf(changed.study)), &study_);
        parseFields(fieldsOf(typed.view), spelled(fieldsOf(changed.view)), &study_);
        QVERIFY(typed.study == changed.study);
        QVERIFY(typed.view == changed.view);
    }

    void everyFlagHasHelpAndOnlySetIsShared() {
        for (Experiment experiment : blankExperiments()) {
            std::set<std::string> flags;
            for (const Field& field : joined({experiment.fields(), fieldsOf(experiment.study)})) {
                if (!field.parse)
                    continue;
                QVERIFY2(!field.help.empty(), field.flag.c_str());
                QVERIFY2(!field.heading.empty(), field.flag.c_str());
                QVERIFY2(flags.insert(field.flag).second || field.flag == "set", field.flag.c_str());
            }
        }
    }

    void aRangeHoldsForTheFlagAndForTheFile() {
        Experiment landscape{.run = Run<LandscapeKind>{{.points = 1003}}};
        VERIFY_REFUSED(landscape.validate(study_), "\"points\" is a whole number from 3 to 1001, not 1003");
        for (const char* word : {"1003", "2", "4.5", "many", "1e300", "-5"})
            VERIFY_REFUSED(fieldWithKey(landscape.fields(), "points").parse({word}, nullptr),
                           "--points takes a whole number from 3 to 1001");
    }

    void aCopiedCommandLeavesOutDefaultsButNotWhatWouldBeSuggested() {
        const Experiment landscape{study_.request, Run<LandscapeKind>{{.tensors = {"-it's*"}}}};
        QCOMPARE(CommandLine::of(landscape, study_).text(),
                 R"(jostle-cli landscape --model sample:fashion --limit 4 --tensors='-it'\''s*' --span 1)");
    }

    void adamKeepsItsOwnDefaultRateInAFile() {
        const Experiment adam{.run = Run<TrainingKind>{{.settings = {.training = {{"optimizer", 1}}}}}};
        const Project reopened = decodeProject(encodeProject({.experiments = {adam}})).first;
        const TrainingRequest& settings = reopened.experiments.at(0).as<TrainingKind>()->request.settings;
        QCOMPARE(Recipe(settings.training, false).rate, 0.001);
    }
};

JOSTLE_SUITE(fields, FieldsTest)

#include "fields_test.moc"
