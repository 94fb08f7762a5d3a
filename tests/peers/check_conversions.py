"""Compares Jostle with Keras, TensorFlow, LiteRT and scikit-learn on sequence models and conversions."""

import contextlib
import io
import os
from functools import partial

import h5py
import numpy
import onnx
import onnxruntime
import skl2onnx
from ai_edge_litert.interpreter import Interpreter
from runner import check_cases, jostle
from sklearn import datasets, linear_model, pipeline, preprocessing

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import keras
import tensorflow as tf
import tf_keras
from check_tensorflow import application, branching, keras_reference, saved

v1 = tf.compat.v1


def classifier(library, source, value):
    scores = library.layers.Dense(3, "softmax", name="scores")(library.layers.Flatten()(value))
    return library.Model(source, scores)


def recurrent(library):
    layers = library.layers
    signal = library.Input((7, 4))
    value = layers.LSTM(5, return_sequences=True, dropout=0.2)(signal)
    value = layers.Bidirectional(layers.GRU(3, return_sequences=True))(value)
    value = layers.GRU(
        4, reset_after=False, recurrent_activation="hard_sigmoid", go_backwards=True, return_sequences=True
    )(value)
    value = layers.TimeDistributed(layers.Dense(4))(value)
    value = layers.SimpleRNN(4, "relu", use_bias=False, return_sequences=True)(value)
    return classifier(library, signal, layers.Bidirectional(layers.LSTM(3), merge_mode="ave")(value))


def lone_lstm(library):
    signal = library.Input((4, 5))
    return classifier(library, signal, library.layers.LSTM(3)(signal))


def stacked(library):
    """TFLite's converter needs a fixed batch for recurrent layers."""
    layers = library.layers
    signal = library.Input((4, 5), batch_size=1)
    value = layers.Bidirectional(layers.LSTM(3, return_sequences=True))(signal)
    value = layers.SimpleRNN(4, return_sequences=True)(layers.GRU(2, return_sequences=True)(value))
    return classifier(library, signal, layers.LSTM(3)(value))


def unusual(library):
    """It has attention over an image and with a causal mask, and recurrent layers with no activation."""
    layers = library.layers
    image = library.Input((3, 4, 5))
    value = layers.MultiHeadAttention(2, 3)(image, image[:, 1:])
    value = layers.MultiHeadAttention(2, 3, attention_axes=(2,))(value + image, image)
    value = layers.Reshape((12, 5))(value + image)
    value = value + layers.MultiHeadAttention(2, 3)(value, value, use_causal_mask=True)
    value = layers.LSTM(4, None, "hard_sigmoid", return_sequences=True)(value)
    return classifier(library, image, layers.GRU(3, "linear")(value))


def attention(library):
    layers = library.layers
    signal = library.Input((6, 4))
    value = layers.MultiHeadAttention(2, 3, dropout=0.1)(signal, signal) + signal
    value = layers.LayerNormalization()(value)
    cross = layers.MultiHeadAttention(3, 2, value_dim=4, output_shape=(5,), use_bias=False)
    value = cross(query=value[:, 1:4], value=signal, key=value[:, ::-1, :3])
    return classifier(library, signal, value[:, -1][:, :, None])


def nested(library):
    """In .h5, the layers of a nested model are found by their names."""
    signal = library.Input((7, 4))
    branches = [recurrent(library)(signal), attention(library)(signal[:, 1:])]
    return classifier(library, signal, library.layers.Concatenate()(branches))


def resizing(library):
    layers = library.layers
    image = library.Input((13, 11, 3))
    value = layers.Resizing(9, 15)(image)
    value = layers.GroupNormalization(2)(layers.Conv2D(4, 3, activation="tanh")(value))
    value = layers.CenterCrop(6, 10)(layers.Resizing(9, 13, "nearest")(value))
    value = layers.UpSampling2D((2, 1), interpolation="bilinear")(layers.Resizing(12, 5, "bicubic")(value))
    return classifier(library, image, value)


def caffe(library):
    """ResNet's preprocessing, which reverses the channels, is part of the model."""
    image = library.Input((6, 6, 3))
    value = library.applications.resnet.preprocess_input(image * 255.0)
    return classifier(library, image, library.layers.Conv2D(2, 3)(value / 255.0))


def convolutional(library):
    layers = library.layers
    image = library.Input((12, 12, 3))
    value = layers.ReLU(6.0)(layers.BatchNormalization()(layers.Conv2D(8, 3, 2, "same")(image)))
    value = value + layers.DepthwiseConv2D(3, padding="same", dilation_rate=2, activation="tanh")(value)
    value = layers.Concatenate()([layers.MaxPooling2D()(value), layers.AveragePooling2D(2)(value)])
    value = layers.Conv2D(32, 2, activation="relu")(layers.ZeroPadding2D()(value))
    return classifier(library, image, layers.GlobalAveragePooling2D()(value))


def custom(library):
    """Jostle refuses a Lambda and a layer of the model's own in a .keras file, and advises an export."""

    class Gate(library.layers.Layer):
        def call(self, value):
            return value * library.activations.sigmoid(2 * value)

    signal = library.Input((5, 4))
    value = library.layers.Lambda(lambda value: value[:, 1:] - value[:, :-1])(signal)
    return classifier(library, signal, Gate()(library.layers.Dense(4)(value)))


def built(library, make):
    library.utils.set_random_seed(0)
    library.backend.clear_session()
    model = make(library)
    return model, keras_reference(model)


def json_and_weights(library, make, weights, folder):
    model, reference = built(library, make)
    (folder / "net.json").write_text(model.to_json())
    model.save_weights(str(folder / weights))
    return folder / "net.json", *reference


def exported(library, make, folder, **options):
    model, reference = built(library, make)
    path = folder / "model.onnx" if options else folder
    with contextlib.redirect_stdout(io.StringIO()):
        model.export(str(path), **options)
    return path, *reference


def saved_by_tensorflow(library, make, folder):
    model, reference = built(library, make)
    tf.saved_model.save(model, str(folder))
    return folder, *reference


def saved_by_session(folder):
    """A SavedModel of TensorFlow 1, whose signature has a predicted class as well as the scores."""
    with tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(0)
        image = v1.placeholder(tf.float32, [None, 5, 5, 1])
        value = v1.image.resize_bilinear(image, (7, 8), align_corners=True)
        value = v1.image.resize_nearest_neighbor(v1.image.resize_bilinear(value, (5, 9)), (6, 6))
        scores = tf.nn.softmax(tf.reshape(value, [-1, 36]) @ v1.get_variable("kernel", [36, 3]))
        session.run(v1.global_variables_initializer())
        outputs = {"class": tf.argmax(scores, 1), "scores": scores}
        v1.saved_model.simple_save(session, str(folder / "model"), {"image": image}, outputs)
        sample = numpy.random.default_rng(0).random((1, 5, 5, 1), "float32")
        slopes = tf.gradients(-tf.math.log(tf.reduce_max(scores)), image)[0]
        output, gradient = session.run([scores, slopes], {image: sample})
    return folder / "model", sample, [output], gradient


def run_lite(path, sample):
    """Feeds and returns real numbers, whatever the model's own types."""
    interpreter = Interpreter(str(path), num_threads=1)
    runner = interpreter.get_signature_runner()
    ((name, details),) = runner.get_input_details().items()
    scale, zero = details["quantization"]
    if scale:
        limits = numpy.iinfo(details["dtype"])
        sample = numpy.clip(numpy.round(sample / scale) + zero, limits.min, limits.max)
    results = runner(**{name: sample.astype(details["dtype"])})
    outputs = []
    for name, details in sorted(runner.get_output_details().items()):
        scale, zero = details["quantization"]
        outputs.append((results[name].astype("float32") - zero) * (scale or 1))
    return outputs


def lite(make, kind, folder, library=keras):
    """The outputs are LiteRT's. It has no gradient, so that is the one of the Keras model."""
    model, (sample, _, gradient) = built(library, make)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if kind != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "fp16":
        converter.target_spec.supported_types = [tf.float16]
    if kind.endswith("int8"):
        samples = numpy.random.default_rng(0).random((20, *sample.shape), "float32")
        converter.representative_dataset = lambda: ([each] for each in samples)
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(kind)
    path = folder / "model.tflite"
    with contextlib.redirect_stdout(io.StringIO()):
        path.write_bytes(converter.convert())
    # Quantised gradients are held to the same bound as those of int8 ONNX.
    tolerances = [] if kind in ("float", "fp16") else [0.02, 0.4]
    return path, sample, run_lite(path, sample), gradient, *tolerances


def linear(classes, steps, folder):
    rows, labels = datasets.load_iris(return_X_y=True)
    names = numpy.array(["setosa", "versicolor", "virginica"])[labels]
    model = pipeline.make_pipeline(*steps, linear_model.LogisticRegression(C=0.3))
    model.fit(rows[labels < classes], names[labels < classes])
    sample = rows[60:61].astype("float32")
    path = folder / "model.onnx"
    onnx.save(skl2onnx.to_onnx(model, sample), path)
    output = model.predict_proba(sample)
    step = 1e-6 * numpy.eye(4)
    gradient = (model.predict_proba(sample - step) - model.predict_proba(sample + step))[:, output.argmax()]
    return path, sample, [output], gradient


def upgraded(folder):
    """A file of opset 6, after the conversion that its refusal advises."""
    random = numpy.random.default_rng(0)
    kernel, sample = random.normal(size=(4, 3)).astype("float32"), random.random((1, 4), "float32")
    model = onnx.parser.parse_model(
        '<ir_version: 4, opset_import: ["": 6]> old (float[1, 4] x) => (float[1, 3] y) { y = MatMul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, "w"))
    onnx.save(onnx.version_converter.convert_version(model, 13), folder / "model.onnx")
    logits = sample @ kernel
    slopes = numpy.exp(logits) / numpy.exp(logits).sum() - (logits == logits.max())
    return folder / "model.onnx", sample, [logits], slopes @ kernel.T


def from_keras_1(folder):
    """Today's Keras can't load a model of Keras 1, but it loads its weights, as the refusal advises."""
    source = keras.Input((4,))
    model = keras.Model(source, keras.layers.Dense(3, "softmax")(source))
    reference = keras_reference(model)
    with h5py.File(folder / "old.h5", "w") as file:
        file.attrs["keras_version"] = "1.2.2"
        file.create_group("model_weights").attrs["layer_names"] = [b"dense_1"]
        layer = file.create_group("model_weights/dense_1")
        layer.attrs["weight_names"] = [b"dense_1_W", b"dense_1_b"]
        layer["dense_1_W"], layer["dense_1_b"] = model.get_weights()
    again = keras.models.clone_model(model)
    again.load_weights(folder / "old.h5")
    again.save(folder / "model.keras")
    return folder / "model.keras", *reference


def without_masking(folder):
    """The outputs are those of the model with the Masking layer, whose refusal advises this copy."""

    def sequence_model(*masking):
        layers = [*masking, keras.layers.LSTM(3), keras.layers.Dense(3, "softmax")]
        return keras.Sequential([keras.Input((4, 5)), *layers])

    model, copy = sequence_model(keras.layers.Masking()), sequence_model()
    reference = keras_reference(model)
    copy.set_weights(model.get_weights())
    copy.save(folder / "model.keras")
    return folder / "model.keras", *reference


def from_first_checkpoint_format(folder):
    """A checkpoint in the format before TensorFlow 0.12, saved again as its refusal advises."""
    sample = numpy.random.default_rng(0).random((1, 4), "float32")
    with tf.Graph().as_default(), v1.Session() as session:
        features = v1.placeholder(tf.float32, [None, 4], "features")
        scores = tf.nn.softmax(features @ v1.get_variable("kernel", [4, 3], use_resource=False))
        session.run(v1.global_variables_initializer())
        v1.train.Saver(write_version=v1.train.SaverDef.V1).save(session, str(folder / "old"))
        slopes = tf.gradients(-tf.math.log(tf.reduce_max(scores)), features)[0]
        output, gradient = session.run([scores, slopes], {features: sample})
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(str(folder / "old.meta")).restore(session, str(folder / "old"))
        v1.train.Saver().save(session, str(folder / "new/model"))
    return folder / "new", sample, [output], gradient


def saved_again(case, folder):
    """Jostle saves the model as ONNX, and ONNX Runtime must give the library's outputs for that file."""
    model, sample, outputs, gradient, *tolerances = case(folder)
    path = folder / "again.onnx"
    numpy.save(folder / "sample.npy", sample)
    flags = ["--input", folder / "sample.npy", "--preprocess", "none", "--level", 0, "--trials", 1]
    jostle("noise", "--model", model, *flags, "--save", path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    results = session.run(None, {session.get_inputs()[0].name: sample})
    for result, output in zip(results, outputs, strict=True):
        numpy.testing.assert_allclose(result, output, atol=tolerances[0] if tolerances else 1e-4)
    return path, sample, results, gradient, *tolerances


def main():
    cases = {}
    for version, library in ((2, tf_keras), (3, keras)):
        for make in (recurrent, attention, unusual, nested, resizing, caffe):
            name = f"Keras {version} {make.__name__}"
            for extension in ("keras", "h5"):
                cases[f"{name}, .{extension}"] = partial(saved, library, make, extension)
        for make in (recurrent, attention, resizing, branching):
            name = f"Keras {version} {make.__name__}"
            cases[f"{name}, SavedModel"] = partial(exported, library, make)
            cases[f"{name}, JSON"] = partial(json_and_weights, library, make, "net.weights.h5")
        for kind in ("float", "dynamic"):
            cases[f"TFLite stacked, Keras {version}, {kind}"] = partial(lite, stacked, kind, library=library)
        cases[f"Keras {version} custom, SavedModel"] = partial(exported, library, custom)
        cases[f"Keras {version}, tf.saved_model.save"] = partial(saved_by_tensorflow, library, convolutional)
    del cases["Keras 2 caffe, .keras"]  # Keras 2 can't write an ellipsis in this format.
    cases["Keras 2 nested, JSON and .h5"] = partial(json_and_weights, tf_keras, nested, "weights.h5")

    cases["small-savedmodel-lstm"] = partial(exported, keras, lone_lstm)
    cases["TensorFlow 1, SavedModel"] = saved_by_session
    for make in (convolutional, attention, resizing):
        cases[f"Keras 3 {make.__name__}, to ONNX"] = partial(exported, keras, make, format="onnx")
    for kind in ("float", "fp16", "dynamic", "int8", "uint8"):
        cases[f"TFLite convolutional, {kind}"] = partial(lite, convolutional, kind)
    for make in (attention, caffe):
        cases[f"TFLite {make.__name__}, float"] = partial(lite, make, "float")
    for name in ("MobileNetV2", "MobileNetV3Small"):
        cases[f"TFLite {name}, float"] = partial(lite, partial(application, name), "float")
    cases["scikit-learn, 2 classes"] = partial(linear, 2, [preprocessing.StandardScaler()])
    for norm in ("l1", "l2", "max"):
        cases[f"scikit-learn, {norm}"] = partial(linear, 3, [preprocessing.Normalizer(norm)])
    cases["Opset 6, upgraded"] = upgraded
    cases["Masking, left out"] = without_masking
    cases["First checkpoint format, saved again"] = from_first_checkpoint_format
    cases["Keras 1, built again"] = from_keras_1
    for name in (
        "Keras 3 recurrent, .keras",
        "Keras 3 attention, .keras",
        "Keras 3 unusual, .keras",
        "Keras 3 resizing, .keras",
        "TFLite convolutional, int8",
        "scikit-learn, 2 classes",
    ):
        cases[f"{name}, saved again"] = partial(saved_again, cases[name])
    check_cases(__doc__, cases)


if __name__ == "__main__":
    main()
