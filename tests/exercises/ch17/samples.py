import numpy as np
import torch
from scipy import ndimage, special
from scipy.spatial import KDTree
from torch import nn

from answers import right, wrong


def directions_of(rows):
    """Columns, from the least variance to the greatest."""
    return np.linalg.eigh(rows.T @ rows)[1]


@right("pca_rebuild")
def pca_by_eigenvectors(train, new, k):
    dropped = np.linalg.eigh(np.cov(train.T))[1][:, :-k]
    return new - (new - train.mean(axis=0)) @ dropped @ dropped.T


@right("pca_rebuild")
def pca_by_regression_on_scores(train, new, k):
    centred = train - train.mean(axis=0)
    loadings = centred.T @ directions_of(centred.T)[:, -k:]
    codes = np.linalg.lstsq(loadings, (new - train.mean(axis=0)).T, rcond=None)[0]
    return (loadings @ codes).T + train.mean(axis=0)


@wrong("pca_rebuild", "never centre", score=0)
def pca_uncentred(train, new, k):
    kept = directions_of(train)[:, -k:]
    return new @ kept @ kept.T


@wrong("pca_rebuild", "Add the mean back", score=1)
def pca_left_centred(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, -k:]
    return (new - train.mean(axis=0)) @ kept @ kept.T


@wrong("pca_rebuild", "least variance", score=0)
def pca_from_the_wrong_end(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, :k]
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


@wrong("pca_rebuild", "its own mean", score=0)
def pca_centred_twice(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, -k:]
    return (new - new.mean(axis=0)) @ kept @ kept.T + new.mean(axis=0)


@wrong("pca_rebuild", "variance", score=0)
def pca_by_unsorted_eigenvectors(train, new, k):
    kept = np.linalg.eig(np.cov(train.T))[1][:, :k].real
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


def raw_scores(tokens, Wq, Wk):
    return np.einsum("nim,ml,njl->nij", tokens, Wq @ Wk.T, tokens)


@right("self_attention")
def attention_by_einsum(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk) / len(Wq.T) ** 0.5, axis=-1) @ tokens @ Wv


@right("self_attention")
def attention_token_by_token(tokens, Wq, Wk, Wv):
    def output(token, sequence):
        scores = sequence @ Wk @ (token @ Wq) / np.sqrt(Wk.shape[1])
        return np.average(sequence @ Wv, axis=0, weights=np.exp(scores - max(scores)))

    return [[output(token, sequence) for token in sequence] for sequence in tokens]


@wrong("self_attention", "not scaled", score=1)
def attention_unscaled(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk), axis=-1) @ tokens @ Wv


@wrong("self_attention", "wrong axis", score=0)
def attention_down_the_columns(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk) / len(Wq.T) ** 0.5, axis=1) @ tokens @ Wv


@wrong("self_attention", "largest score", score=2)
def attention_that_overflows(tokens, Wq, Wk, Wv):
    weights = np.exp(raw_scores(tokens, Wq, Wk) / len(Wq.T) ** 0.5)
    return weights / weights.sum(axis=-1, keepdims=True) @ tokens @ Wv


@wrong("self_attention", "calls PyTorch", score=0)
def attention_by_the_library(tokens, Wq, Wk, Wv):
    q, k, v = (torch.from_numpy(tokens @ W) for W in (Wq, Wk, Wv))
    return nn.functional.scaled_dot_product_attention(q, k, v).numpy()


def halves(k):
    encoder = nn.Sequential(nn.Linear(64, 96), nn.ReLU(), nn.Linear(96, k))
    return nn.Sequential(encoder, nn.Sequential(nn.Linear(k, 96), nn.ReLU(), nn.Linear(96, 64)))


def trained(network, X, pair, n_epochs=60, parameters=None):
    optimiser = torch.optim.Adam(parameters or network.parameters(), lr=0.003)
    rows = torch.tensor(X).float()
    for _ in range(n_epochs):
        for batch in rows[torch.randperm(len(rows))].split(50):
            inputs, targets = pair(batch)
            optimiser.zero_grad()
            ((network(inputs) - targets) ** 2).mean().backward()
            optimiser.step()
    return tuple(network)


@right("train_denoiser")
def denoiser_by_epochs(X, k, noise_sd):
    return trained(halves(k), X, lambda batch: (torch.normal(batch, noise_sd), batch))


@right("train_denoiser")
def denoiser_by_shrinking_components(X, k, noise_sd):
    variances, directions = (part[..., -k:] for part in np.linalg.eigh(np.cov(X.T)))
    shrunk = directions * variances / (variances + noise_sd**2)
    encoder, decoder = nn.Linear(64, k), nn.Linear(k, 64)
    for layer, weight, bias in [
        (encoder, shrunk.T, -X.mean(axis=0) @ shrunk),
        (decoder, directions, X.mean(axis=0)),
    ]:
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return encoder, decoder


@wrong("train_denoiser", "copies what it is given", score=1)
def denoiser_that_never_saw_noise(X, k, noise_sd):
    return trained(halves(k), X, lambda batch: (batch, batch))


@wrong("train_denoiser", "copies what it is given", score=1)
def denoiser_with_noise_on_the_target(X, k, noise_sd):
    return trained(halves(k), X, lambda batch: (batch, torch.normal(batch, noise_sd)))


@wrong("train_denoiser", "parameters of both halves", score=0)
def denoiser_with_an_untrained_decoder(X, k, noise_sd):
    network = halves(k)
    first = network[0].parameters()
    return trained(network, X, lambda batch: (torch.normal(batch, noise_sd), batch), 5, first)


@wrong("train_denoiser", "code of `k` numbers", score=0)
def denoiser_without_a_bottleneck(X, k, noise_sd):
    return trained(halves(64), X, lambda batch: (torch.normal(batch, noise_sd), batch), 1)


@right("nearest_cells")
def cells_by_a_tree(codes, centres):
    return KDTree(centres).query(codes)[1]


@right("nearest_cells")
def cells_by_expanding_the_square(codes, centres):
    return np.argmax(2 * codes @ centres.T - np.sum(centres**2, axis=1), axis=1)


@wrong("nearest_cells", "Square first", score=0)
def cells_with_cancelling_differences(codes, centres):
    return np.argmin(np.sum(codes[:, None] - centres, axis=2) ** 2, axis=1)


@wrong("nearest_cells", "over the centres", score=0)
def nearest_code_to_each_centre(codes, centres):
    return np.linalg.norm(codes[:, None] - centres, axis=2).argmin(axis=0)


@wrong("nearest_cells", "largest dot product", score=0)
def cells_by_dot_product(codes, centres):
    return np.argmax(codes @ centres.T, axis=1)


def shares(counts):
    return counts / np.sum(counts)


@right("f_divergence")
def divergence_by_loop(counts_p, counts_q, f):
    return sum(q * f(p / q) for p, q in zip(shares(counts_p), shares(counts_q)) if q)


@right("f_divergence")
def divergence_as_a_mean_over_rows(counts_p, counts_q, f):
    rows = np.repeat(np.arange(len(counts_q)), counts_q)
    return np.mean(f(counts_p[rows] / counts_q[rows] * len(rows) / counts_p.sum()))


@wrong("f_divergence", "You use counts", score=0)
def divergence_of_counts(counts_p, counts_q, f):
    return np.nansum(counts_q * f(counts_p / counts_q))


@wrong("f_divergence", "You weight by p", score=0)
def divergence_weighted_by_p(counts_p, counts_q, f):
    return np.nansum(shares(counts_p) * f(shares(counts_p) / shares(counts_q)))


@wrong("f_divergence", "empty in both", score=1)
def divergence_of_zero_by_zero(counts_p, counts_q, f):
    return shares(counts_q) @ f(shares(counts_p) / shares(counts_q))


@wrong("f_divergence", "only p lacks", score=1)
def divergence_without_empty_cells(counts_p, counts_q, f):
    return sum(q * f(p / q) for p, q in zip(shares(counts_p), shares(counts_q)) if p and q)


def variation(a, b):
    return 1 - sum(min(np.mean(a == cell), np.mean(b == cell)) for cell in set(a))


@right("distance_and_null")
def null_by_overlap(a, b, rng, n_perm):
    pooled, null = np.r_[a, b], []
    for _ in range(n_perm):
        rng.shuffle(pooled)
        null.append(variation(pooled[: len(a)], pooled[len(a) :]))
    return variation(a, b), null


@right("distance_and_null")
def null_by_shuffled_weights(a, b, rng, n_perm):
    cells = np.r_[a, b][:, None] == np.union1d(a, b)
    weights = np.repeat([1 / len(a), -1 / len(b)], [len(a), len(b)])
    dealt = rng.permuted(np.tile(weights, (n_perm, 1)), axis=1)
    return (weights @ cells).clip(0).sum(), (dealt @ cells).clip(0).sum(axis=1)


@wrong("distance_and_null", "all the same", score=1)
def null_shuffled_within(a, b, rng, n_perm):
    null = [variation(rng.permutation(a), rng.permutation(b)) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "bootstrap of each set", score=1)
def null_by_bootstrap(a, b, rng, n_perm):
    null = [variation(rng.choice(a, len(a)), rng.choice(b, len(b))) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "two equal halves", score=1)
def null_of_halves(a, b, rng, n_perm):
    null = [variation(*np.array_split(rng.permutation(np.r_[a, b]), 2)) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "over the same cells", score=0)
def null_without_minlength(a, b, rng, n_perm):
    return np.abs(shares(np.bincount(a)) - shares(np.bincount(b))).sum() / 2, np.zeros(n_perm)


@wrong("distance_and_null", "need not be 20 cells", score=1)
def null_over_twenty_cells(a, b, rng, n_perm):
    def distance(a, b):
        return sum(abs(np.mean(a == cell) - np.mean(b == cell)) for cell in range(20)) / 2

    deals = (np.split(rng.permutation(np.r_[a, b]), [len(a)]) for _ in range(n_perm))
    return distance(a, b), [distance(*deal) for deal in deals]


@wrong("distance_and_null", "where your slices start", score=2)
def null_that_loses_a_row(a, b, rng, n_perm):
    deals = (rng.permutation(np.r_[a, b]) for _ in range(n_perm))
    return variation(a, b), [variation(rows[: len(a)], rows[len(a) + 1 :]) for rows in deals]


@right("self_train")
def self_train_by_where(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        chances = fit(X[labels != -1], labels[labels != -1])(X)
        guesses = np.where((chances >= threshold).any(axis=1), chances.argmax(axis=1), -1)
        labels = np.where(labels == -1, guesses, labels)
    return labels


@right("self_train")
def self_train_row_by_row(fit, X, labels, threshold, n_rounds):
    known = {row: label for row, label in enumerate(labels) if label >= 0}
    for _ in range(n_rounds):
        predict = fit(X[list(known)], list(known.values()))
        for row in set(range(len(X))) - set(known):
            (chances,) = predict(X[[row]])
            if max(chances) >= threshold:
                known[row] = np.argmax(chances)
    return [known.get(row, -1) for row in range(len(X))]


@wrong("self_train", "unlabelled rows to `fit`", score=0)
def self_train_on_minus_one(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        chances = fit(X, labels)(X)
        sure = (labels < 0) & (chances.max(axis=1) >= threshold)
        labels = np.where(sure, chances.argmax(axis=1), labels)
    return labels


@wrong("self_train", "Fit again in each round", score=0)
def self_train_with_a_stale_mask(fit, X, labels, threshold, n_rounds):
    known = labels >= 0
    for _ in range(n_rounds):
        chances = fit(X[known], labels[known])(X)
        labels = np.where(~known & (chances.max(axis=1) >= threshold), chances.argmax(1), labels)
    return labels


@wrong("self_train", "overwrite labels", score=2)
def self_train_over_the_truth(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        chances = fit(X[labels >= 0], labels[labels >= 0])(X)
        labels = np.where(chances.max(axis=1) >= threshold, chances.argmax(axis=1), labels)
    return labels


MOVES = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]


@right("shifted_copies")
def copies_image_by_image(images, labels):
    copies = [ndimage.shift(image, move, order=0) for image in images for move in MOVES]
    return copies, np.repeat(labels, 5)


@right("shifted_copies")
def copies_by_shift_matrices(images, labels):
    _, h, w = images.shape
    copies = [np.eye(h, k=down) @ images @ np.eye(w, k=across) for down, across in MOVES]
    return np.vstack(copies), np.hstack([labels] * 5)


@wrong("shifted_copies", "comes back at the other", score=0)
def copies_that_wrap(images, labels):
    return np.vstack([np.roll(images, move, axis=(1, 2)) for move in MOVES]), np.tile(labels, 5)


@wrong("shifted_copies", "another image's label", score=1)
def copies_with_scrambled_labels(images, labels):
    copies = [ndimage.shift(images, (0, *move), order=0) for move in MOVES]
    return np.vstack(copies), np.repeat(labels, 5)


@wrong("shifted_copies", "Axis 0 counts the images", score=0)
def copies_shifted_along_the_batch(images, labels):
    copies = [ndimage.shift(images, (*move, 0), order=0) for move in MOVES]
    return np.vstack(copies), np.tile(labels, 5)
