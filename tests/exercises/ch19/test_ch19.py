"""Chapter 19's figures from the real data, and its estimators against the libraries."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from sklearn.metrics import confusion_matrix

from assignments import read, solution
from simfirst import datasets

CHAPTER = "19-fairness"
# ProPublica's false positive and false negative rates, in per cent.
PUBLISHED = {"African-American": ("44.85", "27.99"), "Caucasian": ("23.45", "47.72")}


def printed_by_the_lesson():
    outputs = [o for cell in read("notebooks", CHAPTER).cells for o in cell.get("outputs", [])]
    texts = [o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs]
    return " ".join(" ".join(texts).split())


def columns(race):
    rows = datasets.load("compas_counts").query("race == @race")
    score, outcome, count = rows[["decile_score", "two_year_recid", "count"]].to_numpy().T
    return score >= 5, outcome == 1, count


@pytest.mark.parametrize("race", PUBLISHED)
def test_compas_error_rates_are_the_published_ones(race):
    flagged, event, count = columns(race)
    fpr, fnr, _ = solution(CHAPTER, "error_rates")(flagged, event, count)
    assert (f"{100 * fpr:.2f}", f"{100 * fnr:.2f}") == PUBLISHED[race]
    library = confusion_matrix(event, flagged, sample_weight=count, normalize="true")
    assert (fpr, fnr) == pytest.approx((library[0, 1], library[1, 0]))


def test_the_lesson_prints_its_rates_beside_the_published_ones():
    rates = [solution(CHAPTER, "error_rates")(*columns(race)) for race in PUBLISHED]
    for at, name in enumerate(["FPR", "FNR"]):
        row = [f"{100 * ours[at]:.2f}" for ours in rates] + [p[at] for p in PUBLISHED.values()]
        assert " ".join([name, *row]) in printed_by_the_lesson()


@pytest.mark.parametrize("race, false_flags", [("African-American", "37%"), ("Caucasian", "41%")])
def test_the_identity_holds_and_the_reversed_rate_is_another_number(race, false_flags):
    flagged, event, count = columns(race)
    fpr, fnr, ppv = solution(CHAPTER, "error_rates")(flagged, event, count)
    p = np.average(event, weights=count)
    assert fpr == pytest.approx(p / (1 - p) * (1 - ppv) / ppv * (1 - fnr))
    assert f"{solution(CHAPTER, 'reverse_rates')(p, fpr, fnr)[0]:.0%}" == false_flags


def test_the_calibration_gap_is_that_of_a_saturated_regression():
    counts = datasets.load("compas_counts")
    people = counts.loc[counts.index.repeat(counts["count"])].reset_index(drop=True)
    fit = smf.ols("two_year_recid ~ sex * C(decile_score)", people).fit()
    women, men = (fit.predict(people.assign(sex=sex)).mean() for sex in ("Female", "Male"))
    score, event = people["decile_score"].to_numpy(), people["two_year_recid"].to_numpy() == 1
    gap = solution(CHAPTER, "calibration_gap")(score, event, (people["sex"] == "Female").to_numpy())
    assert gap == pytest.approx(women - men)
    assert solution(CHAPTER, "audit_by_sex")(counts)[1] == pytest.approx(gap)


def test_all_five_associations_have_the_published_sign_and_gender_outlives_neutralising():
    glove, lists = datasets.load_arrays("glove_100d"), datasets.load("weat_words")
    row = {word: at for at, word in enumerate(glove["words"])}
    vectors = glove["vectors"].astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    lists = lists[lists["word"].isin(row)]

    def association(table, targets, attributes):
        roles = zip([targets, targets, attributes, attributes], "XYAB")
        words = (lists[(lists["test"] == t) & (lists["role"] == r)]["word"] for t, r in roles)
        parts = (table[[row[word] for word in part]] for part in words)
        return solution(CHAPTER, "association_test")(*parts, np.random.default_rng(0), 1999)

    results = np.array([association(vectors, test, test) for test in lists["test"].unique()])
    assert len(results) == 5 and (results[:, 0] > 1).all() and (results[:, 1] < 0.05).all()
    neutral = solution(CHAPTER, "neutralise")(vectors, vectors[row["she"]] - vectors[row["he"]])
    effect, pvalue = association(neutral, "career_family", "math_arts")
    assert f"{effect:.1f}" == "1.3" and pvalue < 0.05
    assert association(neutral, "math_arts", "math_arts")[0] < -1
