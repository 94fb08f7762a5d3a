#include "sites/messages.h"

#include "core/limits.h"
#include "experiments/training/training_kind.h"
#include "settings/stored_json.h"
#include "work/packing.h"

namespace jostle {

template <class Io>
void storedKeys(Io& io, SiteOrder& order) {
    io("task", Named<SiteOrder::Task>{order.task, {"train", "score"}});
    io("round", order.round);
    io("reading", order.reading);
    io("request", order.request);
}

template <class Io>
void storedKeys(Io& io, LossSum& sum) {
    io("loss", sum.loss);
    io("samples", sum.samples);
}

template <class Io>
void storedKeys(Io& io, ScoreBin& bin) {
    io("score", bin.score);
    io("positives", bin.positives);
    io("negatives", bin.negatives);
    if constexpr (Io::reads)
        io.require(!std::isnan(bin.score), "a score that is a number");
}

template <class Io>
void storedKeys(Io& io, ClassCounts& counts) {
    io("actual", counts.actual);
    io("predicted", counts.predicted);
    io("right", counts.right);
    io("bins", counts.bins);
}

template <class Io>
void storedKeys(Io& io, HeadCounts& counts) {
    io("metrics", counts.metrics);
    io("lone_sigmoid", counts.isLoneSigmoid);
    io("samples", counts.samples);
    io("right", counts.right);
    io("in_top_five", counts.inTopFive);
    io("loss", counts.loss);
    io("error", counts.error);
    io("classes", counts.classes);
    io("confusion", counts.confusion);
    if constexpr (Io::reads)
        io.require(counts.right <= counts.samples, "no more right answers than samples");
}

template <class Io>
void storedKeys(Io& io, SiteAnswer& answer) {
    io("samples", answer.samples);
    io("losses", answer.losses);
    io("counts", answer.counts);
    io("on_training_data", answer.scoredOnTrainingData);
    io("guesses", answer.guesses);
}

namespace {

constexpr std::string_view messageMark = "Jostle federation 1\n";

/// A message is the mark, then its small parts as JSON, and then its one large part.
template <class Message, class Bulk>
std::string encodeMessage(const Message& message, const Bulk& bulk) {
    const std::string text = JsonWriter::jsonOf(message).dump(-1, ' ', false, Json::error_handler_t::replace);
    return std::string(messageMark) + Packer().add(text).add(bulk).release();
}

/// Fills in the small parts, and returns what reads the large one.
template <class Message>
Unpacker decodeMessage(std::string_view bytes, Message& message) {
    if (!bytes.starts_with(messageMark))
        refuse("The message is not of this release of Jostle. Install the same one on the server and the "
               "sites.");
    Unpacker parts(bytes.substr(messageMark.size()));
    const auto limitDepth = [](int depth, Json::parse_event_t, const Json&) {
        if (std::cmp_greater(depth, limits::jsonNesting))
            refuse("The message is damaged.");
        return true;
    };
    const Json json = Json::parse(parts.takeText(), limitDepth, false);
    if (!json.is_object())
        refuse("The message is damaged.");
    JsonReader::read(json, message, "message");
    return parts;
}

} // namespace

void takeModelReading(const StudyRequest& from, StudyRequest& to) {
    to.head = from.head;
    to.loneLogit = from.loneLogit;
    to.activation = from.activation;
    to.inputSize = from.inputSize;
    to.inputLayout = from.inputLayout;
    to.resize = from.resize;
    to.cropFraction = from.cropFraction;
    to.interpolation = from.interpolation;
}

std::string encodeOrder(const SiteOrder& order) {
    return encodeMessage(order, order.model);
}

std::string encodeAnswer(const SiteAnswer& answer) {
    return encodeMessage(answer, answer.values);
}

SiteOrder decodeOrder(std::string_view bytes) {
    SiteOrder order;
    order.model = decodeMessage(bytes, order).takeText();
    return order;
}

SiteAnswer decodeAnswer(std::string_view bytes) {
    SiteAnswer answer;
    answer.values = decodeMessage(bytes, answer).takeList<float>();
    return answer;
}

} // namespace jostle
