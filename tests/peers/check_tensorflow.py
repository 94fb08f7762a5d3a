"""Compares Jostle's outputs and gradients with those of Keras 2, Keras 3 and TensorFlow's own graphs."""

import os
from functools import partial

import numpy
from runner import check_cases

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import keras
import tensorflow as tf
import tf_keras
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
APPLICATIONS = [
    "MobileNet",
    "MobileNetV2",
    "MobileNetV3Small",
    "ResNet50",
    "ResNet50V2",
    "DenseNet121",
    "Xception",
    "InceptionV3",
    "InceptionResNetV2",
    "EfficientNetB0",
    "EfficientNetV2B0",
    "NASNetMobile",
    "ConvNeXtTiny",
]


def enliven(model, sample):
    """Random scales and offsets, with batch norm fitted to them so that signals neither die nor explode."""
    random = numpy.random.default_rng(0)
    for layer in model._flatten_layers():
        if hasattr(layer, "momentum"):
            layer.momentum = 0.0
    for weight in model.weights:
        if len(weight.shape) == 1 and "moving" not in weight.name:
            weight.assign(random.uniform(0.3, 0.8, weight.shape))
    for layer in model._flatten_layers():
        # Normalization computes with a copy of its weights.
        getattr(layer, "finalize_state", lambda: None)()
    model(random.uniform(0, sample.max(), (8, *sample.shape[1:])).astype("float32"), training=True)


def keras_reference(model, scale=1):
    shape = model.inputs[0].shape[1:]
    sample = scale * numpy.random.default_rng(1).random((1, *shape), "float32")
    enliven(model, sample)
    point = tf.constant(sample)
    with tf.GradientTape() as tape:
        tape.watch(point)
        outputs = tf.nest.flatten(model(point, training=False))
        loss = -tf.math.log(tf.reduce_max(outputs[0]))
    return sample, [output.numpy() for output in outputs], tape.gradient(loss, point).numpy()


def saved(library, make, extension, folder, scale=1):
    library.utils.set_random_seed(0)
    library.backend.clear_session()
    model = make(library)
    reference = keras_reference(model, scale)
    path = folder / f"model.{extension}"
    if extension == "pb":
        function = tf.function(lambda image: model(image, training=False))
        concrete = function.get_concrete_function(tf.TensorSpec([None, *reference[0].shape[1:]]))
        path.write_bytes(convert_variables_to_constants_v2(concrete).graph.as_graph_def().SerializeToString())
    else:
        model.save(str(path))
    return path, *reference


def application(name, library):
    return getattr(library.applications, name)(weights=None, input_shape=(96, 96, 3), classes=7)


def branching(library):
    """Nested and shared layers, and two heads with their own losses."""
    layers = library.layers
    inner = library.Input((6, 6, 4))
    value = layers.SeparableConv2D(4, 3, padding="same", depth_multiplier=2, name="conv")(inner)
    value = layers.BatchNormalization(scale=False)(value)
    block = library.Model(inner, layers.Add()([inner, layers.ReLU(2.0, 0.1)(value)]), name="block")
    tail = library.Sequential(
        [layers.Dense(5, "hard_sigmoid"), layers.LayerNormalization(), layers.Dropout(0.3)], name="tail"
    )

    image = library.Input((11, 10, 3), name="image")
    value = layers.Normalization(mean=[0.4, 0.5, 0.6], variance=[0.1, 0.2, 0.3])(image)
    value = layers.Conv2D(4, (3, 2), 2, "same", name="conv")(layers.ZeroPadding2D(((0, 1), (2, 0)))(value))
    value = block(
        block(layers.PReLU("glorot_uniform", shared_axes=[1, 2])(layers.BatchNormalization()(value)))
    )
    wide = layers.DepthwiseConv2D(3, padding="same", dilation_rate=2, activation="gelu")(value)
    pooled = layers.AveragePooling2D(3, 1, "same")(value)
    value = layers.Cropping2D(((1, 0), (0, 1)))(
        layers.Concatenate()(
            [wide * numpy.array([0.5, 1, 2, 3], "float32") + 1, layers.Maximum()([pooled, wide])]
        )
    )
    gate = layers.Dense(8, "sigmoid")(layers.GlobalMaxPooling2D()(value))
    value = layers.MaxPooling2D(2, padding="same")(layers.Multiply()([value, gate]))
    rows = layers.Conv1D(3, 2, padding="causal", activation="selu")(
        layers.Reshape((9, 8))(layers.Permute((2, 1, 3))(value))
    )
    value = tail(layers.LeakyReLU()(layers.Flatten()(rows)))
    model = library.Model(
        image, [layers.Dense(3, "softmax", name="kind")(value), layers.Dense(1, name="flag")(value)]
    )
    model.compile(
        "sgd",
        ["sparse_categorical_crossentropy", library.losses.BinaryCrossentropy(True)],
        loss_weights=[1.0, 0.25],
    )
    return model


def transfer(library):
    """As the tutorials build it: augmentation, a frozen base and a new head."""
    layers = library.layers
    base = library.Sequential(
        [
            library.Input((8, 8, 3)),
            layers.Conv2D(4, 3),
            layers.BatchNormalization(),
            layers.Activation("swish"),
        ],
        name="base",
    )
    base.layers[0].trainable = False
    steps = [
        layers.Rescaling(1 / 127.5, -1),
        layers.RandomFlip(),
        base,
        layers.GlobalAveragePooling2D(),
        layers.Dense(3, "softmax"),
    ]
    return library.Sequential([library.Input((8, 8, 3)), *steps])


def training_graph(modern, folder):
    """Convolutions, batch norm and dropout under placeholders, with a loss, Adam and two saved steps."""
    (v1.enable_control_flow_v2 if modern else v1.disable_control_flow_v2)()
    random = numpy.random.default_rng(0)
    with tf.Graph().as_default():
        v1.set_random_seed(0)
        labels = v1.placeholder(tf.int64, [None], "labels")
        keep, training = (
            v1.placeholder(tf.float32, name="keep_prob"),
            v1.placeholder_with_default(True, [], "is_training"),
        )
        image = v1.placeholder(tf.float32, [None, 144], "image")
        variable = partial(v1.get_variable, use_resource=modern)
        value = tf.nn.conv2d(
            tf.reshape(image, [-1, 12, 12, 1]), variable("conv/kernel", [3, 3, 1, 4]), 2, "SAME"
        )
        scale, offset, mean, variance = (
            variable(
                f"norm/{part}",
                initializer=random.uniform(0.5, 1, 4).astype("float32"),
                trainable="moving" not in part,
            )
            for part in ("gamma", "beta", "moving_mean", "moving_variance")
        )
        value = tf.cond(
            training,
            lambda value=value: v1.nn.fused_batch_norm(value, scale, offset)[0],
            lambda value=value: v1.nn.fused_batch_norm(
                value, scale, offset, mean, variance, is_training=False
            )[0],
        )
        value = tf.nn.lrn(tf.nn.max_pool2d(tf.nn.relu(value), 3, 2, "SAME"), 1, 1.0, 0.3, 0.75)
        value = tf.nn.batch_normalization(value, mean, variance, offset, scale, 1e-3)
        value = tf.reshape(value, [tf.shape(value)[0], -1])
        if modern:
            value = tf.nn.dropout(value, 1 - keep)
        else:
            value = value / keep * tf.floor(keep + tf.random.uniform(tf.shape(value)))
        value = tf.tanh(
            tf.nn.bias_add(value @ variable("hidden/kernel", [36, 6]), variable("hidden/bias", [6]))
        )
        value = tf.cond(training, lambda value=value: tf.nn.dropout(value, 0.5), lambda value=value: value)
        logits = tf.add(value @ variable("linear/kernel", [6, 3]), variable("linear/bias", [3]), "logits")
        loss = v1.losses.sparse_softmax_cross_entropy(labels, logits)
        v1.summary.scalar(
            "accuracy", tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
        )
        step = v1.train.AdamOptimizer(0.05).minimize(loss, v1.train.get_or_create_global_step())
        saver = v1.train.Saver(save_relative_paths=True)
        with v1.Session() as session:
            session.run(v1.global_variables_initializer())
            for number in (9, 10):
                session.run(step, {image: random.random((6, 144)), labels: [0, 1, 2] * 2, keep: 0.8})
                saver.save(
                    session,
                    str(folder / "model.ckpt"),
                    number,
                    write_meta_graph=number == 9,
                    strip_default_attrs=modern,
                )
            sample = random.random((1, 144), "float32")
            feed = {image: sample, keep: 1, training: False}
            output = session.run(logits, feed)
            gradient = session.run(tf.gradients(loss, image)[0], {**feed, labels: output.argmax(1)})
    v1.enable_control_flow_v2()
    return folder / "model.ckpt-9.meta", sample, [output], gradient


def fine_tuned(folder):
    """Two towers, batch norm written out, a second saver that renames, and a dropout rate declared first."""
    random = numpy.random.default_rng(0)
    with tf.Graph().as_default():
        v1.set_random_seed(0)
        keep = v1.placeholder(tf.float32, name="keep")
        features = v1.placeholder(tf.float32, [None, 8, 8], "features")
        first, spare, last = (
            v1.get_variable(name, [16, 3] if name == "last" else [64, 16])
            for name in ("first", "spare", "last")
        )
        stored = [
            v1.get_variable(name, initializer=random.uniform(0.5, 1, 16).astype("float32"))
            for name in ("mean", "variance")
        ]
        v1.train.Saver({"spare": first})

        def tower(training):
            value = tf.reshape(tf.nn.dropout(features, 1 - keep), [-1, 64]) @ first
            value = tf.nn.batch_normalization(
                value, *(tf.nn.moments(value, [0]) if training else stored), None, None, 1e-3
            )
            return tf.nn.softmax(tf.nn.leaky_relu(value @ last))

        tower(True)
        scores = tower(False)
        with v1.Session() as session:
            session.run(v1.global_variables_initializer())
            v1.train.Saver([first, spare, last, *stored], save_relative_paths=True).save(
                session, str(folder / "model")
            )
            sample = random.random((1, 8, 8), "float32")
            gradient = tf.gradients(-tf.math.log(tf.reduce_max(scores)), features)[0]
            output, gradient = session.run([scores, gradient], {features: sample, keep: 1})
    return folder, sample, [output], gradient


def main():
    cases = {}
    for version, library in ((2, tf_keras), (3, keras)):
        for extension in ("keras", "h5"):
            for make in (branching, transfer):
                cases[f"small-keras{version}-{make.__name__}-{extension}"] = partial(
                    saved, library, make, extension
                )
    cases["small-frozen-graph"] = partial(saved, keras, transfer, "pb")
    cases["small-checkpoint-switch"] = partial(training_graph, False)
    cases["small-checkpoint-towers"] = fine_tuned
    cases["small-checkpoint-if"] = partial(training_graph, True)
    for name in APPLICATIONS:
        scale = 255 if name.startswith(("MobileNetV3", "Efficient", "ConvNeXt")) else 1
        for title, library, extension in (
            ("Keras 3", keras, "keras"),
            ("Keras 2", tf_keras, "h5"),
            ("frozen", keras, "pb"),
        ):
            cases[f"{name}, {title}"] = partial(
                saved, library, partial(application, name), extension, scale=scale
            )
    check_cases(__doc__, cases)


if __name__ == "__main__":
    main()
