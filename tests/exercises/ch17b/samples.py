import math
from collections import Counter

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy.special import log_softmax, logsumexp, softmax
from torch import nn

from answers import right, wrong

# Exercise 1


def counted(tokens, n):
    counts = np.zeros((n, n))
    for a, b in zip(tokens, tokens[1:]):
        counts[a, b] += 1
    return counts


def by_rows(table):
    return table / table.sum(axis=1, keepdims=True)


@right("bigram_table")
def table_of_lists(tokens, n_tokens, alpha):
    pairs, firsts = Counter(zip(tokens, tokens[1:])), Counter(tokens[:-1])
    every = range(n_tokens)
    return [[(pairs[a, b] + alpha) / (firsts[a] + alpha * n_tokens) for b in every] for a in every]


@right("bigram_table")
def table_by_pandas(tokens, n_tokens, alpha):
    every = range(n_tokens)
    table = pd.crosstab(tokens[:-1], tokens[1:]).reindex(index=every, columns=every, fill_value=0)
    return (table + alpha).div((table + alpha).sum(axis=1), axis=0)


@right("bigram_table")
def table_in_single_precision(tokens, n_tokens, alpha):
    return by_rows(torch.tensor(counted(tokens, n_tokens)).float().add(alpha).numpy())


@wrong("bigram_table", score=0, mistake="looks-backwards")
def table_backwards(tokens, n_tokens, alpha):
    return by_rows(counted(tokens, n_tokens).T + alpha)


@wrong("bigram_table", score=0, mistake="columns-add-to-one")
def table_by_columns(tokens, n_tokens, alpha):
    table = counted(tokens, n_tokens) + alpha
    return table / table.sum(axis=0)


@wrong("bigram_table", score=0, mistake="sums-misaligned")
def table_without_keepdims(tokens, n_tokens, alpha):
    table = counted(tokens, n_tokens) + alpha
    return table / table.sum(axis=1)


@wrong("bigram_table", score=0, mistake="joint-not-conditional")
def table_of_pairs(tokens, n_tokens, alpha):
    table = counted(tokens, n_tokens) + alpha
    return table / table.sum()


@wrong("bigram_table", score=0, mistake="total-not-smoothed")
def table_with_alpha_once(tokens, n_tokens, alpha):
    counts = counted(tokens, n_tokens)
    return (counts + alpha) / (counts.sum(axis=1, keepdims=True) + alpha)


@wrong("bigram_table", score=0, mistake="last-token-counted")
def table_over_occurrences(tokens, n_tokens, alpha):
    totals = np.bincount(tokens, minlength=n_tokens)[:, None] + alpha * n_tokens
    return (counted(tokens, n_tokens) + alpha) / totals


@wrong("bigram_table", score=0, mistake="repeats-lost")
def table_by_fancy_indexing(tokens, n_tokens, alpha):
    counts = np.zeros((n_tokens, n_tokens))
    counts[tokens[:-1], tokens[1:]] += 1
    return by_rows(counts + alpha)


@wrong("bigram_table", score=0, mistake="wraps-around")
def table_from_minus_one(tokens, n_tokens, alpha):
    return by_rows(counted([tokens[-1], *tokens], n_tokens) + alpha)


@wrong("bigram_table", score=0, mistake="alpha-ignored")
def table_add_one(tokens, n_tokens, alpha):
    return by_rows(counted(tokens, n_tokens) + 1)


@wrong("bigram_table", score=0, mistake="smoothed-late")
def table_smoothed_late(tokens, n_tokens, alpha):
    return by_rows(by_rows(counted(tokens, n_tokens)) + alpha)


@wrong("bigram_table", score=1, mistake="size-from-the-text")
def table_of_seen_tokens(tokens, n_tokens, alpha):
    return by_rows(counted(tokens, tokens.max() + 1) + alpha)


# Exercise 2


def entropy_of(logits, labels, **options):
    return F.cross_entropy(torch.tensor(logits).float().mT, torch.tensor(labels), **options)


def picked(table, labels):
    return np.take_along_axis(table, labels[..., None], axis=2)


@right("next_token_loss")
def loss_by_pytorch(logits, tokens):
    return entropy_of(logits[:, :-1], tokens[:, 1:])


@right("next_token_loss")
def loss_by_pytorch_without_a_cast(logits, tokens):
    return F.cross_entropy(torch.tensor(logits[:, :-1]).mT, torch.tensor(tokens[:, 1:])).item()


@right("next_token_loss")
def loss_by_loops(logits, tokens):
    rows = zip(logits, tokens)
    return np.mean([logsumexp(z) - z[x] for zs, text in rows for z, x in zip(zs, text[1:])])


@wrong("next_token_loss", score=0, mistake="labels-not-shifted")
def loss_on_its_own_token(logits, tokens):
    return entropy_of(logits, tokens)


@wrong("next_token_loss", score=0, mistake="shifted-backwards")
def loss_on_the_token_before(logits, tokens):
    return entropy_of(logits[:, 1:], tokens[:, :-1])


@wrong("next_token_loss", score=0, mistake="last-position-scored")
def loss_rolled(logits, tokens):
    return entropy_of(logits, np.roll(tokens, -1, axis=1))


@wrong("next_token_loss", score=0, mistake="divides-by-tokens")
def loss_over_all_tokens(logits, tokens):
    return entropy_of(logits[:, :-1], tokens[:, 1:], reduction="sum") / tokens.size


@wrong("next_token_loss", score=0, mistake="sum-not-mean")
def loss_of_a_text(logits, tokens):
    return entropy_of(logits[:, :-1], tokens[:, 1:], reduction="sum") / len(tokens)


@wrong("next_token_loss", score=0, mistake="bits")
def loss_in_bits(logits, tokens):
    return -np.log2(picked(softmax(logits[:, :-1], axis=2), tokens[:, 1:])).mean()


@wrong("next_token_loss", score=0, mistake="softmax-twice")
def loss_of_probabilities(logits, tokens):
    return entropy_of(softmax(logits[:, :-1], axis=2), tokens[:, 1:])


@wrong("next_token_loss", score=0, mistake="softmax-axis")
def loss_over_positions(logits, tokens):
    return -picked(log_softmax(logits[:, :-1], axis=1), tokens[:, 1:]).mean()


@wrong("next_token_loss", score=0, mistake="log-of-the-mean")
def loss_of_the_mean_chance(logits, tokens):
    return -np.log(picked(softmax(logits[:, :-1], axis=2), tokens[:, 1:]).mean())


@wrong("next_token_loss", score=0, mistake="no-log")
def loss_without_a_log(logits, tokens):
    return -picked(softmax(logits[:, :-1], axis=2), tokens[:, 1:]).mean()


@wrong("next_token_loss", score=0, mistake="no-softmax")
def loss_of_raw_logits(logits, tokens):
    return -picked(logits[:, :-1], tokens[:, 1:]).mean()


@wrong("next_token_loss", score=0, mistake="one-text")
def loss_of_the_last_text(logits, tokens):
    return entropy_of(logits[-1:, :-1], tokens[-1:, 1:])


@wrong("next_token_loss", score=1.5, mistake="large-logits")
def loss_with_a_floor(logits, tokens):
    return -np.log(picked(softmax(logits[:, :-1], axis=2), tokens[:, 1:]) + 1e-12).mean()


# Exercise 3


def cut(p, top_p):
    kept, total = np.zeros(len(p)), 0
    for token in np.argsort(p)[::-1]:
        kept[token] = p[token]
        total += p[token]
        if total >= top_p:
            break
    return kept


def rescaled(p):
    return p / p.sum()


@right("nucleus")
def nucleus_by_a_loop(logits, temperature, top_p):
    return list(rescaled(cut(softmax(logits / temperature), top_p)))


@right("nucleus")
def nucleus_by_pytorch(logits, temperature, top_p):
    z = torch.tensor(logits).float() / temperature
    p, order = z.softmax(0).sort(descending=True)
    z[order[p.cumsum(0) - p >= top_p]] = -torch.inf
    return z.softmax(0)


@right("nucleus")
def nucleus_divided_in_place(logits, temperature, top_p):
    z = logits - logits.max()
    z /= temperature
    return rescaled(cut(softmax(z), top_p))


@wrong("nucleus", score=0, mistake="cut-in-the-wrong-order")
def nucleus_with_a_sorted_mask(logits, temperature, top_p):
    p = softmax(logits / temperature)
    falling = np.sort(p)[::-1]
    return rescaled(p * (np.cumsum(falling) - falling < top_p))


@wrong("nucleus", score=0, mistake="crossing-token-dropped")
def nucleus_below_top_p(logits, temperature, top_p):
    p = softmax(logits / temperature)
    order = np.argsort(-p)
    p[order[np.cumsum(p[order]) > top_p]] = 0
    return rescaled(p)


@wrong("nucleus", score=0, mistake="not-rescaled")
def nucleus_short_of_one(logits, temperature, top_p):
    return cut(softmax(logits / temperature), top_p)


@wrong("nucleus", score=0, mistake="left-sorted")
def nucleus_sorted(logits, temperature, top_p):
    return rescaled(cut(softmax(np.sort(logits)[::-1] / temperature), top_p))


@wrong("nucleus", "undo the sort", score=0, mistake="sorted-twice")
def nucleus_sorted_twice(logits, temperature, top_p):
    order = np.argsort(-logits)
    return rescaled(cut(softmax(logits[order] / temperature), top_p))[order]


@wrong("nucleus", score=0, mistake="nothing-dropped")
def nucleus_whole(logits, temperature, top_p):
    return softmax(logits / temperature)


@wrong("nucleus", score=0, mistake="rescaled-by-softmax")
def nucleus_with_a_second_softmax(logits, temperature, top_p):
    return softmax(cut(softmax(logits / temperature), top_p))


@wrong("nucleus", score=0, mistake="one-token-too-many")
def nucleus_one_too_many(logits, temperature, top_p):
    p = softmax(logits / temperature)
    p[np.argsort(-p)[np.count_nonzero(cut(p, top_p)) + 1 :]] = 0
    return rescaled(p)


@wrong("nucleus", score=0.5, mistake="temperature-ignored")
def nucleus_with_probabilities_divided(logits, temperature, top_p):
    return rescaled(cut(rescaled(softmax(logits) / temperature), top_p))


@wrong("nucleus", score=0.5, mistake="temperature-multiplied")
def nucleus_multiplied(logits, temperature, top_p):
    return rescaled(cut(softmax(logits * temperature), top_p))


@wrong("nucleus", score=0.5, mistake="cut-before-temperature")
def nucleus_cut_first(logits, temperature, top_p):
    return rescaled(cut(softmax(logits), top_p) ** (1 / temperature))


@wrong("nucleus", "just below 1", score=1, mistake="total-never-reached")
def nucleus_by_argmax(logits, temperature, top_p):
    p = softmax(logits / temperature)
    order = np.argsort(-p)
    p[order[np.argmax(np.cumsum(p[order]) >= top_p) + 1 :]] = 0
    return rescaled(p)


@wrong("nucleus", score=1, mistake="overflow")
def nucleus_overflowing(logits, temperature, top_p):
    return rescaled(cut(rescaled(np.exp(logits / temperature)), top_p))


# Exercise 4


def scaled(Q, K):
    return Q @ K.T / math.sqrt(Q.shape[1])


def masked(scores, k=0, fill=-np.inf):
    return np.where(np.tri(len(scores), k=k), scores, fill)


@right("causal_attention")
def attention_row_by_row(Q, K, V):
    return [softmax(K[: i + 1] @ q / len(q) ** 0.5) @ V[: i + 1] for i, q in enumerate(Q)]


@right("causal_attention")
def attention_with_a_finite_mask(Q, K, V):
    return softmax(scaled(Q, K) - 1e9 * (1 - np.tri(len(Q))), axis=1) @ V


@right("causal_attention")
def attention_in_single_precision(Q, K, V):
    q, k, v = (torch.tensor(each).float() for each in (Q, K, V))
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


@wrong("causal_attention", "leaks the future", score=0, mistake="no-mask")
def attention_unmasked(Q, K, V):
    return softmax(scaled(Q, K), axis=1) @ V


@wrong("causal_attention", "leaks the future", score=0, mistake="sees-one-ahead")
def attention_one_ahead(Q, K, V):
    return softmax(masked(scaled(Q, K), k=1), axis=1) @ V


@wrong("causal_attention", score=0, mistake="mask-reversed")
def attention_to_the_future(Q, K, V):
    return softmax(masked(scaled(Q, K).T).T, axis=1) @ V


@wrong("causal_attention", score=0, mistake="masked-after-softmax")
def attention_masked_late(Q, K, V):
    return np.tril(softmax(scaled(Q, K), axis=1)) @ V


@wrong("causal_attention", score=0, mistake="masked-with-zero")
def attention_with_zero_scores(Q, K, V):
    return softmax(np.tril(scaled(Q, K)), axis=1) @ V


@wrong("causal_attention", score=0, mistake="hides-itself")
def attention_strictly_earlier(Q, K, V):
    return softmax(masked(scaled(Q, K), k=-1), axis=1) @ V


@wrong("causal_attention", score=0, mistake="softmax-axis")
def attention_down_the_columns(Q, K, V):
    return softmax(masked(scaled(Q, K)), axis=0) @ V


@wrong("causal_attention", score=0, mistake="queries-and-keys-swapped")
def attention_swapped(Q, K, V):
    return softmax(masked(scaled(K, Q)), axis=1) @ V


@wrong("causal_attention", score=0, mistake="not-scaled")
def attention_unscaled(Q, K, V):
    return softmax(masked(Q @ K.T), axis=1) @ V


@wrong("causal_attention", score=0, mistake="scaled-after-softmax")
def attention_scaled_late(Q, K, V):
    return softmax(masked(Q @ K.T), axis=1) @ V / Q.shape[1] ** 0.5


@wrong("causal_attention", score=0, mistake="wrong-scale")
def attention_scaled_by_values(Q, K, V):
    return softmax(masked(Q @ K.T / V.shape[1] ** 0.5), axis=1) @ V


@wrong("causal_attention", "integer", score=1.5, mistake="whole-numbers")
def attention_into_integers(Q, K, V):
    return (softmax(masked(scaled(Q, K)), axis=1) @ V).astype(V.dtype)


@wrong("causal_attention", "exactly 0", score=1.5, mistake="zero-scores")
def attention_hiding_zeros(Q, K, V):
    scores = np.tril(scaled(Q, K))
    return softmax(np.where(scores == 0, -np.inf, scores), axis=1) @ V


@wrong("causal_attention", score=2, mistake="large-scores")
def attention_overflowing(Q, K, V):
    return by_rows(np.exp(masked(scaled(Q, K)))) @ V


@wrong("causal_attention", score=2, mistake="large-scores")
def attention_minus_the_overall_maximum(Q, K, V):
    scores = masked(scaled(Q, K))
    return by_rows(np.exp(scores - scores.max())) @ V


@wrong("causal_attention", score=2, mistake="large-scores")
def attention_masked_late_and_rescaled(Q, K, V):
    return by_rows(np.tril(softmax(scaled(Q, K), axis=1))) @ V


@wrong("causal_attention", score=2, mistake="large-scores")
def attention_with_a_weak_mask(Q, K, V):
    return softmax(masked(scaled(Q, K), fill=-1e4), axis=1) @ V


@wrong("causal_attention", score=2, mistake="large-scores")
def attention_clipped(Q, K, V):
    return by_rows(np.exp(masked(scaled(Q, K).clip(-500, 500)))) @ V


# Exercise 5


def moved(model, tokens, n_tokens, at, tolerance=1e-6, new=None):
    changed = tokens.copy()
    changed[at] = (tokens[at] + 1) % n_tokens if new is None else new
    return np.abs(model(changed) - model(tokens)).max(axis=1) > tolerance


def rows_that_leak(model, tokens, n_tokens, **options):
    every = range(len(tokens))
    return [i for i in every if moved(model, tokens, n_tokens, slice(i + 1, None), **options)[i]]


@right("leaking_positions")
def leaks_by_changing_the_end(model, tokens, n_tokens):
    return np.array(rows_that_leak(model, tokens, n_tokens))


@right("leaking_positions")
def leaks_by_cutting_the_end(model, tokens, n_tokens):
    whole = model(tokens)
    return {i for i in range(len(tokens)) if not np.allclose(model(tokens[: i + 1])[i], whole[i])}


@right("leaking_positions")
def leaks_by_trying_everything(model, tokens, n_tokens):
    tries = [(j, new) for j in range(len(tokens)) for new in range(n_tokens)]
    found = [np.flatnonzero(moved(model, tokens, n_tokens, j, 1e-9, new)[:j]) for j, new in tries]
    return tuple(np.unique(np.concatenate(found)))


@wrong("leaking_positions", score=0, mistake="honest-rows")
def leaks_from_its_own_token(model, tokens, n_tokens):
    return [i for i in range(len(tokens)) if moved(model, tokens, n_tokens, slice(i, None))[i]]


@wrong("leaking_positions", score=0, mistake="tokens-seen")
def leaks_by_column(model, tokens, n_tokens):
    return [j for j in range(len(tokens)) if moved(model, tokens, n_tokens, j)[:j].any()]


@wrong("leaking_positions", score=0, mistake="last-token-only")
def leaks_from_the_last(model, tokens, n_tokens):
    return np.flatnonzero(moved(model, tokens, n_tokens, -1)[:-1])


@wrong("leaking_positions", score=0, mistake="next-token-only")
def leaks_from_the_next(model, tokens, n_tokens):
    return [i for i in range(len(tokens) - 1) if moved(model, tokens, n_tokens, i + 1)[i]]


@wrong("leaking_positions", score=0, mistake="first-row-only")
def leaks_until_one_is_found(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens)[:1]


@wrong("leaking_positions", score=0)
def leaks_in_two_columns_only(model, tokens, n_tokens):
    return rows_that_leak(lambda x: model(x)[:, 1:], tokens, n_tokens)


@wrong("leaking_positions", score=0, mistake="last-token-missed")
def leaks_short_of_the_end(model, tokens, n_tokens):
    return rows_that_leak(model, tokens[:-1], n_tokens)


@wrong("leaking_positions", score=0, mistake="inverted")
def leaks_inverted(model, tokens, n_tokens):
    return set(range(len(tokens))) - set(rows_that_leak(model, tokens, n_tokens))


@wrong("leaking_positions", score=0, mistake="none-found")
def leaks_from_the_unchanged_tokens(model, tokens, n_tokens):
    return rows_that_leak(lambda _: model(tokens), tokens, n_tokens)


@wrong("leaking_positions", score=1.5, mistake="token-unchanged")
def leaks_by_zeroing(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens, new=0)


@wrong("leaking_positions", score=1.5, mistake="one-direction-only")
def leaks_without_abs(model, tokens, n_tokens):
    found = set()
    for j in range(len(tokens)):
        changed = tokens.copy()
        changed[j] = (tokens[j] + 1) % n_tokens
        rise = (model(changed) - model(tokens)).max(axis=1)
        found.update(np.flatnonzero(rise[:j] > 1e-6))
    return sorted(found)


@wrong("leaking_positions", score=1.5, mistake="token-out-of-range")
def leaks_by_adding_one(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens + 1)


@wrong("leaking_positions", score=2, mistake="no-tolerance")
def leaks_by_equality(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens, tolerance=0)


@wrong("leaking_positions", score=2, mistake="faint-leak-missed")
def leaks_roughly(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens, tolerance=0.01)


# Exercise 6


class Heads(nn.Module):
    def __init__(self, matrices, n_heads, power=0.5, **options):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*W.shape, bias=False) for W in matrices)
        for layer, W in zip(self.layers, matrices):
            layer.weight.data = torch.tensor(W.T)
        self.n_heads, self.power, self.options = n_heads, power, {"is_causal": True} | options

    def forward(self, x):
        parts = [layer(x).chunk(self.n_heads, dim=2) for layer in self.layers[:3]]
        scale = parts[0][0].shape[2] ** -self.power
        heads = [
            F.scaled_dot_product_attention(*p, scale=scale, **self.options) for p in zip(*parts)
        ]
        return self.layers[3](torch.cat(heads, dim=2))


class Reshaped(Heads):
    def join(self, heads):
        return heads

    def forward(self, x):
        shape = (len(x), self.n_heads, x.shape[1], -1)
        parts = [layer(x).reshape(shape) for layer in self.layers[:3]]
        heads = F.scaled_dot_product_attention(*parts, is_causal=True)
        return self.layers[3](self.join(heads).reshape(x.shape))


class HalfReshaped(Reshaped):
    def join(self, heads):
        return heads.transpose(1, 2)


@right("attention_layer")
def layer_head_by_head(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], n_heads)


@right("attention_layer")
def layer_in_double_precision(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], n_heads).double()


@wrong("attention_layer", score=0, mistake="no-mask")
def layer_unmasked(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], n_heads, is_causal=False)


@wrong("attention_layer", "reshape", score=0, mistake="sees-the-future")
def layer_transposed_only_on_the_way_back(W_q, W_k, W_v, W_o, n_heads):
    return HalfReshaped([W_q, W_k, W_v, W_o], n_heads)


@wrong("attention_layer", score=0, mistake="reshaped-not-transposed")
def layer_only_reshaped(W_q, W_k, W_v, W_o, n_heads):
    return Reshaped([W_q, W_k, W_v, W_o], n_heads)


class Untransposed(Heads):
    def forward(self, x):
        parts = [f(x).unflatten(2, (self.n_heads, -1)).transpose(1, 2) for f in self.layers[:3]]
        heads = F.scaled_dot_product_attention(*parts, is_causal=True)
        return self.layers[3](heads.reshape(x.shape))


@wrong("attention_layer", score=0, mistake="not-transposed-back")
def layer_never_transposed_back(W_q, W_k, W_v, W_o, n_heads):
    return Untransposed([W_q, W_k, W_v, W_o], n_heads)


@wrong("attention_layer", score=0, mistake="heads-queries-and-keys-swapped")
def layer_asked_by_the_keys(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_k, W_q, W_v, W_o], n_heads)


@wrong("attention_layer", score=0, mistake="heads-interleaved")
def layer_with_alternate_columns(W_q, W_k, W_v, W_o, n_heads):
    dealt = [np.hstack([W[:, h::n_heads] for h in range(n_heads)]) for W in (W_q, W_k, W_v)]
    return Heads([*dealt, W_o], n_heads)


@wrong("attention_layer", score=0, mistake="one-head")
def layer_with_one_head(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], 1)


@wrong("attention_layer", score=0, mistake="scaled-by-width")
def layer_scaled_by_width(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q / n_heads**0.5, W_k, W_v, W_o], n_heads)


@wrong("attention_layer", score=0, mistake="heads-not-scaled")
def layer_unscaled(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], n_heads, power=0)


@wrong("attention_layer", score=0, mistake="weights-transposed")
def layer_transposed(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q.T, W_k.T, W_v.T, W_o.T], n_heads)


@wrong("attention_layer", score=0, mistake="no-output-matrix")
def layer_without_output(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, np.eye(len(W_o), dtype="float32")], n_heads)


@wrong("attention_layer", score=1.5, mistake="weights-not-trainable")
def layer_frozen(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], n_heads).requires_grad_(False)


@wrong("attention_layer", score=2)
def layer_always_two_heads(W_q, W_k, W_v, W_o, n_heads):
    return Heads([W_q, W_k, W_v, W_o], 2)


@wrong("attention_layer", "rules out", score=0)
def layer_from_the_library(W_q, W_k, W_v, W_o, n_heads):
    return nn.MultiheadAttention(len(W_q), n_heads)


# Exercise 7


def descend(model, inputs, labels, n_steps, rate):
    optimiser = torch.optim.Adam(model.parameters(), lr=rate)
    for _ in range(n_steps):
        rows = torch.randint(len(inputs), (64,))
        optimiser.zero_grad()
        F.cross_entropy(model(inputs[rows]).mT, labels[rows]).backward()
        optimiser.step()
    return model


class LookBack(nn.Module):
    """A convolution over the last few tokens, which is quicker to train than attention."""

    def __init__(self, reach=4):
        super().__init__()
        self.reach, self.filter = reach, nn.Conv1d(6, 6, reach)

    def forward(self, tokens):
        return self.filter(F.pad(F.one_hot(tokens, 6).float().mT, (self.reach - 1, 0))).mT


class Encoder(nn.Module):
    def __init__(self, mask):
        super().__init__()
        self.mask, self.token, self.position = mask, nn.Embedding(6, 32), nn.Embedding(12, 32)
        self.block = nn.TransformerEncoderLayer(32, 2, 32, dropout=0, batch_first=True)
        self.last = nn.Linear(32, 6)

    def forward(self, tokens):
        return self.last(self.block(self.token(tokens) + self.position.weight, self.mask))


@right("fit_echo")
def echo_by_convolution(windows):
    return descend(LookBack(), windows[:, :-1], windows[:, 1:], 40, 0.1)


@right("fit_echo")
def echo_by_an_encoder_layer(windows):
    mask = nn.Transformer.generate_square_subsequent_mask(12)
    return descend(Encoder(mask), windows[:, :-1], windows[:, 1:], 120, 0.01)


@wrong("fit_echo", score=0, mistake="sees-the-future")
def echo_with_a_mask_of_floats(windows):
    return descend(Encoder(torch.ones(12, 12).tril()), windows[:, :-1], windows[:, 1:], 5, 0.01)


@wrong("fit_echo", score=0, mistake="sees-the-future")
def echo_one_ahead(windows):
    mask = torch.ones(12, 12).triu(2).bool()
    return descend(Encoder(mask), windows[:, :-1], windows[:, 1:], 5, 0.01)


@wrong("fit_echo", score=0, mistake="copies-its-input")
def echo_of_unshifted_labels(windows):
    return descend(LookBack(), windows, windows, 40, 0.1)


@wrong("fit_echo", mistake="probabilities")
def echo_as_probabilities(windows):
    model = descend(LookBack(), windows[:, :-1], windows[:, 1:], 20, 0.1)
    return nn.Sequential(model, nn.Softmax(dim=2))


@wrong("fit_echo", score=0, mistake="no-order")
def echo_by_a_bigram(windows):
    return descend(LookBack(reach=1), windows[:, :-1], windows[:, 1:], 10, 0.1)


@wrong("fit_echo", score=0, mistake="predicts-backwards")
def echo_of_the_token_before(windows):
    return descend(LookBack(), windows[:, 1:], windows[:, :-1], 20, 0.1)


@wrong("fit_echo", score=0, mistake="shifted-twice")
def echo_two_ahead(windows):
    return descend(LookBack(), windows[:, :-2], windows[:, 2:], 20, 0.1)


@wrong("fit_echo", mistake="learnt-by-heart")
def echo_of_one_batch(windows):
    return descend(LookBack(reach=12), windows[:32, :-1], windows[:32, 1:], 60, 0.3)


@wrong("fit_echo", score=0, mistake="learnt-nothing")
def echo_of_other_rows(windows):
    return descend(LookBack(), windows[:, :-1], windows.flip(0)[:, 1:], 30, 0.02)


@wrong("fit_echo", "still falling")
def echo_stopped_early(windows):
    return descend(LookBack(), windows[:, :-1], windows[:, 1:], 4, 0.1)


# Exercise 8


def cached(tokens, first=-500, last=0, counted=slice(-10_000), log=np.log):
    train, test = tokens[counted], range(len(tokens) - 10_000, len(tokens))
    counts, total = Counter(train.tolist()), len(train) + len(set(tokens.tolist()))
    plain = np.array([(counts[tokens[i]] + 1) / total for i in test])
    repeats = np.array([np.count_nonzero(tokens[i + first : i + last] == tokens[i]) for i in test])
    return [-log(plain).mean(), -log(0.9 * plain + 0.1 * repeats / (last - first)).mean()]


@right("cache_losses")
def cache_by_a_loop(tokens):
    return cached(tokens)


@wrong("cache_losses", score=0, mistake="cache-holds-the-answer")
def cache_up_to_the_word(tokens):
    return cached(tokens, first=-499, last=1)


@wrong("cache_losses", score=0, mistake="cache-one-too-long")
def cache_with_the_word_too(tokens):
    return cached(tokens, last=1)


@wrong("cache_losses", score=0, mistake="test-text-counted")
def cache_counting_everything(tokens):
    return cached(tokens, counted=slice(None))


@wrong("cache_losses", score=0, mistake="test-text-counted")
def cache_counting_everything_over_the_training_total(tokens):
    n = len(tokens) - 10_000
    plain = (np.bincount(tokens)[tokens[n:]] + 1) / (n + tokens.max() + 1)
    recent = np.array([np.mean(tokens[i - 500 : i] == tokens[i]) for i in range(n, len(tokens))])
    return -np.log(plain).mean(), -np.log(0.9 * plain + 0.1 * recent).mean()


@wrong("cache_losses", score=0, mistake="in-bits")
def cache_in_bits(tokens):
    return cached(tokens, log=np.log2)


@wrong("cache_losses", score=0, mistake="cache-off-by-one")
def cache_one_short(tokens):
    return cached(tokens, first=-499)


@wrong("cache_losses", "exactly the 500", score=0)
def cache_of_fifty(tokens):
    return cached(tokens, first=-50)


def mixed(tokens, count=None, weights=(0.9, 0.1), total=None, loss=lambda p: -np.log(p).mean()):
    """`count(i, word)` is how often the cache holds the word at position `i` of the test text."""
    n, v = len(tokens) - 10_000, tokens.max() + 1
    count = count or (lambda i, word: np.count_nonzero(tokens[n + i - 500 : n + i] == word))
    plain = (np.bincount(tokens[:n], minlength=v)[tokens[n:]] + 1) / (total or n + v)
    recent = np.array([count(*each) for each in enumerate(tokens[n:])]) / 500
    return loss(plain), loss(weights[0] * plain + weights[1] * recent)


@wrong("cache_losses", score=0, mistake="position-in-the-test-text")
def cache_from_the_first_pages(tokens):
    return mixed(tokens, lambda i, word: np.sum(tokens[i - 500 : i] == word))


@wrong("cache_losses", score=0, mistake="cache-starts-empty")
def cache_of_test_words(tokens):
    return mixed(tokens, lambda i, word: np.sum(tokens[-10_000:][max(i - 500, 0) : i] == word))


@wrong("cache_losses", score=0, mistake="cache-never-moves")
def cache_standing_still(tokens):
    return mixed(tokens, lambda i, word: np.sum(tokens[-10_500:-10_000] == word))


@wrong("cache_losses", score=0, mistake="repeats-count-once")
def cache_as_a_set(tokens):
    return mixed(tokens, lambda i, word: word in tokens[i - 10_500 : i - 10_000])


@wrong("cache_losses", score=0, mistake="count-not-share")
def cache_of_counts(tokens):
    return mixed(tokens, weights=(0.9, 50))


@wrong("cache_losses", score=0, mistake="other-weights")
def cache_with_weights_swapped(tokens):
    return mixed(tokens, weights=(0.1, 0.9))


@wrong("cache_losses", score=0, mistake="total-not-smoothed")
def cache_over_n(tokens):
    return mixed(tokens, total=len(tokens) - 10_000)


@wrong("cache_losses", score=0, mistake="total-of-the-whole-text")
def cache_over_the_whole_length(tokens):
    return mixed(tokens, total=len(tokens) + tokens.max() + 1)


@wrong("cache_losses", score=0, mistake="training-vocabulary")
def cache_over_the_training_words(tokens):
    return mixed(tokens, total=len(tokens) - 10_000 + len(set(tokens[:-10_000])))


@wrong("cache_losses", score=0, mistake="log-of-the-mean")
def cache_of_the_mean_chance(tokens):
    return mixed(tokens, loss=lambda p: -np.log(p.mean()))


@wrong("cache_losses", score=0, mistake="no-minus")
def cache_without_a_minus(tokens):
    return mixed(tokens, loss=lambda p: np.log(p).mean())


@wrong("cache_losses", score=0, mistake="sum-not-mean")
def cache_added_up(tokens):
    return mixed(tokens, loss=lambda p: -np.log(p).sum())


@wrong("nucleus", score=0, mistake="softmax-of-the-kept")
def nucleus_with_a_softmax_of_the_kept(logits, temperature, top_p):
    kept = cut(softmax(logits / temperature), top_p)
    return softmax(np.where(kept > 0, kept, -np.inf))


class DownTheColumns(nn.Module):
    def __init__(self, matrices, n_heads):
        super().__init__()
        self.W, self.n_heads = nn.Parameter(torch.tensor(np.array(matrices))), n_heads

    def forward(self, x):
        mask = torch.full((x.shape[1],) * 2, -torch.inf).triu(1)
        heads = zip(*((x @ W).chunk(self.n_heads, dim=2) for W in self.W[:3]))
        mixed = [(q @ k.mT / q.shape[2] ** 0.5 + mask).softmax(1) @ v for q, k, v in heads]
        return torch.cat(mixed, dim=2) @ self.W[3]


@wrong("attention_layer", "down the columns", score=0, mistake="softmax-axis")
def layer_with_softmax_over_queries(W_q, W_k, W_v, W_o, n_heads):
    return DownTheColumns([W_q, W_k, W_v, W_o], n_heads)


class AcrossWindows(nn.Embedding):
    def forward(self, tokens):
        x = super().forward(tokens)
        return x + 5 * x.mean(dim=0)


@wrong("fit_echo", "batch_first", score=0, mistake="mixes-windows")
def echo_across_the_batch(windows):
    return AcrossWindows.from_pretrained(torch.eye(6).roll(1, 0))


@wrong("cache_losses", score=0, mistake="empty-cache")
def cache_with_empty_slices(tokens):
    return mixed(tokens, lambda i, word: np.nan if i < 500 else np.sum(tokens[i - 500 : i] == word))


def ever_growing(tokens):
    """How often each test word has occurred since the first cache began."""
    recent = pd.Series(tokens[-10_500:])
    return recent.groupby(recent).cumcount().to_numpy()[500:]


@wrong("cache_losses", score=0, mistake="cache-never-forgets")
def cache_that_only_adds(tokens):
    counts = ever_growing(tokens)
    return mixed(tokens, lambda i, word: counts[i])


@wrong("cache_losses", score=0, mistake="cache-never-forgets")
def cache_that_grows_longer(tokens):
    counts = ever_growing(tokens)
    return mixed(tokens, lambda i, word: counts[i] * 500 / (500 + i))


@wrong("cache_losses", score=0, mistake="cache-looks-ahead")
def cache_of_the_words_to_come(tokens):
    test = tokens[-10_000:]
    return mixed(tokens, lambda i, word: np.count_nonzero(test[i : i + 500] == word))


@wrong("nucleus", score=0, mistake="only-the-likeliest")
def nucleus_of_one_token(logits, temperature, top_p):
    return rescaled(cut(softmax(logits / temperature), 0))


@wrong("nucleus", score=1, mistake="nothing-dropped")
def nucleus_uncut_when_one_token_is_enough(logits, temperature, top_p):
    p = softmax(logits / temperature)
    return rescaled(cut(p, top_p)) if p.max() < top_p else p


@wrong("leaking_positions", "List each once", score=2, mistake="listed-twice")
def leaks_once_for_each_token_seen(model, tokens, n_tokens):
    every = range(len(tokens))
    return [i for j in every for i in np.flatnonzero(moved(model, tokens, n_tokens, j)[:j])]


@wrong("leaking_positions", "With 12 tokens", score=2)
def leaks_in_the_first_eight_rows(model, tokens, n_tokens):
    return [i for i in range(8) if moved(model, tokens, n_tokens, slice(i + 1, None))[i]]


@wrong("leaking_positions", score=2, mistake="no-tolerance")
def leaks_with_too_fine_a_tolerance(model, tokens, n_tokens):
    return rows_that_leak(model, tokens, n_tokens, tolerance=1e-13)


@wrong("attention_layer", "`bias=False`", score=1.5, mistake="extra-weights")
def layer_with_biases_of_zero(W_q, W_k, W_v, W_o, n_heads):
    heads = Heads([W_q, W_k, W_v, W_o], n_heads)
    for layer in heads.layers:
        layer.bias = nn.Parameter(torch.zeros(len(W_q)))
    return heads


@wrong("cache_losses", "not for other rows", score=0)
def cache_with_one_word_too_few(tokens):
    return mixed(tokens, total=len(tokens) - 10_000 + tokens.max())
