import copy
import io

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset

from answers import right, wrong
from simfirst import datasets


def tensor(values):
    return torch.tensor(np.asarray(values, dtype="float32"))


def rows(X, y, by):
    return TensorDataset(tensor((X - by.mean(0)) / by.std(0)), tensor(y))


def both_sets(scale, X_train, y_train, X_test, y_test, convert=tensor):
    pairs = [(X_train, y_train), (X_test, y_test)]
    return [TensorDataset(convert(scale(X)), convert(y)) for X, y in pairs]


class Pairs(Dataset):
    def __init__(self, X, y, known):
        self.X, self.y, self.known = X, y, known

    def __len__(self):
        return len(self.y)

    def __getitem__(self, i):
        return (self.X[i] - self.known.mean(0)) / self.known.std(0), self.y[i]


@right("scaled_datasets")
def datasets_of_a_class(X_train, y_train, X_test, y_test):
    pairs = [(X_train, y_train), (X_test, y_test)]
    return [Pairs(tensor(X), tensor(y), tensor(X_train)) for X, y in pairs]


@right("scaled_datasets")
def datasets_by_scikit_learn(X_train, y_train, X_test, y_test):
    return both_sets(StandardScaler().fit(X_train).transform, X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", "fitted on test data.", score=0, mistake="test-scaled-by-itself")
def datasets_each_scaled_by_itself(X_train, y_train, X_test, y_test):
    return rows(X_train, y_train, X_train), rows(X_test, y_test, X_test)


@wrong("scaled_datasets", "training data together", score=0, mistake="sets-pooled")
def datasets_scaled_before_the_split(X_train, y_train, X_test, y_test):
    both = np.vstack([X_train, X_test])
    return rows(X_train, y_train, both), rows(X_test, y_test, both)


@wrong("scaled_datasets", "already scaled", score=0, mistake="not-scaled")
def datasets_after_overwriting(X_train, y_train, X_test, y_test):
    X_train = (X_train - X_train.mean(0)) / X_train.std(0)
    return rows(X_train, y_train, X_train), rows(X_test, y_test, X_train)


@wrong("scaled_datasets", score=0, mistake="only-centred")
def datasets_only_centred(X_train, y_train, X_test, y_test):
    return both_sets(lambda X: X - X_train.mean(0), X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", score=0, mistake="min-max")
def datasets_from_0_to_1(X_train, y_train, X_test, y_test):
    return both_sets(MinMaxScaler().fit(X_train).transform, X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", score=0, mistake="columns-pooled")
def datasets_without_an_axis(X_train, y_train, X_test, y_test):
    return rows(X_train, y_train, X_train.ravel()), rows(X_test, y_test, X_train.ravel())


@wrong("scaled_datasets", score=0, mistake="rows-standardised")
def datasets_scaled_across(X_train, y_train, X_test, y_test):
    return both_sets(lambda X: ((X.T - X.mean(1)) / X.std(1)).T, X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", score=0, mistake="variance-for-sd")
def datasets_over_the_variance(X_train, y_train, X_test, y_test):
    mean, spread = X_train.mean(0), X_train.var(0)
    return both_sets(lambda X: (X - mean) / spread, X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", score=0, mistake="brackets-missing")
def datasets_without_brackets(X_train, y_train, X_test, y_test):
    mean, sd = X_train.mean(0), X_train.std(0)
    return both_sets(lambda X: X - mean / sd, X_train, y_train, X_test, y_test)


@wrong("scaled_datasets", score=0, mistake="sets-swapped")
def datasets_swapped(X_train, y_train, X_test, y_test):
    return rows(X_test, y_test, X_train), rows(X_train, y_train, X_train)


@wrong("scaled_datasets", "float64", score=1, mistake="not-float32")
def datasets_in_double_precision(X_train, y_train, X_test, y_test):
    scale = StandardScaler().fit(X_train).transform
    return both_sets(scale, X_train, y_train, X_test, y_test, convert=torch.tensor)


@wrong("scaled_datasets", score=1, mistake="not-tensors")
def datasets_of_arrays(X_train, y_train, X_test, y_test):
    X_train, X_test = X_train.astype("float32"), X_test.astype("float32")
    return Pairs(X_train, tensor(y_train), X_train), Pairs(X_test, tensor(y_test), X_train)


@wrong("scaled_datasets", "spare axis", score=1, mistake="outcome-column")
def datasets_with_outcome_columns(X_train, y_train, X_test, y_test):
    return rows(X_train, y_train[:, None], X_train), rows(X_test, y_test[:, None], X_train)


@wrong("scaled_datasets", score=1, mistake="outcomes-scaled")
def datasets_with_scaled_outcomes(X_train, y_train, X_test, y_test):
    y_train, y_test = ((y - y_train.mean()) / y_train.std() for y in (y_train, y_test))
    return rows(X_train, y_train, X_train), rows(X_test, y_test, X_train)


@wrong("scaled_datasets", "`DataLoader`", score=0, mistake="loader-not-dataset")
def datasets_already_wrapped(X_train, y_train, X_test, y_test):
    return DataLoader(rows(X_train, y_train, X_train)), DataLoader(rows(X_test, y_test, X_train))


class Net(nn.Module):
    """Its last layer is registered first."""

    def __init__(self, sizes, keep=nn.ModuleList, activation=torch.tanh, start=None):
        super().__init__()
        layers = [nn.Linear(a, b) for a, b in zip(sizes, sizes[1:])]
        self.last, self.hidden, self.activation = layers[-1], keep(layers[:-1]), activation
        for layer in layers:
            (start or nn.init.xavier_normal_)(layer.weight)
            layer.bias.data.fill_(0)

    def forward(self, x):
        for layer in self.hidden:
            x = self.activation(layer(x))
        return self.last(x)


def xavier(n_in, n_out):
    layer = nn.Linear(n_in, n_out)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


@right("tanh_network")
def network_of_a_class(sizes):
    return Net(sizes)


@right("tanh_network")
def network_of_bare_parameters(sizes):
    class Bare(nn.Module):
        def __init__(self):
            super().__init__()
            self.weights = nn.ParameterList(
                torch.randn(a, b) * (2 / (a + b)) ** 0.5 for a, b in zip(sizes, sizes[1:])
            )
            self.biases = nn.ParameterList(torch.zeros(b) for b in sizes[1:])

        def forward(self, x):
            for depth, (weight, bias) in enumerate(zip(self.weights, self.biases)):
                x = (x.tanh() if depth else x) @ weight + bias
            return x

    return Bare()


@wrong("tanh_network", score=0, mistake="repeated-width")
def network_finding_its_end_by_width(sizes):
    model = nn.Sequential()
    for n_in, size in zip(sizes, sizes[1:]):
        model.append(xavier(n_in, size))
        if size != sizes[-1]:
            model.append(nn.Tanh())
    return model


@wrong("tanh_network", score=0, mistake="last-tanh-missing")
def network_one_tanh_short(sizes):
    model = nn.Sequential()
    for i in range(len(sizes) - 1):
        model.append(xavier(sizes[i], sizes[i + 1]))
        if i < len(sizes) - 3:
            model.append(nn.Tanh())
    return model


@wrong("tanh_network", "plain Python list", score=0, mistake="layers-unregistered")
def network_in_a_plain_list(sizes):
    return Net(sizes, keep=list)


@wrong("tanh_network", score=0, mistake="no-biases")
def network_without_biases(sizes):
    return nn.Sequential(*(nn.Linear(a, b, bias=False) for a, b in zip(sizes, sizes[1:])))


@wrong("tanh_network", score=0, mistake="last-layer-missing")
def network_one_layer_short(sizes):
    return Net(sizes[:-1])


@wrong("tanh_network", "after the last layer", score=0, mistake="tanh-at-the-end")
def network_squashed_at_the_end(sizes):
    return nn.Sequential(Net(sizes), nn.Tanh())


@wrong("tanh_network", score=0, mistake="tanh-on-inputs")
def network_squashed_at_the_start(sizes):
    return nn.Sequential(nn.Tanh(), Net(sizes))


@wrong("tanh_network", score=0, mistake="no-activation")
def network_of_layers_alone(sizes):
    return nn.Sequential(*map(xavier, sizes, sizes[1:]))


@wrong("tanh_network", "ReLU", score=0, mistake="other-activation")
def network_with_relu(sizes):
    return Net(sizes, activation=F.relu)


@wrong("tanh_network", score=0, mistake="output-squeezed")
def network_squeezing(sizes):
    class Squeezed(Net):
        def forward(self, x):
            return super().forward(x).squeeze(1)

    return Squeezed(sizes)


@wrong("tanh_network", "finite differences", score=0, mistake="gradient-cut")
def network_through_numpy(sizes):
    return Net(sizes, activation=lambda z: tensor(np.tanh(z.detach().numpy())))


@wrong("tanh_network", "PyTorch's default", score=2, mistake="default-start")
def network_without_xavier(sizes):
    return Net(sizes, start=lambda weight: weight)


@wrong("tanh_network", score=2, mistake="xavier-in-some-layers")
def network_with_a_default_last_layer(sizes):
    model = Net(sizes)
    model.last = nn.Linear(*sizes[-2:])
    return model


@wrong("tanh_network", score=2, mistake="tanh-gain")
def network_with_a_gain(sizes):
    gain = nn.init.calculate_gain("tanh")
    return Net(sizes, start=lambda weight: nn.init.xavier_uniform_(weight, gain))


@wrong("tanh_network", score=2, mistake="kaiming-start")
def network_after_kaiming(sizes):
    return Net(sizes, start=nn.init.kaiming_normal_)


@wrong("tanh_network", score=2.5, mistake="biases-not-zero")
def network_with_small_biases(sizes):
    model = Net(sizes)
    nn.init.constant_(model.last.bias, 0.01)
    return model


@wrong("tanh_network", "Leave the seed", score=2.5, mistake="own-seed")
def network_with_its_own_seed(sizes):
    torch.manual_seed(1)
    return Net(sizes)


@wrong("tanh_network", "It happened in `<lambda>`", score=0)
def network_with_a_layer_for_a_function(sizes):
    return Net(sizes, activation=lambda z: nn.Tanh(z))


def weighted(losses, weights):
    return (losses * weights).sum() / weights.sum()


@right("class_loss")
def loss_by_cross_entropy(model, X, labels, weights):
    return nn.CrossEntropyLoss(reduction="none")(model(X), labels) @ (weights / weights.sum())


@right("class_loss")
def loss_row_by_row(model, X, labels, weights):
    terms = [w * (z.logsumexp(0) - z[c]) for z, c, w in zip(model(X), labels, weights)]
    return sum(terms) / sum(weights)


@wrong("class_loss", "wrong axis", score=0, mistake="softmax-axis")
def loss_down_the_columns(model, X, labels, weights):
    return weighted(F.nll_loss(model(X).log_softmax(0), labels, reduction="none"), weights)


@wrong("class_loss", "applied twice", score=0, mistake="softmax-twice")
def loss_of_probabilities(model, X, labels, weights):
    return weighted(F.cross_entropy(model(X).softmax(1), labels, reduction="none"), weights)


@wrong("class_loss", score=0, mistake="no-log")
def loss_without_a_log(model, X, labels, weights):
    return weighted(F.nll_loss(model(X).softmax(1), labels, reduction="none"), weights)


@wrong("class_loss", score=0, mistake="no-softmax")
def loss_of_logits(model, X, labels, weights):
    return weighted(F.nll_loss(model(X), labels, reduction="none"), weights)


@wrong("class_loss", "no effect", score=0, mistake="unweighted")
def loss_averaged_too_soon(model, X, labels, weights):
    return weighted(F.cross_entropy(model(X), labels), weights)


@wrong("class_loss", "broadcasts", score=0, mistake="weights-cancel")
def loss_gathered_into_a_column(model, X, labels, weights):
    return weighted(-model(X).log_softmax(1).gather(1, labels[:, None]), weights)


@wrong("class_loss", score=0, mistake="weights-only-below")
def loss_with_weights_only_below(model, X, labels, weights):
    return F.cross_entropy(model(X), labels, reduction="sum") / weights.sum()


@wrong("class_loss", score=0.5, mistake="weighted-sum")
def loss_summed(model, X, labels, weights):
    return F.cross_entropy(model(X), labels, reduction="none") @ weights


@wrong("class_loss", score=0.5, mistake="divided-by-n")
def loss_over_n(model, X, labels, weights):
    return (F.cross_entropy(model(X), labels, reduction="none") * weights).mean()


@wrong("class_loss", score=0.5, mistake="divided-twice")
def loss_over_both(model, X, labels, weights):
    return (F.cross_entropy(model(X), labels, reduction="none") * weights).mean() / weights.sum()


@wrong("class_loss", score=0, mistake="whole-columns")
def loss_of_whole_columns(model, X, labels, weights):
    return weighted(-model(X).log_softmax(1)[:, labels], weights)


@wrong("class_loss", score=0, mistake="likeliest-class")
def loss_of_the_likeliest_class(model, X, labels, weights):
    return weighted(-model(X).log_softmax(1).amax(1), weights)


@wrong("class_loss", score=0, mistake="class-weights")
def loss_with_class_weights(model, X, labels, weights):
    return F.cross_entropy(model(X), labels, weight=weights)


@wrong("class_loss", "labels up to 2", score=0)
def loss_with_too_few_columns(model, X, labels, weights):
    return weighted(-(F.one_hot(labels) * model(X).log_softmax(1)).sum(1), weights)


@wrong("class_loss", "large logits", score=1.5, mistake="large-logits")
def loss_by_log_of_softmax(model, X, labels, weights):
    return weighted(F.nll_loss(model(X).softmax(1).log(), labels, reduction="none"), weights)


@wrong("class_loss", score=1.5, mistake="large-logits")
def loss_with_an_epsilon(model, X, labels, weights):
    log_p = (model(X).softmax(1) + 1e-12).log()
    return weighted(F.nll_loss(log_p, labels, reduction="none"), weights)


@wrong("class_loss", score=0, mistake="not-a-tensor")
def loss_as_a_number(model, X, labels, weights):
    return weighted(F.cross_entropy(model(X), labels, reduction="none"), weights).item()


@wrong("class_loss", "finite differences", score=0, mistake="gradient-cut")
def loss_rewrapped(model, X, labels, weights):
    loss = weighted(F.cross_entropy(model(X), labels, reduction="none"), weights)
    return torch.tensor(loss.item(), requires_grad=True)


@wrong("class_loss", "changes its argument `weights`", score=1.5, mistake="changes-argument")
def loss_normalising_in_place(model, X, labels, weights):
    weights /= weights.sum()
    return F.cross_entropy(model(X), labels, reduction="none") @ weights


def steps(model, batches, optimiser, loss=F.mse_loss, zero=True):
    """Each batch's loss, and its number of rows."""
    losses, sizes = [], []
    for X, y in batches:
        value = loss(model(X), y.view(-1, 1))
        value.backward()
        optimiser.step()
        if zero:
            model.zero_grad()
        losses.append(value.item())
        sizes.append(len(y))
    return np.array(losses), np.array(sizes)


def epoch(model, batches, optimiser, **options):
    return weighted(*steps(model.train(), batches, optimiser, **options))


def flat_loss(predicted, y):
    return ((predicted - y.flatten()) ** 2).mean()


@right("train_epoch")
def epoch_by_hand(model, loader, optimiser):
    model.train()
    errors = []
    for X, y in loader:
        squared = (model(X).squeeze() - y) ** 2
        optimiser.zero_grad(set_to_none=False)
        squared.mean().backward()
        optimiser.step()
        errors.append(squared.detach())
    model.eval()
    return torch.cat(errors).mean()


@right("train_epoch")
def epoch_zeroing_last(model, loader, optimiser):
    return epoch(model, loader, optimiser)


@wrong("train_epoch", "broadcasts", score=0, mistake="broadcast")
def epoch_broadcast(model, loader, optimiser):
    return epoch(model, loader, optimiser, loss=flat_loss)


@wrong("train_epoch", "not cleared", score=0, mistake="never-zeroed")
def epoch_never_zeroed(model, loader, optimiser):
    return epoch(model, loader, optimiser, zero=False)


@wrong("train_epoch", score=0, mistake="never-zeroed-and-broadcast")
def epoch_with_both_faults(model, loader, optimiser):
    return epoch(model, loader, optimiser, loss=flat_loss, zero=False)


@wrong("train_epoch", score=0, mistake="descends-on-sum")
def epoch_on_sums(model, loader, optimiser):
    return epoch(model, loader, optimiser, loss=nn.MSELoss(reduction="sum"))


@wrong("train_epoch", score=0, mistake="absolute-error")
def epoch_on_absolute_errors(model, loader, optimiser):
    return epoch(model, loader, optimiser, loss=F.l1_loss)


@wrong("train_epoch", score=0, mistake="first-batch-only")
def epoch_of_one_batch(model, loader, optimiser):
    return epoch(model, [next(iter(loader))], optimiser)


@wrong("train_epoch", score=0, mistake="own-optimiser")
def epoch_with_its_own_optimiser(model, loader, optimiser):
    return epoch(model, loader, torch.optim.SGD(model.parameters(), lr=0.01))


@wrong("train_epoch", score=0, mistake="no-gradient")
def epoch_zeroed_too_soon(model, loader, optimiser):
    for X, y in loader:
        loss = F.mse_loss(model(X)[:, 0], y)
        loss.backward()
        optimiser.zero_grad()
        optimiser.step()
    return loss.item()


@wrong("train_epoch", "not moved", score=0, mistake="no-step")
def epoch_without_a_step(model, loader, optimiser):
    for X, y in loader:
        loss = F.mse_loss(model(X)[:, 0], y)
        loss.backward()
        optimiser.zero_grad()
    return loss.item()


@wrong("train_epoch", score=0, mistake="one-step-in-all")
def epoch_stepping_after_the_loop(model, loader, optimiser):
    for X, y in loader:
        loss = F.mse_loss(model(X)[:, 0], y)
        loss.backward()
    optimiser.step()
    return loss.item()


@wrong("train_epoch", "short last batch", score=1.5, mistake="mean-of-means")
def epoch_mean_of_means(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses.mean()


@wrong("train_epoch", score=1.5, mistake="last-batch-only")
def epoch_reporting_the_last_batch(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses[-1]


@wrong("train_epoch", score=1.5, mistake="loss-summed")
def epoch_reporting_a_sum(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses @ sizes


@wrong("train_epoch", score=1.5, mistake="means-over-rows")
def epoch_dividing_means_by_rows(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses.sum() / len(loader.dataset)


@wrong("train_epoch", score=1.5, mistake="divided-by-batches")
def epoch_dividing_by_batches(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses @ sizes / len(loader)


@wrong("train_epoch", score=1.5, mistake="last-batch-as-full")
def epoch_of_full_batches(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses.sum() * loader.batch_size / sizes.sum()


@wrong("train_epoch", score=1.5, mistake="loss-after-step")
def epoch_measured_afterwards(model, loader, optimiser):
    epoch(model, loader, optimiser)
    X, y = loader.dataset[:]
    return F.mse_loss(model(X)[:, 0], y).item()


@wrong("train_epoch", "evaluation mode", score=2, mistake="trained-in-evaluation-mode")
def epoch_in_any_mode(model, loader, optimiser):
    return weighted(*steps(model, loader, optimiser))


@wrong("train_epoch", score=2, mistake="trained-in-evaluation-mode")
def epoch_setting_the_flag_alone(model, loader, optimiser):
    model.training = True
    return weighted(*steps(model, loader, optimiser))


@wrong("train_epoch", score=0, mistake="returns-none")
def epoch_printing(model, loader, optimiser):
    print(epoch(model, loader, optimiser))


def scored(model, loader):
    """Each batch's predictions and outcomes."""
    was_training = model.training
    with torch.no_grad():
        pairs = [(model.eval()(X).flatten(), y) for X, y in loader]
    model.train(was_training)
    return pairs


def hits(pairs, tolerance):
    return [((p - y).abs() / y <= tolerance).float() for p, y in pairs]


def joined(model, loader):
    return map(torch.cat, zip(*scored(model, loader)))


@right("share_within")
def share_of_a_copy(model, loader, tolerance):
    twin = copy.deepcopy(model).eval()
    with torch.inference_mode():
        return np.mean([abs(twin(x[None]).item() / y - 1) <= tolerance for x, y in loader.dataset])


@right("share_within")
def share_by_counting(model, loader, tolerance):
    return sum(batch.sum() for batch in hits(scored(model, loader), tolerance)) / len(
        loader.dataset
    )


@wrong("share_within", "dropout is left on", score=0, mistake="scored-in-training-mode")
def share_with_dropout(model, loader, tolerance):
    with torch.no_grad():
        return torch.cat(hits([(model(X)[:, 0], y) for X, y in loader], tolerance)).mean()


@wrong("share_within", "broadcasts", score=0, mistake="broadcast")
def share_broadcast(model, loader, tolerance):
    pairs = [(p[:, None], y) for p, y in scored(model, loader)]
    return sum(batch.sum() for batch in hits(pairs, tolerance)) / len(loader.dataset)


@wrong("share_within", score=0, mistake="count")
def share_as_a_count(model, loader, tolerance):
    return torch.cat(hits(scored(model, loader), tolerance)).sum()


@wrong("share_within", score=0, mistake="times-100")
def share_in_per_cent(model, loader, tolerance):
    return 100 * torch.cat(hits(scored(model, loader), tolerance)).mean()


@wrong("share_within", score=0, mistake="divided-by-batches")
def share_of_batches(model, loader, tolerance):
    return torch.cat(hits(scored(model, loader), tolerance)).sum() / len(loader)


@wrong("share_within", score=0, mistake="mean-of-means")
def share_mean_of_means(model, loader, tolerance):
    return np.mean([batch.mean() for batch in hits(scored(model, loader), tolerance)])


@wrong("share_within", "last", score=0, mistake="one-batch-only")
def share_of_the_last_batch(model, loader, tolerance):
    return hits(scored(model, loader), tolerance)[-1].mean()


@wrong("share_within", score=0, mistake="tolerance-ignored")
def share_within_a_tenth(model, loader, tolerance):
    return torch.cat(hits(scored(model, loader), 0.1)).mean()


@wrong("share_within", score=0, mistake="misses")
def share_outside(model, loader, tolerance):
    predicted, y = joined(model, loader)
    return (abs(predicted - y) > tolerance * y).float().mean()


@wrong("share_within", "against the true", score=0, mistake="share-of-prediction")
def share_of_prediction(model, loader, tolerance):
    predicted, y = joined(model, loader)
    return (abs(predicted - y) <= tolerance * predicted).float().mean()


@wrong("share_within", score=0, mistake="absolute-tolerance")
def share_within_a_distance(model, loader, tolerance):
    predicted, y = joined(model, loader)
    return (abs(predicted - y) <= tolerance).float().mean()


@wrong("share_within", score=0, mistake="one-sided")
def share_with_a_sign(model, loader, tolerance):
    predicted, y = joined(model, loader)
    return (predicted - y <= tolerance * y).float().mean()


@wrong("share_within", "exactly the tolerance", score=1.5, mistake="strictly-within")
def share_strictly_within(model, loader, tolerance):
    predicted, y = joined(model, loader)
    return (abs(predicted - y) < tolerance * y).float().mean()


@wrong("share_within", "still records", score=1, mistake="records-gradients")
def share_recording(model, loader, tolerance):
    was_training = model.training
    pairs = [(model.eval()(X)[:, 0], y) for X, y in loader]
    model.train(was_training)
    return torch.cat(hits(pairs, tolerance)).mean()


@wrong("share_within", "mode in which", score=1.5, mistake="mode-not-restored")
def share_left_training(model, loader, tolerance):
    share = torch.cat(hits(scored(model, loader), tolerance)).mean()
    model.train()
    return share


def cloned(model):
    return {name: value.clone() for name, value in model.state_dict().items()}


def stop(model, train, measure, patience, limit, *, save=cloned, lowest=np.inf, by=0, reset=True):
    waited = 0
    for epoch in range(1, limit + 1):
        train(model)
        if (loss := measure(model)) < lowest - by:
            lowest, best, state = loss, epoch, save(model)
            waited = 0 if reset else waited
        elif (waited := waited + 1) == patience:
            break
    model.load_state_dict(state, strict=False)
    return best


def history(model, train_once, validation_loss, max_epochs, is_done):
    losses = []
    while len(losses) < max_epochs and not (losses and is_done(losses)):
        train_once(model)
        losses.append(validation_loss(model))
    return losses


def waited(losses):
    return len(losses) - 1 - np.argmin(losses)


@right("keep_best")
def best_by_saving(model, train_once, validation_loss, patience, max_epochs):
    losses = [validation_loss(model)]
    while len(losses) <= max_epochs and waited(losses) < patience:
        train_once(model)
        losses.append(validation_loss(model))
        if losses[-1] < min(losses[:-1]):
            file = io.BytesIO()
            torch.save(model.state_dict(), file)
    model.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    return np.argmin(losses)


@right("keep_best")
def best_by_cloning(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs)


@wrong("keep_best", "without a copy", score=1, mistake="state-not-copied")
def best_uncopied(model, train_once, validation_loss, patience, max_epochs):
    return stop(
        model, train_once, validation_loss, patience, max_epochs, save=lambda m: m.state_dict()
    )


@wrong("keep_best", "without a copy", score=1, mistake="state-not-copied")
def best_shallow(model, train_once, validation_loss, patience, max_epochs):
    return stop(
        model,
        train_once,
        validation_loss,
        patience,
        max_epochs,
        save=lambda m: m.state_dict().copy(),
    )


@wrong("keep_best", "Only part", score=1, mistake="parameters-only")
def best_parameters_only(model, train_once, validation_loss, patience, max_epochs):
    def save(model):
        return copy.deepcopy(dict(model.named_parameters()))

    return stop(model, train_once, validation_loss, patience, max_epochs, save=save)


@wrong("keep_best", score=1, mistake="saved-too-early")
def best_saved_at_the_start(model, train_once, validation_loss, patience, max_epochs):
    state = cloned(model)
    return stop(model, train_once, validation_loss, patience, max_epochs, save=lambda _: state)


@wrong("keep_best", "resets the count", score=0, mistake="no-reset")
def best_never_reset(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs, reset=False)


@wrong("keep_best", score=0, mistake="lowest-starts-finite")
def best_below_a_thousand(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs, lowest=1000)


@wrong("keep_best", score=0, mistake="lowest-starts-finite")
def best_below_zero(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs, lowest=0)


@wrong("keep_best", score=0, mistake="small-gain-ignored")
def best_by_a_margin(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs, by=1e-4)


@wrong("keep_best", score=0, mistake="tie-improves")
def best_or_equal(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs, by=-1e-9)


@wrong("keep_best", "as soon as", score=0, mistake="one-epoch-late")
def best_too_patient(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience + 1, max_epochs)


@wrong("keep_best", score=0, mistake="one-epoch-early")
def best_too_impatient(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience - 1, max_epochs)


@wrong("keep_best", score=0, mistake="no-patience")
def best_without_patience(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, 1, max_epochs)


@wrong("keep_best", score=0, mistake="never-stops")
def best_of_all_epochs(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, None, max_epochs)


@wrong("keep_best", score=0, mistake="limit-one-short")
def best_one_epoch_short(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs - 1)


@wrong("keep_best", score=0, mistake="limit-one-over")
def best_one_epoch_over(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs + 1)


@wrong("keep_best", score=0, mistake="limit-ignored")
def best_without_a_limit(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, 1000)


@wrong("keep_best", score=0, mistake="stops-while-improving")
def best_is_highest(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, lambda m: -validation_loss(m), patience, max_epochs)


@wrong("keep_best", "from 1", score=0, mistake="counted-from-0")
def best_from_zero(model, train_once, validation_loss, patience, max_epochs):
    return stop(model, train_once, validation_loss, patience, max_epochs) - 1


@wrong("keep_best", score=1, mistake="never-restored")
def best_not_restored(model, train_once, validation_loss, patience, max_epochs):
    losses = history(
        model, train_once, validation_loss, max_epochs, lambda seen: waited(seen) == patience
    )
    return np.argmin(losses) + 1


@wrong("keep_best", score=0, mistake="last-epoch")
def best_is_last(model, train_once, validation_loss, patience, max_epochs):
    losses = history(
        model, train_once, validation_loss, max_epochs, lambda seen: waited(seen) == patience
    )
    return len(losses)


@wrong("keep_best", score=0, mistake="loss")
def best_loss(model, train_once, validation_loss, patience, max_epochs):
    losses = history(
        model, train_once, validation_loss, max_epochs, lambda seen: waited(seen) == patience
    )
    return min(losses)


@wrong("keep_best", score=0, mistake="previous-not-lowest")
def best_against_the_previous(model, train_once, validation_loss, patience, max_epochs):
    def is_done(losses):
        return len(losses) > patience and (np.diff(losses)[-patience:] >= 0).all()

    return np.argmin(history(model, train_once, validation_loss, max_epochs, is_done)) + 1


@wrong("keep_best", score=0, mistake="measured-first")
def best_measured_first(model, train_once, validation_loss, patience, max_epochs):
    losses = []
    while len(losses) < max_epochs and not (losses and waited(losses) == patience):
        losses.append(validation_loss(model))
        train_once(model)
    return np.argmin(losses) + 1


@wrong("keep_best", score=0, mistake="one-epoch-only")
def best_returned_inside_the_loop(model, train_once, validation_loss, patience, max_epochs):
    for epoch in range(1, max_epochs + 1):
        train_once(model)
        if validation_loss(model) < np.inf:
            return epoch


@wrong("keep_best", "when `max_epochs` ends the loop", score=1, mistake="restored-on-break-only")
def best_restored_only_on_a_break(model, train_once, validation_loss, patience, max_epochs):
    lowest = float("inf")
    for epoch in range(1, max_epochs + 1):
        train_once(model)
        if (loss := validation_loss(model)) < lowest:
            lowest, best, state = loss, epoch, copy.deepcopy(model.state_dict())
        elif epoch - best == patience:
            model.load_state_dict(state)
            break
    return best


def descend(model, X, y, loss, n_steps, rate, zero=True):
    optimiser = torch.optim.Adam(model.parameters(), lr=rate)
    for _ in range(n_steps):
        loss(model(X), y).backward()
        optimiser.step()
        if zero:
            optimiser.zero_grad()
    return model


def politics(X, labels, *last, loss=F.nll_loss, n_steps=3, zero=True, width=10, **options):
    """A few steps are enough for a fault that shows before the accuracy is measured."""
    model = nn.Sequential(Net([6, width, width, 3], **options), *last)
    return descend(model, X, labels, loss, n_steps, 0.05, zero)


@right("fit_politics")
def politics_in_minibatches_with_dropout(X, labels):
    body = Net([6, 10, 10, 3], activation=nn.Sequential(nn.ReLU(), nn.Dropout(0.1)))
    optimiser = torch.optim.SGD(body.parameters(), lr=0.1, momentum=0.9)
    for _ in range(20):
        for batch in torch.randperm(len(X)).split(64):
            optimiser.zero_grad()
            F.cross_entropy(body(X[batch]), labels[batch]).backward()
            optimiser.step()
    return nn.Sequential(body, nn.LogSoftmax(-1)).eval()


@right("fit_politics")
def politics_by_lbfgs(X, labels):
    model = nn.Sequential(Net([6, 10, 10, 3]), nn.LogSoftmax(1))
    optimiser = torch.optim.LBFGS(model.parameters(), line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        loss = F.nll_loss(model(X), labels)
        loss.backward()
        return loss

    for _ in range(4):
        optimiser.step(closure)
    return model.eval()


@right("fit_politics")
def politics_briefly(X, labels):
    return politics(X, labels, nn.LogSoftmax(1), n_steps=60).eval()


@wrong("fit_politics", score=0, mistake="no-step")
def politics_without_a_step(X, labels):
    model = nn.Sequential(Net([6, 10, 10, 3]), nn.LogSoftmax(1))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(10):
        optimiser.zero_grad()
        F.nll_loss(model(X), labels).backward()
    return model.eval()


@wrong("fit_politics", score=2.5, mistake="returned-in-training-mode")
def politics_left_training(X, labels):
    return politics(X, labels, nn.LogSoftmax(1), n_steps=60)


@wrong("fit_politics", "has 213", score=2.5, mistake="other-widths")
def politics_too_wide(X, labels):
    return politics(X, labels, nn.LogSoftmax(1), n_steps=50, width=20).eval()


@wrong("fit_politics", "wrong axis", score=0, mistake="softmax-axis")
def politics_wrong_axis(X, labels):
    return politics(X, labels, nn.LogSoftmax(0)).eval()


@wrong("fit_politics", "ceiling", score=0, mistake="softmax-twice")
def politics_twice(X, labels):
    return politics(X, labels, nn.Softmax(1), nn.LogSoftmax(1), n_steps=40).eval()


@wrong("fit_politics", "not their logs", score=0, mistake="probabilities")
def politics_probabilities(X, labels):
    return politics(X, labels, nn.Softmax(1), loss=F.cross_entropy).eval()


@wrong("fit_politics", "raw logits", score=0, mistake="raw-logits")
def politics_logits(X, labels):
    return politics(X, labels, loss=F.cross_entropy).eval()


@wrong("fit_politics", "not cleared", score=0, mistake="never-zeroed")
def politics_never_zeroed(X, labels):
    return politics(X, labels, nn.LogSoftmax(1), zero=False).eval()


@wrong("fit_politics", "dropout is left on", score=0, mistake="not-repeatable")
def politics_dropout_on(X, labels):
    return politics(X, labels, nn.Dropout(0.1), nn.LogSoftmax(1))


@wrong("fit_politics", score=0, mistake="depends-on-batch")
def politics_normalising_each_batch(X, labels):
    return politics(X, labels, nn.BatchNorm1d(3), nn.LogSoftmax(1))


@wrong("fit_politics", "The target is", score=0, mistake="no-activation")
def politics_linear(X, labels):
    return politics(X, labels, nn.LogSoftmax(1), activation=nn.Identity()).eval()


@wrong("fit_politics", score=0, mistake="underfitted")
def politics_too_timid(X, labels):
    model = nn.Sequential(Net([6, 10, 10, 3]), nn.LogSoftmax(1))
    return descend(model, X, labels, F.nll_loss, 10, 1e-4).eval()


@wrong("fit_politics", score=0, mistake="no-gradient")
def politics_without_backward(X, labels):
    model = nn.Sequential(Net([6, 10, 10, 3]), nn.LogSoftmax(1))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(10):
        optimiser.zero_grad()
        print(F.nll_loss(model(X), labels))
        optimiser.step()
    return model.eval()


def one_hot(table, columns=None):
    kept = table[["carat", "depth", "table", "cut", "color", "clarity"]]
    X = pd.get_dummies(kept.assign(carat=np.log(kept["carat"])), dtype=float)
    return X if columns is None else X.reindex(columns=columns, fill_value=0)


def pricing(train, n_steps=60, loss=F.mse_loss, zero=True, activation=F.relu, standardise=True):
    """The columns, their scaling, and a function from scaled inputs to prices."""
    known, y = one_hot(train), tensor(np.log(train[["price"]]))
    scaler = StandardScaler(with_mean=standardise, with_std=standardise).fit(known.to_numpy())

    def scale(X):
        return scaler.transform(np.asarray(X))

    start = nn.init.kaiming_uniform_
    model = Net([known.shape[1], 16, 1], activation=activation, start=lambda w: start(w, 5**0.5))
    descend(model, tensor(scale(known)), y - y.mean(), loss, n_steps, 0.02, zero)
    return known.columns, scale, lambda X: (model(tensor(X)).reshape(-1) + y.mean()).exp()


def predictor(train, **options):
    columns, scale, price = pricing(train, **options)
    return lambda table: price(scale(one_hot(table, columns)))


@right("fit_prices")
def prices_in_minibatches_from_ordinal_codes(train):
    orders = {
        "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
        "color": "DEFGHIJ",
        "clarity": ["IF", "VVS1", "VVS2", "VS1", "VS2", "SI1", "SI2", "I1"],
    }

    def encode(table):
        codes = [table[name].map(order.index) for name, order in orders.items()]
        return np.column_stack([np.log(table["carat"]), *codes])

    scale = StandardScaler().fit(encode(train)).transform
    X, y = tensor(scale(encode(train))), tensor(np.log(train["price"] / 1000))
    model = Net([4, 32, 32, 1], activation=F.relu)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 15)
    for _ in range(15):
        for batch in torch.randperm(len(y)).split(128):
            optimiser.zero_grad()
            F.l1_loss(model(X[batch])[:, 0], y[batch]).backward()
            optimiser.step()
        schedule.step()
    return lambda table: pd.Series(
        1000 * model(tensor(scale(encode(table)))).exp().detach().numpy()[:, 0]
    )


@right("fit_prices")
def prices_from_one_hot_grades(train):
    return predictor(train, n_steps=300)


@wrong("fit_prices", "bare `squeeze()`", score=2.5, mistake="squeezed")
def prices_squeezed(train):
    predict = predictor(train, n_steps=300)
    return lambda table: predict(table).squeeze()


@wrong("fit_prices", "calls no `nn.Module`", score=0, mistake="no-network")
def prices_without_a_network(train):
    fit = LinearRegression().fit(one_hot(train), np.log(train["price"]))
    return lambda table: np.exp(fit.predict(one_hot(table)))


@wrong("fit_prices", score=0, mistake="returns-network")
def prices_as_a_network(train):
    return Net([6, 32, 1])


@wrong("fit_prices", "fitted on test data", score=1, mistake="depends-on-table")
def prices_rescaled(train):
    columns, _, price = pricing(train)
    return lambda table: price(StandardScaler().fit_transform(one_hot(table, columns)))


@wrong("fit_prices", "lacks some grades", score=1, mistake="grades-coded-afresh")
def prices_with_missing_columns(train):
    _, scale, price = pricing(train)
    return lambda table: price(scale(one_hot(table)))


@wrong("fit_prices", score=1, mistake="needs-default-index")
def prices_with_a_column_on_a_new_index(train):
    columns, scale, price = pricing(train)

    def predict(table):
        X = one_hot(table, columns)
        X["carat"] = pd.Series(np.log(table["carat"].to_numpy()))
        return price(scale(X))

    return predict


@wrong("fit_prices", score=0, mistake="predict-does-not-scale")
def prices_of_raw_inputs(train):
    columns, _, price = pricing(train, n_steps=3)
    return lambda table: price(one_hot(table, columns))


@wrong("fit_prices", score=0, mistake="predict-does-not-scale")
def prices_of_raw_codes(train):
    colors = {color: code for code, color in enumerate("JIHGFED")}

    def raw(table):
        return tensor(np.column_stack([np.log(table["carat"]), table["color"].map(colors)]))

    X, y = raw(train), tensor(np.log(train[["price"]]))
    model = descend(Net([2, 16, 1]), (X - X.mean(0)) / X.std(0), y, F.mse_loss, 3, 0.02)
    return lambda table: model(raw(table))[:, 0].exp()


@wrong("fit_prices", score=0, mistake="grades-left-out")
def prices_by_weight_alone(train):
    predict = predictor(train.assign(cut="Good", color="G", clarity="SI1"))
    return lambda table: predict(table.assign(cut="Good", color="G", clarity="SI1"))


@wrong("fit_prices", score=0, mistake="inputs-not-scaled")
def prices_never_scaled(train):
    return predictor(train, n_steps=10, standardise=False, activation=torch.tanh)


@wrong("fit_prices", "broadcasts", score=0, mistake="one-price")
def prices_broadcast(train):
    return predictor(train[:300], n_steps=40, loss=flat_loss)


@wrong("fit_prices", "dropout is left on", score=0, mistake="not-repeatable")
def prices_with_dropout(train):
    return predictor(train, n_steps=3, activation=lambda z: F.dropout(z.relu()))


@wrong("fit_prices", "not cleared", score=0, mistake="never-zeroed")
def prices_never_zeroed(train):
    return predictor(train, n_steps=3, zero=False)


@wrong("fit_prices", "The target is", score=1.5, mistake="no-activation")
def prices_linear(train):
    return predictor(train, activation=nn.Identity())


@wrong("fit_prices", "Undo the log", score=0, mistake="log-prices")
def prices_in_logs(train):
    predict = predictor(train, n_steps=40)
    return lambda table: predict(table).log()


@wrong("fit_prices", score=0, mistake="prices-too-small")
def prices_in_thousands(train):
    return predictor(train.assign(price=train["price"] / 1000), n_steps=3)


@wrong("fit_prices", score=0, mistake="price-column")
def prices_in_a_column(train):
    predict = predictor(train, n_steps=3)
    return lambda table: predict(table).view(-1, 1)


@wrong("fit_prices", "the argument `train`", score=0, mistake="other-currency")
def prices_from_another_table(train):
    return predictor(datasets.load("diamonds").sample(4000, random_state=0))


@wrong("fit_prices", "`table`", score=2.5, mistake="changes-argument")
def prices_leaving_a_column_behind(train):
    predict = predictor(train, n_steps=300)

    def noted(table):
        table["price"] = predict(table).detach().numpy()
        return table["price"].to_numpy()

    return noted


@wrong("class_loss", mistake="weights-inside-log")
def weights_inside_log(model, X, labels, weights):
    logp = model(X).log_softmax(dim=1)
    each = -logp.gather(1, labels[:, None])[:, 0]
    return (each - weights.log()).sum() / weights.sum()


@wrong("class_loss", mistake="weights-on-logits")
def weights_scale_logits(model, X, labels, weights):
    logp = (model(X) * weights[:, None]).log_softmax(dim=1)
    each = -logp.gather(1, labels[:, None])[:, 0]
    return each.sum() / weights.sum()


@wrong("share_within", mistake="log-ratio")
def log_ratio(model, loader, tolerance):
    was = model.training
    model.eval()
    hits = []
    with torch.inference_mode():
        for X, y in loader:
            hits += ((model(X)[:, 0] / y).log().abs() <= tolerance).tolist()
    model.train(was)
    return sum(hits) / len(hits)


@wrong("keep_best", mistake="restored-inside-loop")
def restores_every_epoch(model, train_once, validation_loss, patience, max_epochs):
    best, best_epoch, state = float("inf"), 0, None
    for epoch in range(1, max_epochs + 1):
        train_once(model)
        loss = validation_loss(model)
        if loss < best:
            best, best_epoch = loss, epoch
            state = {k: v.clone() for k, v in model.state_dict().items()}
        elif epoch - best_epoch == patience:
            break
        model.load_state_dict(state)
    return best_epoch


@wrong("fit_politics", mistake="some-layers-untrained")
def optimiser_holds_last_layer(X, labels):
    net = nn.Sequential(
        nn.Linear(6, 10),
        nn.Tanh(),
        nn.Linear(10, 10),
        nn.Tanh(),
        nn.Linear(10, 3),
        nn.LogSoftmax(dim=1),
    )
    opt = torch.optim.Adam(net[4].parameters(), lr=0.02)
    for _ in range(100):
        opt.zero_grad()
        F.nll_loss(net(X), labels).backward()
        opt.step()
    return net.eval()


@wrong("fit_politics", mistake="loss-climbs")
def maximises_loss(X, labels):
    net = nn.Sequential(
        nn.Linear(6, 10),
        nn.Tanh(),
        nn.Linear(10, 10),
        nn.Tanh(),
        nn.Linear(10, 3),
        nn.LogSoftmax(dim=1),
    )
    opt = torch.optim.Adam(net.parameters(), lr=0.02)
    for _ in range(100):
        opt.zero_grad()
        (-F.nll_loss(net(X), labels)).backward()
        opt.step()
    return net.eval()


@wrong("fit_prices", mistake="predict-does-not-scale")
def predict_skips_scaling(train):
    def feats(t):
        return np.column_stack(
            [np.log(t["carat"])]
            + [t[c] == g for c in ["cut", "color", "clarity"] for g in sorted(set(train[c]))]
        ).astype("float32")

    A, y = feats(train), np.log(train["price"].to_numpy("float32"))
    m, s = A.mean(0), A.std(0)
    net = nn.Sequential(
        nn.Linear(A.shape[1], 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1)
    )
    opt = torch.optim.Adam(net.parameters(), lr=0.01)
    for _ in range(60):
        opt.zero_grad()
        F.mse_loss(
            net(torch.tensor((A - m) / s))[:, 0], torch.tensor((y - y.mean()) / y.std())
        ).backward()
        opt.step()

    def predict(t):
        z = net(torch.tensor(feats(t))).detach().numpy()[:, 0]
        return np.exp(z * y.std() + y.mean())

    return predict


@wrong("class_loss", score=0, mistake="log-of-mean")
def loss_as_the_log_of_a_mean(model, X, labels, weights):
    return -weighted(model(X).softmax(1)[torch.arange(len(X)), labels], weights).log()


@wrong("train_epoch", score=1.5, mistake="divided-by-last-batch")
def epoch_over_the_rows_of_the_last_batch(model, loader, optimiser):
    losses, sizes = steps(model.train(), loader, optimiser)
    return losses @ sizes / sizes[-1]


@wrong("share_within", score=0, mistake="all-hits")
def share_with_the_tolerance_in_per_cent(model, loader, tolerance):
    return torch.cat(hits(scored(model, loader), 100 * tolerance)).mean()


@wrong("fit_politics", "Does a ReLU follow", score=0, mistake="logits-cut-off")
def politics_with_two_classes_cut_off(X, labels):
    """A last ReLU cuts a class off only by bad luck, for which the low biases stand in."""
    body = Net([6, 10, 10, 3])
    body.last.bias.data[:2] = -10
    model = nn.Sequential(body, nn.ReLU(), nn.LogSoftmax(1))
    return descend(model, X, labels, F.nll_loss, 3, 0.05).eval()
