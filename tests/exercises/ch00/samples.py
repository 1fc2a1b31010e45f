import math

import numpy as np

from answers import right, wrong


@right("roll_dice")
def dice_by_choice(rng, n):
    return [rng.choice([1, 2, 3, 4, 5, 6]) for _ in range(n)]


@right("roll_dice")
def dice_by_ceiling(rng, n):
    return np.ceil(6 * rng.random(n))


@wrong("roll_dice", "never a six", score=0.5, mistake="no-six")
def dice_without_a_six(rng, n):
    return rng.integers(1, 6, size=n)


@wrong("roll_dice", "starts at 1", score=0, mistake="from-zero")
def dice_from_zero(rng, n):
    return rng.integers(6, size=n)


@wrong("roll_dice", "equally likely", score=0, mistake="rounded-decimals")
def dice_by_rounding(rng, n):
    return rng.uniform(1, 6, size=n).round()


@wrong("roll_dice", "no memory", score=1, mistake="sorted")
def dice_sorted(rng, n):
    return np.sort(rng.integers(1, 7, size=n))


@wrong("roll_dice", "set no seed", score=1.5, mistake="ignores-rng")
def dice_with_their_own_seed(rng, n):
    return np.random.default_rng(1).integers(1, 7, size=n)


@wrong("roll_dice", "not from `np.random`", score=1.5, mistake="other-generator")
def dice_from_the_global_generator(rng, n):
    return np.random.randint(1, 7, size=n)


@wrong("roll_dice", score=0, mistake="one-number")
def dice_without_a_size(rng, n):
    return rng.integers(1, 7)


@wrong("roll_dice", score=0, mistake="same-roll")
def dice_copied(rng, n):
    return np.full(n, rng.integers(1, 7))


@wrong("roll_dice", "whole numbers only", score=0, mistake="decimals")
def dice_with_decimals(rng, n):
    return rng.uniform(1, 6, size=n)


@wrong("roll_dice", score=0, mistake="face-seven")
def dice_with_the_endpoint(rng, n):
    return rng.integers(1, 7, size=n, endpoint=True)


@wrong("roll_dice", score=0, mistake="no-repeats")
def dice_without_replacement(rng, n):
    return rng.choice(np.arange(1, 7), n, replace=False)


@wrong("roll_dice", "drawn afresh", score=1)
def dice_dealt_six_at_a_time(rng, n):
    return np.concatenate([rng.permutation(6) + 1 for _ in range(n // 6 + 1)])[:n]


@right("share_between")
def share_by_loop(values, low, high):
    return sum(low <= value <= high for value in values) / len(values)


@wrong("share_between", "counts too", score=1, mistake="limit-left-out")
def share_without_the_limits(values, low, high):
    return np.mean((values > low) & (values < high))


@wrong("share_between", "That is the count", score=1, mistake="count")
def share_as_a_count(values, low, high):
    return np.sum((values >= low) & (values <= high))


@wrong("share_between", "both limits", score=0, mistake="all-pass")
def share_with_or(values, low, high):
    return np.mean((values >= low) | (values <= high))


@wrong("share_between", "ambiguous", score=0, mistake="array-as-one-truth")
def share_with_a_chained_comparison(values, low, high):
    return np.mean(low <= values <= high)


@right("share_between")
def share_by_what_is_outside(values, low, high):
    return 1 - np.mean(values < low) - np.mean(values > high)


@wrong("share_between", score=0, mistake="array-as-one-truth")
def share_without_brackets(values, low, high):
    return np.mean(values >= low & values <= high)


@wrong("share_between", score=1, mistake="percentage")
def share_in_per_cent(values, low, high):
    return 100 * np.mean((values >= low) & (values <= high))


@wrong("share_between", score=0, mistake="outside")
def share_outside(values, low, high):
    return np.mean((values < low) | (values > high))


@wrong("share_between", score=0, mistake="lower-limit-only")
def share_from_low(values, low, high):
    return np.mean(values >= low)


@wrong("share_between", score=0, mistake="upper-limit-only")
def share_with_the_mask_overwritten(values, low, high):
    inside = values >= low
    inside = values <= high
    return inside.mean()


@wrong("share_between", score=0, mistake="none-pass")
def share_with_the_comparisons_turned(values, low, high):
    return np.mean((values <= low) & (values >= high))


@wrong("share_between", score=0, mistake="filtered-divisor")
def share_of_those_kept(values, low, high):
    values = values[values >= low]
    return np.mean(values <= high)


@wrong("share_between", score=0, mistake="average-value")
def share_as_the_mean_inside(values, low, high):
    return values[(values >= low) & (values <= high)].mean()


@right("shared_birthday")
def birthdays_by_sorting(rng, n_people, n_days, n_sims):
    days = np.sort(rng.integers(1, n_days + 1, size=(n_sims, n_people)))
    return np.mean((np.diff(days) == 0).any(axis=1))


@right("shared_birthday")
def birthdays_one_person_at_a_time(rng, n_people, n_days, n_sims):
    matches = 0
    for _ in range(n_sims):
        taken = []
        while len(taken) < n_people and (day := rng.integers(n_days)) not in taken:
            taken.append(day)
        matches += len(taken) < n_people
    return round(matches / n_sims, 3)


@wrong("shared_birthday", "a day short", score=0.5, mistake="short-year")
def birthdays_in_a_short_year(rng, n_people, n_days, n_sims):
    rooms = rng.integers(1, n_days, size=(n_sims, n_people))
    return np.mean([len(set(room)) < n_people for room in rooms])


@wrong("shared_birthday", "use `n_days`", score=0, mistake="always-365")
def birthdays_on_earth_only(rng, n_people, n_days, n_sims):
    rooms = rng.integers(365, size=(n_sims, n_people))
    return np.mean([len(set(room)) < n_people for room in rooms])


@wrong("shared_birthday", "Any two people", score=0, mistake="some-pairs-only")
def birthdays_of_the_first_person(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([room[0] in room[1:] for room in rooms])


@wrong("shared_birthday", "use no formula", score=1, mistake="formula")
def birthdays_by_formula(rng, n_people, n_days, n_sims):
    return 1 - math.prod(1 - k / n_days for k in range(n_people))


@wrong("shared_birthday", "exactly `n_sims` rooms", score=1, mistake="room-count")
def birthdays_in_a_fixed_number_of_rooms(rng, n_people, n_days, n_sims):
    days = np.sort(rng.integers(n_days, size=(10_000, n_people)))
    return np.mean((np.diff(days) == 0).any(axis=1))


@wrong("shared_birthday", "One room is not counted", score=1, mistake="room-too-few")
def birthdays_counted_from_one(rng, n_people, n_days, n_sims):
    rooms = (rng.integers(n_days, size=n_people) for _ in range(1, n_sims))
    return sum(len(set(room)) < n_people for room in rooms) / n_sims


@right("best_bet")
def bet_in_capitals():
    return "A"


@wrong("best_bet", "reaching an average", score=0, mistake="no-difference")
def bet_on_no_difference():
    return "d"


@wrong("best_bet", "higher target", score=0, mistake="most-dice")
def bet_on_the_most_dice():
    return "c"


@wrong("best_bet", "one letter", score=0)
def bet_as_a_probability():
    return 0.665


@wrong("best_bet", "enough games", score=0, mistake="middle-bet")
def bet_on_twelve_dice():
    return "b"


@wrong("shared_birthday", "three or more", score=0.5, mistake="triples-missed")
def birthday_of_exactly_two_people(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([2 in np.bincount(room) for room in rooms])


@wrong("shared_birthday", "exactly one pair", score=0, mistake="exactly-one-pair")
def birthday_with_one_day_fewer_than_people(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([len(set(room)) == n_people - 1 for room in rooms])


def repeats(rng, n_people, n_days, n_sims):
    """For each room, how many people have a birthday that was already taken."""
    days = np.sort(rng.integers(n_days, size=(n_sims, n_people)))
    return np.sum(np.diff(days) == 0, axis=1)


@wrong("shared_birthday", score=0.5, mistake="no-match")
def birthdays_all_different(rng, n_people, n_days, n_sims):
    return np.mean(repeats(rng, n_people, n_days, n_sims) == 0)


@wrong("shared_birthday", score=0.5, mistake="long-year")
def birthdays_in_a_long_year(rng, n_people, n_days, n_sims):
    return np.mean(repeats(rng, n_people, n_days + 1, n_sims) > 0)


@wrong("shared_birthday", score=0, mistake="person-too-few")
def birthdays_of_people_counted_from_one(rng, n_people, n_days, n_sims):
    return np.mean(repeats(rng, len(range(1, n_people)), n_days, n_sims) > 0)


@wrong("shared_birthday", score=0, mistake="room-counted-twice")
def birthdays_with_every_repeat_counted(rng, n_people, n_days, n_sims):
    return np.mean(repeats(rng, n_people, n_days, n_sims))


@wrong("shared_birthday", score=0, mistake="not-a-share")
def birthdays_as_a_count(rng, n_people, n_days, n_sims):
    return np.sum(repeats(rng, n_people, n_days, n_sims) > 0)


@wrong("shared_birthday", score=0, mistake="all-rooms-alike")
def birthdays_drawn_before_the_loop(rng, n_people, n_days, n_sims):
    room = rng.integers(n_days, size=n_people)
    return np.mean([len(set(room)) < n_people for _ in range(n_sims)])


@wrong("roll_dice", score=0, mistake="one-roll")
def dice_returned_inside_the_loop(rng, n):
    rolls = []
    for _ in range(n):
        rolls.append(rng.integers(1, 7))
        return np.array(rolls)


@wrong("roll_dice", score=0, mistake="roll-too-few")
def dice_counted_from_one(rng, n):
    return [rng.integers(1, 7) for _ in range(1, n)]


@wrong("share_between", "`np.where`", score=0, mistake="one-counted")
def share_by_the_length_of_where(values, low, high):
    return len(np.where((values >= low) & (values <= high))) / len(values)


@wrong("share_between", "the falses too", score=0, mistake="all-pass")
def share_by_the_length_of_the_mask(values, low, high):
    return len((values >= low) & (values <= high)) / len(values)


@wrong("roll_dice", mistake="binomial")
def six_coin_flips(rng, n):
    return rng.binomial(5, 0.5, n) + 1


@wrong("share_between", mistake="values-added")
def share_of_total(values, low, high):
    inside = [v for v in values if low <= v <= high]
    return sum(inside) / sum(values)


@wrong("share_between", mistake="shares-multiplied")
def multiplies_shares(values, low, high):
    return np.mean(values >= low) * np.mean(values <= high)


@wrong("share_between", mistake="whole-numbers-only")
def in_range_only(values, low, high):
    inside = [v for v in values if v in np.arange(low, high + 1)]
    return len(inside) / len(values)


@wrong("share_between", mistake="repeats-ignored")
def distinct_values(values, low, high):
    inside = [v for v in values if low <= v <= high]
    return len(set(inside)) / len(set(values))


@wrong("share_between", mistake="repeats-ignored")
def width_of_range(values, low, high):
    return (high - low) / (values.max() - values.min())


@wrong("share_between", "inside your loop", score=0, mistake="first-value-only")
def share_returned_in_the_loop(values, low, high):
    for value in values:
        return int(low <= value <= high) / len(values)
