import numpy as np
import pandas as pd
from scipy import optimize
from scipy.spatial.distance import cdist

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


@wrong("mean_ink", "still count", score=0)
def ink_with_zeros(images, threshold):
    return (images * (images > threshold)).mean(axis=(1, 2))


@wrong("mean_ink", "wrong axis", score=0)
def ink_over_the_images(images, threshold):
    ink = images > threshold
    return (images * ink).sum(axis=0) / np.maximum(ink.sum(axis=0), 1)


@wrong("mean_ink", "silent broadcast of `(n,)` against `(n, 1)`", score=0)
def ink_over_a_column_of_counts(images, threshold):
    flat = images.reshape(len(images), -1)
    ink = flat > threshold
    return (flat * ink).sum(axis=1) / ink.sum(axis=1, keepdims=True)


@wrong("mean_ink", "`uint8` overflows", score=0.5)
def ink_by_builtin_sum(images, threshold):
    inks = [image[image > threshold] for image in images]
    return [sum(ink) / max(len(ink), 1) for ink in inks]


@wrong("mean_ink", "strictly greater", score=0.5)
def ink_from_the_threshold(images, threshold):
    return np.nan_to_num(images.mean(axis=(1, 2), where=images >= threshold))


@wrong("mean_ink", "have no ink", score=1)
def ink_of_nothing(images, threshold):
    return np.nanmean(np.where(images > threshold, images, np.nan), axis=(1, 2))


@wrong("mean_ink", "changes its argument", score=1.5)
def ink_in_place(images, threshold):
    images[images <= threshold] = 0
    return images.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(images, axis=(1, 2)), 1)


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


@wrong("mosaic", "reshape where a transpose is needed", score=0)
def mosaic_by_reshape(images, n_cols):
    return images.reshape(-1, n_cols * images.shape[2])


@wrong("mosaic", "run down the columns", score=1)
def mosaic_downwards(images, n_cols):
    return np.hstack([np.vstack(column) for column in np.split(images, n_cols)])


@wrong("mosaic", "wrong order", score=0)
def mosaic_interleaved(images, n_cols):
    n, h, w = images.shape
    return images.reshape(-1, n_cols, h, w).transpose(2, 0, 3, 1).reshape(-1, n_cols * w)


@wrong("mosaic", "need not be square", score=1.5)
def mosaic_of_28(images, n_cols):
    return images.reshape(-1, n_cols, 28, 28).swapaxes(1, 2).reshape(-1, n_cols * 28)


@wrong("mosaic", "across, not down", score=0)
def mosaic_with_rows_for_columns(images, n_cols):
    return np.vstack([np.hstack(row) for row in np.split(images, n_cols)])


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


@wrong("remove_effects", "twice", score=0.5)
def effects_without_the_level(panels):
    return panels - panels.mean(1, keepdims=True) - panels.mean(2, keepdims=True)


@wrong("remove_effects", "wrong axis: one of your means", score=0)
def effects_as_for_one_table(panels):
    panels = panels - panels.mean(axis=1, keepdims=True)
    return panels - panels.mean(axis=0)


@wrong("remove_effects", "from the right", score=0)
def effects_without_keepdims(panels):
    panels = panels - panels.mean(axis=2)
    return panels - panels.mean(axis=1)


@wrong("remove_effects", "its own mean", score=0.5)
def effects_with_one_level(panels):
    return panels - panels.mean(1, keepdims=True) - panels.mean(2, keepdims=True) + panels.mean()


@wrong("remove_effects", "period effects are still there", score=0)
def effects_of_units_only(panels):
    return panels - panels.mean(axis=2, keepdims=True)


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


@wrong("squared_distances", "`uint8` overflows", score=1)
def distances_in_uint8(A, B):
    return ((A[:, None] - B) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "`uint8` overflows", score=1)
def distances_converted_too_late(A, B):
    return ((A[:, None] - B).astype(float) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "`int16` overflows", score=1)
def distances_in_int16(A, B):
    return ((A.astype(np.int16)[:, None] - B) ** 2).sum(axis=(2, 3))


@wrong("squared_distances", "wrong axis", score=0)
def distances_over_one_axis(A, B):
    return ((A[:, None] * 1.0 - B) ** 2).sum(axis=-1)


@wrong("squared_distances", "axis of its own", score=0)
def distances_without_a_new_axis(A, B):
    return ((A * 1.0 - B) ** 2).sum(axis=(1, 2))


@wrong("squared_distances", "square root", score=1)
def distances_rooted(A, B):
    return np.linalg.norm(A[:, None] * 1.0 - B, axis=(2, 3))


@wrong("squared_distances", "does the exercise for you", score=0)
def distances_from_scipy(A, B):
    return cdist(A.reshape(len(A), -1), B.reshape(len(B), -1), "sqeuclidean")


@right("batch_ols")
def ols_by_loop(X, y):
    return [np.linalg.lstsq(x, outcome, rcond=None)[0] for x, outcome in zip(X, y)]


@right("batch_ols")
def ols_by_einsum(X, y):
    X, y = X.astype(np.float32), y.astype(np.float32)
    return np.einsum("sjk,snk,sn->sj", np.linalg.inv(np.einsum("snj,snk->sjk", X, X)), X, y)


@wrong("batch_ols", "reshape where a transpose is needed", score=0)
def ols_by_reshape(X, y):
    s, n, k = X.shape
    Xt = X.reshape(s, k, n)
    return np.linalg.solve(Xt @ X, Xt @ y[..., None])[..., 0]


@wrong("batch_ols", "reverses all three", score=0)
def ols_as_for_one_world(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y


@wrong("batch_ols", "`(s, k, 1)`", score=0)
def ols_solved_for_a_table(X, y):
    return np.linalg.solve(X.mT @ X, np.einsum("snk,sn->sk", X, y))


@wrong("batch_ols", "silent broadcast", score=0)
def ols_of_every_pair(X, y):
    return np.linalg.pinv(X) @ y.T


@wrong("batch_ols", "bare `squeeze()`", score=1.5)
def ols_squeezed(X, y):
    return (np.linalg.pinv(X) @ y[..., None]).squeeze()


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


@wrong("tf_gradient", "silent broadcast of `(n,)` against `(n, 1)`", score=0)
def tape_with_a_column(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((y - model(w, X)) ** 2)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", "recorded no path", score=1)
def tape_of_a_constant(model, w, X, y):
    import tensorflow as tf

    w = tf.constant(w)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(w, X)[:, 0] - y) ** 2)
    return loss, tape.gradient(loss, w)


@wrong("tf_gradient", "recorded no path", score=0)
def tape_closed_early(model, w, X, y):
    import tensorflow as tf

    w = tf.Variable(w)
    with tf.GradientTape() as tape:
        predicted = model(w, X)[:, 0]
    loss = tf.reduce_mean((predicted - y) ** 2)
    return loss.numpy(), tape.gradient(loss, w).numpy()


@wrong("tf_gradient", "formula for a linear model", score=1)
def tape_replaced_by_a_formula(model, w, X, y):
    errors = model(w, X).numpy().ravel() - y
    return np.mean(errors**2), 2 * X.T @ errors / len(y)


@wrong("tf_gradient", "as finite differences do", score=1)
def tape_replaced_by_nudges(model, w, X, y):
    def loss(w):
        return np.mean((model(w, X).numpy().ravel() - y) ** 2)

    return loss(w), optimize.approx_fprime(w, loss)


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


@wrong("torch_descent", "silent broadcast of `(n,)` against `(n, 1)`", score=0)
def descent_with_a_column(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, flat=False)


@wrong("torch_descent", "pile up", score=1)
def descent_never_cleared(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, clear=False)


@wrong("torch_descent", "share memory", score=2.5)
def descent_on_the_callers_array(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, rate, n_steps, copy=False)


@wrong("torch_descent", "uphill", score=0)
def descent_uphill(model, start, X, y, rate, n_steps):
    return _descent(model, start, X, y, -rate, n_steps)


@wrong("torch_descent", "makes a new tensor", score=1)
def descent_that_rebinds(model, start, X, y, rate, n_steps):
    import torch

    w = torch.tensor(start, requires_grad=True)
    for _ in range(n_steps):
        torch.mean((model(w, torch.tensor(X))[:, 0] - torch.tensor(y)) ** 2).backward()
        w = w - rate * w.grad
    return w


def _averages(train, labels):
    return np.array([train[labels == digit].mean(axis=0) for digit in range(10)])


def _padded(test, shift):
    return np.pad(test, [(0, 0), (0, 0), (shift, 0)])[:, :, : test.shape[2]]


def _nearest(averages, images):
    return [int(np.argmin([np.sum((image - a) ** 2) for a in averages])) for image in images]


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


@wrong("read_shifted", "wraps round", score=0.5)
def reading_rolled(train, labels, test, shift):
    return _nearest(_averages(train, labels), np.roll(test, shift, axis=2))


@wrong("read_shifted", "wrong axis", score=0.5)
def reading_moved_down(train, labels, test, shift):
    return _nearest(_averages(train, labels), _padded(test.mT, shift).mT)


@wrong("read_shifted", "empty when `shift` is 0", score=1)
def reading_with_minus_zero(train, labels, test, shift):
    moved = np.zeros_like(test)
    moved[:, :, shift:] = test[:, :, :-shift]
    return _nearest(_averages(train, labels), moved)


@wrong("read_shifted", "cut to whole numbers", score=0)
def reading_with_whole_averages(train, labels, test, shift):
    return _nearest(_averages(train, labels).astype(int), _padded(test, shift))


@wrong("read_shifted", "`uint8` overflows", score=0)
def reading_with_builtin_sum(train, labels, test, shift):
    averages = [sum(train[labels == digit]) / np.sum(labels == digit) for digit in range(10)]
    return _nearest(averages, _padded(test, shift))


@wrong("read_shifted", "dot product", score=0)
def reading_by_overlap(train, labels, test, shift):
    return np.einsum("nij,kij->nk", _padded(test, shift), _averages(train, labels)).argmax(axis=1)


@wrong("squared_distances", "counts twice", score=0)
def distances_with_one_cross_product(A, B):
    a, b = (images.reshape(len(images), -1).astype(float) for images in (A, B))
    return (a**2).sum(axis=1)[:, None] - a @ b.T + (b**2).sum(axis=1)
