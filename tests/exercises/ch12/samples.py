import keras
import numpy as np
import tensorflow as tf
from keras import layers
from keras.regularizers import L2
from scipy.special import log_softmax, logsumexp, softmax

from answers import right, wrong


@right("cross_entropy")
def entropy_by_keras(logits, labels):
    return keras.losses.SparseCategoricalCrossentropy(from_logits=True)(labels, logits)


@right("cross_entropy")
def entropy_by_hand(logits, labels):
    return tf.reduce_mean(tf.reduce_logsumexp(logits, axis=1) - own(logits, labels))


@right("cross_entropy")
@tf.function
def entropy_as_a_graph(logits, labels):
    picked = tf.one_hot(labels, logits.shape[1]) * tf.nn.log_softmax(logits)
    return -tf.reduce_sum(picked) / len(labels)


@wrong(
    "cross_entropy", "reads the logits as probabilities", score=0, mistake="logits-as-probabilities"
)
def entropy_without_from_logits(logits, labels):
    return keras.losses.SparseCategoricalCrossentropy()(labels, logits)


@wrong("cross_entropy", "applied twice", score=0, mistake="softmax-twice")
def entropy_with_two_softmaxes(logits, labels):
    chances = tf.nn.softmax(logits)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, chances))


@wrong("cross_entropy", "runs down the rows", score=0, mistake="softmax-axis")
def entropy_on_the_wrong_axis(logits, labels):
    return -tf.reduce_mean(tf.gather(tf.nn.log_softmax(logits, axis=0), labels, batch_dims=1))


@wrong("cross_entropy", "no gradient", score=1, mistake="no-gradient")
def entropy_in_numpy(logits, labels):
    return -log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean()


@wrong("cross_entropy", "in one step", score=1.5, mistake="overflow")
def entropy_as_the_log_of_a_softmax(logits, labels):
    return -tf.reduce_mean(tf.math.log(tf.gather(tf.nn.softmax(logits), labels, batch_dims=1)))


def own(table, labels):
    return tf.gather(table, labels, batch_dims=1)


@wrong("cross_entropy", score=0, mistake="not-averaged")
def entropy_of_each_row(logits, labels):
    return -own(tf.nn.log_softmax(logits), labels)


@wrong("cross_entropy", score=0.5, mistake="sum")
def entropy_summed(logits, labels):
    return -tf.reduce_sum(own(tf.nn.log_softmax(logits), labels))


@wrong("cross_entropy", score=0.5, mistake="mean-over-classes")
def entropy_averaged_over_the_table(logits, labels):
    return -tf.reduce_mean(tf.one_hot(labels, logits.shape[1]) * tf.nn.log_softmax(logits))


@wrong("cross_entropy", score=0.5, mistake="opposite-sign")
def entropy_without_the_minus(logits, labels):
    return tf.reduce_mean(own(tf.nn.log_softmax(logits), labels))


@wrong("cross_entropy", score=0, mistake="all-pairs")
def entropy_of_whole_columns(logits, labels):
    return -tf.reduce_mean(tf.gather(tf.nn.log_softmax(logits), labels, axis=1))


@wrong("cross_entropy", score=0, mistake="labels-ignored")
def entropy_of_the_top_class(logits, labels):
    return -tf.reduce_mean(tf.reduce_max(tf.nn.log_softmax(logits), axis=1))


@wrong("cross_entropy", score=0, mistake="no-log")
def entropy_without_the_log(logits, labels):
    return -tf.reduce_mean(own(tf.nn.softmax(logits), labels))


@wrong("cross_entropy", score=0, mistake="log-of-mean")
def entropy_with_the_log_last(logits, labels):
    return -tf.math.log(tf.reduce_mean(own(tf.nn.softmax(logits), labels)))


@wrong("cross_entropy", score=0, mistake="no-softmax")
def entropy_without_softmax(logits, labels):
    return -tf.reduce_mean(own(logits, labels))


@wrong("cross_entropy", score=0.5, mistake="classes-from-labels")
def entropy_with_guessed_classes(logits, labels):
    certain = keras.utils.to_categorical(labels)
    return keras.losses.CategoricalCrossentropy(from_logits=True)(certain, logits)


@wrong("cross_entropy", score=1, mistake="partial-gradient")
def entropy_with_a_total_from_numpy(logits, labels):
    return tf.reduce_mean(-own(logits, labels) + logsumexp(logits.numpy(), axis=1))


@wrong("cross_entropy", score=1.5, mistake="overflow")
def entropy_with_one_shift_for_all_rows(logits, labels):
    shifted = logits - tf.reduce_max(logits)
    return tf.reduce_mean(tf.math.log(tf.reduce_sum(tf.exp(shifted), 1)) - own(shifted, labels))


@right("train_step")
def step_by_an_optimiser(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = keras.losses.MeanSquaredError()(y, model(X, training=True))
    gradients = tape.gradient(loss, model.trainable_weights)
    keras.optimizers.SGD(rate).apply_gradients(zip(gradients, model.trainable_weights))
    return loss


def taped(model, X, y, total=tf.reduce_mean, size=tf.square, training=True):
    """The loss, and each trainable variable with its gradient."""
    with tf.GradientTape() as tape:
        loss = total(size(y[:, None] - model(X, training=training)))
    return loss, list(zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)))


@right("train_step")
def step_in_numpy(model, X, y, rate):
    loss, pairs = taped(model, X, y, tf.reduce_sum)
    for w, g in pairs:
        w.assign(w.numpy() - rate * g.numpy() / len(y))
    return loss.numpy() / len(y)


@wrong("train_step", score=2, mistake="untrainable-weights")
def step_by_set_weights(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    model.set_weights([w - rate * g.numpy() for w, (_, g) in zip(model.get_weights(), pairs)])
    return loss


@wrong("train_step", "silent broadcast", score=0, mistake="broadcast")
def step_with_a_broadcast(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y - model(X, training=True)) ** 2)
    for w, g in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", score=1, mistake="broadcast-on-tape")
def step_with_a_broadcast_on_the_tape(model, X, y, rate):
    loss = np.mean((y - model(X).numpy().ravel()) ** 2)
    with tf.GradientTape() as tape:
        error = tf.reduce_mean((y - model(X, training=True)) ** 2)
    for w, g in zip(model.trainable_weights, tape.gradient(error, model.trainable_weights)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "inside the tape's block", score=0)
def step_with_the_mean_outside_the_tape(model, X, y, rate):
    with tf.GradientTape() as tape:
        squares = (y[:, None] - model(X, training=True)) ** 2
    loss = tf.reduce_mean(squares)
    for w, g in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", score=0, mistake="sum")
def step_on_the_sum(model, X, y, rate):
    loss, pairs = taped(model, X, y, tf.reduce_sum)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", score=1, mistake="gradient-of-sum")
def step_on_the_sum_reporting_the_mean(model, X, y, rate):
    loss, pairs = taped(model, X, y, tf.reduce_sum)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return loss / len(y)


@wrong("train_step", score=1, mistake="halved")
def step_on_half_the_loss(model, X, y, rate):
    loss, pairs = taped(model, X, y, size=lambda miss: miss**2 / 2)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", score=0, mistake="absolute")
def step_on_absolute_misses(model, X, y, rate):
    loss, pairs = taped(model, X, y, size=tf.abs)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", score=1, mistake="loss-after-step")
def step_reporting_the_new_loss(model, X, y, rate):
    _, pairs = taped(model, X, y)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return taped(model, X, y)[0]


@wrong("train_step", "have not moved", score=1, mistake="not-moved")
def step_that_rebinds(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    for w, g in pairs:
        w = w - rate * g
    return loss


@wrong("train_step", score=1, mistake="uphill")
def step_uphill(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    for w, g in pairs:
        w.assign_add(rate * g)
    return loss


@wrong("train_step", score=1, mistake="no-rate")
def step_without_the_rate(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    for w, g in pairs:
        w.assign_sub(g)
    return loss


@wrong("train_step", score=1, mistake="replaced-by-step")
def step_assigned(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    for w, g in pairs:
        w.assign(-rate * g)
    return loss


@wrong("train_step", "furthest off change by [0, 0, 0]", score=1, mistake="some-not-moved")
def step_for_the_first_layer(model, X, y, rate):
    loss, pairs = taped(model, X, y)
    for w, g in pairs[:2]:
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "Dropout is off", score=2.5, mistake="not-training-mode")
def step_in_evaluation_mode(model, X, y, rate):
    loss, pairs = taped(model, X, y, training=False)
    for w, g in pairs:
        w.assign_sub(rate * g)
    return loss


@wrong("train_step", "Don't call `compile` or `fit`", score=0)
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


@wrong("make_network", "probabilities, not logits", score=1, mistake="softmax-last")
def network_with_softmax(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout), layers.Dense(n_classes, "softmax")])


@wrong("make_network", "no activation, so", score=0, mistake="no-activation")
def network_without_relu(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout, None), layers.Dense(n_classes)])


@wrong("make_network", "left on in evaluation", score=1, mistake="random-in-evaluation")
def network_that_always_drops(n_inputs, hidden, n_classes, dropout):
    return Network(hidden, n_classes, dropout, always=True)


@wrong("make_network", "after every hidden layer", score=2, mistake="one-dropout")
def network_with_one_dropout(n_inputs, hidden, n_classes, dropout):
    stack = [layers.Dense(width, "relu") for width in hidden]
    return keras.Sequential([*stack, layers.Dropout(dropout), layers.Dense(n_classes)])


@wrong("make_network", "Nothing is dropped", score=2, mistake="no-dropout")
def network_without_dropout(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*(layers.Dense(w, "relu") for w in hidden), layers.Dense(n_classes)])


@wrong("make_network", score=1, mistake="random-in-evaluation")
def functional_network_that_always_drops(n_inputs, hidden, n_classes, dropout):
    signal = inputs = keras.Input((n_inputs,))
    for width in hidden:
        signal = layers.Dropout(dropout)(layers.Dense(width, "relu")(signal), training=True)
    return keras.Model(inputs, layers.Dense(n_classes)(signal))


@wrong("make_network", "wrong rate", score=2, mistake="other-rate")
def network_with_a_fixed_rate(n_inputs, hidden, n_classes, dropout):
    return Network(hidden, n_classes, 0.2)


@wrong("make_network", score=0, mistake="inputs-as-layer")
def network_with_a_layer_for_the_inputs(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential(
        [layers.Dense(n_inputs, "relu"), *hidden_layers(hidden, dropout), layers.Dense(n_classes)]
    )


@wrong("make_network", score=0, mistake="one-hidden-layer")
def network_whose_layers_all_read_the_inputs(n_inputs, hidden, n_classes, dropout):
    x = inputs = keras.Input((n_inputs,))
    for width in hidden:
        x = layers.Dropout(dropout)(layers.Dense(width, "relu")(inputs))
    return keras.Model(inputs, layers.Dense(n_classes)(x))


@wrong("make_network", score=0, mistake="no-last-layer")
def network_without_a_last_layer(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential(hidden_layers(hidden, dropout))


@wrong("make_network", score=1, mistake="activation-last")
def network_with_a_last_relu(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout), layers.Dense(n_classes, "relu")])


@wrong("make_network", score=0, mistake="other-activation")
def network_with_tanh(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential([*hidden_layers(hidden, dropout, "tanh"), layers.Dense(n_classes)])


@wrong("make_network", score=0, mistake="equal-widths")
def network_that_finds_its_last_layer_by_width(n_inputs, hidden, n_classes, dropout):
    model = keras.Sequential()
    for width in [*hidden, n_classes]:
        model.add(layers.Dense(width, "relu" if width != n_classes else None))
        if width != n_classes:
            model.add(layers.Dropout(dropout))
    return model


@wrong("make_network", score=2, mistake="logits-dropped")
def network_that_drops_logits(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential(
        [*hidden_layers(hidden, dropout), layers.Dense(n_classes), layers.Dropout(dropout)]
    )


@wrong("make_network", score=2, mistake="inputs-dropped")
def network_that_drops_inputs(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential(
        [layers.Dropout(dropout), *hidden_layers(hidden, dropout), layers.Dense(n_classes)]
    )


@wrong("make_network", score=2, mistake="share-kept")
def network_that_keeps_the_share(n_inputs, hidden, n_classes, dropout):
    return keras.Sequential(
        [*hidden_layers(hidden, dropout and 1 - dropout), layers.Dense(n_classes)]
    )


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


@wrong("ridge_model", "n times too strong", score=1, mistake="not-divided-by-n")
def ridge_on_the_wrong_scale(k, n, lam):
    return keras.Sequential([layers.Dense(1, kernel_regularizer=L2(lam))])


@wrong("ridge_model", "intercept too", score=1, mistake="intercept-too")
def ridge_with_a_penalised_bias(k, n, lam):
    penalty = L2(lam / n)
    return keras.Sequential([layers.Dense(1, kernel_regularizer=penalty, bias_regularizer=penalty)])


@wrong("ridge_model", "not the layer's outputs", score=0, mistake="outputs-penalised")
def ridge_on_the_outputs(k, n, lam):
    return keras.Sequential([layers.Dense(1, activity_regularizer=L2(lam / n))])


def line(**options):
    return keras.Sequential([layers.Dense(1, **options)])


@wrong("ridge_model", score=0, mistake="no-penalty")
def ridge_without_a_penalty(k, n, lam):
    return line()


@wrong("ridge_model", score=1, mistake="halved")
def ridge_halved(k, n, lam):
    return line(kernel_regularizer=L2(lam / (2 * n)))


@wrong("ridge_model", score=0, mistake="times-n")
def ridge_times_n(k, n, lam):
    return line(kernel_regularizer=L2(lam * n))


@wrong("ridge_model", score=0, mistake="over-k")
def ridge_over_k(k, n, lam):
    return line(kernel_regularizer=L2(lam / k))


@wrong("ridge_model", score=0, mistake="default-strength")
def ridge_by_its_name(k, n, lam):
    return line(kernel_regularizer="l2")


@wrong("ridge_model", score=0, mistake="intercept-alone")
def ridge_on_the_bias(k, n, lam):
    return line(bias_regularizer=L2(lam / n))


@wrong("ridge_model", score=0, mistake="lasso")
def ridge_as_the_lasso(k, n, lam):
    return line(kernel_regularizer=keras.regularizers.L1(lam / n))


@wrong("ridge_model", score=0, mistake="no-intercept")
def ridge_through_the_origin(k, n, lam):
    return line(use_bias=False, kernel_regularizer=L2(lam / n))


@wrong("ridge_model", score=0, mistake="not-linear")
def ridge_with_a_relu(k, n, lam):
    return line(activation="relu", kernel_regularizer=L2(lam / n))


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


@wrong("with_scaling", score=0, mistake="centred-last")
def scaling_with_the_mean_as_offset(network, X, train_rows):
    mean, sd = X[train_rows].mean(axis=0), X[train_rows].std(axis=0)
    return keras.Sequential([layers.Rescaling(1 / sd, -mean), network])


@wrong("with_scaling", "test rows included", score=0, mistake="fitted-on-all")
def scaling_on_everything(network, X, train_rows):
    scaling = layers.Normalization()
    scaling.adapt(X)
    return keras.Sequential([scaling, network])


@wrong("with_scaling", "Is your scaling adapted", score=0, mistake="unscaled")
def scaling_never_adapted(network, X, train_rows):
    return keras.Sequential([layers.Normalization(), network])


@wrong("with_scaling", "batch's own mean", score=0, mistake="batch-by-batch")
def scaling_batch_by_batch(network, X, train_rows):
    scaling = layers.Lambda(lambda x: (x - tf.reduce_mean(x, 0)) / tf.math.reduce_std(x, 0))
    return keras.Sequential([scaling, network])


@wrong("with_scaling", "takes a variance", score=0, mistake="sd-as-variance")
def scaling_with_an_sd_as_variance(network, X, train_rows):
    scaling = layers.Normalization(mean=X[train_rows].mean(0), variance=X[train_rows].std(0))
    return keras.Sequential([scaling, network])


def scaled(network, centre, spread):
    return keras.Sequential([layers.Lambda(lambda x: (x - centre) / spread), network])


@wrong("with_scaling", score=0, mistake="fitted-on-test")
def scaling_on_the_test_rows(network, X, train_rows):
    rows = np.delete(X, train_rows, axis=0)
    return scaled(network, rows.mean(0), rows.std(0))


@wrong("with_scaling", score=0, mistake="first-rows")
def scaling_on_the_first_rows(network, X, train_rows):
    rows = X[: len(train_rows)]
    return scaled(network, rows.mean(0), rows.std(0))


@wrong("with_scaling", score=0, mistake="one-scale-for-all")
def scaling_without_an_axis(network, X, train_rows):
    return scaled(network, X[train_rows].mean(), X[train_rows].std())


@wrong("with_scaling", score=0, mistake="divided-by-variance")
def scaling_by_the_variance(network, X, train_rows):
    return scaled(network, X[train_rows].mean(0), X[train_rows].var(0))


@wrong("with_scaling", score=0, mistake="only-centred")
def scaling_that_only_centres(network, X, train_rows):
    return scaled(network, X[train_rows].mean(0), 1)


@wrong("with_scaling", score=0, mistake="not-centred")
def scaling_that_only_divides(network, X, train_rows):
    return scaled(network, 0, X[train_rows].std(0))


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


def epochs(model, X, y, X_valid, y_valid, max_epochs, batch_size=32):
    """The validation loss after each epoch, without the cost of `fit`."""
    for _ in range(max_epochs):
        for start in range(0, len(X), batch_size):
            model.train_on_batch(X[start : start + batch_size], y[start : start + batch_size])
        yield np.mean((model(X_valid).numpy() - y_valid) ** 2)


def until_best(model, scores, patience):
    losses, kept = [], []
    for loss in scores:
        losses.append(loss)
        kept.append(model.get_weights())
        if np.argmin(losses) < len(losses) - patience:
            break
    model.set_weights(kept[np.argmin(losses)])
    return losses


@right("fit_until_best")
def stopping_with_every_epoch_kept(model, X, y, X_valid, y_valid, patience, max_epochs):
    return np.array(until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience))


@wrong("fit_until_best", "not restored", score=1, mistake="not-restored")
def stopping_without_restoring(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses = []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        if min(losses[-patience:]) > min(losses):
            break
    return losses


@wrong("fit_until_best", "however the training ends", score=2, mistake="not-restored")
def stopping_that_restores_only_on_a_break(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, kept = [], []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        kept.append(model.get_weights())
        if min(losses[-patience:]) > min(losses):
            model.set_weights(kept[np.argmin(losses)])
            break
    return losses


@wrong("fit_until_best", score=1, mistake="saved-too-early")
def stopping_with_weights_saved_before_the_epoch(
    model, X, y, X_valid, y_valid, patience, max_epochs
):
    losses, kept = [], [model.get_weights()]
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        kept.append(model.get_weights())
        if min(losses[-patience:]) > min(losses):
            break
    model.set_weights(kept[np.argmin(losses)])
    return losses


@wrong("fit_until_best", score=2.5, mistake="tie-as-record")
def stopping_that_takes_a_tie_for_a_record(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses = []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        if loss <= min(losses):
            best, kept = len(losses), model.get_weights()
        elif len(losses) - best == patience:
            break
    model.set_weights(kept)
    return losses


@wrong("fit_until_best", "back to zero", score=0.5, mistake="stops-before-best")
def stopping_without_a_reset(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, waited = [], 0
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        losses.append(loss)
        waited += loss > min(losses)
        if waited == patience:
            break
    return losses


@wrong("fit_until_best", score=0.5, mistake="stops-late")
def stopping_against_the_previous_epoch(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, waited = [], 0
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        waited = waited + 1 if losses and loss >= losses[-1] else 0
        losses.append(loss)
        if waited == patience:
            break
    return losses


@wrong("fit_until_best", "losses on the training rows", score=0, mistake="training-losses")
def stopping_on_the_training_rows(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X, y, max_epochs), patience)


@wrong("fit_until_best", score=0.5, mistake="one-epoch-more")
def stopping_one_epoch_late(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience + 1)


@wrong("fit_until_best", score=0.5, mistake="last-loss-unlisted")
def stopping_without_the_last_loss(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience)[:-1]


@wrong("fit_until_best", score=1.5, mistake="beyond-max-epochs")
def stopping_without_a_limit(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X_valid, y_valid, 100), patience)


@wrong("fit_until_best", score=2.5, mistake="batch-size")
def stopping_on_full_batches(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs, len(X)), patience)


@wrong("fit_until_best", score=0, mistake="nested-lists")
def stopping_with_lists_from_the_history(model, X, y, X_valid, y_valid, patience, max_epochs):
    return [
        [loss]
        for loss in until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience)
    ]


@wrong("fit_until_best", score=0, mistake="running-minimum")
def stopping_that_lists_the_record(model, X, y, X_valid, y_valid, patience, max_epochs):
    return np.minimum.accumulate(
        until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience)
    )


@wrong("fit_until_best", score=0, mistake="scored-before-training")
def stopping_that_scores_first(model, X, y, X_valid, y_valid, patience, max_epochs):
    first = model.test_on_batch(X_valid, y_valid)
    return [first, *until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience)]


@wrong("fit_until_best", score=0, mistake="compiled-again")
def stopping_with_adam(model, X, y, X_valid, y_valid, patience, max_epochs):
    model.compile("adam", "mse", run_eagerly=True)
    return until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs), patience)


@wrong("fit_until_best", "rules out", score=0)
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


@wrong("worst_mistakes", "dropout is left on", score=0, mistake="dropout-on")
def mistakes_with_dropout_on(model, X, y, count):
    return ranked_mistakes(softmax(model(X, training=True), axis=1), y, count)


@wrong("worst_mistakes", "confidences are logits", score=0, mistake="logits-as-confidence")
def mistakes_by_logit(model, X, y, count):
    return ranked_mistakes(model(X), y, count)


@wrong("worst_mistakes", "applied twice", score=0, mistake="softmax-twice")
def mistakes_with_two_softmaxes(model, X, y, count):
    return ranked_mistakes(softmax(tf.nn.softmax(model(X)), axis=1), y, count)


@wrong("worst_mistakes", "over the whole table", score=0, mistake="softmax-axis")
def mistakes_with_no_softmax_axis(model, X, y, count):
    return ranked_mistakes(softmax(model(X)), y, count)


@wrong("worst_mistakes", "Give positions in `X`", score=0, mistake="positions-among-mistakes")
def mistakes_counted_among_themselves(model, X, y, count):
    chances = softmax(model(X), axis=1)
    confidence = chances.max(axis=1)[chances.argmax(axis=1) != y]
    order = np.argsort(-confidence)[:count]
    return order, confidence[order]


def read(model, X, y):
    """The probabilities, the confidences, and the positions of the mistakes."""
    chances = softmax(model(X), axis=1)
    return chances, chances.max(axis=1), np.flatnonzero(chances.argmax(axis=1) != y)


@wrong("worst_mistakes", score=0, mistake="least-confident")
def mistakes_sorted_upwards(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(sure[rows])][:count]
    return rows, sure[rows]


@wrong("worst_mistakes", score=0, mistake="reversed")
def mistakes_from_the_end_of_the_list(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(sure[rows])][-count:]
    return rows, sure[rows]


@wrong("worst_mistakes", score=0, mistake="count-ignored")
def mistakes_all(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(-sure[rows])]
    return rows, sure[rows]


@wrong("worst_mistakes", score=0, mistake="swapped")
def mistakes_swapped(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(-sure[rows])][:count]
    return sure[rows], rows


@wrong("worst_mistakes", score=0, mistake="ranked-by-logit")
def mistakes_ranked_by_logit(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(-np.max(model(X), axis=1)[rows])][:count]
    return rows, sure[rows]


@wrong("worst_mistakes", score=0, mistake="ranked-by-label")
def mistakes_ranked_by_label(model, X, y, count):
    chances, sure, rows = read(model, X, y)
    rows = rows[np.argsort(chances[rows, y[rows]])][:count]
    return rows, sure[rows]


@wrong("worst_mistakes", score=1, mistake="label-probability")
def mistakes_with_the_chance_of_the_label(model, X, y, count):
    chances, sure, rows = read(model, X, y)
    rows = rows[np.argsort(-sure[rows])][:count]
    return rows, chances[rows, y[rows]]


@wrong("worst_mistakes", score=0, mistake="cut-first")
def mistakes_cut_and_then_ranked(model, X, y, count):
    _, sure, rows = read(model, X, y)
    rows = rows[np.argsort(-sure[rows[:count]])]
    return rows, sure[rows]


@wrong("worst_mistakes", score=1, mistake="confidence-of-other-rows")
def mistakes_with_other_rows_confidence(model, X, y, count):
    _, sure, rows = read(model, X, y)
    order = np.argsort(-sure[rows])[:count]
    return rows[order], sure[order]


@wrong("worst_mistakes", score=0, mistake="not-ranked")
def mistakes_unsorted(model, X, y, count):
    _, sure, rows = read(model, X, y)
    return rows[:count], sure[rows[:count]]


@wrong("worst_mistakes", score=0, mistake="not-mistakes")
def mistakes_among_all_rows(model, X, y, count):
    _, sure, _ = read(model, X, y)
    rows = np.argsort(-sure)[:count]
    return rows, sure[rows]


@wrong("worst_mistakes", score=1, mistake="fewer-than-count")
def mistakes_padded_with_right_answers(model, X, y, count):
    chances, sure, _ = read(model, X, y)
    rows = np.argsort(-sure * (chances.argmax(axis=1) != y))[:count]
    return rows, sure[rows]


@wrong("worst_mistakes", score=1.5, mistake="no-mistakes")
def mistakes_that_must_exist(model, X, y, count):
    _, sure, rows = read(model, X, y)
    confidence, rows = zip(*sorted(zip(sure[rows], rows), reverse=True)[:count])
    return rows, confidence


FROM_LOGITS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


def reader(images, labels, scale=1 / 255, last=None, loss=FROM_LOGITS):
    """Part marks depend on reaching 88%, so this trains until it is well clear of that."""
    stack = [layers.Rescaling(scale), layers.Flatten(), layers.Dense(128, "relu")]
    model = keras.Sequential([keras.Input((28, 28)), *stack, layers.Dense(10, last)])
    model.compile(keras.optimizers.Adam(0.005), loss)
    model.fit(images, labels, batch_size=125, epochs=6, verbose=0)
    return model


def after_one_step(images, labels, last=None, loss=FROM_LOGITS):
    """For faults that show however little the model has learnt."""
    model = keras.Sequential([layers.Rescaling(1 / 255), layers.Flatten(), layers.Dense(10, last)])
    model.compile("adam", loss, run_eagerly=True)
    model.train_on_batch(images[:128], labels[:128])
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


@wrong("train_reader", "unscaled pixels", score=0, mistake="overconfident")
def reader_of_unscaled_pixels(images, labels):
    model = keras.Sequential([layers.Flatten(), layers.Dense(128, "relu"), layers.Dense(10)])
    model.compile("adam", FROM_LOGITS)
    model.fit(images, labels, batch_size=128, epochs=2, verbose=0)
    return model


@wrong("train_reader", "scale outside the model", score=1, mistake="scaled-outside")
def reader_scaled_outside(images, labels):
    return reader(images / 255, labels, scale=1)


@wrong("train_reader", "reads them as probabilities", score=0, mistake="loss-expects-probabilities")
def reader_with_the_shorthand_loss(images, labels):
    return after_one_step(images, labels, loss="sparse_categorical_crossentropy")


@wrong("train_reader", "softmax twice", score=2, mistake="probabilities")
def reader_of_probabilities(images, labels):
    return reader(images, labels, last="softmax", loss="sparse_categorical_crossentropy")


@wrong("train_reader", score=0, mistake="activation-last")
def reader_with_a_last_sigmoid(images, labels):
    return after_one_step(images, labels, last="sigmoid")


@wrong("train_reader", score=0, mistake="guessing")
def reader_never_fitted(images, labels):
    return keras.Sequential([layers.Rescaling(1 / 255), layers.Flatten(), layers.Dense(10)])


@wrong("train_reader", score=0, mistake="flattened-outside")
def reader_of_flat_rows(images, labels):
    model = keras.Sequential([keras.Input((784,)), layers.Rescaling(1 / 255), layers.Dense(10)])
    model.compile("adam", FROM_LOGITS, run_eagerly=True)
    model.train_on_batch(images.reshape(-1, 784), labels)
    return model


@wrong("train_reader", score=0, mistake="returns-history")
def reader_that_returns_its_history(images, labels):
    model = keras.Sequential([layers.Rescaling(1 / 255), layers.Flatten(), layers.Dense(10)])
    model.compile("adam", FROM_LOGITS, run_eagerly=True)
    return model.fit(images, labels, batch_size=5000, verbose=0)


@wrong("cross_entropy", mistake="softmax-no-axis")
def logsumexp_whole_table(logits, labels):
    picked = tf.gather(logits, labels, batch_dims=1)
    return tf.reduce_mean(tf.reduce_logsumexp(logits) - picked)


@wrong("cross_entropy", mistake="sigmoid-loss")
def sigmoid_loss(logits, labels):
    return tf.reduce_mean(
        tf.nn.sigmoid_cross_entropy_with_logits(tf.one_hot(labels, logits.shape[1]), logits)
    )


@wrong("train_step", mistake="first-prediction")
def first_row_prediction(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(X, training=True)[0] - y) ** 2)
    ws = model.trainable_weights
    for v, g in zip(ws, tape.gradient(loss, ws)):
        v.assign(v - rate * g)
    return float(loss)


@wrong("train_step", mistake="adam")
def adam_for_sgd(model, X, y, rate):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(X, training=True)[:, 0] - y) ** 2)
    ws = model.trainable_weights
    keras.optimizers.Adam(rate).apply_gradients(zip(tape.gradient(loss, ws), ws))
    return float(loss)


@wrong("train_reader", mistake="overconfident")
def rescaling_by_255(images, labels):
    m = keras.Sequential(
        [
            keras.Input((28, 28)),
            layers.Flatten(),
            layers.Rescaling(255),
            layers.Dense(128, activation="relu"),
            layers.Dense(10),
        ]
    )
    m.compile(
        keras.optimizers.Adam(0.003), keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    )
    m.fit(images, labels, epochs=2, batch_size=100, verbose=0)
    return m


@wrong("train_reader", mistake="bounded-logits")
def tanh_on_logits(images, labels):
    m = keras.Sequential(
        [
            keras.Input((28, 28)),
            layers.Flatten(),
            layers.Rescaling(1 / 255),
            layers.Dense(128, activation="relu"),
            layers.Dense(10, activation="tanh"),
        ]
    )
    m.compile(
        keras.optimizers.Adam(0.003), keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    )
    m.fit(images, labels, epochs=2, batch_size=100, verbose=0)
    return m


@wrong("ridge_model", mistake="mean-of-squares")
def mean_of_weights(k, n, lam):
    class Pen(keras.regularizers.Regularizer):
        def __call__(self, w):
            return lam * tf.reduce_mean(w * w) / n

    inp = keras.Input((k,))
    return keras.Model(inp, layers.Dense(1, kernel_regularizer=Pen())(inp))


@wrong("ridge_model", mistake="norm-not-squared")
def norm_not_squared(k, n, lam):
    class Pen(keras.regularizers.Regularizer):
        def __call__(self, w):
            return lam * tf.norm(w) / n

    inp = keras.Input((k,))
    return keras.Model(inp, layers.Dense(1, kernel_regularizer=Pen())(inp))


@wrong("worst_mistakes", mistake="cut-before-filter")
def top_rows_then_filter(model, X, y, count):
    p = softmax(np.array(model(X)), axis=1)
    bad = [i for i in np.argsort(-p.max(axis=1))[:count] if p[i].argmax() != y[i]]
    bad = sorted(bad, key=lambda i: -p[i].max())[:count]
    return np.array(bad, dtype=int), p[bad].max(axis=1)


@wrong("worst_mistakes", mistake="not-reordered")
def confidence_unsorted(model, X, y, count):
    p = softmax(np.array(model(X)), axis=1)
    bad = [i for i in range(len(y)) if p[i].argmax() != y[i]]
    c = p[bad].max(axis=1)[:count]
    bad = sorted(bad, key=lambda i: -p[i].max())[:count]
    return np.array(bad, dtype=int), c


@wrong("with_scaling", mistake="new-weights")
def network_cloned(network, X, train_rows):
    T = X[train_rows]
    norm = layers.Normalization(mean=T.mean(axis=0), variance=T.var(axis=0))
    inp = keras.Input((X.shape[1],))
    return keras.Model(inp, keras.models.clone_model(network)(norm(inp)))


@wrong("fit_until_best", mistake="validation-split")
def validation_split_instead(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses, saved = [], []
    while len(losses) < max_epochs:
        h = model.fit(X, y, validation_split=0.2, verbose=0)
        losses.append(h.history["val_loss"][0])
        saved.append(model.get_weights())
        if len(losses) - 1 - np.argmin(losses) >= patience:
            break
    model.set_weights(saved[np.argmin(losses)])
    return losses


@wrong("fit_until_best", score=1.5, mistake="one-epoch-fewer")
def stopping_an_epoch_early(model, X, y, X_valid, y_valid, patience, max_epochs):
    return until_best(model, epochs(model, X, y, X_valid, y_valid, max_epochs - 1), patience)


@wrong("fit_until_best", score=0.5, mistake="never-stops")
def stopping_never(model, X, y, X_valid, y_valid, patience, max_epochs):
    return list(epochs(model, X, y, X_valid, y_valid, max_epochs))


@wrong("fit_until_best", score=0, mistake="restored-in-the-loop")
def stopping_with_each_bad_epoch_undone(model, X, y, X_valid, y_valid, patience, max_epochs):
    losses = []
    for loss in epochs(model, X, y, X_valid, y_valid, max_epochs):
        if loss < min(losses, default=np.inf):
            best = model.get_weights()
        losses.append(loss)
        model.set_weights(best)
        if np.argmin(losses) < len(losses) - patience:
            break
    return losses


@wrong("cross_entropy", score=1.5, mistake="loss-capped")
def entropy_with_an_epsilon(logits, labels):
    chances = tf.gather(tf.nn.softmax(logits), labels, batch_dims=1)
    return -tf.reduce_mean(tf.math.log(chances + 1e-12))


@wrong("train_step", score=1, mistake="one-variable-at-a-time")
def step_for_each_variable_in_turn(model, X, y, rate):
    loss, _ = taped(model, X, y)
    for at in range(len(model.trainable_variables)):
        w, g = list(taped(model, X, y)[1])[at]
        w.assign_sub(rate * g)
    return loss


@wrong("ridge_model", score=0, mistake="degrees-of-freedom")
def ridge_over_the_degrees_of_freedom(k, n, lam):
    layer = layers.Dense(1, kernel_regularizer=L2(lam / (n - k - 1)))
    return keras.Sequential([keras.Input((k,)), layer])


@wrong("worst_mistakes", score=0, mistake="cut-before-reversing")
def mistakes_cut_and_then_reversed(model, X, y, count):
    chances = softmax(model(X, training=False).numpy(), axis=1)
    missed, confidence = np.flatnonzero(chances.argmax(axis=1) != y), chances.max(axis=1)
    rows = missed[np.argsort(confidence[missed])[:count][::-1]]
    return rows, confidence[rows]


@wrong("train_reader", "cut off at 0", score=0, mistake="outputs-cut-off")
def reader_with_a_last_relu(images, labels):
    return after_one_step(images, labels, last="relu")


@wrong("train_reader", "cut off at 0", score=2, mistake="outputs-cut-off")
def reader_with_a_last_relu_that_spares_every_class(images, labels):
    return keras.Sequential([reader(images, labels), layers.ReLU()])


@right("train_reader")
def reader_whose_lowest_logit_is_zero(images, labels):
    shift = layers.Lambda(lambda logits: logits - tf.reduce_min(logits, axis=1, keepdims=True))
    return keras.Sequential([reader(images, labels), shift])


@wrong("train_step", "off for the loss", score=2.5, mistake="loss-without-dropout")
def step_with_a_loss_of_its_own(model, X, y, rate):
    before, _ = taped(model, X, y, training=False)
    for w, g in taped(model, X, y)[1]:
        w.assign_sub(rate * g)
    return before
