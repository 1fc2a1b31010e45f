import itertools

import networkx as nx
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from answers import right, wrong


def beach(noise, *, sun=1.0, rota=0.0, burn=0.0, staffing=-1.0):
    """The beach, with dials for arrows that should or should not be there."""
    sunshine = noise()
    staff = rota * sunshine + noise()
    sunburn = sun * sunshine + noise()
    visitors = sunshine + burn * sunburn + noise()
    queue = visitors + staffing * staff + noise()
    return pd.DataFrame(
        dict(sunshine=sunshine, sunburn=sunburn, visitors=visitors, staff=staff, queue=queue)
    )


@right("simulate_beach")
def beach_day_by_day_at_the_weakest(rng, n):
    days = []
    for _ in range(n):
        a, b, c, d, e = rng.standard_normal(5)
        visitors = 0.5 * a + c
        days.append([0.5 * visitors - 2 * d + e, d, visitors, b - 0.5 * a, a])
    return pd.DataFrame(days, columns=["queue", "staff", "visitors", "sunburn", "sunshine"])


@right("simulate_beach")
def beach_as_a_dictionary_with_intercepts(rng, n):
    day = {"sunshine": rng.normal(8, 1, n), "staff": rng.normal(3, 1, n)}
    day["visitors"] = rng.normal(100 + 2 * day["sunshine"])
    day["sunburn"] = rng.normal(2 * day["sunshine"])
    day["queue"] = rng.normal(2 * day["visitors"] - 0.5 * day["staff"])
    return day


@wrong(
    "simulate_beach",
    "independent: their only path is `sunshine -> visitors -> queue <- staff`",
    score=0,
    mistake="extra-link",
)
def beach_staffed_by_the_weather(rng, n):
    return beach(lambda: rng.normal(size=n), rota=0.5)


@wrong(
    "simulate_beach",
    "Controlling for `sunshine`, your `sunburn` and `visitors`",
    score=0,
    mistake="extra-link",
)
def beach_with_a_faint_extra_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), burn=0.1)


@wrong("simulate_beach", "dependent, through `staff -> queue`", score=0, mistake="link-missing")
def beach_without_an_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), staffing=0)


@wrong("simulate_beach", "neither the collider `queue`", score=0, mistake="extra-link")
def beach_with_the_collider_made_a_pipe(rng, n):
    days = beach(lambda: rng.normal(size=n), staffing=0)
    return days.assign(staff=days["queue"] + rng.normal(size=n))


@wrong("simulate_beach", "SD of the noise in `sunshine`", score=2)
def beach_with_the_fork_made_a_pipe(rng, n):
    sunburn, staff, a, b, c = rng.normal(size=(5, n))
    sunshine = sunburn + a
    visitors = sunshine + b
    queue = visitors - staff + c
    return dict(sunshine=sunshine, sunburn=sunburn, visitors=visitors, staff=staff, queue=queue)


@wrong("simulate_beach", "fresh noise", score=0, mistake="no-own-noise")
def beach_with_one_noise(rng, n):
    noise = rng.normal(size=n)
    return beach(lambda: noise)


@wrong("simulate_beach", "not normal", score=2, mistake="noise-not-normal")
def beach_with_uniform_noise(rng, n):
    return beach(lambda: rng.uniform(-(3**0.5), 3**0.5, n))


@wrong("simulate_beach", "between 0.5 and 2", score=2, mistake="weight-out-of-range")
def beach_with_a_weak_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), sun=0.3)


@wrong("simulate_beach", "Draw from the `rng`", score=2.5, mistake="other-generator")
def beach_from_the_global_generator(rng, n):
    return beach(lambda: np.random.normal(size=n))


@wrong("simulate_beach", "each of `n` days", score=0)
def beach_of_a_fixed_size(rng, n):
    return beach(lambda: rng.normal(size=1000))


@wrong("simulate_beach", score=0, mistake="same-every-day")
def beach_with_one_rota(rng, n):
    return beach(lambda: rng.normal(size=n)).assign(staff=rng.normal())


@wrong("simulate_beach", score=0, mistake="variable-missing")
def beach_without_the_staff(rng, n):
    return beach(lambda: rng.normal(size=n)).drop(columns="staff")


@wrong("simulate_beach", score=2, mistake="rescaled")
def beach_standardised(rng, n):
    days = beach(lambda: rng.normal(size=n))
    return days / days.std()


@wrong("simulate_beach", score=2, mistake="uniform-noise")
def beach_from_random(rng, n):
    return beach(lambda: rng.random(n))


def from_parents(arrows, values, name):
    return sum(w * values[cause] for (cause, effect), w in arrows.items() if effect == name)


def sweep(arrows, noise, do):
    table = pd.DataFrame(noise)
    for _ in noise:
        table = pd.DataFrame({v: noise[v] + from_parents(arrows, table, v) for v in noise})
        table = table.assign(**do)
    return table


@right("run_world")
def world_by_repeated_sweeps(arrows, noise, do):
    return sweep(arrows, noise, do)


@wrong("run_world", "descendants must respond", score=1.5, mistake="set-too-late")
def world_set_afterwards(arrows, noise, do):
    values = {}
    for name in noise:
        values[name] = noise[name] + from_parents(arrows, values, name)
    return pd.DataFrame(values).assign(**do)


@wrong("run_world", "0 in `do` counts", score=1.5, mistake="zero-skipped")
def world_that_skips_zero(arrows, noise, do):
    values = {}
    for name, own in noise.items():
        made = own + from_parents(arrows, values, name)
        values[name] = np.full(len(own), do[name]) if do.get(name) else made
    return values


@wrong("run_world", "gets no noise", score=1.5, mistake="set-with-noise")
def world_with_a_noisy_intervention(arrows, noise, do):
    values = {}
    for name in noise:
        values[name] = noise[name] + do.get(name, from_parents(arrows, values, name))
    return values


@wrong("run_world", "finished value", score=0, mistake="parents-noise")
def world_from_the_parents_noise(arrows, noise, do):
    return {name: noise[name] + from_parents(arrows, noise, name) for name in noise}


@wrong("run_world", "changes its argument `noise`", score=2.5, mistake="changes-argument")
def world_in_place(arrows, noise, do):
    for name in noise:
        noise[name] = noise[name] + from_parents(arrows, noise, name)
        if name in do:
            noise[name] = np.full(len(noise[name]), do[name])
    return noise


def world_by(equation, noise, do):
    """`equation(name, values)` makes a variable that is not set."""
    values = {}
    for name, own in noise.items():
        values[name] = np.full(len(own), do[name]) if name in do else equation(name, values)
    return values


@right("run_world")
def world_pushed_to_the_children(arrows, noise, do):
    values = {name: own.astype(float) for name, own in noise.items()}
    for name in values:
        if name in do:
            values[name][:] = do[name]
        for (cause, effect), weight in arrows.items():
            if cause == name:
                values[effect] += weight * values[name]
    return values


@wrong("run_world", score=0, mistake="weights-ignored")
def world_without_weights(arrows, noise, do):
    ones = dict.fromkeys(arrows, 1)
    return world_by(lambda v, values: noise[v] + from_parents(ones, values, v), noise, do)


@wrong("run_world", score=0, mistake="arrows-reversed")
def world_from_the_children(arrows, noise, do):
    turned = {(b, a): weight for (a, b), weight in arrows.items()}
    return world_by(lambda v, values: noise[v] + from_parents(turned, noise | values, v), noise, do)


@wrong("run_world", score=0, mistake="noise-dropped")
def world_with_noise_at_the_roots(arrows, noise, do):
    children = {effect for _, effect in arrows}
    return world_by(
        lambda v, values: from_parents(arrows, values, v) if v in children else noise[v], noise, do
    )


@wrong("run_world", score=0, mistake="parents-ignored")
def world_of_noise(arrows, noise, do):
    return world_by(lambda v, _: noise[v], noise, do)


@wrong("run_world", score=0, mistake="one-parent")
def world_with_the_last_parent(arrows, noise, do):
    parent = {effect: (cause, weight) for (cause, effect), weight in arrows.items()}

    def equation(v, values):
        return noise[v] + parent[v][1] * values[parent[v][0]] if v in parent else noise[v]

    return world_by(equation, noise, do)


@wrong("run_world", score=0, mistake="needs-sorted-arrows")
def world_arrow_by_arrow(arrows, noise, do):
    values = world_by(lambda v, _: noise[v], noise, do)
    for (cause, effect), weight in arrows.items():
        if effect not in do:
            values[effect] = values[effect] + weight * values[cause]
    return values


@wrong("run_world", score=1.5, mistake="do-ignored")
def world_left_alone(arrows, noise, do):
    return world_by(lambda v, values: noise[v] + from_parents(arrows, values, v), noise, {})


@wrong("run_world", score=1.5, mistake="added-not-set")
def world_nudged(arrows, noise, do):
    return world_by(
        lambda v, values: noise[v] + from_parents(arrows, values, v) + do.get(v, 0), noise, {}
    )


@wrong("run_world", score=1.5, mistake="set-with-parents")
def world_with_the_noise_replaced(arrows, noise, do):
    own = world_by(lambda v, _: noise[v], noise, do)
    return world_by(lambda v, values: own[v] + from_parents(arrows, values, v), noise, {})


@wrong("run_world", score=2.5, mistake="integer-arrays")
def world_in_the_likeness_of_the_noise(arrows, noise, do):
    values = {}
    for name, own in noise.items():
        made = own + from_parents(arrows, values, name)
        values[name] = np.full_like(own, do[name]) if name in do else made
    return values


@right("total_effect")
def effect_by_recursion(arrows, cause, outcome):
    def onward(name):
        leaving = [(b, w) for (a, b), w in arrows.items() if a == name]
        return 1 if name == outcome else sum(w * onward(b) for b, w in leaving)

    return onward(cause)


@right("total_effect")
def effect_by_intervening(arrows, cause, outcome):
    order = nx.topological_sort(nx.DiGraph(list(arrows)))
    noise = {name: np.random.normal(size=5) for name in order}
    low, high = (sweep(arrows, noise, {cause: v}) for v in (0, 1))
    return (high[outcome] - low[outcome]).mean()


@wrong("total_effect", "direct effect", score=0, mistake="direct-only")
def effect_of_the_arrow_alone(arrows, cause, outcome):
    return arrows.get((cause, outcome), 0)


@wrong("total_effect", "weights multiply", score=0, mistake="added")
def effect_by_adding(arrows, cause, outcome):
    paths = nx.all_simple_edge_paths(nx.DiGraph(list(arrows)), cause, outcome)
    return sum(arrows[edge] for path in paths for edge in path)


@wrong("total_effect", "any length", score=0, mistake="short-paths-only")
def effect_of_short_paths(arrows, cause, outcome):
    paths = nx.all_simple_edge_paths(nx.DiGraph(list(arrows)), cause, outcome, cutoff=3)
    return sum(np.prod([arrows[edge] for edge in path]) for path in paths)


def products(arrows, cause, outcome):
    paths = nx.all_simple_edge_paths(nx.DiGraph(list(arrows)), cause, outcome)
    return [np.prod([arrows[edge] for edge in path]) for path in paths]


@wrong("total_effect", score=0, mistake="indirect-only")
def effect_through_mediators(arrows, cause, outcome):
    return sum(products(arrows, cause, outcome)) - arrows.get((cause, outcome), 0)


@wrong("total_effect", score=0, mistake="multiplied")
def effect_by_multiplying(arrows, cause, outcome):
    return np.prod(products(arrows, cause, outcome))


@wrong("total_effect", score=0, mistake="one-path")
def effect_of_the_first_path(arrows, cause, outcome):
    return sum(products(arrows, cause, outcome)[:1])


@wrong("total_effect", score=0, mistake="one-without-a-path")
def effect_that_starts_at_one(arrows, cause, outcome):
    return sum(products(arrows, cause, outcome) or [1])


@wrong("total_effect", score=0, mistake="visited-once")
def effect_with_a_visited_set(arrows, cause, outcome):
    visited = set()

    def onward(name):
        if name == outcome or name in visited:
            return name == outcome
        visited.add(name)
        return sum(weight * onward(b) for (a, b), weight in arrows.items() if a == name)

    return onward(cause)


@wrong("total_effect", score=0, mistake="against-an-arrow")
def effect_along_every_path(arrows, cause, outcome):
    both_ways = arrows | {(b, a): weight for (a, b), weight in arrows.items()}
    return sum(products(both_ways, cause, outcome))


@wrong("total_effect", score=0, mistake="needs-sorted-arrows")
def effect_in_one_pass(arrows, cause, outcome):
    effects = {cause: 1}
    for (a, b), weight in arrows.items():
        effects[b] = effects.get(b, 0) + weight * effects.get(a, 0)
    return effects.get(outcome, 0)


def gates(edges, path, controls, family):
    """Whether each gate is open, if `family(graph, collider)` is what opens a collider."""
    graph = nx.DiGraph(edges)
    return [
        bool(controls & {b, *family(graph, b)})
        if (a, b) in edges and (c, b) in edges
        else b not in controls
        for a, b, c in zip(path, path[1:], path[2:])
    ]


def by_descendants(edges, path, controls):
    return all(gates(edges, path, controls, nx.descendants))


def by_colliders_alone(edges, path, controls):
    return all(gates(edges, path, controls, lambda graph, name: []))


@right("is_open")
def open_as_a_numpy_boolean(edges, path, controls):
    return np.all(gates(edges, path, controls, nx.descendants))


@right("is_open")
def open_by_climbing_from_the_controls(edges, path, controls):
    above = set(controls)
    for _ in edges:
        above |= {cause for cause, effect in edges if effect in above}
    for i in range(1, len(path) - 1):
        collider = {(path[i - 1], path[i]), (path[i + 1], path[i])} <= set(edges)
        if path[i] not in above if collider else path[i] in controls:
            return False
    return True


@wrong("is_open", "neither the collider", score=0, mistake="collider-as-pipe")
def open_unless_controlled(edges, path, controls):
    return not controls.intersection(path)


@wrong("is_open", "has a descendant that is controlled for", score=2, mistake="descendants-ignored")
def open_without_descendants(edges, path, controls):
    return by_colliders_alone(edges, path, controls)


@wrong("is_open", "has a descendant that is controlled for", score=2, mistake="children-only")
def open_with_children_only(edges, path, controls):
    return all(gates(edges, path, controls, nx.DiGraph.successors))


@wrong("is_open", "One shut gate", score=0, mistake="one-gate")
def open_by_the_first_gate(edges, path, controls):
    return all(gates(edges, path, controls, nx.descendants)[:1])


@wrong("is_open", "neither the collider", score=2, mistake="ancestor-opens")
def open_by_any_relative(edges, path, controls):
    def relatives(graph, name):
        return nx.descendants(graph, name) | (nx.ancestors(graph, name) - set(path))

    return all(gates(edges, path, controls, relatives))


@wrong("is_open", "it is blocked", score=2, mistake="any-path")
def open_if_any_path_is(edges, path, controls):
    return not nx.is_d_separator(nx.DiGraph(edges), path[0], path[-1], controls)


@wrong("is_open", score=0, mistake="opposite-verdicts")
def open_if_blocked(edges, path, controls):
    return not by_descendants(edges, path, controls)


@wrong("is_open", score=0, mistake="arrows-reversed")
def open_with_the_arrows_turned(edges, path, controls):
    return by_descendants([(b, a) for a, b in edges], path, controls)


@wrong("is_open", score=0, mistake="collider-stays-shut")
def open_by_descendants_alone(edges, path, controls):
    graph = nx.DiGraph(edges)
    return all(
        controls & nx.descendants(graph, b) if {(a, b), (c, b)} <= {*edges} else b not in controls
        for a, b, c in zip(path, path[1:], path[2:])
    )


@wrong("is_open", score=0, mistake="controls-ignored")
def open_without_controls(edges, path, controls):
    return by_descendants(edges, path, set())


@wrong("is_open", score=0, mistake="gate-skipped")
def open_but_for_the_last_gate(edges, path, controls):
    return by_descendants(edges, path[:-1], controls)


@wrong("is_open", score=0, mistake="any-gate")
def open_by_any_gate(edges, path, controls):
    return any(gates(edges, path, controls, nx.descendants))


@wrong("is_open", score=2, mistake="descendant-blocks")
def open_with_descendants_for_every_gate(edges, path, controls):
    graph = nx.DiGraph(edges)
    return all(
        bool(controls & ({b} | nx.descendants(graph, b) - {*path}))
        == ({(a, b), (c, b)} <= {*edges})
        for a, b, c in zip(path, path[1:], path[2:])
    )


def measured(edges, x, y, unseen):
    return {name for edge in edges for name in edge} - {x, y} - unseen


def not_downstream(edges, x, y, unseen):
    return measured(edges, x, y, unseen) - nx.descendants(nx.DiGraph(edges), x)


def first_to_block(edges, x, y, candidates, is_open, largest_first=False):
    doors = [p for p in nx.all_simple_paths(nx.Graph(edges), x, y) if (p[1], p[0]) in edges]
    for size in sorted(range(len(candidates) + 1), reverse=largest_first):
        for controls in itertools.combinations(sorted(candidates), size):
            if not any(is_open(edges, path, set(controls)) for path in doors):
                return controls
    return ()


@right("adjustment_set")
def controls_by_trying_the_largest_first(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, by_descendants, True)


@right("adjustment_set")
def controls_from_the_ancestors(edges, x, y, unseen):
    return np.array(list(nx.ancestors(nx.DiGraph(edges), y) & not_downstream(edges, x, y, unseen)))


@right("adjustment_set")
def controls_that_break_the_back_door_rule_harmlessly(edges, x, y, unseen):
    graph = nx.DiGraph(edges)
    souvenirs = {v for v in graph[x] if graph.degree(v) == 1} & measured(edges, x, y, unseen)
    return [*nx.ancestors(graph, y) & not_downstream(edges, x, y, unseen), *souvenirs]


@wrong("adjustment_set", "leaves the back-door path", score=0, mistake="back-door-left-open")
def no_controls(edges, x, y, unseen):
    return set()


@wrong("adjustment_set", "blocks the causal path", score=0, mistake="mediator")
def every_control(edges, x, y, unseen):
    return measured(edges, x, y, unseen)


@wrong("adjustment_set", "opens the non-causal path", score=0, mistake="collider-opened")
def every_control_but_mediators(edges, x, y, unseen):
    on_the_way = itertools.chain(*nx.all_simple_paths(nx.DiGraph(edges), x, y))
    return measured(edges, x, y, unseen) - set(on_the_way)


@wrong("adjustment_set", "distorts the causal path", score=0, mistake="descendant-of-causal-path")
def controls_with_a_mediators_descendants(edges, x, y, unseen):
    graph = nx.DiGraph(edges)
    on_the_way = set(itertools.chain(*nx.all_simple_paths(graph, x, y)))
    return measured(edges, x, y, unseen) - on_the_way - nx.descendants(graph, y)


@wrong("adjustment_set", "opens the back-door path", score=2, mistake="collider-opened")
def controls_from_before_the_treatment(edges, x, y, unseen):
    return not_downstream(edges, x, y, unseen)


@wrong("adjustment_set", "is unseen", score=2, mistake="unseen-control")
def controls_for_all_parents(edges, x, y, unseen):
    return [cause for cause, effect in edges if effect == x]


@wrong("adjustment_set", "leaves the back-door path", score=2, mistake="back-door-left-open")
def controls_for_seen_ancestors_of_the_treatment(edges, x, y, unseen):
    return nx.ancestors(nx.DiGraph(edges), x) - unseen


@wrong("adjustment_set", "leaves the back-door path", score=2, mistake="back-door-left-open")
def controls_for_seen_parents_of_both(edges, x, y, unseen):
    return {a for a, b in edges if b in (x, y)} & not_downstream(edges, x, y, unseen)


@wrong("adjustment_set", "opens the back-door path", score=0, mistake="collider-opened")
def controls_as_if_colliders_stayed_shut(edges, x, y, unseen):
    def is_open(edges, path, controls):
        return all(gates(edges, path, set(), nx.descendants)) and not controls.intersection(path)

    return first_to_block(edges, x, y, not_downstream(edges, x, y, unseen), is_open)


@wrong(
    "adjustment_set", "has a descendant that is controlled for", score=2, mistake="collider-opened"
)
def controls_that_forget_a_colliders_descendants(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, by_colliders_alone, True)


def differences(y, d, group):
    means = pd.DataFrame({"y": y, "d": d, "g": group}).pivot_table("y", "g", "d")
    return means[1] - means[0]


@right("adjusted_difference")
def difference_averaged_over_rows(y, d, group):
    return differences(y, d, group).loc[group].mean()


@right("adjusted_difference")
def difference_by_inverse_weights(y, d, group):
    chance = pd.Series(d).groupby(group).transform("mean")
    return np.mean(d * y / chance - (1 - d) * y / (1 - chance))


@wrong("adjusted_difference", "ignores the groups", score=0, mistake="groups-ignored")
def difference_overall(y, d, group):
    return y[d == 1].mean() - y[d == 0].mean()


@wrong("adjusted_difference", "groups equally", score=1, mistake="equal-weights")
def difference_unweighted(y, d, group):
    return differences(y, d, group).mean()


@wrong("adjusted_difference", "effect on the treated", score=1, mistake="one-arm-weights")
def difference_for_the_treated(y, d, group):
    return differences(y, d, group).loc[group[d == 1]].mean()


@wrong("adjusted_difference", "dummy variable", score=1, mistake="regression-weights")
def difference_by_regression(y, d, group):
    return smf.ols("y ~ d + C(g)", {"y": y, "d": d, "g": group}).fit().params["d"]


@wrong("adjusted_difference", "every group that occurs", score=2, mistake="two-groups-only")
def difference_for_two_groups(y, d, group):
    return sum(np.mean(group == g) * differences(y, d, group)[g] for g in (0, 1))


@wrong("adjusted_difference", score=1, mistake="sign")
def difference_the_other_way(y, d, group):
    return -differences(y, d, group).loc[group].mean()


@wrong("adjusted_difference", score=1, mistake="counts")
def difference_by_counts(y, d, group):
    return differences(y, d, group).loc[group].sum()


@wrong("adjusted_difference", score=1, mistake="averaged-twice")
def difference_averaged_again(y, d, group):
    return (differences(y, d, group) * pd.Series(group).value_counts(normalize=True)).mean()


@wrong("adjusted_difference", score=0, mistake="no-weights")
def difference_summed(y, d, group):
    return differences(y, d, group).sum()


@wrong("adjusted_difference", score=0, mistake="one-group")
def difference_overwritten(y, d, group):
    for label, difference in differences(y, d, group).items():
        total = np.mean(group == label) * difference
    return total


@wrong("adjusted_difference", score=2, mistake="weights-misaligned")
def difference_by_value_counts(y, d, group):
    return np.average(differences(y, d, group), weights=pd.Series(group).value_counts())


@wrong("adjusted_difference", score=2, mistake="labels-as-positions")
def difference_over_a_range(y, d, group):
    found = differences(y, d, group)
    return sum(np.mean(group == g) * found[g] for g in range(len(found)))


def eligibility(pension, controls):
    return (
        smf.ols(f"net_financial_assets ~ eligible + {controls}", pension).fit().params["eligible"]
    )


@right("pension_effect")
def pension_by_linear_algebra(pension):
    X = pension[["eligible", "married", "age", "income"]].assign(constant=1)
    return np.linalg.lstsq(X, pension["net_financial_assets"], rcond=None)[0][0]


@wrong("pension_effect", "is a mediator", score=0, mistake="mediator")
def pension_given_participation(pension):
    return eligibility(pension, "income + age + married + participates")


@wrong(
    "pension_effect", "`eligible <- married -> assets` open", score=0, mistake="back-door-left-open"
)
def pension_without_marriage(pension):
    return eligibility(pension, "income + age")


@wrong(
    "adjustment_set", "has a descendant that is controlled for", score=2, mistake="collider-opened"
)
def fewest_controls_that_forget_a_colliders_descendants(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, by_colliders_alone)


@wrong("adjustment_set", "the empty set is valid", score=2, mistake="returns-none")
def controls_that_are_never_none(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, by_descendants, True) or None


@wrong("adjustment_set", score=0, mistake="treatment-or-outcome")
def controls_for_the_parents_of_the_outcome(edges, x, y, unseen):
    return {cause for cause, effect in edges if effect == y} - unseen


@wrong("adjustment_set", score=0, mistake="not-in-graph")
def controls_split_into_letters(edges, x, y, unseen):
    return [letter for cause, effect in edges if effect == x for letter in cause]


@wrong("pension_effect", "in thousands", score=0, mistake="dollars")
def pension_in_dollars(pension):
    formula = "net_financial_assets ~ eligible + income + age + married"
    return 1000 * smf.ols(formula, pension).fit().params["eligible"]


@wrong("pension_effect", score=0, mistake="no-controls")
def pension_raw(pension):
    return eligibility(pension, "1")


@wrong("pension_effect", score=0, mistake="every-column")
def pension_given_everything(pension):
    others = pension.columns.drop(["eligible", "net_financial_assets"])
    return eligibility(pension, " + ".join(others))


@wrong("pension_effect", score=0, mistake="not-in-diagram")
def pension_given_the_family(pension):
    return eligibility(pension, "income + age + married + male + family_size")


@wrong("pension_effect", score=0, mistake="no-constant")
def pension_without_a_constant(pension):
    return eligibility(pension, "income + age + married - 1")


@wrong("is_open", score=2, mistake="parents-off-the-path")
def open_by_counting_parents(edges, path, controls):
    graph = nx.DiGraph(edges)
    return all(
        controls & {b, *nx.descendants(graph, b)} if graph.in_degree(b) > 1 else b not in controls
        for b in path[1:-1]
    )


@wrong("adjustment_set", "block it elsewhere", score=2, mistake="back-door-left-open")
def controls_with_the_unseen_deleted(edges, x, y, unseen):
    kept = [edge for edge in edges if unseen.isdisjoint(edge)]
    return first_to_block(kept, x, y, not_downstream(edges, x, y, unseen), by_descendants)


@wrong("adjusted_difference", score=0, mistake="zeros-averaged")
def difference_by_multiplying(y, d, group):
    masks = [group == label for label in np.unique(group)]
    return sum(((y * d)[rows].mean() - (y * (1 - d))[rows].mean()) * rows.mean() for rows in masks)


@wrong("pension_effect", score=0, mistake="intercept")
def pension_by_the_first_coefficient(pension):
    formula = "net_financial_assets ~ eligible + income + age + married"
    return smf.ols(formula, pension).fit().params.iloc[0]


@wrong("adjustment_set", "is a mediator", score=0, mistake="mediator")
def controls_that_bar_only_children(edges, x, y, unseen):
    children = {effect for cause, effect in edges if cause == x}
    return first_to_block(edges, x, y, measured(edges, x, y, unseen) - children, by_descendants)


@wrong("total_effect", "pick one path", score=0, mistake="one-path")
def effect_of_the_strongest_path(arrows, cause, outcome):
    return max(products(arrows, cause, outcome), key=abs, default=0)


@wrong("adjusted_difference", score=0, mistake="against-whole-group")
def difference_from_the_whole_group(y, d, group):
    return np.mean([y[(group == g) & (d == 1)].mean() - y[group == g].mean() for g in group])


@wrong("adjusted_difference", score=0, mistake="untreated-pooled")
def difference_from_all_the_untreated(y, d, group):
    return np.mean([y[(group == g) & (d == 1)].mean() - y[d == 0].mean() for g in group])


@wrong("pension_effect", score=0, mistake="other-treatment")
def pension_effect_of_joining(pension):
    return eligibility(pension.assign(eligible=pension["participates"]), "income + age + married")


@wrong("simulate_beach", "link between `visitors` and `staff`", score=0, mistake="extra-link")
def beach_staffed_by_the_crowd(rng, n):
    days = beach(lambda: rng.normal(size=n), staffing=0)
    staff = days["staff"] + 0.5 * days["visitors"]
    return days.assign(staff=staff, queue=days["queue"] - 0.8 * staff)


@wrong("total_effect", score=0, mistake="product-not-reset")
def effect_with_a_running_product(arrows, cause, outcome):
    return np.cumprod(products(arrows, cause, outcome)).sum()


@wrong("total_effect", score=0, mistake="averaged")
def effect_of_the_mean_path(arrows, cause, outcome):
    return np.mean(products(arrows, cause, outcome))


@wrong("total_effect", score=0, mistake="paths-counted")
def effect_without_weights(arrows, cause, outcome):
    return sum(products(dict.fromkeys(arrows, 1), cause, outcome))


@wrong("is_open", score=0, mistake="descendant-blocks")
def open_with_descendants_on_the_path_too(edges, path, controls):
    graph = nx.DiGraph(edges)
    return all(
        bool(controls & {b, *nx.descendants(graph, b)}) == ({(a, b), (c, b)} <= {*edges})
        for a, b, c in zip(path, path[1:], path[2:])
    )


@wrong("adjustment_set", "one to spare", score=0, mistake="full-set-not-tried")
def controls_one_size_short(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    found = first_to_block(edges, x, y, candidates, by_descendants)
    return found if len(found) < len(candidates) else ()


@wrong("pension_effect", "`married`", score=0, mistake="coefficient-of-a-control")
def pension_by_the_last_coefficient(pension):
    formula = "net_financial_assets ~ eligible + income + age + married"
    return smf.ols(formula, pension).fit().params.iloc[-1]


@wrong("pension_effect", "`participates`, and leave", score=0, mistake="mediator")
def pension_given_income_and_participation(pension):
    return eligibility(pension, "income + participates")


@wrong("adjusted_difference", score=2)
def difference_paired_by_sorting(y, d, group):
    labels, sizes = np.unique(group, return_counts=True)
    gaps = [y[(group == g) & (d == 1)].mean() - y[(group == g) & (d == 0)].mean() for g in labels]
    return np.average(np.sort(gaps), weights=np.sort(sizes)[::-1])


@wrong("simulate_beach", score=0, mistake="n-as-mean")
def beach_with_n_as_a_mean(rng, n):
    data = beach(lambda: rng.normal(size=n))
    data["queue"] = data["visitors"] - data["staff"] + rng.normal(n)
    return data


@wrong("adjustment_set", score=0, mistake="shared-parents-only")
def controls_for_shared_parents(edges, x, y, unseen):
    return {a for a, b in edges if b == x and (a, y) in edges} - unseen


@wrong("adjustment_set", score=0, mistake="paths-used-up")
def controls_from_a_spent_generator(edges, x, y, unseen):
    paths = nx.all_simple_paths(nx.Graph(edges), x, y)
    names = sorted(not_downstream(edges, x, y, unseen))
    for size in range(len(names) + 1):
        for controls in map(set, itertools.combinations(names, size)):
            if all(controls & set(path) for path in paths if (path[1], x) in edges):
                return controls


@wrong("pension_effect", score=0, mistake="outcome-and-treatment-swapped")
def pension_regressed_backwards(pension):
    swapped = {"eligible": "net_financial_assets", "net_financial_assets": "eligible"}
    return eligibility(pension.rename(columns=swapped), "income + age + married")


@wrong("pension_effect", score=0, mistake="rounded")
def pension_to_one_decimal(pension):
    return round(eligibility(pension, "income + age + married"), 1)


@wrong("adjustment_set", "needs six controls", score=2, mistake="back-door-left-open")
def five_controls_at_most(edges, x, y, unseen):
    return first_to_block(edges, x, y, not_downstream(edges, x, y, unseen), by_descendants)[:5]
