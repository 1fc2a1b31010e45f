import numpy as np
import pandas as pd
from scipy import optimize
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestCentroid

from answers import right, wrong

# The frameworks are imported inside the answers, so that collecting the tests loads neither.


@right("mean_ink")
def ink_by_loop(images, threshold):
    inks = [image[image > threshold] for image in images]
    return [ink.mean() if ink.size else 0 for ink in inks]


@right("mean_ink")
def ink_by_masked_array(images, threshold):
    flat = images.reshape(len(images), -1).astype(np.float32)
    return pd.Series(np.ma.masked_less_equal(flat, threshold).mean(axis=1).filled(0))


@wrong("mean_ink", "still count", score=0, mistake="zeros-counted")
def ink_with_zeros(images, threshold):
    return (images * (images > threshold)).mean(axis=(1, 2))


@wrong("mean_ink", "wrong axis", score=0, mistake="wrong-axis")
def ink_over_the_images(images, threshold):
    ink = images > threshold
    return (images * ink).sum(axis=0) / np.maximum(ink.sum(axis=0), 1)


@wrong(
    "mean_ink", "silent broadcast of `(n,)` against `(n, 1)`", score=0, mistake="silent-broadcast"
)
def ink_over_a_column_of_counts(images, threshold):
    flat = images.reshape(len(images), -1)
    ink = flat > threshold
    return (flat * ink).sum(axis=1) / ink.sum(axis=1, keepdims=True)


@wrong("mean_ink", "`uint8` overflows", score=0.5, mistake="uint8-overflow")
def ink_by_builtin_sum(images, threshold):
    inks = [image[image > threshold] for image in images]
    return [sum(ink) / max(len(ink), 1) for ink in inks]


@wrong("mean_ink", "strictly greater", score=0.5, mistake="not-strict")
def ink_from_the_threshold(images, threshold):
    return np.nan_to_num(images.mean(axis=(1, 2), where=images >= threshold))


@wrong("mean_ink", "have no ink", score=1, mistake="blank-image")
def ink_of_nothing(images, threshold):
    return np.nanmean(np.where(images > threshold, images, np.nan), axis=(1, 2))


@wrong("mean_ink", "changes its argument", score=1.5, mistake="changes-argument")
def ink_in_place(images, threshold):
    images[images <= threshold] = 0
    return images.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(images, axis=(1, 2)), 1)


def _total(stack):
    return stack.sum(axis=(1, 2))


@wrong("mean_ink", score=0, mistake="images-pooled")
def ink_pooled(images, threshold):
    return images[images > threshold].mean()


@wrong("mean_ink", score=0, mistake="no-mask")
def ink_unmasked(images, threshold):
    return images.mean(axis=(1, 2))


@wrong("mean_ink", score=0, mistake="share")
def ink_share(images, threshold):
    return (images > threshold).mean(axis=(1, 2))


@wrong("mean_ink", score=0, mistake="total")
def ink_total(images, threshold):
    return _total(images * (images > threshold))


@wrong("mean_ink", score=0.5, mistake="rescaled")
def ink_rescaled(images, threshold):
    return np.mean(images / 255, axis=(1, 2), where=images > threshold)


@wrong("mean_ink", score=0, mistake="total-unmasked")
def ink_of_all_pixels_over_the_count(images, threshold):
    return _total(images) / _total(images > threshold)


@wrong("mean_ink", score=0, mistake="count-pooled")
def ink_over_one_count(images, threshold):
    return _total(images * (images > threshold)) / np.sum(images > threshold)


@wrong("mean_ink", score=0.5, mistake="count-plus-one")
def ink_guarded_by_one(images, threshold):
    return _total(images * (images > threshold)) / (_total(images > threshold) + 1)


@wrong("mean_ink", score=0, mistake="threshold-unused")
def ink_above_zero(images, threshold):
    return images.mean(axis=(1, 2), where=images > 0)


@wrong("mean_ink", score=0, mistake="mask-reversed")
def ink_masked_out(images, threshold):
    return np.ma.array(images, mask=images > threshold).mean(axis=(1, 2)).filled(0)


@wrong("mean_ink", score=0, mistake="whole-numbers")
def ink_by_floor_division(images, threshold):
    return _total(images * (images > threshold)) // _total(images > threshold)


@right("mean_ink")
def ink_with_a_tiny_guard(images, threshold):
    return _total(images * (images > threshold)) / (_total(images > threshold) + 1e-9)


@right("mosaic")
def mosaic_by_stacking(images, n_cols):
    return np.vstack([np.hstack(images[i : i + n_cols]) for i in range(0, len(images), n_cols)])


@right("mosaic")
def mosaic_on_a_canvas(images, n_cols):
    n, h, w = images.shape
    canvas = np.zeros((n // n_cols * h, n_cols * w))
    for i, image in enumerate(images):
        row, col = divmod(i, n_cols)
        canvas[row * h : (row + 1) * h, col * w : (col + 1) * w] = image
    return canvas


@wrong("mosaic", "reshape where a transpose is needed", score=0, mistake="only-reshape")
def mosaic_by_reshape(images, n_cols):
    return images.reshape(-1, n_cols * images.shape[2])


@wrong("mosaic", "run down the columns", score=1, mistake="down-the-columns")
def mosaic_downwards(images, n_cols):
    return np.hstack([np.vstack(column) for column in np.split(images, n_cols)])


@wrong("mosaic", "wrong order", score=0, mistake="axes-out-of-order")
def mosaic_interleaved(images, n_cols):
    n, h, w = images.shape
    return images.reshape(-1, n_cols, h, w).transpose(2, 0, 3, 1).reshape(-1, n_cols * w)


@wrong("mosaic", "need not be square", score=1.5, mistake="fixed-size")
def mosaic_of_28(images, n_cols):
    return images.reshape(-1, n_cols, 28, 28).swapaxes(1, 2).reshape(-1, n_cols * 28)


@wrong("mosaic", "across, not down", score=0, mistake="rows-for-columns")
def mosaic_with_rows_for_columns(images, n_cols):
    return np.vstack([np.hstack(row) for row in np.split(images, n_cols)])


@wrong("mosaic", score=0, mistake="one-strip")
def mosaic_as_a_strip(images, n_cols):
    return np.hstack(images)


@wrong("mosaic", score=0, mistake="one-row")
def mosaic_of_the_last_row(images, n_cols):
    for i in range(0, len(images), n_cols):
        row = np.hstack(images[i : i + n_cols])
    return row


@wrong("mosaic", score=0, mistake="mirrored")
def mosaic_mirrored(images, n_cols):
    n, h, w = images.shape
    return images.reshape(-1, n_cols, h, w).transpose(0, 3, 1, 2).reshape(-1, n_cols * w)


@wrong("mosaic", score=0, mistake="rescaled")
def mosaic_rescaled(images, n_cols):
    return np.block([list(row) for row in np.split(images / 255, len(images) // n_cols)])


@wrong("mosaic", score=0, mistake="row-start")
def mosaic_by_row_plus_column(images, n_cols):
    return np.vstack([np.hstack(images[i : i + n_cols]) for i in range(len(images) // n_cols)])


@wrong("mosaic", score=1.5, mistake="only-square-images")
def mosaic_with_width_first(images, n_cols):
    n, w, h = images.shape
    return images.reshape(-1, n_cols, h, w).swapaxes(1, 2).reshape(-1, n_cols * w)


@right("remove_effects")
def effects_by_formula(panels):
    p = panels.astype(np.float32)
    return p - p.mean(2)[:, :, None] - p.mean(1)[:, None] + p.mean((1, 2))[:, None, None]


@right("remove_effects")
def effects_by_dummies(panels):
    _, n, t = panels.shape
    dummies = np.hstack([np.repeat(np.eye(n), t, axis=0), np.tile(np.eye(t), (n, 1))])
    fitted = dummies @ np.linalg.pinv(dummies)
    return [panel - (fitted @ panel.ravel()).reshape(n, t) for panel in panels]


@wrong("remove_effects", "twice", score=0.5, mistake="mean-removed-twice")
def effects_without_the_level(panels):
    return panels - panels.mean(1, keepdims=True) - panels.mean(2, keepdims=True)


@wrong("remove_effects", "over axis 0", score=0, mistake="worlds-mixed")
def effects_as_for_one_table(panels):
    panels = panels - panels.mean(axis=1, keepdims=True)
    return panels - panels.mean(axis=0)


@wrong("remove_effects", "from the right", score=0, mistake="axes-misaligned")
def effects_without_keepdims(panels):
    panels = panels - panels.mean(axis=2)
    return panels - panels.mean(axis=1)


@wrong("remove_effects", "its own mean", score=0.5, mistake="mean-pooled")
def effects_with_one_level(panels):
    return panels - panels.mean(1, keepdims=True) - panels.mean(2, keepdims=True) + panels.mean()


@wrong("remove_effects", "period effects are still there", score=0, mistake="periods-kept")
def effects_of_units_only(panels):
    return panels - panels.mean(axis=2, keepdims=True)


def _mean(panels, *axes):
    return panels.mean(axis=axes, keepdims=True)


@wrong("remove_effects", score=0.5, mistake="mean-removed-three-times")
def effects_minus_the_level(panels):
    return panels - _mean(panels, 1) - _mean(panels, 2) - _mean(panels, 1, 2)


@wrong("remove_effects", score=0.5, mistake="mean-kept")
def effects_with_the_level_put_back(panels):
    within = panels - _mean(panels, 2)
    return within - _mean(within, 1) + _mean(panels, 1, 2)


@wrong("remove_effects", score=0, mistake="units-kept")
def effects_of_periods_only(panels):
    return panels - _mean(panels, 1)


@wrong("remove_effects", score=0, mistake="only-centred")
def effects_by_one_mean(panels):
    return panels - _mean(panels, 1, 2)


@wrong("remove_effects", score=0, mistake="fitted-values")
def effects_themselves(panels):
    return _mean(panels, 1) + _mean(panels, 2) - _mean(panels, 1, 2)


@wrong("remove_effects", score=0, mistake="worlds-mixed")
def effects_over_all_worlds(panels):
    return panels - _mean(panels, 0, 1) - _mean(panels, 0, 2) + panels.mean()


@right("squared_distances")
def distances_by_expansion(A, B):
    a, b = (stack.reshape(len(stack), -1).astype(np.float32) for stack in (A, B))
    return (a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T


@right("squared_distances")
def distances_by_einsum(A, B):
    A, B = A.astype(np.float32), B.astype(np.float32)
    lengths = np.add.outer(np.einsum("mij,mij->m", A, A), np.einsum("nij,nij->n", B, B))
    return lengths - 2 * np.einsum("mij,nij->mn", A, B)


@right("squared_distances")
def distances_by_loop(A, B):
    return [[np.linalg.norm(a.astype(int) - b) ** 2 for b in B] for a in A]


@wrong("squared_distances", "`uint8` overflows", score=1, mistake="uint8-overflow")
def distances_in_uint8(A, B):
    return ((A[:, None] - B) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "`uint8` overflows", score=1, mistake="uint8-overflow")
def distances_converted_too_late(A, B):
    return ((A[:, None] - B).astype(float) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "`int16` overflows", score=1, mistake="int16-overflow")
def distances_in_int16(A, B):
    return ((A.astype(np.int16)[:, None] - B) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "wrong axis", score=0, mistake="wrong-axis")
def distances_over_one_axis(A, B):
    return ((A[:, None] * 1.0 - B) ** 2).sum(axis=-1)


@wrong("squared_distances", "Every pair", score=0, mistake="one-partner")
def distances_without_a_new_axis(A, B):
    return ((A * 1.0 - B) ** 2).sum(axis=(1, 2))


@wrong("squared_distances", "square root", score=1, mistake="root")
def distances_rooted(A, B):
    return np.linalg.norm(A[:, None] * 1.0 - B, axis=(2, 3))


@wrong("squared_distances", "rules out", score=0)
def distances_from_scipy(A, B):
    return cdist(A.reshape(len(A), -1), B.reshape(len(B), -1), "sqeuclidean")


@wrong("squared_distances", "counts twice", score=0, mistake="middle-term-once")
def distances_with_one_cross_product(A, B):
    a, b = (images.reshape(len(images), -1).astype(float) for images in (A, B))
    return (a**2).sum(axis=1)[:, None] - a @ b.T + (b**2).sum(axis=1)


def _flat(*stacks):
    return [stack.reshape(len(stack), -1).astype(float) for stack in stacks]


def _gaps(A, B):
    a, b = _flat(A, B)
    return a[:, None] - b


@wrong("squared_distances", score=0, mistake="all-axes-summed")
def distances_without_an_axis(A, B):
    return np.sum(_gaps(A, B) ** 2)


@wrong("squared_distances", score=1, mistake="mean-not-sum")
def distances_averaged(A, B):
    return np.mean(_gaps(A, B) ** 2, axis=2)


@wrong("squared_distances", score=1, mistake="rescaled")
def distances_rescaled(A, B):
    return np.sum(_gaps(A / 255, B / 255) ** 2, axis=2)


@wrong("squared_distances", score=0, mistake="absolute")
def distances_absolute(A, B):
    return np.abs(_gaps(A, B)).sum(axis=2)


@wrong("squared_distances", score=0, mistake="squared-last")
def distances_squared_last(A, B):
    return _gaps(A, B).sum(axis=2) ** 2


@wrong("squared_distances", score=0, mistake="squared-first")
def distances_of_squares(A, B):
    return _gaps(A**2.0, B**2.0).sum(axis=2)


@wrong("squared_distances", score=0, mistake="middle-added")
def distances_with_a_plus(A, B):
    a, b = _flat(A, B)
    return (a**2).sum(1)[:, None] + 2 * a @ b.T + (b**2).sum(1)


@wrong("squared_distances", score=0, mistake="transposed")
def distances_transposed(A, B):
    return np.sum(_gaps(B, A) ** 2, axis=2)


@wrong("squared_distances", score=0, mistake="no-column")
def distances_with_two_rows_of_lengths(A, B):
    a, b = _flat(A, B)
    return (a**2).sum(1) - 2 * a @ b.T + (b**2).sum(1)


@wrong("squared_distances", score=0, mistake="only-equal-stacks")
def distances_with_one_length(A, B):
    n = len(A)
    return [[np.sum((A[i] * 1.0 - B[j]) ** 2) for j in range(n)] for i in range(n)]


@right("batch_ols")
def ols_by_loop(X, y):
    return [np.linalg.lstsq(x, outcome, rcond=None)[0] for x, outcome in zip(X, y)]


@right("batch_ols")
def ols_by_einsum(X, y):
    X, y = X.astype(np.float32), y.astype(np.float32)
    return np.einsum("sjk,snk,sn->sj", np.linalg.inv(np.einsum("snj,snk->sjk", X, X)), X, y)


@wrong("batch_ols", "reshape where a transpose is needed", score=0, mistake="reshape-for-transpose")
def ols_by_reshape(X, y):
    s, n, k = X.shape
    Xt = X.reshape(s, k, n)
    return np.linalg.solve(Xt @ X, Xt @ y[..., None])[..., 0]


@wrong("batch_ols", "reverses all three", score=0, mistake="only-one-world")
def ols_as_for_one_world(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@wrong("batch_ols", "`(s, k, 1)`", score=0, mistake="worlds-for-columns")
def ols_solved_for_a_table(X, y):
    return np.linalg.solve(X.mT @ X, np.einsum("snk,sn->sk", X, y))


@wrong("batch_ols", "silent broadcast", score=0, mistake="silent-broadcast")
def ols_of_every_pair(X, y):
    return np.linalg.pinv(X) @ y.T


@wrong("batch_ols", "bare `squeeze()`", score=1.5, mistake="squeezed")
def ols_squeezed(X, y):
    return (np.linalg.pinv(X) @ y[..., None]).squeeze()


@wrong("batch_ols", score=0, mistake="one-set")
def ols_pooled(X, y):
    return np.linalg.pinv(np.vstack(X)) @ y.ravel()


@wrong("batch_ols", score=0, mistake="transposed")
def ols_in_columns(X, y):
    return np.column_stack([np.linalg.pinv(x) @ outcome for x, outcome in zip(X, y)])


@wrong("batch_ols", score=0, mistake="still-columns")
def ols_still_columns(X, y):
    return np.linalg.solve(X.mT @ X, X.mT @ y[..., None])


@wrong("batch_ols", score=0, mistake="constant-added")
def ols_with_a_constant(X, y):
    return (np.linalg.pinv(np.insert(X, 0, 1, axis=2)) @ y[..., None])[..., 0]


@wrong("batch_ols", score=0, mistake="per-row")
def ols_fitted_values(X, y):
    return (X @ np.linalg.pinv(X) @ y[..., None])[..., 0]


@wrong("batch_ols", score=0, mistake="unsolved")
def ols_unsolved(X, y):
    return (X.mT @ y[..., None])[..., 0]


@wrong("batch_ols", score=0, mistake="gram-pooled")
def ols_with_one_gram(X, y):
    return np.einsum("snk,sn->sk", X, y) @ np.linalg.inv(np.einsum("snj,snk->jk", X, X))


@wrong("batch_ols", score=0, mistake="columns-fitted-apart")
def ols_by_division(X, y):
    return (X * y[..., None]).sum(axis=1) / (X**2).sum(axis=1)


@wrong("batch_ols", score=0, mistake="worlds-alike")
def ols_into_every_row(X, y):
    b = np.zeros((len(X), X.shape[2]))
    for x, outcome in zip(X, y):
        b[:] = np.linalg.pinv(x) @ outcome
    return b


@wrong("batch_ols", score=0, mistake="y-not-columns")
def ols_with_flat_outcomes(X, y):
    return np.linalg.inv(X.mT @ X) @ X.mT @ y


@wrong("batch_ols", score=0, mistake="only-one-world")
def ols_by_lstsq_on_the_stack(X, y):
    return np.linalg.lstsq(X, y)[0]


@wrong("batch_ols", score=0)
def ols_from_scikit_learn(X, y):
    return [LinearRegression(fit_intercept=False).fit(*world).coef_ for world in zip(X, y)]


@right("batch_ols")
def ols_to_four_decimals(X, y):
    return (np.linalg.pinv(X) @ y[..., None])[..., 0].round(4)


@right("tf_gradient")
def tape_watching_float32(model, w, X, y):
    import tensorflow as tf

    w, X, y = (tf.constant(array, tf.float32) for array in (w, X, y))
    with tf.GradientTape() as tape:
        tape.watch(w)
        loss = tf.reduce_sum(tf.square(tf.reshape(y, (-1, 1)) - model(w, X))) / len(y)
    return [float(loss), tape.gradient(loss, w).numpy()]


@right("tf_gradient")
def tape_compiled(model, w, X, y):
    import tensorflow as tf

    weights = tf.Variable(w)

    @tf.function
    def both():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.squeeze(model(weights, X)) - y) ** 2)
        return loss, tape.gradient(loss, [weights])[0]

    return both()


@wrong("tf_gradient", "silent broadcast of `(n,)` against `(n, 1)`", score=0, mistake="broadcast")
def tape_with_a_column(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y - model(w, X)) ** 2)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", "recorded no path", score=1, mistake="gradient-is-none")
def tape_of_a_constant(model, w, X, y):
    import tensorflow as tf

    w = tf.constant(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(w, X)[:, 0] - y) ** 2)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", "inside the `with` block", score=0, mistake="fails-without-gradient")
def tape_closed_early(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        predicted = model(w, X)[:, 0]
    loss = tf.reduce_mean((predicted - y) ** 2)
    return loss.numpy(), tape.gradient(loss, w).numpy()


@wrong("tf_gradient", "formula for a linear model", score=1, mistake="linear-formula")
def tape_replaced_by_a_formula(model, w, X, y):
    errors = model(w, X).numpy().ravel() - y
    return np.mean(errors**2), 2 * X.T @ errors / len(y)


@wrong("tf_gradient", "as finite differences do", score=1, mistake="finite-differences")
def tape_replaced_by_nudges(model, w, X, y):
    def loss(w):
        return np.mean((model(w, X).numpy().ravel() - y) ** 2)

    return loss(w), optimize.approx_fprime(w, loss)


def _taped(model, w, X, y, loss_of):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        errors = model(w, X)[:, 0] - y
        loss = loss_of(tf, errors)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", score=0, mistake="sum")
def tape_of_the_sum(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.reduce_sum(e**2))


@wrong("tf_gradient", score=0, mistake="half-loss")
def tape_halved(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.reduce_mean(e**2) / 2)


@wrong("tf_gradient", score=0, mistake="root-loss")
def tape_rooted(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.sqrt(tf.reduce_mean(e**2)))


@wrong("tf_gradient", score=0, mistake="square-last")
def tape_squared_last(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.reduce_mean(e) ** 2)


@wrong("tf_gradient", score=0, mistake="not-squared")
def tape_unsquared(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.reduce_mean(e))


@wrong("tf_gradient", score=0, mistake="fails-without-gradient")
def tape_with_numpys_mean(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: np.mean(e**2))


@wrong("tf_gradient", score=0, mistake="gradient-first")
def tape_gradient_first(model, w, X, y):
    return _taped(model, w, X, y, lambda tf, e: tf.reduce_mean(e**2))[::-1]


@wrong("tf_gradient", score=1, mistake="of-predictions")
def tape_of_the_errors(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        errors = model(w, X)[:, 0] - y
    return np.mean(errors**2), tape.gradient(errors, w)


@wrong("tf_gradient", score=1, mistake="gradient-of-sum")
def tape_of_all_the_squares(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        squares = (model(w, X)[:, 0] - y) ** 2
    return np.mean(squares), tape.gradient(squares, w)


@wrong("tf_gradient", score=0, mistake="first-prediction")
def tape_on_the_first_row(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(w, X)[0] - y) ** 2)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", score=1, mistake="gradient-in-list")
def tape_asked_for_a_list(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(w, X)[:, 0] - y) ** 2)
    return loss, tape.gradient(loss, [w])


@wrong("tf_gradient", score=0, mistake="mixed-dtypes")
def tape_in_two_dtypes(model, w, X, y):
    import tensorflow as tf

    return _taped(model, w.astype("float32"), X, tf.constant(y), lambda tf, e: tf.reduce_mean(e**2))


@right("tf_gradient")
def tape_by_the_jacobian(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape(persistent=True) as tape:
        errors = model(w, X)[:, 0] - y
    jacobian = tape.jacobian(errors, w, experimental_use_pfor=False).numpy()
    return np.mean(errors**2), 2 * errors.numpy() @ jacobian / len(y)


@right("torch_descent")
def descent_by_optimiser(model, start, X, y, rate, n_steps):
    import torch

    w = torch.nn.Parameter(torch.tensor(start, dtype=torch.float32))
    X, y = torch.tensor(X).float(), torch.tensor(y).float().unsqueeze(1)
    optimiser = torch.optim.SGD([w], lr=rate)
    for _ in range(n_steps):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(model(w, X), y).backward()
        optimiser.step()
    return w


@right("torch_descent")
def descent_by_transform(model, start, X, y, rate, n_steps):
    import torch

    w, X, y = map(torch.from_numpy, (start, X, y))
    gradient = torch.func.grad(lambda w: (model(w, X).flatten() - y).square().mean())
    for _ in range(n_steps):
        w = w - rate * gradient(w)
    return w.tolist()


def _descent(model, start, X, y, rate, n_steps, *, flat=True, clear=True, copy=True):
    import torch

    w = (torch.tensor if copy else torch.from_numpy)(start).requires_grad_()
    X, y = torch.tensor(X), torch.tensor(y)
    for _ in range(n_steps):
        predicted = model(w, X)[:, 0] if flat else model(w, X)
        torch.mean((predicted - y) ** 2).backward()
        with torch.no_grad():
            w -= rate * w.grad
        if clear:
            w.grad = None
    return w.detach().numpy()


@wrong("torch_descent", "silent broadcast of `(n,)` against `(n, 1)`", score=0, mistake="broadcast")
def descent_with_a_column(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, flat=False)


@wrong("torch_descent", "pile up", score=1, mistake="gradients-pile-up")
def descent_never_cleared(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, clear=False)


@wrong("torch_descent", "share memory", score=2.5, mistake="shares-memory")
def descent_on_the_callers_array(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, copy=False)


@wrong("torch_descent", "uphill", score=0, mistake="uphill")
def descent_uphill(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, -rate, n_steps)


@wrong("torch_descent", "makes a new tensor", score=1, mistake="step-not-in-place")
def descent_that_rebinds(model, start, X, y, rate, n_steps):
    import torch

    w = torch.tensor(start, requires_grad=True)
    for _ in range(n_steps):
        torch.mean((model(w, torch.tensor(X))[:, 0] - torch.tensor(y)) ** 2).backward()
        w = w - rate * w.grad
    return w


def _tensors(start, X, y):
    import torch

    return torch.tensor(start, requires_grad=True), torch.tensor(X), torch.tensor(y)


def _loss(model, w, X, y):
    return ((model(w, X)[:, 0] - y) ** 2).mean()


@wrong("torch_descent", score=0, mistake="no-rate")
def descent_without_the_rate(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, 1, n_steps)


@wrong("torch_descent", score=0, mistake="not-moved")
def descent_one_step_short(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps - 1)


@wrong("torch_descent", score=0, mistake="step-too-many")
def descent_one_step_more(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps + 1)


@wrong("torch_descent", score=0, mistake="start-ignored")
def descent_from_zeros(model, start, X, y, rate, n_steps):
    return _descent(model, np.zeros_like(start), X, y, rate, n_steps)


@wrong("torch_descent", score=1, mistake="single-step")
def descent_always_from_the_start(model, start, X, y, rate, n_steps):
    for _ in range(n_steps):
        w = _descent(model, start, X, y, rate, 1)
    return w


@wrong("torch_descent", score=1, mistake="stale-gradient")
def descent_on_one_gradient(model, start, X, y, rate, n_steps):
    w, X, y = _tensors(start, X, y)
    _loss(model, w, X, y).backward()
    for _ in range(n_steps):
        w.data -= rate * w.grad
    return w


@wrong("torch_descent", score=1, mistake="loss-outside-loop")
def descent_on_one_loss(model, start, X, y, rate, n_steps):
    w, X, y = _tensors(start, X, y)
    loss = _loss(model, w, X, y)
    for _ in range(n_steps):
        loss.backward()
        w.data -= rate * w.grad
        w.grad = None
    return w


@wrong("torch_descent", score=0, mistake="arrays-not-tensors")
def descent_with_an_array_of_outcomes(model, start, X, y, rate, n_steps):
    w = _tensors(start, X, y)[0]
    for _ in range(n_steps):
        _loss(model, w, X, y).backward()
        w.data -= rate * w.grad
        w.grad = None
    return w


@wrong("torch_descent", score=0, mistake="weights-untracked")
def descent_untracked(model, start, X, y, rate, n_steps):
    import torch

    w, X, y = map(torch.tensor, (start, X, y))
    for _ in range(n_steps):
        _loss(model, w, X, y).backward()
        w -= rate * w.grad
    return w


@wrong("torch_descent", score=0, mistake="no-backward-pass")
def descent_without_backward(model, start, X, y, rate, n_steps):
    w, X, y = _tensors(start, X, y)
    for _ in range(n_steps):
        _loss(model, w, X, y)
        w.data -= rate * w.grad
    return w


@wrong("torch_descent", score=0, mistake="step-not-in-place")
def descent_with_a_recorded_step(model, start, X, y, rate, n_steps):
    w, X, y = _tensors(start, X, y)
    for _ in range(n_steps):
        _loss(model, w, X, y).backward()
        w -= rate * w.grad
    return w


@wrong("torch_descent", score=0, mistake="adam")
def descent_by_adam(model, start, X, y, rate, n_steps):
    import torch

    w, X, y = _tensors(start, X, y)
    optimiser = torch.optim.Adam([w], lr=rate)
    for _ in range(n_steps):
        optimiser.zero_grad()
        _loss(model, w, X, y).backward()
        optimiser.step()
    return w


@wrong("torch_descent", score=0, mistake="fails-after-step")
def descent_not_detached(model, start, X, y, rate, n_steps):
    w, X, y = _tensors(start, X, y)
    for _ in range(n_steps):
        _loss(model, w, X, y).backward()
        w.data -= rate * w.grad
        w.grad = None
    return w.numpy()


@right("torch_descent")
def descent_with_fresh_tensors(model, start, X, y, rate, n_steps):
    import torch

    for _ in range(n_steps):
        w, *data = _tensors(start, X, y)
        start = start - rate * torch.autograd.grad(_loss(model, w, *data), w)[0].numpy()
    return start


def _averages(train, labels):
    return np.array([train[labels == digit].mean(axis=0) for digit in range(10)])


def _padded(test, shift):
    return np.pad(test, [(0, 0), (0, 0), (shift, 0)])[:, :, : test.shape[2]]


def _table(averages, images):
    return np.array([np.sum((images - average) ** 2, axis=(1, 2)) for average in averages]).T


def _nearest(averages, images):
    return _table(averages, images).argmin(axis=1).tolist()


@right("read_shifted")
def reading_by_loop(train, labels, test, shift):
    return _nearest(_averages(train, labels), _padded(test, shift))


@right("read_shifted")
def reading_by_linear_scores(train, labels, test, shift):
    table = pd.DataFrame(train.reshape(len(train), -1) / 255)
    averages = table.groupby(labels).mean().to_numpy(np.float32)
    moved = np.roll(test, shift, axis=2).astype(np.float32) / 255
    moved[:, :, :shift] = 0
    return (moved.reshape(len(test), -1) @ averages.T - (averages**2).sum(1) / 2).argmax(1)


@wrong("read_shifted", "wraps round", score=0.5, mistake="wraps-round")
def reading_rolled(train, labels, test, shift):
    return _nearest(_averages(train, labels), np.roll(test, shift, axis=2))


@wrong("read_shifted", "wrong axis", score=0.5, mistake="vertical")
def reading_moved_down(train, labels, test, shift):
    return _nearest(_averages(train, labels), _padded(test.mT, shift).mT)


@wrong("read_shifted", "empty when `shift` is 0", score=1, mistake="zero-shift")
def reading_with_minus_zero(train, labels, test, shift):
    moved = np.zeros_like(test)
    moved[:, :, shift:] = test[:, :, :-shift]
    return _nearest(_averages(train, labels), moved)


@wrong("read_shifted", "cut to whole numbers", score=0, mistake="whole-averages")
def reading_with_whole_averages(train, labels, test, shift):
    return _nearest(_averages(train, labels).astype(int), _padded(test, shift))


@wrong("read_shifted", "`uint8` overflows", score=0, mistake="uint8-overflow")
def reading_with_builtin_sum(train, labels, test, shift):
    averages = [sum(train[labels == digit]) / np.sum(labels == digit) for digit in range(10)]
    return _nearest(averages, _padded(test, shift))


@wrong("read_shifted", "dot product", score=0, mistake="dot-product")
def reading_by_overlap(train, labels, test, shift):
    return np.einsum("nij,kij->nk", _padded(test, shift), _averages(train, labels)).argmax(axis=1)


@wrong("read_shifted", score=0.5, mistake="not-moved")
def reading_unmoved(train, labels, test, shift):
    return _nearest(_averages(train, labels), test)


@wrong("read_shifted", score=0.5, mistake="left")
def reading_moved_left(train, labels, test, shift):
    return _nearest(
        _averages(train, labels), np.pad(test, [(0, 0), (0, 0), (0, shift)])[:, :, shift:]
    )


@wrong("read_shifted", score=0.5, mistake="old-columns-kept")
def reading_from_a_copy(train, labels, test, shift):
    moved = test.copy()
    moved[:, :, shift:] = test[:, :, : test.shape[2] - shift]
    return _nearest(_averages(train, labels), moved)


@wrong("read_shifted", score=0.5, mistake="only-blanked")
def reading_from_the_same_slice(train, labels, test, shift):
    moved = np.zeros(test.shape)
    moved[:, :, shift:] = test[:, :, shift:]
    return _nearest(_averages(train, labels), moved)


@wrong("read_shifted", score=0.5, mistake="training-moved")
def reading_with_both_moved(train, labels, test, shift):
    return _nearest(_averages(_padded(train, shift), labels), _padded(test, shift))


@wrong("read_shifted", score=0, mistake="farthest")
def reading_the_farthest(train, labels, test, shift):
    return _table(_averages(train, labels), _padded(test, shift)).argmax(axis=1)


@wrong("read_shifted", score=0, mistake="cosine")
def reading_by_cosine(train, labels, test, shift):
    return cdist(*_flat(_padded(test, shift), _averages(train, labels)), "cosine").argmin(axis=1)


@wrong("read_shifted", score=0, mistake="absolute")
def reading_by_absolute_gaps(train, labels, test, shift):
    return np.abs(_gaps(_padded(test, shift), _averages(train, labels))).sum(axis=2).argmin(axis=1)


@wrong("read_shifted", score=0, mistake="nine-digits")
def reading_nine_digits(train, labels, test, shift):
    return _nearest(
        [train[labels == digit].mean(axis=0) for digit in range(9)], _padded(test, shift)
    )


@wrong("read_shifted", score=0, mistake="nearest-image")
def reading_the_nearest_image(train, labels, test, shift):
    return labels[cdist(*_flat(_padded(test, shift), train)).argmin(axis=1)]


@wrong("read_shifted", score=0, mistake="no-axis")
def reading_without_an_axis(train, labels, test, shift):
    return _table(_averages(train, labels), _padded(test, shift)).argmin()


@wrong("read_shifted", score=0, mistake="wrong-axis")
def reading_an_image_for_each_digit(train, labels, test, shift):
    return _table(_averages(train, labels), _padded(test, shift)).argmin(axis=0)


@wrong("read_shifted", score=0, mistake="whole-table")
def reading_the_distances(train, labels, test, shift):
    return _table(_averages(train, labels), _padded(test, shift))


@wrong("read_shifted", score=0)
def reading_by_the_library(train, labels, test, shift):
    known, moved = _flat(train, _padded(test, shift))
    return NearestCentroid().fit(known, labels).predict(moved)


@wrong("mosaic", mistake="empty-tiles")
def offsets_not_scaled(images, n_cols):
    n, h, w = images.shape
    out = np.zeros((n // n_cols * h, n_cols * w))
    for i in range(n):
        r, c = divmod(i, n_cols)
        out[r : r + h, c : c + w] = images[i]
    return out


@wrong("mosaic", mistake="images-misplaced")
def row_by_n_rows(images, n_cols):
    n, h, w = images.shape
    out = np.zeros((n // n_cols * h, n_cols * w))
    for i in range(n):
        r, c = i % (n // n_cols), i % n_cols
        out[r * h : (r + 1) * h, c * w : (c + 1) * w] = images[i]
    return out


@wrong("squared_distances", mistake="total-squared")
def abs_then_square(A, B):
    a = A.reshape(len(A), -1).astype(float)
    b = B.reshape(len(B), -1).astype(float)
    return np.array([np.abs(b - row).sum(axis=1) ** 2 for row in a])


@wrong("remove_effects", mistake="half-removed")
def averages_two_demeanings(panels):
    unit = panels.mean(axis=2)[:, :, None]
    period = panels.mean(axis=1)[:, None, :]
    return ((panels - unit) + (panels - period)) / 2


@wrong("remove_effects", mistake="first-as-base")
def first_unit_and_period_as_base(panels):
    unit = panels[:, :, :1]
    period = panels[:, :1]
    grand = panels[:, :1, :1]
    return panels - unit - period + grand


@wrong("batch_ols", mistake="entrywise-inverse")
def elementwise_inverse(X, y):
    XtX = np.einsum("snk,snl->skl", X, X)
    Xty = np.einsum("snk,sn->sk", X, y)
    return np.einsum("skl,sl->sk", 1 / XtX, Xty)


@wrong("batch_ols", mistake="not-inverted")
def inverse_forgotten(X, y):
    XtX = np.einsum("snk,snl->skl", X, X)
    Xty = np.einsum("snk,sn->sk", X, y)
    return np.einsum("skl,sl->sk", XtX, Xty)


@wrong("tf_gradient", mistake="divided-by-k")
def over_k(model, w, X, y):
    import tensorflow as tf

    w = tf.constant(w)
    with tf.GradientTape() as tape:
        tape.watch(w)
        e = tf.reshape(model(w, tf.constant(X)), [-1]) - y
        loss = tf.reduce_sum(e * e) / len(w)
    return loss.numpy(), tape.gradient(loss, w).numpy()


@wrong("tf_gradient", mistake="model-unused")
def assumes_linear(model, w, X, y):
    import tensorflow as tf

    w = tf.constant(w)
    with tf.GradientTape() as tape:
        tape.watch(w)
        e = tf.linalg.matvec(X, w) - y
        loss = tf.reduce_sum(e * e) / len(y)
    return loss.numpy(), tape.gradient(loss, w).numpy()


@wrong("torch_descent", mistake="replaced-by-step")
def weights_replaced_by_step(model, start, X, y, rate, n_steps):
    import torch

    X, y = torch.tensor(X), torch.tensor(y)
    w = torch.tensor(start, requires_grad=True)
    for _ in range(n_steps):
        loss = ((model(w, X).flatten() - y) ** 2).mean()
        (g,) = torch.autograd.grad(loss, w)
        w = (-rate * g).detach().requires_grad_()
    return w.detach().numpy()


@wrong("read_shifted", mistake="wrong-count")
def class_sum_over_all_n(train, labels, test, shift):
    means = np.stack([train[labels == d].sum(axis=0) / len(train) for d in range(10)])
    moved = np.pad(test, ((0, 0), (0, 0), (shift, 0)))[:, :, : test.shape[2]].astype(float)
    dist = ((moved[:, None] - means[None]) ** 2).sum(axis=(2, 3))
    return dist.argmin(axis=1)


@wrong("read_shifted", mistake="looked-up-in-labels")
def indexes_labels(train, labels, test, shift):
    means = np.stack([train[labels == d].mean(axis=0) for d in range(10)])
    moved = np.pad(test, ((0, 0), (0, 0), (shift, 0)))[:, :, : test.shape[2]].astype(float)
    dist = ((moved[:, None] - means[None]) ** 2).sum(axis=(2, 3))
    return labels[dist.argmin(axis=1)]


@wrong("mosaic", score=0, mistake="strip-reshaped")
def mosaic_from_one_strip(images, n_cols):
    return np.hstack(list(images)).reshape(-1, n_cols * images.shape[2])


@wrong("mean_ink", "mean of row means", score=0, mistake="mean-of-means")
def ink_row_by_row(images, threshold):
    return np.ma.masked_less_equal(images, threshold).mean(axis=2).mean(axis=1).filled(0)


@wrong("mean_ink", score=0, mistake="mean-of-means")
def ink_column_by_column_with_blank_ones_undefined(images, threshold):
    return images.mean(axis=1, where=images > threshold).mean(axis=1)


@wrong("mosaic", "your transpose", score=0, mistake="strip-reshaped")
def mosaic_with_the_pixel_rows_first(images, n_cols):
    n, h, w = images.shape
    return images.reshape(-1, n_cols, h, w).transpose(2, 0, 1, 3).reshape(-1, n_cols * w)
