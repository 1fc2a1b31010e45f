import math

import numpy as np

from answers import right, wrong


@right("roll_dice")
def dice_by_choice(rng, n):
    return [rng.choice([1, 2, 3, 4, 5, 6]) for _ in range(n)]


@right("roll_dice")
def dice_by_ceiling(rng, n):
    return np.ceil(6 * rng.random(n))


@wrong("roll_dice", "never a six", score=0.5)
def dice_without_a_six(rng, n):
    return rng.integers(1, 6, size=n)


@wrong("roll_dice", "starts at 1", score=0)
def dice_from_zero(rng, n):
    return rng.integers(6, size=n)


@wrong("roll_dice", "equally likely", score=0)
def dice_by_rounding(rng, n):
    return rng.uniform(1, 6, size=n).round()


@wrong("roll_dice", "no memory", score=1)
def dice_sorted(rng, n):
    return np.sort(rng.integers(1, 7, size=n))


@wrong("roll_dice", "set no seed", score=1.5)
def dice_with_their_own_seed(rng, n):
    return np.random.default_rng(1).integers(1, 7, size=n)


@wrong("roll_dice", "not from `np.random`", score=1.5)
def dice_from_the_global_generator(rng, n):
    return np.random.randint(1, 7, size=n)


@right("share_between")
def share_by_loop(values, low, high):
    return sum(low <= value <= high for value in values) / len(values)


@wrong("share_between", "counts too", score=1)
def share_without_the_limits(values, low, high):
    return np.mean((values > low) & (values < high))


@wrong("share_between", "That is the count", score=1)
def share_as_a_count(values, low, high):
    return np.sum((values >= low) & (values <= high))


@wrong("share_between", "both limits", score=0)
def share_with_or(values, low, high):
    return np.mean((values >= low) | (values <= high))


@wrong("share_between", "ambiguous", score=0)
def share_with_a_chained_comparison(values, low, high):
    return np.mean(low <= values <= high)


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


@wrong("shared_birthday", "a day short", score=0.5)
def birthdays_in_a_short_year(rng, n_people, n_days, n_sims):
    rooms = rng.integers(1, n_days, size=(n_sims, n_people))
    return np.mean([len(set(room)) < n_people for room in rooms])


@wrong("shared_birthday", "Use `n_days`", score=0)
def birthdays_on_earth_only(rng, n_people, n_days, n_sims):
    rooms = rng.integers(365, size=(n_sims, n_people))
    return np.mean([len(set(room)) < n_people for room in rooms])


@wrong("shared_birthday", "Any two people", score=0)
def birthdays_of_the_first_person(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([room[0] in room[1:] for room in rooms])


@wrong("shared_birthday", "use no formula", score=1)
def birthdays_by_formula(rng, n_people, n_days, n_sims):
    return 1 - math.prod(1 - k / n_days for k in range(n_people))


@wrong("shared_birthday", "exactly `n_sims` rooms", score=1)
def birthdays_in_a_fixed_number_of_rooms(rng, n_people, n_days, n_sims):
    days = np.sort(rng.integers(n_days, size=(10_000, n_people)))
    return np.mean((np.diff(days) == 0).any(axis=1))


@wrong("shared_birthday", "one room too few", score=1)
def birthdays_counted_from_one(rng, n_people, n_days, n_sims):
    rooms = (rng.integers(n_days, size=n_people) for _ in range(1, n_sims))
    return sum(len(set(room)) < n_people for room in rooms) / n_sims


@right("best_bet")
def bet_in_capitals():
    return "A"


@wrong("best_bet", "reaching an average", score=0)
def bet_on_no_difference():
    return "d"


@wrong("best_bet", "higher target", score=0)
def bet_on_the_most_dice():
    return "c"


@wrong("best_bet", "one letter", score=0)
def bet_as_a_probability():
    return 0.665


@wrong("shared_birthday", "three or more", score=0.5)
def birthday_of_exactly_two_people(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([2 in np.bincount(room) for room in rooms])


@wrong("shared_birthday", "exactly one pair", score=0)
def birthday_with_one_day_fewer_than_people(rng, n_people, n_days, n_sims):
    rooms = rng.integers(n_days, size=(n_sims, n_people))
    return np.mean([len(set(room)) == n_people - 1 for room in rooms])
