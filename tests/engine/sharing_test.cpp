#include "io/files.h"
#include "support/suite.h"
#include "support/support.h"
#include "work/unit_scheduler.h"

#include <atomic>
#include <thread>
#include <utility>

using namespace jostle;
using namespace jostle::testing;

class SharingTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    Ranks alone_;

    struct Outcome {
        std::map<size_t, std::string> results;
        size_t computed = 0;
        size_t planned = 0;
    };

    /// Squares 40 numbers, and stops once `most` are begun.
    Outcome square(const Journalling& journal, int threads, size_t most = 100,
                   const std::string& seed = "0") {
        UnitScheduler scheduler(alone_, threads, {{"settings", seed}}, journal);
        Outcome outcome{.planned = scheduler.plannedWorkers()};
        std::atomic<size_t> begun = 0;
        const auto compute = [&](size_t unit, size_t) {
            if (begun++ >= most)
                throw Stopped();
            return std::to_string(unit * unit);
        };
        const auto take = [&](size_t unit, const std::string& result) { outcome.results[unit] += result; };
        try {
            share({"squares", firstUnits(40), threads, compute, take}, Control().withScheduler(&scheduler));
        } catch (const Stopped&) { // NOLINT(bugprone-empty-catch): the outcome shows how far it came.
        }
        outcome.computed = std::min(begun.load(), most);
        return outcome;
    }

private Q_SLOTS:
    void eachUnitIsComputedOnceHoweverOftenTheJobStops() {
        const auto whole = square({scratch_.path("whole")}, 1).results;
        QVERIFY(whole.size() == 40 && whole.at(7) == "49");
        for (size_t seed = 1; seed <= 12; ++seed) {
            const Journalling journal{scratch_.path("stopped" + std::to_string(seed)), true};
            Outcome outcome;
            size_t computed = 0;
            for (size_t run = 0; outcome.results.size() < 40; ++run) {
                outcome = square(journal, 1 + static_cast<int>((seed + run) % 4), seed);
                computed += outcome.computed;
                QCOMPARE(outcome.planned, 1 + seed % 4);
            }
            QVERIFY(outcome.results == whole);
            QCOMPARE(computed, 40U);
        }
    }

    void aJournalCutOrDamagedAnywhereGivesOnlyRightResults() {
        const auto whole = square({scratch_.path("source")}, 1).results;
        const std::string bytes = readFile(scratch_.path("source"));
        size_t left = 40;
        for (size_t length = 0; length < bytes.size(); length += 13) {
            const Outcome cut = square({scratch_.write("cut", bytes.substr(0, length)), true}, 1);
            QVERIFY(cut.results == whole && cut.computed <= std::exchange(left, cut.computed));
            QCOMPARE(square({scratch_.path("cut"), true}, 1).computed, 0U);
            std::string damaged = bytes;
            damaged[std::max<size_t>(length, 17)] ^= 4;
            QVERIFY(square({scratch_.write("damaged", damaged), true}, 1).results == whole);
        }
        QCOMPARE(left, 1U);
    }

    void onlyTheSameExperimentResumesAndOnlyWhenAsked() {
        const std::string path = scratch_.path("mixed");
        square({path}, 2);
        QCOMPARE(square({path, true}, 2, 100, "1").computed, 40U);
        QCOMPARE(square({path, false}, 2).computed, 40U);
        QCOMPARE(square({path, true}, 2).computed, 0U);
    }

    void aFreshResultReplacesAStaleOne() {
        for (const char* result : {"stale", "fresh"})
            Journal(scratch_.path("twice")).add("units", 0, result);
        QCOMPARE(Journal(scratch_.path("twice")).earlier().at("units").at(0), "fresh");
    }

    void anotherPartsEndLeavesBulkyResultsAlone() {
        const Journalling journal{scratch_.path("parts"), true};
        size_t computed = 0;
        const auto slowly = [&](size_t, size_t) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1100)); // Or it wouldn't be worth keeping.
            return std::to_string(++computed);
        };
        for (int run = 0; run < 2; ++run) {
            UnitScheduler(alone_, 1, {{"settings", "first part"}}, journal).finish();
            UnitScheduler scheduler(alone_, 1, {{"settings", "second part"}}, journal);
            scheduler.share({.name = "round",
                             .list = {0},
                             .compute = slowly,
                             .take = [](size_t, const std::string&) {},
                             .bulky = true},
                            {});
        }
        QCOMPARE(computed, 1U);
    }

    void otherFilesAreNeverWrittenOver() {
        VERIFY_REFUSED(Journal(scratch_.write("notes.txt", "my notes")), "not a journal");
        VERIFY_REFUSED(Journal(scratch_.write("newer", "Jostle journal 2\nabc")), "newer version");
        QCOMPARE(readFile(scratch_.path("notes.txt")), "my notes");
        const Journal held(scratch_.path("held"));
        VERIFY_REFUSED(Journal(scratch_.path("held")), "still running");
    }

    void aCacheThatCanNotBeWrittenOnlyWarns() {
        qputenv("XDG_CACHE_HOME", scratch_.write("a file", "").c_str());
        QVERIFY(hasWarning(UnitScheduler(alone_, 1, {}, {}).warnings(), "journal-failed"));
        QCOMPARE(square({}, 2).results.size(), 40U);
    }
};

JOSTLE_SUITE(sharing, SharingTest)
#include "sharing_test.moc"
