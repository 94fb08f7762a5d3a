#include "core/limits.h"
#include "formats/consumption.h"
#include "formats/tensorflow/ends.h"
#include "formats/tensorflow/operations.h"
#include "formats/tensorflow/signatures.h"
#include "formats/tensorflow/switches.h"
#include "formats/tensorflow/tensor_lists.h"
#include "io/text.h"

#include <algorithm>
#include <regex>
#include <utility>

namespace jostle::tensorflow {
namespace {

/// What became of a node. A failure counts only if the scores need the node, and a training graph has many
/// nodes that they don't.
struct Outcome {
    std::vector<std::string> values; ///< An empty one is not computed.
    bool isDead = false;             ///< It lies on a branch that is not taken.
    bool isRandom = false;
    std::string failure;
    std::set<std::string> unknownOps;
    std::optional<size_t> liveOutput; ///< A Switch passes its input to this output alone.

    /// Each output of a call or a loop has an outcome of its own, since the scores may need only some of
    /// them.
    std::vector<Outcome> results;

    bool failed() const { return !failure.empty() || !unknownOps.empty(); }
};

/// Emits the nodes that an output needs, as they are at inference.
class Evaluator {
public:
    Evaluator(NodeTable& nodes, const ValueFinder& finder, formats::Emitter& emitter, Switches& switches,
              const std::string& input, const std::string& value)
        : nodes_(nodes), finder_(finder), emit_(emitter), switches_(switches) {
        const Port port(input);
        outcomes_[port.node].values.resize(port.index + 1);
        outcomes_[port.node].values.back() = value;
    }

    bool isOnlyForTraining(const std::string& output) const { return outcomeAt(output).isDead; }

    bool succeeds(const std::string& output) {
        evaluate(Port(output).node);
        return !outcomeAt(output).values.empty();
    }

    std::string valueOf(const std::string& output) {
        const Port port(output);
        evaluate(port.node);
        const Outcome outcome = outcomeAt(output);
        if (!outcome.unknownOps.empty())
            refuse("It uses ops that Jostle doesn't support: {}.",
                   join({outcome.unknownOps.begin(), outcome.unknownOps.end()}));
        if (outcome.failed())
            throw InputError(outcome.failure);
        if (outcome.isRandom || outcome.isDead)
            refuse("\"{}\" is random, or is only computed in training.", output);
        return outcome.values.front();
    }

private:
    /// Evaluates a node and all that it needs. It doesn't recurse, since graphs are thousands of nodes deep.
    void evaluate(const std::string& target) {
        std::vector<std::string> stack{target};
        std::set<std::string> open;
        while (!stack.empty()) {
            const std::string name = stack.back();
            const NodeDef* node = nodes_.find(name);
            if (node == nullptr)
                outcomes_[name].failure = fmt::format("It has no node \"{}\".", name);
            if (outcomes_.contains(name)) {
                stack.pop_back();
                continue;
            }
            open.insert(name);
            std::vector<std::string> needed(node->input().begin(), node->input().end());
            if (calls_.contains(name))
                needed = calls_.at(name);
            const size_t depth = stack.size();
            for (const std::string& input : needed)
                if (const std::string other = Port(input).node;
                    !outcomes_.contains(other) && !open.contains(other))
                    stack.push_back(other);
            if (stack.size() > depth)
                continue;
            try {
                if (std::optional<Outcome> outcome = outcomeOf(*node))
                    outcomes_[name] = std::move(*outcome);
            } catch (const InputError& error) {
                outcomes_[name].failure =
                    fmt::format("Its {} node \"{}\" can't be used. {}", node->op(), name, error.what());
            } catch (const std::out_of_range&) {
                outcomes_[name].failure = fmt::format(
                    "Its {} node \"{}\" lacks an input, or has one of the wrong shape.", node->op(), name);
            }
        }
    }

    /// The outcome of the node that `input` names, with only the named output among its values.
    Outcome outcomeAt(const std::string& input) const {
        const Port port(input);
        if (!outcomes_.contains(port.node))
            return {.failure = fmt::format("It has a loop at \"{}\".", port.node)};
        if (const std::vector<Outcome>& results = outcomes_.at(port.node).results;
            port.index < results.size())
            return results[port.index];
        Outcome outcome = outcomes_.at(port.node);
        const std::optional<size_t> live = outcome.liveOutput;
        outcome.liveOutput.reset();
        if (live && !port.isControl)
            return port.index == *live ? outcome : Outcome{.isDead = true};
        if (port.isControl || outcome.isDead || outcome.isRandom || outcome.failed())
            return outcome;
        if (port.index >= outcome.values.size() || outcome.values[port.index].empty())
            return {.failure = fmt::format("It needs \"{}\", an output that Jostle doesn't compute.", input)};
        return {{outcome.values[port.index]}};
    }

    std::optional<Outcome> source(const NodeDef& node) {
        const std::string& op = node.op();
        if (op.starts_with("Random") || op.starts_with("StatelessRandom") || op == "TruncatedNormal")
            return Outcome{.isRandom = true};
        if (op == "Placeholder")
            return Outcome{
                .failure = fmt::format(
                    "Its scores need the placeholder \"{}\" as well as the input. Choose other ends "
                    "(--input-node, --output-node).",
                    node.name())};
        if (op != "Const" && op != "Variable" && op != "VariableV2" && op != "VarHandleOp")
            return std::nullopt;
        // All rounds of a loop share the constants of its body.
        static const std::regex laterRound("/body [1-9][0-9]*/");
        if (const std::string first = std::regex_replace(node.name(), laterRound, "/body 0/");
            outcomes_.contains(first) && !loops_.empty())
            return outcomes_.at(first);
        std::optional<Stored> stored = finder_ ? finder_(node.name()) : std::nullopt;
        if (!stored && op != "Const")
            refuse("{}", finder_ ? "The checkpoint has no value for it."
                                 : "The graph is not frozen. Open its checkpoint instead.");
        if (!stored)
            stored = storedOf(attribute(node, "value").tensor());
        const auto* tensor = std::get_if<TensorPtr>(&*stored);
        return Outcome{{tensor != nullptr ? emit_.weight(node.name(), *tensor)
                                          : emit_.constant(std::get<formats::Constant>(*stored))}};
    }

    bool isTrue(const Outcome& condition) {
        if (condition.values.empty())
            refuse("Its condition isn't fixed. {}", condition.failure);
        return emit_.fixed(condition.values.front()).values.at(0) != 0;
    }

    Outcome setSwitch(const NodeDef& placeholder, const std::vector<Outcome>& inputs) {
        std::optional<bool> stored;
        if (!inputs.empty() && !inputs.front().values.empty())
            stored = isTrue(inputs.front());
        const bool value = switches_.valueOf(placeholder.name(), stored);
        return {{emit_.constant({{}, {value ? 1.0 : 0.0}, true})}};
    }

    /// TensorFlow spells dropout as x · scale, or x / keep, times or selected by a random mask.
    Outcome withoutDropout(const std::string& scaled) {
        const NodeDef* node = nodes_.find(Port(scaled).node);
        if (node == nullptr || (node->op() != "RealDiv" && node->op() != "Div" && node->op() != "Mul") ||
            node->input_size() < 2)
            return {.failure = fmt::format("\"{}\" is mixed with random values, and that is no dropout. Save "
                                           "the model without its random layers.",
                                           scaled)};
        Outcome kept = outcomeAt(node->input(0));
        if (const Outcome factor = outcomeAt(node->input(1));
            !kept.values.empty() && !factor.values.empty()) {
            const double number = emit_.fixed(factor.values.front()).values.at(0);
            kept.values = {last_.map(kept.values.front(), [&](const std::string& value) {
                return emit_.dropout(value, 1 - (node->op() == "Mul" ? 1 / number : number));
            })};
        }
        return kept;
    }

    /// Evaluates a call of a function. It returns nothing while the function's nodes have still to be
    /// evaluated.
    std::optional<Outcome> call(const NodeDef& node, const std::vector<std::string>& names,
                                const std::vector<Outcome>& inputs) {
        if (!calls_.contains(node.name())) {
            const bool branches = node.op().ends_with("If");
            std::string which = "f";
            if (branches && inputs.at(0).failed())
                return inputs[0];
            if (branches)
                which = isTrue(inputs.at(0)) ? "then_branch" : "else_branch";
            calls_[node.name()] = nodes_.expand(node.name(), attribute(node, which).func().name(),
                                                {names.begin() + (branches ? 1 : 0), names.end()});
            return std::nullopt;
        }
        return resultsOf(calls_.at(node.name()));
    }

    Outcome resultsOf(const std::vector<std::string>& outputs) const {
        Outcome all;
        for (const std::string& output : outputs)
            all.results.push_back(outcomeAt(output));
        return all;
    }

    /// Unrolls a loop, whose condition must be fixed. Like `call`, it returns nothing while it has added
    /// nodes that have still to be evaluated. Those are the condition and the body in turn.
    std::optional<Outcome> unroll(const NodeDef& node, const std::vector<std::string>& names) {
        Loop& loop = loops_.try_emplace(node.name(), Loop{.variables = names}).first->second;
        std::vector<std::string>& awaited = calls_[node.name()];
        if (loop.awaitsCondition) {
            Outcome condition = outcomeAt(awaited.at(0));
            if (condition.failed())
                return condition;
            if (!isTrue(condition))
                return resultsOf(loop.variables);
        }
        if (++loopTurns_ > limits::graphNodes)
            refuse("It repeats without end.");
        const std::string function = loop.awaitsCondition ? "body" : "cond";
        awaited = nodes_.expand(fmt::format("{}/{} {}", node.name(), function, loop.round),
                                attribute(node, function).func().name(), loop.variables);
        if (loop.awaitsCondition) {
            loop.variables = awaited;
            ++loop.round;
        }
        loop.awaitsCondition = !loop.awaitsCondition;
        return std::nullopt;
    }

    std::optional<Outcome> outcomeOf(const NodeDef& node) {
        const std::string& op = node.op();
        const std::vector<std::string> names = dataInputs(node);
        std::vector<Outcome> inputs;
        inputs.reserve(names.size());
        for (const std::string& name : names)
            inputs.push_back(outcomeAt(name));
        if (op == "Merge") {
            const auto live = std::ranges::find(inputs, false, &Outcome::isDead);
            return live == inputs.end() ? Outcome{.isDead = true} : *live;
        }
        if (std::any_of(node.input().begin(), node.input().end(),
                        [&](const std::string& input) { return outcomeAt(input).isDead; }))
            return Outcome{.isDead = true};
        emit_.enter(node.name());
        if (op.starts_with("Placeholder") && attribute(node, "dtype").type() == DT_BOOL)
            return setSwitch(node, inputs);
        if (std::optional<Outcome> outcome = source(node))
            return outcome;
        if (op == "PlaceholderWithDefault")
            return inputs.at(0);
        if (op == "If" || op == "StatelessIf" || op.ends_with("PartitionedCall"))
            return call(node, names, inputs);
        if (op == "While" || op == "StatelessWhile")
            return unroll(node, names);
        if (op == "Switch" || op == "RefSwitch") {
            Outcome passed = inputs.at(0);
            passed.liveOutput = isTrue(inputs.at(1)) ? 1 : 0;
            return passed;
        }
        return combine(node, names, inputs);
    }

    Outcome combine(const NodeDef& node, const std::vector<std::string>& names,
                    const std::vector<Outcome>& inputs) {
        const std::string& op = node.op();
        if (const auto random = std::ranges::find(inputs, true, &Outcome::isRandom); random != inputs.end()) {
            const size_t other = random == inputs.begin() ? 1 : 0;
            // A mask is made with plain arithmetic on scalars, of which a product is no dropout yet.
            const bool masks =
                op.starts_with("Select") || (op == "Mul" && (inputs.at(other).values.size() != 1 ||
                                                             emit_.varies(inputs[other].values.front())));
            return masks ? withoutDropout(names.at(other)) : Outcome{.isRandom = true};
        }
        Outcome outcome;
        Operation operation{emit_, last_, node, {}};
        for (const Outcome& input : inputs) {
            if (outcome.failure.empty())
                outcome.failure = input.failure;
            outcome.unknownOps.insert(input.unknownOps.begin(), input.unknownOps.end());
            operation.inputs.push_back(input.values.empty() ? "" : input.values.front());
        }
        const Translation translation = translationOf(op);
        if (translation == nullptr && !TensorLists::handles(op))
            outcome.unknownOps.insert(op);
        if (outcome.failed())
            return outcome;
        requireConsumed(node);
        if (formats::isListed(op, "Add AddV2 Sub Mul"))
            replaceFills(operation.inputs);
        outcome.values =
            translation != nullptr ? translation(operation) : std::vector{lists_.apply(operation)};
        if (formats::isListed(op, "Fill ZerosLike OnesLike"))
            fills_.insert(outcome.values.front());
        return outcome;
    }

    /// A recurrent layer's first state and its idle dropout masks are filled with one number. As tensors they
    /// would be taken for weights, so that number stands in for them where it broadcasts to the same result.
    void replaceFills(std::vector<std::string>& operands) {
        for (size_t side = 0; side < 2; ++side) {
            const std::string& other = operands.at(1 - side);
            if (fills_.contains(operands.at(side)) && emit_.varies(other) &&
                emit_.shape(operands[side]) == emit_.shape(other))
                operands[side] = emit_.scalar(emit_.fixed(operands[side]).values.at(0));
        }
    }

    struct Loop {
        std::vector<std::string> variables;
        size_t round = 0;
        bool awaitsCondition = false;
    };

    NodeTable& nodes_;
    const ValueFinder& finder_;
    formats::Emitter& emit_;
    Switches& switches_;
    formats::ChannelsLast last_{emit_};
    std::map<std::string, Outcome> outcomes_;

    std::map<std::string, std::vector<std::string>> calls_; ///< The results of expanded functions.
    std::map<std::string, Loop> loops_;
    size_t loopTurns_ = 0;
    TensorLists lists_;
    std::set<std::string> fills_;
};

bool onlyPassesOn(const NodeDef& node) {
    static const std::set<std::string> ops = {"Identity",    "Switch",  "Merge",   "If",
                                              "StatelessIf", "Reshape", "Squeeze", "Cast"};
    return ops.contains(node.op());
}

std::string withoutPortZero(const std::string& name) {
    return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

Assumption guessedInput(const NodeTable& nodes, const std::string& input) {
    std::vector<std::string> others = possibleInputs(nodes);
    std::erase(others, input);
    return {.name = "input-node",
            .value = input,
            .evidence = "Of the nodes that can be fed, it leads to the most layers.",
            .alternatives = others,
            .flag = "input-node"};
}

Assumption guessedOutputs(const std::vector<std::string>& outputs, std::vector<std::string> others) {
    std::erase_if(others, [&](const std::string& name) { return std::ranges::count(outputs, name) > 0; });
    return {.name = "output-node",
            .value = join(outputs, ","),
            .evidence = "The graph doesn't name its scores, so each final layer is taken as a head.",
            .alternatives = others,
            .flag = "output-node"};
}

ModelFile lowerWith(Switches& switches, const GraphDef& graph, const ValueFinder& values,
                    const ReadOptions& options, const std::vector<StatedOutput>& stated) {
    NodeTable nodes(graph);
    const std::string input = options.input.empty() ? guessInput(nodes) : withoutPortZero(options.input);
    if (nodes.find(Port(input).node) == nullptr)
        refuse("It has no node \"{}\". Its input seems to be \"{}\".", input, guessInput(nodes));
    const int type = attribute(*nodes.find(Port(input).node), "dtype").type();
    ModelFile model{.takesBytes = type == DT_UINT8 || type == DT_INT8,
                    .takesSignedBytes = type == DT_INT8,
                    .fromTensorFlow = true,
                    .hasChoosableEnds = true};
    formats::Emitter emitter(input,
                             formats::fixedChannelsLast(shapeOfInput(nodes, input), options.size, model));
    Evaluator evaluator(nodes, values, emitter, switches, input, input);

    std::vector<std::pair<std::string, std::string>> outputs;
    outputs.reserve(options.outputs.size());
    for (const std::string& name : options.outputs)
        outputs.emplace_back(withoutPortZero(name), evaluator.valueOf(name));
    if (options.outputs.empty())
        for (const auto& [name, node] : stated)
            outputs.emplace_back(withoutPortZero(name), evaluator.valueOf(node));
    const bool guessed = outputs.empty();
    std::vector<std::string> candidates;
    for (const std::vector<Tower>& towers :
         guessed ? guessOutputs(nodes, input) : std::vector<std::vector<Tower>>()) {
        const auto usable = std::ranges::find_if(
            towers, [&](const Tower& tower) { return evaluator.succeeds(tower.front()); });
        const Tower& ranked = usable == towers.end() ? towers.front() : *usable;
        // If no node is shaped like scores, the likeliest one stays, and is refused later for its shape.
        const auto scores = std::ranges::find_if(ranked, [&](const std::string& name) {
            if (!evaluator.succeeds(name))
                return !evaluator.isOnlyForTraining(name);
            const Shape shape = emitter.shape(evaluator.valueOf(name));
            return shape.size() > 1 && std::count_if(shape.begin() + 1, shape.end(),
                                                     [](int64_t extent) { return extent > 1; }) <= 1;
        });
        std::string name = scores == ranked.end() ? ranked.front() : *scores;
        // A loss passes the scores through nodes that change nothing, and whose names say nothing.
        for (const std::string likeliest = evaluator.valueOf(name); const std::string& other : ranked)
            if (!onlyPassesOn(*nodes.find(other)) && evaluator.succeeds(other) &&
                emitter.areSame(evaluator.valueOf(other), likeliest))
                name = other;
        for (const std::string& other : ranked)
            if (!onlyPassesOn(*nodes.find(other)) && evaluator.succeeds(other))
                candidates.push_back(other);
        if (const std::string value = evaluator.valueOf(name);
            std::ranges::count(outputs, value, &std::pair<std::string, std::string>::second) == 0)
            outputs.emplace_back(name, value);
    }
    emitter.finish(outputs, model);
    model.warnings = switches.warnings();
    if (options.input.empty() && (guessed || possibleInputs(nodes).size() > 1))
        model.assumptions.push_back(guessedInput(nodes, input));
    if (guessed) {
        std::vector<std::string> names;
        names.reserve(outputs.size());
        for (const auto& [name, value] : outputs)
            names.push_back(name);
        model.assumptions.push_back(guessedOutputs(names, candidates));
        model.warnings.push_back(
            {"ends-guessed",
             fmt::format("The graph is read from \"{}\" to \"{}\". Choose other nodes if that is wrong.",
                         input, join(model.outputNames, "\", \""))});
    }
    return model;
}

} // namespace

ModelFile lower(const GraphDef& graph, const ValueFinder& values, const ReadOptions& options,
                const std::vector<StatedOutput>& stated) {
    Switches byDefault(Switches::Unclear::KeepsItsDefault);
    try {
        return lowerWith(byDefault, graph, values, options, stated);
    } catch (const InputError&) {
        // A default that leads to what only training does, such as a batch's statistics, must mean training.
        if (!byDefault.keptAnUnclearDefault())
            throw;
    }
    Switches forInference(Switches::Unclear::MeansTraining);
    return lowerWith(forInference, graph, values, options, stated);
}

} // namespace jostle::tensorflow
