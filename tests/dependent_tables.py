"""Tables whose rows are not independent, as columns and as a scene's data."""

import numpy as np
import pandas as pd


def patients(count=40, visits=6, seed=0):
    """One random label for each patient, whose measurements hardly change between visits."""
    random = np.random.default_rng(seed)
    who = np.arange(count).repeat(visits)
    measured = random.normal(size=(count, 4))[who] + 0.05 * random.normal(size=(len(who), 4))
    columns = dict(zip("abcd", measured.T.round(3), strict=True))
    label = np.array(["ill", "well"])[random.permutation(count) % 2][who]
    return pd.DataFrame({"patient_id": who + 101, **columns, "y": label})


def random_walk(days=400, seed=0):
    random = np.random.default_rng(seed)
    dates, y = pd.date_range("2020-01-01", periods=days), random.normal(size=days).cumsum()
    return pd.DataFrame({"date": dates, "a": random.normal(size=days).round(3), "y": y.round(3)})


def pasted(frame, **settings):
    return {"kind": "table", "pasted": frame.to_csv(index=False), "target": "y", **settings}
