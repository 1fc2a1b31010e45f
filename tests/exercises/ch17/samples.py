import numpy as np
import torch
from scipy import ndimage, special, stats
from scipy.cluster.vq import vq
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier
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


@wrong("pca_rebuild", score=0, mistake="correlation-matrix")
def pca_of_correlations(train, new, k):
    kept, centre = np.linalg.eigh(np.corrcoef(train.T))[1][:, -k:], train.mean(axis=0)
    return (new - centre) @ kept @ kept.T + centre


@wrong("pca_rebuild", "uncentred rows", score=0, mistake="never-centred")
def pca_uncentred(train, new, k):
    kept = directions_of(train)[:, -k:]
    return new @ kept @ kept.T


@wrong("pca_rebuild", "Add the mean back", score=1, mistake="left-centred")
def pca_left_centred(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, -k:]
    return (new - train.mean(axis=0)) @ kept @ kept.T


@wrong("pca_rebuild", "least variance", score=0, mistake="least-variance")
def pca_from_the_wrong_end(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, :k]
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


@wrong("pca_rebuild", "its own mean", score=0, mistake="centred-by-new")
def pca_centred_twice(train, new, k):
    kept = directions_of(train - train.mean(axis=0))[:, -k:]
    return (new - new.mean(axis=0)) @ kept @ kept.T + new.mean(axis=0)


@wrong("pca_rebuild", "variance", score=0, mistake="least-variance")
def pca_by_unsorted_eigenvectors(train, new, k):
    kept = np.linalg.eig(np.cov(train.T))[1][:, :k].real
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


def projector(rows, k):
    kept = directions_of(rows)[:, -k:]
    return kept @ kept.T


@wrong("pca_rebuild", score=0, mistake="one-mean-for-all")
def pca_with_one_mean(train, new, k):
    return (new - train.mean()) @ projector(train - train.mean(), k) + train.mean()


@wrong("pca_rebuild", score=0, mistake="new-not-centred")
def pca_of_raw_new_rows(train, new, k):
    centre = train.mean(axis=0)
    return new @ projector(train - centre, k) + centre


@wrong("pca_rebuild", score=0, mistake="nothing-dropped")
def pca_with_every_direction(train, new, k):
    centre = train.mean(axis=0)
    Vt = np.linalg.svd(train - centre)[2]
    return (new - centre) @ Vt.T @ Vt + centre


@wrong("pca_rebuild", score=0, mistake="fitted-to-new")
def pca_fitted_to_new(train, new, k):
    centre = new.mean(axis=0)
    return (new - centre) @ projector(new - centre, k) + centre


@wrong("pca_rebuild", score=1, mistake="standardised")
def pca_standardised(train, new, k):
    centre, sd = train.mean(axis=0), train.std(axis=0)
    return (new - centre) / sd @ projector((train - centre) / sd, k) * sd + centre


@wrong("pca_rebuild", score=0, mistake="sliced-across")
def pca_by_the_columns_of_vt(train, new, k):
    centre = train.mean(axis=0)
    kept = np.linalg.svd(train - centre)[2][:, :k]
    return (new - centre) @ kept @ kept.T + centre


@wrong("pca_rebuild", score=0, mistake="whole-numbers")
def pca_stored_as_integers(train, new, k):
    centre, rebuilt = train.mean(axis=0), np.zeros_like(new)
    rebuilt[:] = (new - centre) @ projector(train - centre, k) + centre
    return rebuilt


@wrong("pca_rebuild", "rules out", score=0)
def pca_by_the_library(train, new, k):
    pca = PCA(k).fit(train)
    return pca.inverse_transform(pca.transform(new))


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


@wrong("self_attention", score=0, mistake="averaged-twice")
def attention_with_a_mean(tokens, Wq, Wk, Wv):
    scores = tokens @ Wq @ (tokens @ Wk).swapaxes(1, 2) / np.sqrt(Wq.shape[1])
    return (special.softmax(scores, axis=2)[..., None] * (tokens @ Wv)[:, None]).mean(axis=2)


@wrong("self_attention", "not scaled", score=1, mistake="unscaled")
def attention_unscaled(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk), axis=-1) @ tokens @ Wv


@wrong("self_attention", "wrong axis", score=0, mistake="softmax-axis")
def attention_down_the_columns(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk) / len(Wq.T) ** 0.5, axis=1) @ tokens @ Wv


@wrong("self_attention", "largest score", score=2, mistake="overflow")
def attention_that_overflows(tokens, Wq, Wk, Wv):
    weights = np.exp(raw_scores(tokens, Wq, Wk) / len(Wq.T) ** 0.5)
    return weights / weights.sum(axis=-1, keepdims=True) @ tokens @ Wv


@wrong("self_attention", "calls PyTorch", score=0)
def attention_by_the_library(tokens, Wq, Wk, Wv):
    q, k, v = (torch.from_numpy(tokens @ W) for W in (Wq, Wk, Wv))
    return nn.functional.scaled_dot_product_attention(q, k, v).numpy()


def scores(tokens, Wq, Wk):
    return raw_scores(tokens, Wq, Wk) / np.sqrt(Wq.shape[1])


@wrong("self_attention", score=1, mistake="other-scale")
def attention_scaled_by_the_tokens(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk) / len(Wq) ** 0.5, axis=-1) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="scaled-after-softmax")
def attention_scaled_late(tokens, Wq, Wk, Wv):
    return special.softmax(raw_scores(tokens, Wq, Wk), axis=-1) / len(Wq.T) ** 0.5 @ tokens @ Wv


@wrong("self_attention", score=0, mistake="queries-and-keys-swapped")
def attention_asked_by_the_keys(tokens, Wq, Wk, Wv):
    return special.softmax(scores(tokens, Wk, Wq), axis=-1) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="no-softmax")
def attention_without_softmax(tokens, Wq, Wk, Wv):
    return scores(tokens, Wq, Wk) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="not-normalised")
def attention_never_divided(tokens, Wq, Wk, Wv):
    return np.exp(scores(tokens, Wq, Wk)) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="maximum-axis")
def attention_shifted_by_columns(tokens, Wq, Wk, Wv):
    table = scores(tokens, Wq, Wk)
    return special.softmax(table - table.max(axis=1, keepdims=True), axis=2) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="weights-returned")
def attention_weights_alone(tokens, Wq, Wk, Wv):
    return special.softmax(scores(tokens, Wq, Wk), axis=-1)


@wrong("self_attention", score=0, mistake="tokens-averaged")
def attention_without_values(tokens, Wq, Wk, Wv):
    return special.softmax(scores(tokens, Wq, Wk), axis=-1) @ tokens


@wrong("self_attention", score=2, mistake="overflow")
def attention_with_one_shift(tokens, Wq, Wk, Wv):
    weights = np.exp(scores(tokens, Wq, Wk) - scores(tokens, Wq, Wk).max())
    return weights / weights.sum(axis=-1, keepdims=True) @ tokens @ Wv


@wrong("self_attention", score=2, mistake="scores-clipped")
def attention_clipped(tokens, Wq, Wk, Wv):
    return special.softmax(scores(tokens, Wq, Wk).clip(-500, 500), axis=-1) @ tokens @ Wv


@wrong("self_attention", score=0, mistake="sum-axis")
def attention_over_the_whole_table(tokens, Wq, Wk, Wv):
    out = []
    for x in tokens:
        q, k, v = x @ Wq, x @ Wk, x @ Wv
        s = q @ k.T / np.sqrt(q.shape[1])
        w = np.exp(s - s.max(axis=1, keepdims=True))
        w = w / w.sum()
        out.append(w @ v)
    return np.array(out)


def halves(k):
    encoder = nn.Sequential(nn.Linear(64, 96), nn.ReLU(), nn.Linear(96, k))
    return nn.Sequential(encoder, nn.Sequential(nn.Linear(k, 96), nn.ReLU(), nn.Linear(96, 64)))


def trained(network, X, pair, n_epochs=20, parameters=None):
    optimiser = torch.optim.Adam(parameters or network.parameters(), lr=0.008)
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
    return trained(halves(k), X, lambda batch: (torch.normal(batch, noise_sd), batch), 40)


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


@wrong("train_denoiser", "copies what it is given", score=1, mistake="copies-its-input")
def denoiser_that_never_saw_noise(X, k, noise_sd):
    return trained(halves(k), X, lambda batch: (batch, batch))


@wrong("train_denoiser", "copies what it is given", score=1, mistake="copies-its-input")
def denoiser_with_noise_on_the_target(X, k, noise_sd):
    return trained(halves(k), X, lambda batch: (batch, torch.normal(batch, noise_sd)))


@wrong("train_denoiser", "`rand`", mistake="noise-not-centred")
def denoiser_of_uniform_noise(X, k, noise_sd):
    noisy = X + noise_sd * torch.rand(X.shape).numpy()
    kept = directions_of(X - X.mean(axis=0))[:, -k:]
    encoder, decoder = nn.Linear(64, k), nn.Linear(k, 64)
    for layer, weight, bias in [
        (encoder, kept.T, -noisy.mean(axis=0) @ kept),
        (decoder, kept, X.mean(axis=0)),
    ]:
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
    return encoder, decoder


@wrong("train_denoiser", "parameters of both halves", score=0)
def denoiser_with_an_untrained_decoder(X, k, noise_sd):
    network = halves(k)
    first = network[0].parameters()
    return trained(network, X, lambda batch: (torch.normal(batch, noise_sd), batch), 5, first)


@wrong("train_denoiser", "code of `k` numbers", score=0, mistake="code-length")
def denoiser_without_a_bottleneck(X, k, noise_sd):
    return trained(halves(64), X, lambda batch: (torch.normal(batch, noise_sd), batch), 1)


@wrong("train_denoiser", score=0, mistake="one-image-for-all")
def denoiser_never_trained(X, k, noise_sd):
    return tuple(halves(k))


@wrong("train_denoiser", score=0, mistake="centred-outside")
def denoiser_centred_outside(X, k, noise_sd):
    return trained(
        halves(k), X - X.mean(axis=0), lambda batch: (torch.normal(batch, noise_sd), batch), 8
    )


@wrong("train_denoiser", score=0, mistake="swapped")
def denoiser_back_to_front(X, k, noise_sd):
    encoder, decoder = trained(
        halves(k), X, lambda batch: (torch.normal(batch, noise_sd), batch), 1
    )
    return decoder, encoder


@wrong("train_denoiser", score=0, mistake="noise-as-target")
def denoiser_that_predicts_the_noise(X, k, noise_sd):
    def pair(batch):
        noise = noise_sd * torch.randn_like(batch)
        return batch + noise, noise

    return trained(halves(k), X, pair, 5)


@right("nearest_cells")
def cells_by_a_tree(codes, centres):
    return KDTree(centres).query(codes)[1]


@right("nearest_cells")
def cells_by_expanding_the_square(codes, centres):
    return np.argmax(2 * codes @ centres.T - np.sum(centres**2, axis=1), axis=1)


@wrong("nearest_cells", "Square first", score=0, mistake="squared-last")
def cells_with_cancelling_differences(codes, centres):
    return np.argmin(np.sum(codes[:, None] - centres, axis=2) ** 2, axis=1)


@wrong("nearest_cells", "over the centres", score=0, mistake="argmin-axis")
def nearest_code_to_each_centre(codes, centres):
    return np.linalg.norm(codes[:, None] - centres, axis=2).argmin(axis=0)


@wrong("nearest_cells", "largest dot product", score=0, mistake="dot-product")
def cells_by_dot_product(codes, centres):
    return np.argmax(codes @ centres.T, axis=1)


@wrong("nearest_cells", score=0, mistake="furthest")
def cells_furthest_away(codes, centres):
    return np.linalg.norm(codes[:, None] - centres, axis=2).argmax(axis=1)


@wrong("nearest_cells", score=0, mistake="distance-returned")
def cells_as_distances(codes, centres):
    return np.linalg.norm(codes[:, None] - centres, axis=2).min(axis=1)


@wrong("nearest_cells", score=1, mistake="counted-from-1")
def cells_counted_from_one(codes, centres):
    return np.linalg.norm(codes[:, None] - centres, axis=2).argmin(axis=1) + 1


@wrong("nearest_cells", score=1, mistake="absolute-differences")
def cells_by_city_blocks(codes, centres):
    return np.abs(codes[:, None] - centres).sum(axis=2).argmin(axis=1)


@wrong("nearest_cells", "rules out", score=0)
def cells_by_the_library(codes, centres):
    return vq(codes, centres)[0]


@wrong("nearest_cells", score=0, mistake="lengths-compared")
def cells_by_length(codes, centres):
    d = np.zeros((len(codes), len(centres)))
    for j, c in enumerate(centres):
        d[:, j] = np.abs(np.linalg.norm(codes, axis=1) - np.linalg.norm(c))
    return d.argmin(axis=1)


@wrong("nearest_cells", score=0, mistake="some-coordinates")
def cells_in_the_plane(codes, centres):
    d = np.zeros((len(codes), len(centres)))
    for j, c in enumerate(centres):
        d[:, j] = np.sqrt(((codes[:, :2] - c[:2]) ** 2).sum(axis=1))
    return d.argmin(axis=1)


@wrong("nearest_cells", score=0, mistake="best-not-updated")
def cells_that_beat_the_first(codes, centres):
    apart = np.linalg.norm(codes[:, None] - centres, axis=2)
    return [max(np.flatnonzero(row < row[0]), default=0) for row in apart]


@wrong("nearest_cells", score=0, mistake="one-centre-for-all")
def cells_that_beat_infinity(codes, centres):
    apart = np.linalg.norm(codes[:, None] - centres, axis=2)
    return [np.flatnonzero(row < np.inf)[-1] for row in apart]


@wrong("nearest_cells", score=0, mistake="best-not-reset")
def cells_with_one_record(codes, centres):
    best, cell, cells = np.inf, 0, []
    for row in np.linalg.norm(codes[:, None] - centres, axis=2):
        if row.min() < best:
            best, cell = row.min(), row.argmin()
        cells.append(cell)
    return cells


def shares(counts):
    return counts / np.sum(counts)


@right("f_divergence")
def divergence_by_loop(counts_p, counts_q, f):
    return sum(q * f(p / q) for p, q in zip(shares(counts_p), shares(counts_q)) if q)


@right("f_divergence")
def divergence_as_a_mean_over_rows(counts_p, counts_q, f):
    rows = np.repeat(np.arange(len(counts_q)), counts_q)
    return np.mean(f(counts_p[rows] / counts_q[rows] * len(rows) / counts_p.sum()))


@wrong("f_divergence", "You use counts", score=0, mistake="counts")
def divergence_of_counts(counts_p, counts_q, f):
    return np.nansum(counts_q * f(counts_p / counts_q))


@wrong("f_divergence", "You weight by p", score=0, mistake="weighted-by-p")
def divergence_weighted_by_p(counts_p, counts_q, f):
    return np.nansum(shares(counts_p) * f(shares(counts_p) / shares(counts_q)))


@wrong("f_divergence", "empty in both", score=1, mistake="empty-in-both")
def divergence_of_zero_by_zero(counts_p, counts_q, f):
    return shares(counts_q) @ f(shares(counts_p) / shares(counts_q))


@wrong("f_divergence", "only p lacks", score=1, mistake="drops-empty-p")
def divergence_without_empty_cells(counts_p, counts_q, f):
    return sum(q * f(p / q) for p, q in zip(shares(counts_p), shares(counts_q)) if p and q)


@wrong("f_divergence", score=0, mistake="swapped")
def divergence_swapped(counts_p, counts_q, f):
    p, q = shares(counts_p), shares(counts_q)
    return p @ f(q / p)


@wrong("f_divergence", score=0, mistake="ratio-inverted")
def divergence_upside_down(counts_p, counts_q, f):
    p, q = shares(counts_p), shares(counts_q)
    return q @ f(q / p)


@wrong("f_divergence", score=0, mistake="unweighted")
def divergence_unweighted(counts_p, counts_q, f):
    p, q = shares(counts_p), shares(counts_q)
    return np.mean(f(p / q))


@wrong("f_divergence", score=0, mistake="mean-of-terms")
def divergence_averaged(counts_p, counts_q, f):
    p, q = shares(counts_p), shares(counts_q)
    return np.mean(q * f(p / q))


@wrong("f_divergence", score=0, mistake="f-ignored")
def divergence_always_kullback_leibler(counts_p, counts_q, f):
    p, q = shares(counts_p), shares(counts_q)
    return p @ np.log(p / q)


@wrong("f_divergence", score=0, mistake="one-total-for-both")
def divergence_with_one_total(counts_p, counts_q, f):
    total = counts_p.sum() + counts_q.sum()
    return counts_q / total @ f(counts_p / counts_q)


@wrong("f_divergence", score=0, mistake="counts-smoothed")
def divergence_with_one_added(counts_p, counts_q, f):
    p, q = shares(counts_p + 1), shares(counts_q + 1)
    return q @ f(p / q)


@wrong("f_divergence", score=0, mistake="one-cell")
def divergence_of_the_last_cell(counts_p, counts_q, f):
    p, q = shares(counts_p)[-1], shares(counts_q)[-1]
    return q * f(p / q)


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


@wrong("distance_and_null", score=2, mistake="rows-in-both-sets")
def null_from_two_whole_shuffles(a, b, rng, n_perm):
    pooled, n = np.r_[a, b], len(a)
    deals = [(rng.permutation(pooled)[:n], rng.permutation(pooled)[n:]) for _ in range(n_perm)]
    return variation(a, b), np.array([variation(*deal) for deal in deals])


@wrong("distance_and_null", "equals the observed", score=1, mistake="never-mixed")
def null_shuffled_within(a, b, rng, n_perm):
    null = [variation(rng.permutation(a), rng.permutation(b)) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "bootstrap of each set", score=1, mistake="not-pooled")
def null_by_bootstrap(a, b, rng, n_perm):
    null = [variation(rng.choice(a, len(a)), rng.choice(b, len(b))) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "two equal halves", score=1, mistake="equal-halves")
def null_of_halves(a, b, rng, n_perm):
    null = [variation(*np.array_split(rng.permutation(np.r_[a, b]), 2)) for _ in range(n_perm)]
    return variation(a, b), null


@wrong("distance_and_null", "over the same cells", score=0, mistake="empty-cell")
def null_without_minlength(a, b, rng, n_perm):
    return np.abs(shares(np.bincount(a)) - shares(np.bincount(b))).sum() / 2, np.zeros(n_perm)


@wrong("distance_and_null", "need not be 20 cells", score=1, mistake="fixed-cell-count")
def null_over_twenty_cells(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(shares(p) - shares(q))[:20].sum() / 2)


@wrong("distance_and_null", "where your slices start", score=2, mistake="impossible-deal")
def null_that_loses_a_row(a, b, rng, n_perm):
    deals = (rng.permutation(np.r_[a, b]) for _ in range(n_perm))
    return variation(a, b), [variation(rows[: len(a)], rows[len(a) + 1 :]) for rows in deals]


def with_null(a, b, rng, n_perm, apart):
    """The distance and its null, where `apart` compares two arrays of counts."""
    pooled = np.r_[a, b]

    def distance(rows):
        parts = np.split(rows, [len(a)])
        return apart(*(np.bincount(part, minlength=pooled.max() + 1) for part in parts))

    return distance(pooled), [distance(rng.permutation(pooled)) for _ in range(n_perm)]


@wrong("distance_and_null", score=0.5, mistake="not-halved")
def null_of_whole_sums(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(shares(p) - shares(q)).sum())


@wrong("distance_and_null", score=0, mistake="counts")
def null_of_counts(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(p - q).sum() / 2)


@wrong("distance_and_null", score=0, mistake="one-size-for-both")
def null_over_the_pooled_size(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(p - q).sum() / (len(a) + len(b)) / 2)


@wrong("distance_and_null", score=0, mistake="mean-over-cells")
def null_of_means(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(shares(p) - shares(q)).mean() / 2)


@wrong("distance_and_null", score=0, mistake="zero")
def null_of_signed_differences(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: abs(np.sum(shares(p) - shares(q))) / 2)


@wrong("distance_and_null", score=1, mistake="null-not-halved")
def null_halved_only_once(a, b, rng, n_perm):
    distance, null = with_null(a, b, rng, n_perm, lambda p, q: np.abs(shares(p) - shares(q)).sum())
    return distance / 2, null


@wrong("distance_and_null", "shuffle afresh", score=1, mistake="constant-null")
def null_from_one_shuffle(a, b, rng, n_perm):
    first, second = np.split(rng.permutation(np.r_[a, b]), [len(a)])
    return variation(a, b), [variation(first, second)] * n_perm


@wrong("distance_and_null", score=2, mistake="rows-in-both-sets")
def null_with_replacement(a, b, rng, n_perm):
    deals = (np.split(rng.choice(np.r_[a, b], len(a) + len(b)), [len(a)]) for _ in range(n_perm))
    return variation(a, b), [variation(*deal) for deal in deals]


@wrong("distance_and_null", score=1, mistake="other-generator")
def null_from_the_global_generator(a, b, rng, n_perm):
    return with_null(a, b, np.random, n_perm, lambda p, q: np.abs(shares(p) - shares(q)).sum() / 2)


@wrong("distance_and_null", "rules out", score=0)
def null_by_the_library(a, b, rng, n_perm):
    result = stats.permutation_test((a, b), variation, n_resamples=n_perm, rng=rng)
    return result.statistic, result.null_distribution


@wrong("distance_and_null", score=1, mistake="one-set-inside-the-other")
def null_with_both_sets_from_the_front(a, b, rng, n_perm):
    pool = np.concatenate([a, b])
    cells = np.unique(pool)

    def tv(u, v):
        return sum(abs(np.mean(u == c) - np.mean(v == c)) for c in cells) / 2

    null = []
    for _ in range(n_perm):
        mixed = rng.permutation(pool)
        null.append(tv(mixed[: len(a)], mixed[: len(b)]))
    return tv(a, b), np.array(null)


@wrong("distance_and_null", score=0, mistake="largest-cell")
def distance_in_the_worst_cell(a, b, rng, n_perm):
    pool = np.concatenate([a, b])
    cells = np.unique(pool)

    def tv(u, v):
        return max(abs(np.mean(u == c) - np.mean(v == c)) for c in cells)

    null = []
    for _ in range(n_perm):
        mixed = rng.permutation(pool)
        null.append(tv(mixed[: len(a)], mixed[len(a) :]))
    return tv(a, b), np.array(null)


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


@wrong("self_train", "unlabelled rows to `fit`", score=0, mistake="fits-unlabelled")
def self_train_on_minus_one(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        chances = fit(X, labels)(X)
        sure = (labels < 0) & (chances.max(axis=1) >= threshold)
        labels = np.where(sure, chances.argmax(axis=1), labels)
    return labels


@wrong("self_train", "fit again in each round", score=0, mistake="one-round")
def self_train_with_a_stale_mask(fit, X, labels, threshold, n_rounds):
    known = labels >= 0
    for _ in range(n_rounds):
        chances = fit(X[known], labels[known])(X)
        labels = np.where(~known & (chances.max(axis=1) >= threshold), chances.argmax(1), labels)
    return labels


@wrong("self_train", "overwrite labels", score=2, mistake="overwrites-labels")
def self_train_over_the_truth(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        chances = fit(X[labels >= 0], labels[labels >= 0])(X)
        labels = np.where(chances.max(axis=1) >= threshold, chances.argmax(axis=1), labels)
    return labels


def rounds(fit, X, labels, threshold, n_rounds, lowest=0, reaches=np.greater_equal):
    for _ in range(n_rounds):
        known = labels >= lowest
        chances = fit(X[known], labels[known])(X)
        sure = ~known & reaches(chances.max(axis=1), threshold)
        labels = np.where(sure, chances.argmax(axis=1), labels)
    return labels


@wrong("self_train", score=0, mistake="labels-everything")
def self_train_without_a_threshold(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, 0, n_rounds)


@wrong("self_train", score=0, mistake="threshold-ignored")
def self_train_with_a_typed_threshold(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, 0.9, n_rounds)


@wrong("self_train", score=1, mistake="strict-threshold")
def self_train_strictly_above(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, threshold, n_rounds, reaches=np.greater)


@wrong("self_train", score=1, mistake="round-more")
def self_train_one_round_more(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, threshold, n_rounds + 1)


@wrong("self_train", score=1, mistake="round-fewer")
def self_train_one_round_fewer(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, threshold, n_rounds - 1)


@wrong("self_train", score=0, mistake="class-0-as-unknown")
def self_train_without_class_zero(fit, X, labels, threshold, n_rounds):
    return rounds(fit, X, labels, threshold, n_rounds, lowest=1)


@wrong("self_train", score=0, mistake="nothing-adopted")
def self_train_into_a_copy(fit, X, labels, threshold, n_rounds):
    labels = labels.copy()
    for _ in range(n_rounds):
        chances = fit(X[labels >= 0], labels[labels >= 0])(X[labels < 0])
        sure = chances.max(axis=1) >= threshold
        labels[labels < 0][sure] = chances.argmax(axis=1)[sure]
    return labels


@wrong("self_train", score=1, mistake="fits-on-some-labels")
def self_train_on_the_latest_guesses(fit, X, labels, threshold, n_rounds):
    latest = labels >= 0
    for _ in range(n_rounds):
        chances = fit(X[latest], labels[latest])(X)
        latest = (labels < 0) & (chances.max(axis=1) >= threshold)
        labels = np.where(latest, chances.argmax(axis=1), labels)
    return labels


@wrong("self_train", "rules out", score=0)
def self_train_by_the_library(fit, X, labels, threshold, n_rounds):
    learner = SelfTrainingClassifier(LogisticRegression(), threshold=threshold, max_iter=n_rounds)
    return learner.fit(X, labels).transduction_


@wrong("self_train", score=0, mistake="positions-not-mapped")
def self_train_by_positions_among_the_unknown(fit, X, labels, threshold, n_rounds):
    y = labels.copy()
    for _ in range(n_rounds):
        model = fit(X[y != -1], y[y != -1])
        todo = np.where(y == -1)[0]
        if len(todo) == 0:
            break
        probs = model(X[todo])
        sure = probs.max(axis=1) >= threshold
        y[np.where(sure)[0]] = probs.argmax(axis=1)[sure]
    return y


@wrong("self_train", score=0, mistake="one-class")
def self_train_as_if_binary(fit, X, labels, threshold, n_rounds):
    y = labels.copy()
    for _ in range(n_rounds):
        model = fit(X[y != -1], y[y != -1])
        todo = np.where(y == -1)[0]
        if len(todo) == 0:
            break
        probs = model(X[todo])
        sure = probs[:, 1] >= threshold
        y[todo[sure]] = probs.argmax(axis=1)[sure]
    return y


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


@wrong("shifted_copies", score=0, mistake="one-array-for-all")
def copies_in_one_array(images, labels):
    up = down = west = east = np.zeros_like(images)
    up[:, :-1], down[:, 1:] = images[:, 1:], images[:, :-1]
    west[..., :-1], east[..., 1:] = images[..., 1:], images[..., :-1]
    return np.vstack([images, up, down, west, east]), np.tile(labels, 5)


@wrong("shifted_copies", "comes back at the other", score=0, mistake="wraps-round")
def copies_that_wrap(images, labels):
    return np.vstack([np.roll(images, move, axis=(1, 2)) for move in MOVES]), np.tile(labels, 5)


@wrong("shifted_copies", "another image's label", score=1, mistake="labels-out-of-step")
def copies_with_scrambled_labels(images, labels):
    copies = [ndimage.shift(images, (0, *move), order=0) for move in MOVES]
    return np.vstack(copies), np.repeat(labels, 5)


@wrong("shifted_copies", "Axis 0 counts the images", score=0, mistake="blank-copies")
def copies_shifted_along_the_batch(images, labels):
    copies = [ndimage.shift(images, (*move, 0), order=0) for move in MOVES]
    return np.vstack(copies), np.tile(labels, 5)


def moved(images, moves, mode="constant"):
    return [ndimage.shift(images, (0, *move), order=0, mode=mode) for move in moves]


@wrong("shifted_copies", score=0, mistake="edge-repeated")
def copies_with_a_repeated_edge(images, labels):
    return np.vstack(moved(images, MOVES, "nearest")), np.tile(labels, 5)


@wrong("shifted_copies", score=0, mistake="diagonal")
def copies_from_the_corners(images, labels):
    moves = [(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
    return np.vstack(moved(images, moves)), np.tile(labels, 5)


@wrong("shifted_copies", score=0, mistake="other-moves")
def copies_moved_down_twice(images, labels):
    return np.vstack(moved(images, [*MOVES[:4], (1, 0)])), np.tile(labels, 5)


@wrong("shifted_copies", score=0, mistake="four-versions")
def copies_without_the_originals(images, labels):
    return np.vstack(moved(images, MOVES[1:])), np.tile(labels, 4)


@wrong("shifted_copies", score=0, mistake="stacked")
def copies_stacked(images, labels):
    return np.stack(moved(images, MOVES)), np.tile(labels, 5)


@wrong("shifted_copies", score=0, mistake="nothing-moved")
def copies_only_blanked(images, labels):
    up, down, left, rightwards = (np.zeros_like(images) for _ in range(4))
    up[:, :-1] = images[:, :-1]
    down[:, 1:] = images[:, 1:]
    left[:, :, :-1] = images[:, :, :-1]
    rightwards[:, :, 1:] = images[:, :, 1:]
    return np.concatenate([images, up, down, left, rightwards]), np.concatenate([labels] * 5)


@wrong("shifted_copies", score=0, mistake="decimals-lost")
def copies_in_integer_arrays(images, labels):
    up, down, left, rightwards = (np.full(images.shape, 0) for _ in range(4))
    up[:, :-1] = images[:, 1:]
    down[:, 1:] = images[:, :-1]
    left[:, :, :-1] = images[:, :, 1:]
    rightwards[:, :, 1:] = images[:, :, :-1]
    return np.concatenate([images, up, down, left, rightwards]), np.concatenate([labels] * 5)


@wrong("pca_rebuild", score=0, mistake="columns-kept")
def pca_by_the_widest_columns(train, new, k):
    kept = np.eye(train.shape[1])[:, np.argsort(-train.var(axis=0))[:k]]
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


@wrong("pca_rebuild", score=0, mistake="other-directions")
def pca_by_fixed_directions(train, new, k):
    kept = np.linalg.qr(np.tri(train.shape[1]))[0][:, :k]
    return (new - train.mean(axis=0)) @ kept @ kept.T + train.mean(axis=0)


@wrong("self_attention", score=0, mistake="keys-reshaped")
def attention_with_reshaped_keys(tokens, Wq, Wk, Wv):
    keys = (tokens @ Wk).reshape(len(tokens), Wk.shape[1], -1)
    return special.softmax(tokens @ Wq @ keys / len(Wq.T) ** 0.5, axis=-1) @ tokens @ Wv


@wrong("pca_rebuild", "uncentred rows", score=0, mistake="never-centred")
def pca_with_only_new_centred(train, new, k):
    return (new - train.mean(axis=0)) @ projector(train, k) + train.mean(axis=0)


@wrong("nearest_cells", "square the differences", score=0, mistake="one-centre-for-all")
def cells_by_signed_differences(codes, centres):
    return np.sum(codes[:, None] - centres, axis=2).argmin(axis=1)


@wrong("distance_and_null", "just once", score=0, mistake="largest-cell")
def null_halved_twice(a, b, rng, n_perm):
    return with_null(a, b, rng, n_perm, lambda p, q: np.abs(shares(p) - shares(q)).sum() / 4)


@wrong("self_train", "most probable of them", score=1)
def self_train_by_the_first_class_to_pass(fit, X, labels, threshold, n_rounds):
    for _ in range(n_rounds):
        sure = fit(X[labels >= 0], labels[labels >= 0])(X) >= threshold
        labels = np.where((labels < 0) & sure.any(axis=1), sure.argmax(axis=1), labels)
    return labels
