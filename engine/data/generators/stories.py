"""Invented data with everyday features: a choice of holiday, and taxi fares."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column
from engine.data.gaussian import normal_quantile
from engine.data.generators.process import Draws
from engine.data.generators.signal import Inputs, Signal
from engine.scene.data import named


def _category(name: str, *levels: str, commonest: int = 0) -> Column:
    return Column(name, 0.0, len(levels) - 1.0, float(commonest), "category", levels)


def _level(share: Floats, *chances: float) -> Floats:
    """Uniform numbers turned into 0, 1, 2 and so on, with these chances."""
    return np.searchsorted(np.cumsum(chances[:-1]), share).astype(float)


_HOLIDAY_COLUMNS = (
    Column("days off", 2.0, 14.0, 8.0),
    Column("budget", 200.0, 2000.0, 1100.0),
    _category("forecast", "rain", "cloud", "sun", commonest=1),
    _category("family joining", "no", "yes"),
    _category("feeling adventurous", "no", "yes"),
)


def _holidaymakers(draws: Draws, correlation: float) -> Floats:
    days, budget, forecast, family, adventurous = draws.uniform("inputs", 5, correlation).T
    days, budget = 2 + np.floor(13 * days), 200 + 50 * np.floor(37 * budget)
    yes_or_no = (_level(share, 0.55, 0.45) for share in (family, adventurous))
    return np.column_stack([days, budget, _level(forecast, 0.3, 0.4, 0.3), *yes_or_no])


def holiday(settings: named.Holiday) -> Signal:
    def pull_of_the_beach(x: Floats) -> Floats:
        days, budget, forecast, family, adventurous = x.T
        return (
            settings.weather * (forecast - 1)
            + (days - 8) / 5
            + np.tanh((budget - 900) / 400)
            + 0.8 * family
            # Adventure wins only when there is no family to please.
            - 1.6 * adventurous * (1 - family)
        )

    target = "holiday" if settings.task == "classification" else "pull of the beach"
    inputs = Inputs(_HOLIDAY_COLUMNS, _holidaymakers)
    return Signal(inputs, pull_of_the_beach, target, ("countryside", "beach"))


_TAXI_COLUMNS = (
    Column("distance", 0.5, 18.0, 3.0),
    Column("hour", 0.0, 24.0, 12.0),
    Column("pickup east", -9.0, 9.0, 0.0),
    Column("pickup north", -9.0, 9.0, 0.0),
    Column("drop-off east", -12.0, 12.0, 0.0),
    Column("drop-off north", -12.0, 12.0, 0.0),
    Column("passengers", 1.0, 6.0, 1.0),
    _category("day", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", commonest=4),
    _category("weather", "dry", "rain", "snow"),
    _category("payment", "card", "cash", "app"),
)
_ROAD_PER_STRAIGHT_KM = 1.3
_CHARGING_ZONE_KM = 2.5


def _rides(draws: Draws, correlation: float) -> Floats:
    """Places are in kilometres from the centre."""
    shares = draws.uniform("inputs", 9, correlation).T
    length, east, north = np.clip(normal_quantile(shares[:3]), -3, 3)
    hour, heading, passengers, day, weather, payment = shares[3:]
    distance = np.clip(3 * np.exp(0.6 * length), 0.5, 18)
    straight = distance / _ROAD_PER_STRAIGHT_KM
    columns = [
        distance.round(2),
        (24 * hour).round(2),
        (3 * east).round(3),
        (3 * north).round(3),
        (3 * east + straight * np.cos(2 * np.pi * heading)).round(3),
        (3 * north + straight * np.sin(2 * np.pi * heading)).round(3),
        1 + _level(passengers, 0.6, 0.2, 0.08, 0.05, 0.04, 0.03),
        _level(day, 0.13, 0.13, 0.14, 0.15, 0.17, 0.16, 0.12),
        _level(weather, 0.7, 0.25, 0.05),
        _level(payment, 0.5, 0.2, 0.3),
    ]
    return np.column_stack(columns)


def taxi(settings: named.Taxi) -> Signal:
    def fare(x: Floats) -> Floats:
        distance, hour, _, _, east, north, passengers, day, weather, _ = x.T
        peak = np.exp(-(((hour - 8.5) / 1.5) ** 2)) + np.exp(-(((hour - 17.5) / 2) ** 2))
        traffic = 1 + settings.rush * peak * (day < 5) + 0.1 * weather
        return (
            4
            + settings.rate * distance * traffic
            + 2 * ((hour < 5) | (hour >= 22))
            + 2.5 * (np.hypot(east, north) < _CHARGING_ZONE_KM)
            + 3 * (passengers > 4)
        )

    return Signal(Inputs(_TAXI_COLUMNS, _rides), fare, "fare", ("cheap", "dear"))
