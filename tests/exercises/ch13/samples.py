import copy
import io
from functools import partial

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset

from answers import right, wrong
from simfirst import datasets


def tensor(values):
    return torch.tensor(np.asarray(values, dtype="float32"))


def rows(X, y, by):
    return TensorDataset(tensor((X - by.mean(0)) / by.std(0)), tensor(y))


@right("scaled_datasets")
def datasets_of_a_class(X_train, y_train, X_test, y_test):
    known = tensor(X_train)

    class Scaled(Dataset):
        def __init__(self, X, y):
            self.X, self.y = tensor(X), tensor(y)

        def __len__(self):
            return len(self.y)

        def __getitem__(self, i):
            return (self.X[i] - known.mean(0)) / known.std(0), self.y[i]

    return Scaled(X_train, y_train), Scaled(X_test, y_test)


@right("scaled_datasets")
def datasets_by_scikit_learn(X_train, y_train, X_test, y_test):
    scale = StandardScaler().fit(X_train).transform
    pairs = [(X_train, y_train), (X_test, y_test)]
    return [TensorDataset(torch.Tensor(scale(X)), torch.Tensor(y)) for X, y in pairs]


@wrong("scaled_datasets", "fitted on test data.", score=0)
def datasets_each_scaled_by_itself(X_train, y_train, X_test, y_test):
    return rows(X_train, y_train, X_train), rows(X_test, y_test, X_test)


@wrong("scaled_datasets", "training data together", score=0)
def datasets_scaled_before_the_split(X_train, y_train, X_test, y_test):
    both = np.vstack([X_train, X_test])
    return rows(X_train, y_train, both), rows(X_test, y_test, both)


@wrong("scaled_datasets", "float64", score=1)
def datasets_in_double_precision(X_train, y_train, X_test, y_test):
    scale = StandardScaler().fit(X_train).transform
    pairs = [(X_train, y_train), (X_test, y_test)]
    return [TensorDataset(torch.tensor(scale(X)), torch.tensor(y)) for X, y in pairs]


@wrong("scaled_datasets", "spare axis", score=1)
def datasets_with_outcome_columns(X_train, y_train, X_test, y_test):
    return rows(X_train, y_train[:, None], X_train), rows(X_test, y_test[:, None], X_train)


@wrong("scaled_datasets", "`DataLoader`", score=0)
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


@wrong("tanh_network", "plain Python list", score=0)
def network_in_a_plain_list(sizes):
    return Net(sizes, keep=list)


@wrong("tanh_network", "after the last layer", score=0)
def network_squashed_at_the_end(sizes):
    return nn.Sequential(Net(sizes), nn.Tanh())


@wrong("tanh_network", "finite differences", score=0)
def network_through_numpy(sizes):
    return Net(sizes, activation=lambda z: tensor(np.tanh(z.detach().numpy())))


@wrong("tanh_network", "PyTorch's default", score=2)
def network_without_xavier(sizes):
    return Net(sizes, start=lambda weight: weight)


@wrong("tanh_network", "Leave the seed", score=2.5)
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


@wrong("class_loss", "wrong axis", score=0)
def loss_down_the_columns(model, X, labels, weights):
    return weighted(F.nll_loss(model(X).log_softmax(0), labels, reduction="none"), weights)


@wrong("class_loss", "applied twice", score=0)
def loss_of_probabilities(model, X, labels, weights):
    return weighted(F.cross_entropy(model(X).softmax(1), labels, reduction="none"), weights)


@wrong("class_loss", "no effect", score=0)
def loss_averaged_too_soon(model, X, labels, weights):
    return weighted(F.cross_entropy(model(X), labels), weights)


@wrong("class_loss", "broadcasts", score=0)
def loss_gathered_into_a_column(model, X, labels, weights):
    return weighted(-model(X).log_softmax(1).gather(1, labels[:, None]), weights)


@wrong("class_loss", "large logits", score=1.5)
def loss_by_log_of_softmax(model, X, labels, weights):
    return weighted(F.nll_loss(model(X).softmax(1).log(), labels, reduction="none"), weights)


@wrong("class_loss", "finite differences", score=0)
def loss_rewrapped(model, X, labels, weights):
    loss = weighted(F.cross_entropy(model(X), labels, reduction="none"), weights)
    return torch.tensor(loss.item(), requires_grad=True)


@wrong("class_loss", "changes its argument `weights`", score=1.5)
def loss_normalising_in_place(model, X, labels, weights):
    weights /= weights.sum()
    return F.cross_entropy(model(X), labels, reduction="none") @ weights


def epoch(model, loader, optimiser, *, mode=True, column=True, zero="after", by_rows=True):
    if mode:
        model.train()
    losses, sizes = [], []
    for X, y in loader:
        loss = nn.MSELoss()(model(X), y.view(-1, 1) if column else y)
        loss.backward()
        if zero == "between":
            optimiser.zero_grad()
        optimiser.step()
        if zero == "after":
            model.zero_grad()
        losses.append(loss.item())
        sizes.append(len(y))
    return np.average(losses, weights=sizes if by_rows else None)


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


epoch_zeroing_last = right("train_epoch")(epoch)
epoch_broadcast = wrong("train_epoch", "broadcasts", 0)(partial(epoch, column=False))
epoch_never_zeroed = wrong("train_epoch", "not cleared", 0)(partial(epoch, zero="never"))
epoch_zeroed_too_soon = wrong("train_epoch", "not moved", 0)(partial(epoch, zero="between"))
epoch_mean_of_means = wrong("train_epoch", "short last batch", 1.5)(partial(epoch, by_rows=False))
epoch_in_any_mode = wrong("train_epoch", "evaluation mode", 2)(partial(epoch, mode=False))


def share(model, loader, tolerance, *, slip=""):
    was_training, hits = model.training, 0
    if slip != "dropout":
        model.eval()
    with torch.set_grad_enabled(slip == "gradients"):
        for X, y in loader:
            predicted = model(X) if slip == "broadcast" else model(X).flatten()
            base = predicted if slip == "base" else y
            hits += ((predicted - y).abs() / base <= tolerance).sum()
    model.train(was_training or slip == "always training")
    return hits / len(loader.dataset)


@right("share_within")
@torch.inference_mode()
def share_of_a_copy(model, loader, tolerance):
    twin = copy.deepcopy(model).eval()
    return np.mean([abs(twin(x[None]).item() / y - 1) <= tolerance for x, y in loader.dataset])


share_by_counting = right("share_within")(share)
share_with_dropout = wrong("share_within", "dropout is left on", 0)(partial(share, slip="dropout"))
share_broadcast = wrong("share_within", "broadcasts", 0)(partial(share, slip="broadcast"))
share_of_prediction = wrong("share_within", "against the true", 0)(partial(share, slip="base"))
share_recording = wrong("share_within", "still records", 1)(partial(share, slip="gradients"))
share_left_training = wrong("share_within", "mode in which", 1.5)(
    partial(share, slip="always training")
)


@wrong("share_within", "exactly the tolerance", score=1.5)
def share_strictly_within(model, loader, tolerance):
    twin = copy.deepcopy(model).eval()
    with torch.no_grad():
        hits = [abs(twin(X)[:, 0] - y) < tolerance * y for X, y in loader]
    return torch.cat(hits).float().mean()


def stopping(save, *, reset=True, extra=0, first=1):
    def keep_best(model, train_once, validation_loss, patience, max_epochs):
        lowest, waited = float("inf"), 0
        for at in range(max_epochs):
            train_once(model)
            if (loss := validation_loss(model)) < lowest:
                lowest, best, state = loss, at + first, save(model)
                waited = 0 if reset else waited
            elif (waited := waited + 1) == patience + extra:
                break
        model.load_state_dict(state, strict=False)
        return best

    return keep_best


def cloned(model):
    return {name: value.clone() for name, value in model.state_dict().items()}


@right("keep_best")
def best_by_saving(model, train_once, validation_loss, patience, max_epochs):
    losses = [validation_loss(model)]
    while len(losses) <= max_epochs and len(losses) - 1 - np.argmin(losses) < patience:
        train_once(model)
        losses.append(validation_loss(model))
        if losses[-1] < min(losses[:-1]):
            file = io.BytesIO()
            torch.save(model.state_dict(), file)
    model.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    return np.argmin(losses)


best_by_cloning = right("keep_best")(stopping(cloned))
best_uncopied = wrong("keep_best", "without a copy", 1)(stopping(lambda m: m.state_dict()))
best_shallow = wrong("keep_best", "without a copy", 1)(stopping(lambda m: m.state_dict().copy()))
best_parameters_only = wrong("keep_best", "Only part", 1)(
    stopping(lambda m: copy.deepcopy(dict(m.named_parameters())))
)
best_never_reset = wrong("keep_best", "resets the count", 0)(stopping(cloned, reset=False))
best_too_patient = wrong("keep_best", "as soon as", 0)(stopping(cloned, extra=1))
best_from_zero = wrong("keep_best", "from 1", 0)(stopping(cloned, first=0))


@wrong("keep_best", "when `max_epochs` ends the loop", score=1)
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


def descend(model, X, y, loss, steps, rate=0.02, zero=True):
    optimiser = torch.optim.Adam(model.parameters(), lr=rate)
    for _ in range(steps):
        loss(model(X), y).backward()
        optimiser.step()
        if zero:
            optimiser.zero_grad()
    return model


def politics(*last, loss=F.nll_loss, steps=100, zero=True, activation=torch.tanh, width=10):
    def fit_politics(X, labels):
        model = nn.Sequential(Net([6, width, width, 3], activation=activation), *last)
        return descend(model, X, labels, loss, steps, zero=zero)

    return fit_politics


@right("fit_politics")
def politics_in_minibatches_with_dropout(X, labels):
    body = Net([6, 10, 10, 3], activation=nn.Sequential(nn.ReLU(), nn.Dropout(0.1)))
    optimiser = torch.optim.SGD(body.parameters(), lr=0.1, momentum=0.9)
    for _ in range(20):
        for batch, classes in DataLoader(TensorDataset(X, labels), 64, shuffle=True):
            optimiser.zero_grad()
            F.cross_entropy(body(batch), classes).backward()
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
    return model


LOG_SOFTMAX = nn.LogSoftmax(1)
politics_briefly = right("fit_politics")(politics(LOG_SOFTMAX))
politics_wrong_axis = wrong("fit_politics", "wrong axis", 0)(politics(nn.LogSoftmax(0)))
politics_twice = wrong("fit_politics", "ceiling", 0)(politics(nn.Softmax(1), LOG_SOFTMAX))
politics_probabilities = wrong("fit_politics", "not their logs", 0)(
    politics(nn.Softmax(1), loss=F.cross_entropy)
)
politics_logits = wrong("fit_politics", "raw logits", 0)(politics(loss=F.cross_entropy))
politics_never_zeroed = wrong("fit_politics", "not cleared", 0)(politics(LOG_SOFTMAX, zero=False))
politics_dropout_on = wrong("fit_politics", "dropout is left on", 0)(
    politics(nn.Dropout(0.1), LOG_SOFTMAX)
)
politics_linear = wrong("fit_politics", "The target is", 0)(
    politics(LOG_SOFTMAX, activation=nn.Identity())
)
politics_too_wide = wrong("fit_politics", "has 213", 2.5)(politics(LOG_SOFTMAX, width=20))


def one_hot(table):
    kept = table[["carat", "depth", "table", "cut", "color", "clarity"]]
    return pd.get_dummies(kept.assign(carat=np.log(kept["carat"])), dtype=float)


def prices(train, *, slip="", steps=120):
    if slip == "another table":
        train = datasets.load("diamonds").sample(4000, random_state=0)
    if slip == "broadcast":
        train = train[:500]
    known = one_hot(train)
    scaler, y = StandardScaler().fit(known), tensor(np.log(train["price"]))
    activation = nn.Identity() if slip == "linear" else nn.ReLU()
    model = nn.Sequential(
        *(nn.Linear(known.shape[1], 32), activation, nn.Linear(32, 16), activation),
        *(nn.Dropout(0.1 * (slip == "dropout")), nn.Linear(16, 1)),
    )
    target = (y if slip == "broadcast" else y[:, None]) - y.mean()
    X = tensor(scaler.transform(known))
    descend(model, X, target, F.mse_loss, steps, 0.01, zero=slip != "never zeroed")

    def predict(table):
        X = one_hot(table)
        if slip != "columns":
            X = X.reindex(columns=known.columns, fill_value=0)
        X = StandardScaler().fit_transform(X) if slip == "refit" else scaler.transform(X)
        logs = model(tensor(X)).squeeze() + y.mean()
        return logs if slip == "logs" else logs.exp()

    return predict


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


@wrong("fit_prices", "calls no `nn.Module`", score=0)
def prices_without_a_network(train):
    fit = LinearRegression().fit(one_hot(train), np.log(train["price"]))
    return lambda table: np.exp(fit.predict(one_hot(table)))


def slipping(slip, says, score, steps=120):
    return wrong("fit_prices", says, score)(partial(prices, slip=slip, steps=steps))


prices_from_one_hot_grades = right("fit_prices")(partial(prices, steps=300))
prices_rescaled = slipping("refit", "fitted on test data", 1)
prices_with_missing_columns = slipping("columns", "lacks some grades", 1)
prices_broadcast = slipping("broadcast", "broadcasts", 0)
prices_with_dropout = slipping("dropout", "dropout is left on", 0, steps=10)
prices_never_zeroed = slipping("never zeroed", "not cleared", 0, steps=10)
prices_in_logs = slipping("logs", "Undo the log", 0)
prices_linear = slipping("linear", "The target is", 1.5)
prices_from_another_table = slipping("another table", "the argument `train`", 0)
