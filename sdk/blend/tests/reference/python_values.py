"""Writes what NumPy, SciPy, scikit-learn and LightGBM make of seeded predictions."""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
from scipy import optimize, special, stats
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import StratifiedKFold

RECIPE = {
    "objective": "multiclass",
    "learning_rate": 0.01,
    "num_leaves": 10,
    "max_depth": 5,
    "min_child_samples": 20,
    "colsample_bytree": 0.3,
    "subsample": 0.3,
    "reg_alpha": 0.15,
    "reg_lambda": 0.15,
    "seed": 13353,
    "num_threads": 1,
    "verbosity": -1,
}
ROUNDS = 40


def best_weights(members, truth):
    likelihoods = members[:, np.arange(len(truth)), truth].astype(float)
    return optimize.minimize(
        lambda weights: -np.log(weights @ likelihoods).mean(),
        np.full(len(members), 1 / len(members)),
        method="SLSQP",
        bounds=[(0, 1)] * len(members),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-14,
    ).x


def stacked(columns, truth, folds, classes):
    features = np.column_stack(columns).astype(np.float32)
    probabilities = np.zeros((len(truth), classes), np.float32)
    for fold in np.unique(folds):
        data = lightgbm.Dataset(features[folds != fold], truth[folds != fold])
        model = lightgbm.train(RECIPE | {"num_class": classes}, data, ROUNDS)
        probabilities[folds == fold] = model.predict(features[folds == fold], num_threads=1)
    return probabilities.ravel().tolist()


def blend_case(rng, rows, classes, count):
    truth = rng.integers(classes, size=rows)
    skills = np.linspace(0, 2, count)[:, None, None]
    # Whole logits give tied probabilities.
    logits = np.round(rng.normal(size=(count, rows, classes)) + skills * np.eye(classes)[truth])
    members = special.softmax(logits, axis=2).astype(np.float32)
    extra = ((truth == 0) + rng.normal(size=rows)).astype(np.float32)
    folds = np.zeros(rows, int)
    splits = StratifiedKFold(5, shuffle=True, random_state=13353).split(truth, truth)
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out] = fold

    vote = stats.mode(members.argmax(axis=2), axis=0).mode
    ranks = np.argsort(-members, axis=2, kind="stable")[:, :, : min(classes - 1, 4)]
    trimmed = stats.trim_mean(members.astype(float), 0.25, axis=0)
    weights = best_weights(members, truth)
    return {
        "classes": classes,
        "truth": truth.tolist(),
        "members": members.reshape(count, -1).tolist(),
        "extra": extra.tolist(),
        "folds": folds.tolist(),
        "mean": members.mean(axis=0).ravel().tolist(),
        "vote": vote.tolist(),
        "trimmed": (trimmed / trimmed.sum(axis=1, keepdims=True)).ravel().tolist(),
        "weights": weights.tolist(),
        "weighted": np.tensordot(weights, members, 1).ravel().tolist(),
        "rounds": ROUNDS,
        "stack_of_ranks": stacked([vote, *ranks, extra], truth, folds, classes),
        "stack_of_probabilities": stacked([*members, extra], truth, folds, classes),
    }


def grades_case(rng):
    truth = rng.choice(5, 600, p=[0.5, 0.1, 0.25, 0.05, 0.1])
    values = (0.6 * truth + 0.7 + rng.normal(0, 0.4, len(truth))).astype(np.float32)

    def kappa(thresholds):
        grades = np.digitize(values, np.sort(thresholds))
        return cohen_kappa_score(truth, grades, labels=range(5), weights="quadratic")

    rounding = np.arange(4) + 0.5
    search = optimize.minimize(lambda cuts: -kappa(cuts), rounding, method="Nelder-Mead")
    return {
        "truth": truth.tolist(),
        "values": values.tolist(),
        "rounded": np.digitize(values, rounding).tolist(),
        "searched_kappa": -search.fun,
    }


def gain_case(rng):
    baseline = rng.random(2000) < 0.8
    candidate = baseline ^ (rng.random(2000) < np.where(baseline, 0.02, 0.2))
    differences = candidate.astype(float) - baseline
    found = stats.bootstrap([differences], np.mean, method="percentile", batch=500, rng=rng)
    return {
        "baseline": baseline.astype(int).tolist(),
        "candidate": candidate.astype(int).tolist(),
        "gain": [differences.mean(), *found.confidence_interval],
    }


def main():
    rng = np.random.default_rng(0)
    shapes = [(600, 5, 4), (300, 2, 1), (400, 7, 9), (300, 3, 2)]
    files = {
        "blends": [blend_case(rng, *shape) for shape in shapes],
        "grades": grades_case(rng),
        "gain": gain_case(rng),
        "library": str(Path(lightgbm.__file__).parent / "lib/lib_lightgbm.so"),
    }
    for name, content in files.items():
        (Path(sys.argv[1]) / f"{name}.json").write_text(json.dumps(content))


if __name__ == "__main__":
    main()
