#pragma once

#include <QCoreApplication>
#include <QTest>

namespace jostle::testing {

using SuiteMain = int (*)(int count, char** arguments);

/// Lets `PROGRAM name [Qt Test's arguments]` run a suite. Suites share a program to be compiled together.
struct SuiteEntry {
    SuiteEntry(const char* name, SuiteMain run);
};

template <class Suite, class Application = QCoreApplication>
int runSuite(int count, char** arguments) {
    const Application application(count, arguments);
    QCoreApplication::setAttribute(Qt::AA_Use96Dpi);
    Suite suite;
    return QTest::qExec(&suite, count, arguments);
}

} // namespace jostle::testing

/// Takes the suite's name, its class and, if it needs more than QCoreApplication, the application's class.
#define JOSTLE_SUITE(name, ...)                                                                              \
    static const jostle::testing::SuiteEntry name##Entry(#name, jostle::testing::runSuite<__VA_ARGS__>);
