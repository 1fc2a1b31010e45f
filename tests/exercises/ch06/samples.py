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


@wrong("simulate_beach", "independent: their only path is `sunshine -> visitors -> queue <- staff`")
def beach_staffed_by_the_weather(rng, n):
    return beach(lambda: rng.normal(size=n), rota=0.5)


@wrong("simulate_beach", "Controlling for `sunshine`, your `sunburn` and `visitors`", score=0)
def beach_with_a_faint_extra_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), burn=0.1)


@wrong("simulate_beach", "dependent, through `staff -> queue`", score=0)
def beach_without_an_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), staffing=0)


@wrong("simulate_beach", "neither the collider `queue`", score=0)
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


@wrong("simulate_beach", "fresh noise", score=0)
def beach_with_one_noise(rng, n):
    noise = rng.normal(size=n)
    return beach(lambda: noise)


@wrong("simulate_beach", "not normal", score=2)
def beach_with_uniform_noise(rng, n):
    return beach(lambda: rng.uniform(-(3**0.5), 3**0.5, n))


@wrong("simulate_beach", "between 0.5 and 2", score=2)
def beach_with_a_weak_arrow(rng, n):
    return beach(lambda: rng.normal(size=n), sun=0.3)


@wrong("simulate_beach", "Draw from the `rng`", score=2.5)
def beach_from_the_global_generator(rng, n):
    return beach(lambda: np.random.normal(size=n))


@wrong("simulate_beach", "each of `n` days", score=0)
def beach_of_a_fixed_size(rng, n):
    return beach(lambda: rng.normal(size=1000))


def from_parents(arrows, values, name):
    return sum(w * values[cause] for (cause, effect), w in arrows.items() if effect == name)


@right("run_world")
def world_by_repeated_sweeps(arrows, noise, do):
    table = pd.DataFrame(noise)
    for _ in noise:
        table = pd.DataFrame({v: noise[v] + from_parents(arrows, table, v) for v in noise})
        table = table.assign(**do)
    return table


@wrong("run_world", "descendants must respond", score=1.5)
def world_set_afterwards(arrows, noise, do):
    values = {}
    for name in noise:
        values[name] = noise[name] + from_parents(arrows, values, name)
    return pd.DataFrame(values).assign(**do)


@wrong("run_world", "0 in `do` counts", score=1.5)
def world_that_skips_zero(arrows, noise, do):
    values = {}
    for name, own in noise.items():
        made = own + from_parents(arrows, values, name)
        values[name] = np.full(len(own), do[name]) if do.get(name) else made
    return values


@wrong("run_world", "gets no noise", score=1.5)
def world_with_a_noisy_intervention(arrows, noise, do):
    values = {}
    for name in noise:
        values[name] = noise[name] + do.get(name, from_parents(arrows, values, name))
    return values


@wrong("run_world", "finished value", score=0)
def world_from_the_parents_noise(arrows, noise, do):
    return {name: noise[name] + from_parents(arrows, noise, name) for name in noise}


@wrong("run_world", "changes its argument `noise`", score=2.5)
def world_in_place(arrows, noise, do):
    for name in noise:
        noise[name] += from_parents(arrows, noise, name)
        if name in do:
            noise[name][:] = do[name]
    return noise


def effect_by_recursion(arrows, cause, outcome):
    if cause == outcome:
        return 1
    leaving = [(b, w) for (a, b), w in arrows.items() if a == cause]
    return sum(w * effect_by_recursion(arrows, b, outcome) for b, w in leaving)


recursive_effect = right("total_effect")(effect_by_recursion)


@right("total_effect")
def effect_by_intervening(arrows, cause, outcome):
    order = nx.topological_sort(nx.DiGraph(list(arrows)))
    noise = {name: np.random.normal(size=5) for name in order}
    low, high = (world_by_repeated_sweeps.function(arrows, noise, {cause: v}) for v in (0, 1))
    return (high[outcome] - low[outcome]).mean()


@wrong("total_effect", "direct effect", score=0)
def effect_of_the_arrow_alone(arrows, cause, outcome):
    return arrows.get((cause, outcome), 0)


@wrong("total_effect", "weights multiply", score=0)
def effect_by_adding(arrows, cause, outcome):
    paths = nx.all_simple_edge_paths(nx.DiGraph(list(arrows)), cause, outcome)
    return sum(arrows[edge] for path in paths for edge in path)


@wrong("total_effect", "Count all of them", score=0)
def effect_of_short_paths(arrows, cause, outcome):
    paths = nx.all_simple_edge_paths(nx.DiGraph(list(arrows)), cause, outcome, cutoff=3)
    return sum(np.prod([arrows[edge] for edge in path]) for path in paths)


def gates(edges, path, controls, family):
    """Whether each gate is open, if `family(graph, collider)` is what opens a collider."""
    graph = nx.DiGraph(edges)
    return [
        bool(controls & {b, *family(graph, b)})
        if (a, b) in edges and (c, b) in edges
        else b not in controls
        for a, b, c in zip(path, path[1:], path[2:])
    ]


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


@wrong("is_open", "neither the collider", score=0)
def open_unless_controlled(edges, path, controls):
    return not controls.intersection(path)


@wrong("is_open", "has a descendant that is controlled for", score=2)
def open_without_descendants(edges, path, controls):
    return all(gates(edges, path, controls, lambda graph, name: []))


@wrong("is_open", "has a descendant that is controlled for", score=2)
def open_with_children_only(edges, path, controls):
    return all(gates(edges, path, controls, nx.DiGraph.successors))


@wrong("is_open", "One shut gate", score=0)
def open_by_the_first_gate(edges, path, controls):
    return all(gates(edges, path, controls, nx.descendants)[:1])


@wrong("is_open", "neither the collider", score=2)
def open_by_any_relative(edges, path, controls):
    def relatives(graph, name):
        return nx.descendants(graph, name) | (nx.ancestors(graph, name) - set(path))

    return all(gates(edges, path, controls, relatives))


@wrong("is_open", "it is blocked", score=2)
def open_if_any_path_is(edges, path, controls):
    return not nx.is_d_separator(nx.DiGraph(edges), path[0], path[-1], controls)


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
    return first_to_block(edges, x, y, candidates, open_as_a_numpy_boolean.function, True)


@right("adjustment_set")
def controls_from_the_ancestors(edges, x, y, unseen):
    return np.array(list(nx.ancestors(nx.DiGraph(edges), y) & not_downstream(edges, x, y, unseen)))


@right("adjustment_set")
def controls_that_break_the_back_door_rule_harmlessly(edges, x, y, unseen):
    graph = nx.DiGraph(edges)
    souvenirs = {v for v in graph[x] if graph.degree(v) == 1} & measured(edges, x, y, unseen)
    return [*nx.ancestors(graph, y) & not_downstream(edges, x, y, unseen), *souvenirs]


@wrong("adjustment_set", "That leaves the back-door path", score=0)
def no_controls(edges, x, y, unseen):
    return set()


@wrong("adjustment_set", "That blocks the causal path", score=0)
def every_control(edges, x, y, unseen):
    return measured(edges, x, y, unseen)


@wrong("adjustment_set", "That opens the non-causal path", score=0)
def every_control_but_mediators(edges, x, y, unseen):
    on_the_way = itertools.chain(*nx.all_simple_paths(nx.DiGraph(edges), x, y))
    return measured(edges, x, y, unseen) - set(on_the_way)


@wrong("adjustment_set", "That distorts the causal path", score=0)
def controls_with_a_mediators_descendants(edges, x, y, unseen):
    graph = nx.DiGraph(edges)
    on_the_way = set(itertools.chain(*nx.all_simple_paths(graph, x, y)))
    return measured(edges, x, y, unseen) - on_the_way - nx.descendants(graph, y)


@wrong("adjustment_set", "That opens the back-door path", score=2)
def controls_from_before_the_treatment(edges, x, y, unseen):
    return not_downstream(edges, x, y, unseen)


@wrong("adjustment_set", "is unseen", score=2)
def controls_for_all_parents(edges, x, y, unseen):
    return [cause for cause, effect in edges if effect == x]


@wrong("adjustment_set", "That leaves the back-door path", score=2)
def controls_for_seen_ancestors_of_the_treatment(edges, x, y, unseen):
    return nx.ancestors(nx.DiGraph(edges), x) - unseen


@wrong("adjustment_set", "That leaves the back-door path", score=2)
def controls_for_seen_parents_of_both(edges, x, y, unseen):
    return {a for a, b in edges if b in (x, y)} & not_downstream(edges, x, y, unseen)


@wrong("adjustment_set", "That opens the back-door path", score=0)
def controls_as_if_colliders_stayed_shut(edges, x, y, unseen):
    def is_open(edges, path, controls):
        return all(gates(edges, path, set(), nx.descendants)) and not controls.intersection(path)

    return first_to_block(edges, x, y, not_downstream(edges, x, y, unseen), is_open)


@wrong("adjustment_set", "has a descendant that is controlled for", score=2)
def controls_that_forget_a_colliders_descendants(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, open_without_descendants.function, True)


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


@wrong("adjusted_difference", "ignores the groups", score=0)
def difference_overall(y, d, group):
    return y[d == 1].mean() - y[d == 0].mean()


@wrong("adjusted_difference", "groups equally", score=1)
def difference_unweighted(y, d, group):
    return differences(y, d, group).mean()


@wrong("adjusted_difference", "effect on the treated", score=1)
def difference_for_the_treated(y, d, group):
    return differences(y, d, group).loc[group[d == 1]].mean()


@wrong("adjusted_difference", "dummy for each group", score=1)
def difference_by_regression(y, d, group):
    return smf.ols("y ~ d + C(g)", {"y": y, "d": d, "g": group}).fit().params["d"]


@wrong("adjusted_difference", "every group that occurs", score=2)
def difference_for_two_groups(y, d, group):
    return sum(np.mean(group == g) * differences(y, d, group)[g] for g in (0, 1))


def eligibility(pension, controls):
    return (
        smf.ols(f"net_financial_assets ~ eligible + {controls}", pension).fit().params["eligible"]
    )


@right("pension_effect")
def pension_by_linear_algebra(pension):
    X = pension[["eligible", "married", "age", "income"]].assign(constant=1)
    return np.linalg.lstsq(X, pension["net_financial_assets"], rcond=None)[0][0]


@wrong("pension_effect", "is a mediator", score=0)
def pension_given_participation(pension):
    return eligibility(pension, "income + age + married + participates")


@wrong("pension_effect", "`eligible <- married -> assets` open", score=0)
def pension_without_marriage(pension):
    return eligibility(pension, "income + age")


@wrong("adjustment_set", "has a descendant that is controlled for", score=2)
def fewest_controls_that_forget_a_colliders_descendants(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, open_without_descendants.function)


@wrong("adjustment_set", "Here the empty set is valid", score=2)
def controls_that_are_never_none(edges, x, y, unseen):
    candidates = not_downstream(edges, x, y, unseen)
    return first_to_block(edges, x, y, candidates, open_as_a_numpy_boolean.function, True) or None


@wrong("pension_effect", "in thousands", score=0)
def pension_in_dollars(pension):
    formula = "net_financial_assets ~ eligible + income + age + married"
    return 1000 * smf.ols(formula, pension).fit().params["eligible"]
