#include "support/toy_sites.h"

#include "io/files.h"
#include "io/text.h"
#include "support/toy_training.h"

namespace jostle::testing {
namespace {

std::string partOfSite(const Scratch& scratch, const std::string& set, const std::string& site) {
    std::string table = "file,bright,side,client\n";
    for (const std::string& row : split(readFile(scratch.path(set + "/labels.csv")), '\n'))
        if (row.ends_with(site))
            table += row + '\n';
    return scratch.write(fmt::format("{}/{}.csv", set, site), table);
}

} // namespace

ToySites::ToySites(const Scratch& scratch, const std::string& name)
    : request{.study = {.model = twoHeadLearner(scratch)},
              .training = {.training = {{"lr", 0.2}, {"batch", 0}, {"epochs", 2}}, .federated = true},
              .sites = {"east", "north", "west"},
              .experimentPath = scratch.path(name + "/run.jostle")},
      folder_(scratch.path(name + "/scratch")) {
    scratch.write(name + "/scratch/empty", "");
    learnablePictures(scratch, "toy/train", 60);
    learnablePictures(scratch, "toy/test", 30);
    for (const std::string& site : request.sites)
        sites[site] = {site,
                       {.data = {partOfSite(scratch, "toy/train", site)}, .threads = 1},
                       partOfSite(scratch, "toy/test", site)};
}

TrainingResult ToySites::run(double rounds) {
    request.training.federation["rounds"] = rounds;
    const auto exchange = [this](const std::vector<std::string>& asked, const std::string& order) {
        std::map<std::string, SiteReply> replies;
        for (const std::string& name : asked) {
            if (!sites.contains(name))
                continue;
            try {
                replies[name].answer = answerOrder(sites.at(name), order, folder_, {}).answer;
                onAnswer(name, replies[name].answer);
            } catch (const InputError& error) {
                replies[name].failure = error.what();
            }
        }
        return replies;
    };
    return coordinate({request, folder_, {}},
                      {exchange, [this](const std::string& line) { log.push_back(line); }}, {});
}

} // namespace jostle::testing
