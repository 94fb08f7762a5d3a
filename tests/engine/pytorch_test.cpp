#include "exports/saved_model.h"
#include "formats/json.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/pickle.h"
#include "project/command_line.h"
#include "study/assumptions.h"
#include "support/suite.h"
#include "support/torch_files.h"
#include "support/toy_files.h"

#include <cmath>
#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

namespace {

StateDict stateOfFile(const std::string& path, const std::string& key = {}) {
    ModelFile notes;
    return readStateDict(path, key, notes);
}

StateDict denseState(const std::vector<float>& kernel, const std::vector<float>& bias) {
    return {{"0.weight", std::make_shared<const Tensor>(Tensor{{2, std::ssize(kernel) / 2}, kernel})},
            {"0.bias", std::make_shared<const Tensor>(Tensor{{2}, bias})}};
}

std::vector<float> scoresOf(const Study& study, const std::vector<float>& input) {
    return Session(study.classifier, {}).predict(input).front();
}

std::vector<float> scoresOnNoise(const StudyRequest& request) {
    const Study study = openStudy(request);
    return scoresOf(study, randomTensor(study.classifier.input().shape, 1).values);
}

} // namespace

/// Writes the program of a model that has one input "x" of three values, and one parameter "w" of 2×3.
class ProgramWriter {
public:
    using Json = formats::Json;

    static Json tensor(const std::string& name) { return {{"as_tensor", {{"name", name}}}}; }

    ProgramWriter& node(const std::string& target, const std::string& output,
                        const std::vector<std::pair<std::string, Json>>& arguments) {
        Json inputs = Json::array();
        for (const auto& [name, value] : arguments)
            inputs.push_back({{"name", name}, {"arg", value}});
        nodes_.push_back({{"target", "torch.ops.aten." + target},
                          {"inputs", inputs},
                          {"outputs", Json::array({tensor(output)})}});
        return *this;
    }

    /// Ends the program with a dense layer on `value`.
    std::string save(const Scratch& scratch, const std::string& value) {
        node("linear.default", "y", {{"input", tensor(value)}, {"weight", tensor("p")}});
        Json program = Json::parse(R"({"schema_version": {"major": 8}, "graph_module": {
            "graph": {"tensor_values": {"x": {"dtype": 7, "sizes": [{"as_expr": {"hint": {"as_int": 4}}}, {"as_int": 3}]}}},
            "signature": {"input_specs": [{"parameter": {"arg": {"name": "p"}, "parameter_name": "w"}},
                                          {"user_input": {"arg": {"as_tensor": {"name": "x"}}}}],
                          "output_specs": [{"user_output": {"arg": {"as_tensor": {"name": "y"}}}}]}}})");
        program["graph_module"]["graph"]["nodes"] = nodes_;
        const std::string weights =
            R"({"config": {"w": {"path_name": "weight_0", "use_pickle": false, "tensor_meta": {
            "dtype": 7, "storage_offset": {"as_int": 0}, "sizes": [{"as_int": 2}, {"as_int": 3}],
            "strides": [{"as_int": 3}, {"as_int": 1}]}}}})";
        return writeZip(scratch, "model.pt2",
                        {{"m/archive_format", "pt2"},
                         {"m/models/model.json", program.dump()},
                         {"m/data/weights/model_weights_config.json", weights},
                         {"m/data/weights/weight_0", bytesOf({1, 2, 3, 4, 5, 6})},
                         {"m/data/constants/model_constants_config.json", R"({"config": {}})"}});
    }

private:
    Json nodes_ = Json::array();
};

class PyTorchTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string resNet_ = fixture("models/timm-resnet");

    /// A dense layer from three values to two, and then the layer `last`.
    std::string sequential(const std::string& last = TorchWriter::module("linear\nIdentity", {})) {
        TorchWriter torch;
        const std::string dense =
            TorchWriter::module("linear\nLinear", {{"in_features", TorchWriter::integer(3)}},
                                {{"weight", torch.tensor({{2, 3}, {1, 2, 3, -4, -5, -6}})},
                                 {"bias", torch.tensor({{2}, {10, 20}})}});
        return torch.saveZip(
            scratch_, "sequential.pt",
            TorchWriter::module("container\nSequential", {}, {}, {{"0", dense}, {"1", last}}));
    }

    std::string saveState(const std::string& name, const StateDict& state, const std::string& prefix = {}) {
        TorchWriter torch;
        return torch.saveZip(scratch_, name, torch.stateDict(state, prefix));
    }

private Q_SLOTS:
    void aPickleIsReadAsData() {
        using namespace std::string_literals;
        // Python's protocol 2 for {"a": [-2, 0.5], "b": b"\xe9", "c": the same list}.
        const std::string bytes =
            "\x80\x02}(U\1a]q\1(J\xfe\xff\xff\xffG?\xe0\0\0\0\0\0\0eU\1bc_codecs\nencode\n"
            "X\2\0\0\0\xc3\xa9X\6\0\0\0latin1\x86RU\1ch\1u.rest"s;
        const pickle::Pickle read(bytes, {"_codecs.encode"});
        QCOMPARE(read.root().find("a")->item(0).asInteger(), -2);
        QCOMPARE(read.root().find("a")->item(1).asReal(), 0.5);
        QCOMPARE(read.root().find("b")->asBytes(), "\xe9");
        QCOMPARE(read.root().find("c"), read.root().find("a"));
        QCOMPARE(read.rest(), "rest");
        VERIFY_REFUSED(pickle::Pickle(bytes, {}), "_codecs.encode");
        for (size_t size = 0; size < bytes.size() - read.rest().size(); ++size)
            VERIFY_REFUSED(pickle::Pickle(std::string_view(bytes).substr(0, size), {"*"}), "cut short");
    }

    void anyOtherFunctionIsRefusedByItsName() {
        const TorchWriter torch;
        const std::string call = "cmy_package.nets\nNet\n)R";
        VERIFY_REFUSED(readModel(torch.saveZip(scratch_, "a.pt", call), {}), "my_package.nets.Net");
        VERIFY_REFUSED(readModel(torch.saveLegacy(scratch_, "a.pt", call), {}), "torch.export.save");
        const std::string byStack = TorchWriter::text("builtins") + TorchWriter::text("print") + "\x93";
        VERIFY_REFUSED(readModel(torch.saveZip(scratch_, "a.pt", byStack), {}), "builtins.print");
        VERIFY_REFUSED(
            readModel(writeZip(scratch_, "a.pt", {{"a/data.pkl", ""}, {"a/constants.pkl", ""}}), {}),
            "TorchScript");
    }

    void tensorsAreViewsOfTheirStorage() {
        const auto read = [&](int64_t offset, const Shape& shape, const Shape& strides) {
            TorchWriter torch;
            const std::string view = torch.view({0, 1, 2, 3, 4, 5, 6}, offset, shape, strides);
            return stateOfFile(torch.saveLegacy(scratch_, "view.pt", TorchWriter::dict({{"w", view}})))
                .at("w")
                ->values;
        };
        QCOMPARE(read(1, {3, 2}, {1, 3}), (std::vector<float>{1, 4, 2, 5, 3, 6}));
        QCOMPARE(read(6, {}, {}), std::vector<float>{6});
        VERIFY_REFUSED(read(2, {3, 2}, {1, 3}), "doesn't fit the file");
        VERIFY_REFUSED(read(3, {2}, {-1}), "doesn't fit the file");
        VERIFY_REFUSED(read(0, {1 << 30}, {0}), "doesn't fit the file");
    }

    void weightsAloneAreRecognisedInEachForm() {
        const StateDict state = stateOfFile(resNet_);
        const std::vector<float> expected = scoresOnNoise({.model = resNet_, .preprocess = "none"});
        TorchWriter torch;
        const std::string checkpoint =
            TorchWriter::dict({{"epoch", TorchWriter::integer(3)},
                               {"optimizer", torch.stateDict(denseState({1, 2}, {3, 4}))},
                               {"net", torch.stateDict(state, "module.model.")}});
        for (const std::string& path :
             {saveState("plain.pth", state), torch.saveZip(scratch_, "zip.ckpt", checkpoint),
              torch.saveLegacy(scratch_, "legacy.bin", checkpoint),
              scratch_.write("bare.safetensors", encodeSafetensors(state))}) {
            QVERIFY(looksLikeModel(path));
            QCOMPARE(scoresOnNoise({.model = path, .inputSize = ImageSize{40, 40}, .preprocess = "none"}),
                     expected);
            const Study study = openStudy({.model = path});
            QCOMPARE(assumed(study, "architecture"), "resnet (evidence)");
            QCOMPARE(assumed(study, "input-size"), "224x224 (convention)");
            QCOMPARE(assumed(study, "weights-key"), "none");
        }
    }

    void aNumberAmongTheTensorsIsSetAside() {
        TorchWriter torch;
        TorchWriter::Entries entries{{"epoch", TorchWriter::integer(3)}};
        for (const auto& [name, tensor] : stateOfFile(resNet_))
            entries.emplace_back(name, torch.tensor(*tensor));
        const std::string path = torch.saveZip(scratch_, "noted.pth", TorchWriter::dict(entries));
        QCOMPARE(openStudy({.model = path}).network().file().ignored, std::vector<std::string>{"epoch"});
    }

    void whatOnlyTrainingNeedsIsSetAside() {
        StateDict state;
        for (const auto& [name, tensor] : stateOfFile(resNet_))
            state["model." + name] = tensor;
        state["n_averaged"] = std::make_shared<const Tensor>(Tensor{{}, {5}});
        state["criterion.weight"] = state.at("model.fc.bias");
        TorchWriter torch;
        const std::string version =
            "ctorch.torch_version\nTorchVersion\n" + TorchWriter::text("2.9.0") + "\x85\x81";
        const std::string path =
            torch.saveZip(scratch_, "run.ckpt",
                          TorchWriter::dict({{"version", version}, {"state_dict", torch.stateDict(state)}}));
        QCOMPARE(openStudy({.model = path}).network().file().ignored,
                 (std::vector<std::string>{"criterion.weight", "n_averaged"}));
        state["criterion.weight"] = state.at("model.fc.weight");
        VERIFY_REFUSED(readModel(saveState("head.pth", state), {}), "weights only");
    }

    void whatTheShapesHideCanBeStated() {
        const std::string vit = fixture("models/transformers-vit");
        StudyRequest request{.model = saveState("vit.pth", stateOfFile(vit)), .preprocess = "none"};
        const std::vector<float> expected = scoresOnNoise({.model = vit, .preprocess = "none"});
        QVERIFY(scoresOnNoise(request) != expected);
        const Study guessed = openStudy(request);
        VERIFY_REFUSED(refuseGuesses(guessed.assumptions), "--architecture, or choose from: vit-heads-2,");
        request.architecture = "vit-heads-2";
        QCOMPARE(scoresOnNoise(request), expected);
        QCOMPARE(assumed(openStudy(request, {}, &guessed), "architecture"), "vit-heads-2 (user)");
        request.architecture = "resnet";
        VERIFY_REFUSED(openStudy(request), "They fit: vit-heads-1");
    }

    void aVariantWithTheSameTensorsIsWarnedOfOrRefused() {
        const StateDict state = stateOfFile(resNet_);
        StudyRequest request{.model = saveState("blurred.pth", state), .inputSize = ImageSize{40, 40}};
        const Study guessed = openStudy(request);
        VERIFY_CONTAINS(warningText(guessed.warnings, "architecture-guessed"), "layers without weights");
        VERIFY_REFUSED(refuseGuesses(guessed.assumptions), "The architecture \"resnet\" is unconfirmed");
        request.architecture = "resnet";
        QVERIFY(!hasWarning(openStudy(request).warnings, "architecture-guessed"));

        for (const std::string name : {"resnetblur18", "resnetaa50d", "efficientnet_blur_b0"}) {
            scratch_.write("variant/config.json", formats::Json{{"architecture", name}}.dump());
            for (const std::string& path :
                 {scratch_.write("variant/model.safetensors", encodeSafetensors(state)),
                  saveState("variant/pytorch_model.bin", state)})
                VERIFY_REFUSED(readModel(path, {}), (name + ", is not one that Jostle builds").c_str());
        }
    }

    void anUnknownForwardPassIsNeverGuessed() {
        QVERIFY_THROWS_EXCEPTION(WeightsOnly,
                                 readModel(saveState("mlp.pth", denseState({1, 2}, {3, 4})), {}));
        StateDict state = stateOfFile(resNet_);
        state["layer1.0.se.fc1.weight"] = state.at("fc.weight");
        VERIFY_REFUSED(readModel(saveState("variant.pth", state), {}),
                       "no place for the tensors layer1.0.se.fc1.weight");
    }

    void aSequentialOpensAsItIs() {
        const Study study =
            openStudy({.model = sequential(TorchWriter::module(
                           "activation\nLeakyReLU", {{"negative_slope", TorchWriter::integer(2)}}))});
        QCOMPARE(scoresOf(study, {1, 2, 3}), (std::vector<float>{24, -24}));
        VERIFY_REFUSED(readModel(sequential(TorchWriter::module("rnn\nLSTM", {})), {}), "the layer LSTM");
        VERIFY_REFUSED(readModel(sequential(TorchWriter::module("activation\nReLU", {{"gain", "\x88"}})), {}),
                       "\"gain\"");
        const std::string hooks = TorchWriter::dict({{"first", "N"}});
        VERIFY_REFUSED(
            readModel(sequential(TorchWriter::module("activation\nReLU", {{"_forward_hooks", hooks}})), {}),
            "has a hook");
    }

    void anExportedProgramRuns() {
        const auto tensor = ProgramWriter::tensor;
        ProgramWriter program;
        program.node("mul.Tensor", "a", {{"self", tensor("x")}, {"other", {{"as_int", 2}}}})
            .node("alias.default", "b", {{"self", tensor("a")}})
            .node("relu_.default", "c", {{"self", tensor("b")}});
        const Study study = openStudy({.model = ProgramWriter(program).save(scratch_, "c")});
        QCOMPARE(scoresOf(study, {1, -2, 3}), (std::vector<float>{20, 44}));
        // The ReLU has changed "a" too, which the graph doesn't say.
        VERIFY_REFUSED(readModel(program.save(scratch_, "a"), {}), "changing it in place");

        const auto refusal = [&](const std::string& target, const std::string& name,
                                 const formats::Json& value) {
            ProgramWriter other;
            other.node(target, "a", {{"self", tensor("x")}, {"p", {{"as_float", 0.5}}}, {name, value}});
            return refusalOf([&] { readModel(other.save(scratch_, "a"), {}); });
        };
        VERIFY_CONTAINS(refusal("sort.default", "dim", {{"as_int", 1}}), "doesn't support: sort");
        VERIFY_CONTAINS(refusal("dropout.default", "train", {{"as_bool", true}}), "model.eval()");
        VERIFY_CONTAINS(refusal("dropout.default", "novel", {{"as_int", 1}}), "\"novel\"");
    }

    void elementsArePickedAndMasked() {
        using formats::Json;
        const auto tensor = ProgramWriter::tensor;
        // The dense layer after each of these gives a + 2b + 3c.
        const auto firstScore = [&](const std::string& target,
                                    std::vector<std::pair<std::string, Json>> arguments) {
            ProgramWriter program;
            program.node("arange.default", "places", {{"end", {{"as_int", 3}}}})
                .node("eq.Scalar", "middle", {{"self", tensor("places")}, {"other", {{"as_int", 1}}}})
                .node("floor_divide.default", "halves",
                      {{"self", tensor("places")}, {"other", {{"as_int", -2}}}})
                .node("neg.default", "negative", {{"self", tensor("x")}});
            arguments.emplace_back("self", tensor("x"));
            const Study study =
                openStudy({.model = program.node(target, "a", arguments).save(scratch_, "a")});
            return scoresOf(study, {1, 10, 100}).front();
        };
        const Json lastAxis{{"as_ints", std::vector{1}}};
        QCOMPARE(firstScore("flip.default", {{"dims", lastAxis}}), 123);
        QCOMPARE(firstScore("roll.default", {{"shifts", lastAxis}, {"dims", lastAxis}}), 132);
        const Json indices = Json::array({{{"as_none", true}}, tensor("halves")});
        QCOMPARE(firstScore("index.Tensor", {{"indices", {{"as_optional_tensors", indices}}}}), 501);
        QCOMPARE(firstScore("masked_fill.Scalar", {{"mask", tensor("middle")}, {"value", {{"as_int", 2}}}}),
                 305);
        QCOMPARE(firstScore("where.self", {{"condition", tensor("middle")}, {"other", tensor("negative")}}),
                 -281);
        QCOMPARE(firstScore("clamp.default", {{"min", {{"as_int", 2}}}, {"max", {{"as_float", "Infinity"}}}}),
                 322);
    }

    void writingToASliceChangesItsTensor() {
        const auto tensor = ProgramWriter::tensor;
        ProgramWriter program;
        program
            .node("new_zeros.default", "mask",
                  {{"self", tensor("x")}, {"size", {{"as_ints", std::vector{3}}}}})
            .node("slice.Tensor", "tail", {{"self", tensor("mask")}, {"start", {{"as_int", 1}}}})
            .node("select.int", "last", {{"self", tensor("tail")}, {"index", {{"as_int", -1}}}})
            .node("fill_.Scalar", "filled", {{"self", tensor("last")}, {"value", {{"as_int", 100}}}})
            .node("add.Tensor", "a", {{"self", tensor("x")}, {"other", tensor("mask")}});
        QCOMPARE(scoresOf(openStudy({.model = program.save(scratch_, "a")}), {1, 0, 0}),
                 (std::vector<float>{301, 604}));
    }

    void aMaskIsNoWeightAndANormalisedKernelIsOne() {
        const auto tensor = ProgramWriter::tensor;
        ProgramWriter program;
        program.node("ones.default", "length", {{"size", {{"as_ints", {2, 1}}}}})
            .node("_weight_norm.default", "kernel", {{"v", tensor("p")}, {"g", tensor("length")}})
            .node("linear.default", "a", {{"input", tensor("x")}, {"weight", tensor("kernel")}})
            .node("pad.default", "b", {{"self", tensor("a")}, {"pad", {{"as_ints", {0, 1}}}}})
            .node("arange.default", "mask", {{"end", {{"as_int", 3}}}})
            .node("add.Tensor", "c", {{"self", tensor("b")}, {"other", tensor("mask")}});
        const Study study = openStudy({.model = program.save(scratch_, "c")});
        VERIFY_NEAR(scoresOf(study, {1, 0, 0})[0], 1 / std::sqrt(14) + 8 / std::sqrt(77) + 8, 1e-5);
        for (const WeightInfo& weight : study.network().graph().weights)
            QCOMPARE(weight.role, weight.name == "w" ? Role::Kernel : Role::Other);
    }

    void aStateDictMayLieInAList() {
        TorchWriter torch;
        const std::string list =
            '(' + torch.stateDict(denseState({1, 2}, {3, 4})) + TorchWriter::integer(7) + 't';
        for (const std::string& checkpoint : {list, TorchWriter::dict({{"models", list}})})
            QCOMPARE(stateOfFile(torch.saveZip(scratch_, "list.pt", checkpoint)).at("0.bias")->values,
                     (std::vector<float>{3, 4}));
    }

    void aScaleThatPyTorchAppliesOtherwiseIsRefused() {
        const auto resized = [&](const std::string& target, double scale) {
            const auto tensor = ProgramWriter::tensor;
            ProgramWriter program;
            program.node("unsqueeze.default", "a", {{"self", tensor("x")}, {"dim", {{"as_int", 1}}}})
                .node(target, "b",
                      {{"input", tensor("a")}, {"scale_factors", {{"as_floats", std::vector{scale}}}}})
                .node("slice.Tensor", "c",
                      {{"self", tensor("b")}, {"dim", {{"as_int", 2}}}, {"end", {{"as_int", 3}}}})
                .node("flatten.using_ints", "d", {{"self", tensor("c")}, {"start_dim", {{"as_int", 1}}}});
            return openStudy({.model = program.save(scratch_, "d")});
        };
        // Both start with 1, 1, 2.
        for (const double scale : {1.5, 2.0})
            QCOMPARE(scoresOf(resized("upsample_nearest1d.vec", scale), {1, 2, 3}),
                     (std::vector<float>{9, 21}));
        VERIFY_REFUSED(resized("upsample_nearest1d.vec", 2.1), "Export it with a size");
        VERIFY_REFUSED(resized("upsample_linear1d.vec", 1.1), "Export it with a size");
        VERIFY_REFUSED(resized("upsample_linear1d.vec", 1.99999999), "Export it with a size");
    }

    void anyFileOfWeightsGoesIntoAModel() {
        const std::string model = sequential();
        const Study original = openStudy({.model = model});
        const StateDict other = denseState({1, 0, 0, 0, 0, 1}, {0.5, 0});
        const std::string archive = writeArchive(
            scratch_, "other.npz", {{"0.weight", *other.at("0.weight")}, {"0.bias", *other.at("0.bias")}});
        const Study filled = openStudy({.model = model, .weights = archive});
        saveModel(filled, filled.network().weights(), scratch_.path("other.onnx"));
        for (const std::string& path :
             {saveState("other.pth", other, "module."), archive, scratch_.path("other.onnx"),
              scratch_.write("other.safetensors", encodeSafetensors(other))}) {
            const Study study = openStudy({.model = model, .weights = path}, {}, &original);
            QCOMPARE(scoresOf(study, {1, 2, 3}), (std::vector<float>{1.5, 3}));
            QVERIFY(study.modelHash != original.modelHash);
            VERIFY_REFUSED(checkModelPath(study, path), "one of the files being studied");
        }
    }

    void kerasWeightsGoIntoTheirModel() {
        const std::string model = fixture("models/keras3-transfer-keras/model.keras");
        const std::string weights = scratch_.write("own.weights.h5", Archive(model).read("model.weights.h5"));
        const Study study = openStudy({.model = model, .weights = weights});
        QVERIFY(!hasWarning(study.warnings, "weights-kept"));
        QCOMPARE(scoresOnNoise(study.request), scoresOnNoise({.model = model}));
        VERIFY_REFUSED(openStudy({.model = sequential(), .weights = weights}), "no place for: layers/");
    }

    void everyMismatchIsNamed() {
        StateDict state = denseState({1, 2, 3, 4}, {0, 0});
        state["1.bias"] = state.extract("0.bias").mapped();
        state["2.conv.weight"] = state["2.conv.bias"] = state["1.bias"];
        const QString refusal =
            refusalOf([&] { openStudy({.model = sequential(), .weights = saveState("bad.pth", state)}); });
        VERIFY_CONTAINS(refusal, "0.weight is 2×2 in the file and 2×3 in the model");
        VERIFY_CONTAINS(refusal, "The file lacks: 0.bias.");
        VERIFY_CONTAINS(refusal, "no place for: 1.bias, 2.*.");
    }

    void oneOfSeveralSetsOfWeightsIsAnAssumption() {
        TorchWriter torch;
        const std::vector<float> zeros(6);
        const std::string sets = TorchWriter::dict({{"model", torch.stateDict(denseState(zeros, {1, 2}))},
                                                    {"ema", torch.stateDict(denseState(zeros, {3, 4}))}});
        StudyRequest request{.model = sequential(), .weights = torch.saveZip(scratch_, "two.pth", sets)};
        QCOMPARE(assumed(openStudy(request), "weights-key"), "model (convention)");
        QCOMPARE(scoresOnNoise(request), (std::vector<float>{1, 2}));
        request.weightsKey = "ema";
        QCOMPARE(scoresOnNoise(request), (std::vector<float>{3, 4}));
        request.weightsKey = "best";
        VERIFY_REFUSED(openStudy(request), "under: model, ema");
    }

    void aCopiedCommandNamesTheWeights() {
        TorchWriter torch;
        const std::string state = torch.stateDict(stateOfFile(resNet_));
        const std::string weights =
            torch.saveZip(scratch_, "epoch 3.pth", TorchWriter::dict({{"model", state}, {"ema", state}}));
        const Study study = openStudy({.model = saveState("net.pth", stateOfFile(resNet_)),
                                       .weights = std::filesystem::relative(weights),
                                       .weightsKey = "ema",
                                       .architecture = "resnet-cifar"});
        const QString line = QString::fromStdString(CommandLine("predict", study, study.request).text());
        VERIFY_CONTAINS(
            line, ("--weights '" + weights + "' --weights-key ema --architecture resnet-cifar").c_str());
    }

    void safetensorsKeepTheNamesAndLayouts() {
        const StateDict state = stateOfFile(resNet_);
        const Study study = openStudy({.model = saveState("wrapped.pth", state, "module.")});
        WeightSet weights = study.network().weights();
        const auto& listed = study.network().graph().weights;
        const TensorPtr changed =
            std::make_shared<const Tensor>(randomTensor(state.at("fc.weight")->shape, 2));
        weights.at(static_cast<size_t>(std::ranges::find(listed, "module.fc.weight", &WeightInfo::name) -
                                       listed.begin())) = changed;
        saveModel(study, weights, scratch_.path("saved.safetensors"));
        const StateDict saved = stateOfFile(scratch_.path("saved.safetensors"));
        QCOMPARE(saved.size(), state.size());
        for (const auto& [name, tensor] : state) {
            QCOMPARE(saved.at("module." + name)->shape, tensor->shape);
            QCOMPARE(saved.at("module." + name)->values, (name == "fc.weight" ? changed : tensor)->values);
        }
    }

    void filesThatAreCutShortAreRefused() {
        TorchWriter torch;
        const std::string state = torch.stateDict(stateOfFile(resNet_));
        for (const std::string& path :
             {torch.saveZip(scratch_, "whole.pt", state), torch.saveLegacy(scratch_, "whole.pth", state),
              ProgramWriter().save(scratch_, "x")}) {
            const std::string bytes = readFile(path);
            for (const size_t percent : {1, 30, 70, 99})
                VERIFY_REFUSED(
                    readModel(scratch_.write("cut.pt", bytes.substr(0, bytes.size() * percent / 100)), {}),
                    "cut short");
        }
    }
};

JOSTLE_SUITE(pytorch, PyTorchTest)
#include "pytorch_test.moc"
