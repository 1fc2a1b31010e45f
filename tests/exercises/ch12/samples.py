import keras
import numpy as np
import tensorflow as tf
from keras import layers
from scipy.special import log_softmax, softmax

from answers import right, wrong


@right("cross_entropy")
def entropy_by_keras(logits, labels):
    return keras.losses.SparseCategoricalCrossentropy(from_logits=True)(labels, logits)


@right("cross_entropy")
def entropy_by_hand(logits, labels):
    own = tf.gather(logits, labels, batch_dims=1)
    return tf.reduce_mean(tf.reduce_logsumexp(logits, axis=1) - own)


@right("cross_entropy")
@tf.function
def entropy_as_a_graph(logits, labels):
    picked = tf.one_hot(labels, logits.shape[1]) * tf.nn.log_softmax(logits)
    return -tf.reduce_sum(picked) / len(labels)


@wrong("cross_entropy", "reads the logits as probabilities", score=0)
def entropy_without_from_logits(logits, labels):
    return keras.losses.SparseCategoricalCrossentropy()(labels, logits)


@wrong("cross_entropy", "applied twice", score=0)
def entropy_with_two_softmaxes(logits, labels):
    chances = tf.nn.softmax(logits)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, chances))


@wrong("cross_entropy", "runs down the rows", score=0)
def entropy_on_the_wrong_axis(logits, labels):
    return -tf.reduce_mean(tf.gather(tf.nn.log_softmax(logits, axis=0), labels, batch_dims=1))


@wrong("cross_entropy", "no gradient", score=1)
def entropy_in_numpy(logits, labels):
    return -log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean()


@wrong("cross_entropy", "in one step", score=1.5)
def entropy_as_the_log_of_a_softmax(logits, labels):
    return -tf.reduce_mean(tf.math.log(tf.gather(tf.nn.softmax(logits), labels, batch_dims=1)))


@right("train_step")
def step_by_an_optimiser(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = keras.losses.MeanSquaredError()(y, model(X, training=True))
    gradients = tape.gradient(loss, model.trainable_weights)
    keras.optimizers.SGD(rate).apply_gradients(zip(gradients, model.trainable_weights))
    return loss


@right("train_step")
def step_by_set_weights(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.square(model(X, training=True) - y.reshape(-1, 1))) / len(y)
    gradients = tape.gradient(loss, model.trainable_weights)
    model.set_weights([w - rate * g.numpy() for w, g in zip(model.get_weights(), gradients)])
    return loss.numpy()


@wrong("train_step", "silent broadcast", score=0)
def step_with_a_broadcast(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y - model(X, training=True)) ** 2)
    for w, g in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "have not moved", score=1)
def step_that_rebinds(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y[:, None] - model(X, training=True)) ** 2)
    for w, g in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
        w = w - rate * g
    return loss


@wrong("train_step", "furthest off change by [0, 0, 0]", score=1)
def step_for_the_first_layer(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y[:, None] - model(X, training=True)) ** 2)
    first = model.trainable_weights[:2]
    for w, g in zip(first, tape.gradient(loss, first)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "Dropout is off", score=2.5)
def step_in_evaluation_mode(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y[:, None] - model(X)) ** 2)
    for w, g in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "Take it with a tape", score=0)
def step_left_to_keras(model, X, y, rate):
    model.compile(keras.optimizers.SGD(rate), "mse", run_eagerly=True)
    return model.train_on_batch(X, y)


class Network(keras.Model):
    def __init__(self, hidden, n_classes, dropout, always=False):
        super().__init__()
        self.last = layers.Dense(n_classes)
        self.stack = [layers.Dense(width) for width in hidden]
        self.drop = layers.Dropout(dropout)
        self.always = always

    def call(self, x, training=False):
        for layer in self.stack:
            x = self.drop(tf.nn.relu(layer(x)), training=training or self.always)
        return self.last(x)


@right("make_network")
def network_as_a_subclass(n_inputs, hidden, n_classes, dropout):
    return Network(hidden, n_classes, dropout)


@right("make_network")
def functional_network(n_inputs, hidden, n_classes, dropout):
    x = inputs = keras.Input((n_inputs,))
    for width in hidden:
        x = layers.Dense(width)(x)
        x = layers.ReLU()(layers.Dropout(dropout)(x) if dropout else x)
    return keras.Model(inputs, layers.Dense(n_classes)(x))


def hidden_layers(hidden, dropout, activation="relu"):
    return [x for w in hidden for x in (layers.Dense(w, activation), layers.Dropout(dropout))]


@wrong("make_network", "probabilities, not logits", score=1)
def network_with_softmax(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout), layers.Dense(n_classes, "softmax")])


@wrong("make_network", "no activation, so", score=0)
def network_without_relu(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout, None), layers.Dense(n_classes)])


@wrong("make_network", "left on in evaluation", score=1)
def network_that_always_drops(n_inputs, hidden, n_classes, dropout):
    return Network(hidden, n_classes, dropout, always=True)


@wrong("make_network", "after every hidden layer", score=2)
def network_with_one_dropout(n_inputs, hidden, n_classes, dropout):
    stack = [layers.Dense(width, "relu") for width in hidden]
    return keras.Sequential([*stack, layers.Dropout(dropout), layers.Dense(n_classes)])


@wrong("make_network", "nothing is dropped", score=2)
def network_without_dropout(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*(layers.Dense(w, "relu") for w in hidden), layers.Dense(n_classes)])


@wrong("make_network", "wrong rate", score=2)
def network_with_a_fixed_rate(n_inputs, hidden, n_classes, dropout):
    return Network(hidden, n_classes, 0.2)


@right("ridge_model")
def ridge_by_its_own_regulariser(k, n, lam):
    class Penalty(keras.regularizers.Regularizer):
        def __call__(self, b):
            return lam * tf.reduce_sum(b**2) / n

    inputs = keras.Input((k,))
    layer = layers.Dense(1, kernel_regularizer=Penalty())
    return keras.Model(inputs, layer(inputs))


@right("ridge_model")
def ridge_by_add_loss(k, n, lam):
    class Ridge(keras.Model):
        def __init__(self):
            super().__init__()
            self.line = layers.Dense(1)

        def call(self, x):
            predictions = self.line(x)
            self.add_loss(lam / n * tf.reduce_sum(tf.square(self.line.kernel)))
            return predictions

    return Ridge()


@wrong("ridge_model", "n times too strong", score=1)
def ridge_on_the_wrong_scale(k, n, lam):
    return keras.Sequential([layers.Dense(1, kernel_regularizer=keras.regularizers.L2(lam))])


@wrong("ridge_model", "intercept too", score=1)
def ridge_with_a_penalised_bias(k, n, lam):
    penalty = keras.regularizers.L2(lam / n)
    return keras.Sequential([layers.Dense(1, kernel_regularizer=penalty, bias_regularizer=penalty)])


@wrong("ridge_model", "not the layer's outputs", score=0)
def ridge_on_the_outputs(k, n, lam):
    return keras.Sequential([layers.Dense(1, activity_regularizer=keras.regularizers.L2(lam / n))])


@right("with_scaling")
def scaling_by_arithmetic(network, X, train_rows):
    inputs = keras.Input((X.shape[1],))
    mean, sd = X[train_rows].mean(axis=0), X[train_rows].std(axis=0, ddof=1)
    return keras.Model(inputs, network((inputs - mean) / sd))


@right("with_scaling")
def scaling_in_a_subclass(network, X, train_rows):
    class Scaled(keras.Model):
        def call(self, x):
            return network((x - X[train_rows].mean(axis=0)) / (X[train_rows].std(axis=0) + 1e-7))

    return Scaled()


@wrong("with_scaling", "test rows included", score=0)
def scaling_on_everything(network, X, train_rows):
    scaling = layers.Normalization()
    scaling.adapt(X)
    return keras.Sequential([scaling, network])


@wrong("with_scaling", "has to be adapted", score=0)
def scaling_never_adapted(network, X, train_rows):
    return keras.Sequential([layers.Normalization(), network])


@wrong("with_scaling", "batch's own mean", score=0)
def scaling_batch_by_batch(network, X, train_rows):
    scaling = layers.Lambda(lambda x: (x - tf.reduce_mean(x, 0)) / tf.math.reduce_std(x, 0))
    return keras.Sequential([scaling, network])


@wrong("with_scaling", "takes a variance", score=0)
def scaling_with_an_sd_as_variance(network, X, train_rows):
    scaling = layers.Normalization(mean=X[train_rows].mean(0), variance=X[train_rows].std(0))
    return keras.Sequential([scaling, network])


@right("fit_until_best")
def stopping_by_a_callback(model, X, y, X_valid, y_valid, patience, max_epochs):
    class Stop(keras.callbacks.Callback):
        record, waited = np.inf, 0

        def on_epoch_end(self, epoch, logs):
            self.waited += 1
            if logs["val_loss"] < self.record:
                self.record, self.waited, self.kept = logs["val_loss"], 0, model.get_weights()
            model.stop_training = self.waited == patience

    stop = Stop()
    run = model.fit(X, y, epochs=max_epochs, validation_data=(X_valid, y_valid), callbacks=[stop])
    model.set_weights(stop.kept)
    return run.history["val_loss"]


def epochs(model, X, y, X_valid, y_valid, max_epochs):
    """The validation loss after each epoch, without the cost of `fit`."""
    for _ in range(max_epochs):
        for start in range(0, len(X), 32):
            model.train_on_batch(X[start : start + 32], y[start : start + 32])
        yield np.mean((model(X_valid).numpy() - y_valid) ** 2)


@right("fit_until_best")
def stopping_with_every_epoch_kept(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, kept = [], []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        kept.append(model.get_weights())
        if min(losses[-patience:]) > min(losses):
            break
    model.set_weights(kept[np.argmin(losses)])
    return np.array(losses)


@wrong("fit_until_best", "not restored", score=1)
def stopping_without_restoring(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses = []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        if min(losses[-patience:]) > min(losses):
            break
    return losses


@wrong("fit_until_best", "however the training ends", score=2)
def stopping_that_restores_only_on_a_break(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, kept = [], []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        kept.append(model.get_weights())
        if min(losses[-patience:]) > min(losses):
            model.set_weights(kept[np.argmin(losses)])
            break
    return losses


@wrong("fit_until_best", "losses on the training rows", score=0)
def stopping_on_the_training_rows(model, X, y, X_valid, y_valid, patience, max_epochs):
    return stopping_with_every_epoch_kept.function(model, X, y, X, y, patience, max_epochs)


@wrong("fit_until_best", "back to zero", score=0.5)
def stopping_without_a_reset(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, waited = [], 0
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        waited += loss > min(losses)
        if waited == patience:
            break
    return losses


@wrong("fit_until_best", "does the exercise for you", score=0)
def stopping_left_to_keras(model, X, y, X_valid, y_valid, patience, max_epochs):
    stop = keras.callbacks.EarlyStopping(patience=patience, restore_best_weights=True)
    run = model.fit(X, y, epochs=max_epochs, validation_data=(X_valid, y_valid), callbacks=stop)
    return run.history["val_loss"]


def ranked_mistakes(scores, y, count):
    found = [(row.max(), at) for at, row in enumerate(np.array(scores)) if row.argmax() != y[at]]
    worst = sorted(found, reverse=True)[:count]
    return [at for _, at in worst], [confidence for confidence, _ in worst]


@right("worst_mistakes")
def mistakes_by_predict(model, X, y, count):
    return ranked_mistakes(softmax(model.predict(X), axis=1), y, count)


@right("worst_mistakes")
def mistakes_in_tensorflow(model, X, y, count):
    chances = tf.nn.softmax(model(X))
    rows = tf.where(tf.argmax(chances, axis=1) != y)[:, 0]
    top = tf.math.top_k(tf.gather(tf.reduce_max(chances, axis=1), rows), min(count, len(rows)))
    return tf.gather(rows, top.indices), top.values


@wrong("worst_mistakes", "dropout is left on", score=0)
def mistakes_with_dropout_on(model, X, y, count):
    return ranked_mistakes(softmax(model(X, training=True), axis=1), y, count)


@wrong("worst_mistakes", "confidences are logits", score=0)
def mistakes_by_logit(model, X, y, count):
    return ranked_mistakes(model(X), y, count)


@wrong("worst_mistakes", "applied twice", score=0)
def mistakes_with_two_softmaxes(model, X, y, count):
    return ranked_mistakes(softmax(tf.nn.softmax(model(X)), axis=1), y, count)


@wrong("worst_mistakes", "over the whole table", score=0)
def mistakes_with_no_softmax_axis(model, X, y, count):
    return ranked_mistakes(softmax(model(X)), y, count)


@wrong("worst_mistakes", "Give positions in `X`", score=0)
def mistakes_counted_among_themselves(model, X, y, count):
    chances = softmax(model(X), axis=1)
    confidence = chances.max(axis=1)[chances.argmax(axis=1) != y]
    order = np.argsort(-confidence)[:count]
    return order, confidence[order]


FROM_LOGITS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


def reader(images, labels, scale=1 / 255, last=None, loss=FROM_LOGITS):
    stack = [layers.Rescaling(scale), layers.Flatten(), layers.Dense(64, "relu")]
    model = keras.Sequential([keras.Input((28, 28)), *stack, layers.Dense(10, last)])
    model.compile(keras.optimizers.Adam(0.005), loss)
    model.fit(images, labels, batch_size=128, epochs=3, verbose=0)
    return model


@right("train_reader")
def reader_as_a_subclass_with_default_settings(images, labels):
    class Reader(Network):
        def call(self, x, training=False):
            return super().call(tf.reshape(tf.cast(x, "float32"), (-1, 784)) / 255, training)

    model = Reader([128], 10, 0.2)
    model.compile("adam", FROM_LOGITS)
    model.fit(images, labels, epochs=3)
    return model


@right("train_reader")
def functional_reader_by_momentum_on_one_hot_labels(images, labels):
    inputs = keras.Input((28, 28))
    hidden = layers.Dense(64, "tanh")(layers.Reshape((784,))(inputs / 255.0))
    model = keras.Model(inputs, layers.Dense(10)(hidden))
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(0.1, momentum=0.9), loss)
    model.fit(images, np.eye(10)[labels], batch_size=100, epochs=4, verbose=0)
    return model


@wrong("train_reader", "unscaled pixels", score=0)
def reader_of_unscaled_pixels(images, labels):
    model = keras.Sequential([layers.Flatten(), layers.Dense(128, "relu"), layers.Dense(10)])
    model.compile("adam", FROM_LOGITS)
    model.fit(images, labels, batch_size=64, epochs=3, verbose=0)
    return model


@wrong("train_reader", "scale outside the model", score=1)
def reader_scaled_outside(images, labels):
    return reader(images / 255, labels, scale=1)


@wrong("train_reader", "reads them as probabilities", score=0)
def reader_with_the_shorthand_loss(images, labels):
    return reader(images, labels, loss="sparse_categorical_crossentropy")


@wrong("train_reader", "softmax twice", score=2)
def reader_of_probabilities(images, labels):
    return reader(images, labels, last="softmax", loss="sparse_categorical_crossentropy")
