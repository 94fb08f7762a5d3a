#include "pages/training_summaries.h"

#include "figures/theme.h"
#include "io/files.h"
#include "io/text.h"

#include <QStringList>

namespace jostle {

QString nameOfData(const std::string& path) {
    if (path.empty())
        return "None";
    return isSampleName(path) ? "Fashion-MNIST" : qt(fileName(path));
}

QString titleOfSplit(Partition::Kind kind) {
    constexpr const char* titles[] = {"Even (IID)", "Dirichlet", "Shards", "By a column", "A folder each"};
    return titles[static_cast<size_t>(kind)];
}

QString dataSummary(const TrainingSources& sources) {
    if (sources.training.data.empty())
        return "None yet";
    const QString training = nameOfData(sources.training.data.front());
    if (sources.test.empty())
        return training + " · no test data";
    const QString test = nameOfData(sources.test);
    return test == training ? training + ", with its test set" : training + " · tested on " + test;
}

QString clientsSummary(const TrainingRequest& request) {
    if (!request.federated)
        return "None: it trains in one place";
    const Federation federation(request.federation, 0);
    QStringList parts;
    if (!request.partition.isGiven())
        parts << qt(counted(federation.clients, "client"));
    parts << titleOfSplit(request.partition.kind);
    if (const double share = federation.values.at("fraction"); share < 1)
        parts << formatShare(share) + " in a round";
    if (const double chance = federation.values.at("drop-out"); chance > 0)
        parts << formatShare(chance) + " drop out";
    if (federation.baseline)
        parts << "baseline";
    return parts.join(" · ");
}

QString faultsSummary(const TrainingRequest& request) {
    constexpr const char* deeds[] = {" flip their labels", " reverse their updates", " send noisy updates"};
    const Federation federation(request.federation, 0);
    const double faulty = federation.values.at("faulty");
    QStringList parts{faulty > 0 ? formatShare(faulty) + deeds[static_cast<size_t>(federation.fault)]
                                 : "No faulty clients"};
    if (federation.values.at("clip") > 0)
        parts << "clipping";
    if (federation.values.at("update-noise") > 0)
        parts << "update noise";
    return parts.join(" · ");
}

QString privacySummary(const TrainingRequest& request) {
    const Federation federation(request.federation, 0);
    const SettingValues& values = federation.values;
    if (!federation.isPrivate())
        return "None";
    const std::string chosen = values.at("dp-epsilon") > 0 ? fmt::format("ε = {:g}", values.at("dp-epsilon"))
                                                           : fmt::format("Noise {:g}", values.at("dp-noise"));
    return qt(fmt::format("{} · δ = {:g}", chosen, values.at("dp-delta")));
}

QString learningSummary(const TrainingRequest& request) {
    const Recipe recipe(request.training, request.federated);
    QStringList parts;
    if (recipe.reinitialize)
        parts << "Fresh weights";
    parts << qt(fmt::format("{} at {:g}", recipe.adam ? "Adam" : "SGD", recipe.rate));
    if (recipe.attackEps > 0)
        parts << qt(fmt::format("ε = {:.3g}", recipe.attackEps));
    parts << (recipe.batch == 0 ? "full batch" : QString("batch %1").arg(recipe.batch));
    return parts.join(" · ");
}

QString hardeningSummary(const TrainingRequest& request) {
    QStringList parts;
    if (request.weightNoise.isOn())
        parts << qt(request.weightNoise.title());
    if (!request.augment.empty())
        parts << qt(joinSome(request.augment));
    if (request.certified.isOn())
        parts << qt(fmt::format("certified at ε = {:.3g}", request.certified.eps));
    return parts.isEmpty() ? "None" : parts.join(" · ");
}

QString headsSummary(const TrainingJob& job) {
    QStringList parts;
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        const std::string& column = job.study().samples.labelColumns[head];
        QString part = qt(task.head.name + ": ");
        part += task.weight == 0 ? "not trained" : qt(nameOf(task.loss)) + " loss";
        if (task.weight > 0 && column != task.head.name)
            part += qt(fmt::format(", on the column \"{}\"", column));
        parts << part;
    }
    return parts.join(" · ");
}

} // namespace jostle
