"""Problems of the kinds that users bring, in their own units. None is a built-in world.

`TUNED_ON` were used to choose the constants of the default bonus and class. No constant was chosen
by the results of `HELD_OUT`.

A problem's `outcomes(context, step, state, action)` lists (probability, next state, reward).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

Outcomes = list[tuple[float, int, float]]


@dataclass(frozen=True)
class Problem:
    """A contextual MDP that starts in state 0, as a user would describe it to a `Learner`."""

    outcomes: Callable[..., Outcomes]
    states: int
    actions: int
    horizon: int
    contexts: Sequence[float | tuple[float, ...]]
    reward_range: tuple[float, float]  # as declared, which may be far too wide
    noise: float = 0  # each reward is off by up to this much, uniformly
    episodes: int = 1000


def coin(probability: float, prize: float = 1, state: int = 0) -> Outcomes:
    """Return the outcomes of a prize that comes with some probability."""
    return [(probability, state, prize), (1 - probability, state, 0)]


def poisson_up_to(mean: float, most: int) -> list[float]:
    """Return the distribution of a Poisson count that is cut off at `most`."""
    return [*stats.poisson.pmf(range(most), mean), stats.poisson.sf(most - 1, mean)]


def shop(demand: float, _: int, stock: int, order: int) -> Outcomes:
    """Order at 2 and sell at 5, from a shelf that holds five and costs 0.2 an item a day."""
    offered = min(stock + order, 5)
    return [
        (probability, offered - sold, 5 * sold - 2 * order - 0.2 * (offered - sold))
        for sold, probability in enumerate(poisson_up_to(demand, offered))
    ]


def dose(weight: float, _: int, __: int, level: int) -> Outcomes:
    """The right dose rises with the patient's weight, and a miss costs its square."""
    return [(1, 0, 10 - (level - (weight - 50) / 15) ** 2)]


def coins(_: float, __: int, ___: int, arm: int) -> Outcomes:
    """A bandit of five coins."""
    return coin((0.3, 0.5, 0.45, 0.6, 0.2)[arm])


def clicks(age: float, _: int, __: int, advert: int) -> Outcomes:
    """Rare clicks: one advert suits the old, one the young, and one nobody."""
    return coin((0.02 + age / 10, 0.12 - age / 10, 0.05)[advert])


def river(current: float, _: int, place: int, swims: int) -> Outcomes:
    """A crumb at the bank, and a prize at the far end of a swim against the current."""
    behind, ahead, prize = max(place - 1, 0), min(place + 1, 5), float(place == 5)
    if swims:
        return [
            (0.7 - current, ahead, prize),
            (0.25 + current, place, prize),
            (0.05, behind, prize),
        ]
    return [(1, behind, 0.005 if place == 0 else 0)]


def machine(load: float, _: int, wear: int, serviced: int) -> Outcomes:
    """A machine earns 100 a day and wears. A service costs 40, and a breakdown 2,000."""
    if serviced:
        return [(1, 0, -40)]
    runs = 1 - load * (0, 0.02, 0.15, 0.5)[wear]
    return [
        (1 - runs, 0, -2000),
        (runs * load, min(wear + 1, 3), 100),
        (runs * (1 - load), wear, 100),
    ]


def deadline(market: float, step: int, sold: int, sells: int) -> Outcomes:
    """Sell once, at a price that differs from step to step."""
    price = (20, 35 + 30 * market, 60 - 20 * market, 10)[step]
    return [(1, int(sold or sells), price if sells and not sold else 0)]


def pricing(wealth: float, _: int, __: int, level: int) -> Outcomes:
    """One of six prices, at which a customer buys less often the higher it is."""
    price = 10 + 5 * level
    return coin(1 / (1 + math.exp((price - 15 - 20 * wealth) / 4)), price)


def thermostat(outside: float, _: int, warmth: int, heats: int) -> Outcomes:
    """Heating costs money, and so does a room that is too cold or too warm."""
    cost = -(0.8 * heats + (warmth - 3) ** 2 / 2)
    rises, falls = 0.4 * heats * (0.6 + outside / 50), 0.2 * (1 - outside / 25)
    return [
        (rises, min(warmth + 1, 4), cost),
        (falls, max(warmth - 1, 0), cost),
        (1 - rises - falls, warmth, cost),
    ]


def tolls(rush: float, step: int, _: int, road: int) -> Outcomes:
    """Three roads, of which the motorway jams in the middle of the day."""
    jam = (0, 1, 1.5, 0.2)[step] * rush
    return [(1, 0, -(10 + 12 * jam, 16 + 2 * jam, 21)[road])]


def ladder(luck: float, _: int, rung: int, action: int) -> Outcomes:
    """Cash in a little now, or climb, at the risk of a fall, to cash in more."""
    if action == 0:
        return [(1, 0, (2, 3, 4, 30)[rung])]
    climbs = 0.55 + 0.4 * luck if action == 1 else 0.5
    return [(climbs, min(rung + 1, 3), 0), (1 - climbs, 0 if action == 1 else rung, 0)]


def fertiliser(field: tuple[float, float], _: int, __: int, amount: int) -> Outcomes:
    """A yield with diminishing returns, which depends on rain and soil."""
    rain, soil = field
    return [(1, 0, 900 * (0.5 + rain) * (1 - math.exp(-soil - 0.5 * amount)) - 70 * amount)]


def queue(arrivals: float, _: int, waiting: int, extra_staff: int) -> Outcomes:
    """Staff cost money, and so do customers who wait."""
    served, cost = 0.25 + 0.3 * extra_staff, -(3 * waiting + 4 * extra_staff)
    longer, shorter = arrivals * (1 - served), served * (1 - arrivals)
    return [
        (longer, min(waiting + 1, 5), cost),
        (shorter, max(waiting - 1, 0), cost),
        (1 - longer - shorter, waiting, cost),
    ]


def battery(sun: float, hour: int, charge: int, action: int) -> Outcomes:
    """Idle, buy or sell one unit of power, whose price follows the hour and the sun."""
    price = (0.10, 0.14 - 0.1 * sun, 0.2 - 0.12 * sun, 0.34, 0.3, 0.12)[hour]
    if action == 1 and charge < 2:
        return [(1, charge + 1, -price)]
    return [(1, charge - 1, 0.9 * price)] if action == 2 and charge else [(1, charge, 0)]


def headlines(_: float, __: int, ___: int, headline: int) -> Outcomes:
    """A bandit of eight headlines, each of which is seldom read."""
    return coin((0.11, 0.07, 0.19, 0.09, 0.14, 0.05, 0.12, 0.1)[headline])


def tutor(talent: float, _: int, level: int, difficulty: int) -> Outcomes:
    """A task teaches most when it is just above the pupil's level. Only mastery counts."""
    learns = (0.45 + 0.4 * talent) * math.exp(-((difficulty - level) ** 2))
    return [
        (learns, min(level + 1, 3), 10.0 * (level == 3)),
        (1 - learns, level, 10.0 * (level == 3)),
    ]


def fishery(growth: float, _: int, stock: int, effort: int) -> Outcomes:
    """A catch now leaves fewer fish to breed."""
    catch = min(effort, stock + 1)
    left = max(stock - catch, 0)
    grows = growth * (left + 1) / 5
    income = 1000 * (catch * (0.3 + 0.25 * stock) - 0.2 * effort)
    return [(grows, min(left + 2, 4), income), (1 - grows, left, income)]


def oven(humidity: float, _: int, __: int, setting: int) -> Outcomes:
    """The share of good loaves peaks at a setting that moves with the humidity."""
    return [(1, 0, 70 + 25 * math.exp(-((setting - 1 - 3 * humidity**2) ** 2) / 2))]


def retention(loyalty: float, _: int, mood: int, offer: int) -> Outcomes:
    """A subscriber pays until they leave, and a discount lifts their mood."""
    if mood == 2:
        return [(1, 2, 0)]
    fee, sours = 12 - 4 * offer, (0.45 - 0.3 * loyalty) / (1 + 2 * offer)
    heals = 0.35 * offer * mood
    return [(sours, mood + 1, fee), (heals, 0, fee), (1 - sours - heals, mood, fee)]


def irrigation(heat: float, _: int, moisture: int, water: int) -> Outcomes:
    """Water costs money, and a crop grows best in soil that is neither dry nor sodden."""
    wetted, dries = min(moisture + water, 4), 0.3 + 0.6 * heat
    income = (0, 30, 55, 60, 25)[wetted] - 9 * water
    return [(dries, max(wetted - 1, 0), income), (1 - dries, wetted, income)]


def auction(rivals: float, _: int, __: int, level: int) -> Outcomes:
    """A bid for a thing worth 100, which wins less often the keener the rivals are."""
    bid = 20 + 15 * level
    return coin(min(1, (bid / 90) ** (0.5 + 2.5 * rivals)), 100 - bid)


def drug(severity: float, _: int, __: int, treatment: int) -> Outcomes:
    """Four treatments, of which the stronger cure severe cases and harm mild ones."""
    return coin(
        (0.7 - 0.5 * severity, 0.6 - 0.1 * severity, 0.35 + 0.35 * severity, 0.4)[treatment]
    )


def brewing(hardness: float, _: int, __: int, grind: int) -> Outcomes:
    """A score that falls with the distance from a grind that suits the water."""
    return [(1, 0, 8.5 - 0.9 * abs(grind - 0.5 - 3 * math.sqrt(hardness)))]


def hotel(season: float, day: int, booked: int, level: int) -> Outcomes:
    """Three rooms to sell in five days, to guests who pay more the later they come."""
    price = 60 + 40 * level
    books = (booked < 3) / (1 + math.exp((price - 60 - 15 * day - 40 * season) / 20))
    return [(books, min(booked + 1, 3), price), (1 - books, booked, 0)]


def corridor(slippery: float, _: int, cell: int, action: int) -> Outcomes:
    """Each step costs 1 until the exit is reached. Running skips a cell, or ends in a fall."""
    if cell == 6:
        return [(1, 6, 0)]
    fails = (1, 0.1, 0.15 + 0.6 * slippery)[action]
    return [(1 - fails, min(cell + action, 6), -1), (fails, max(cell - (action == 2), 0), -1)]


def backups(risk: float, _: int, unsaved: int, saves: int) -> Outcomes:
    """A backup costs 5, and a rare crash costs 150 for each day of unsaved work."""
    if saves:
        return [(1, 0, -5)]
    return [(risk, 0, -150 * (unsaved + 1)), (1 - risk, min(unsaved + 1, 4), 0)]


def newsvendor(demand: float, _: int, __: int, bundles: int) -> Outcomes:
    """Papers are bought at 3 and sold at 7, and those that are left are worthless."""
    probabilities = poisson_up_to(demand, bundles)
    return [
        (probability, 0, 7 * sold - 3 * bundles) for sold, probability in enumerate(probabilities)
    ]


def evenly(low: float, high: float, count: int) -> list[float]:
    """Return so many numbers from `low` to `high`."""
    return np.linspace(low, high, count).tolist()


_SHOP = Problem(shop, 6, 4, 8, evenly(0.5, 2.5, 5), (-8, 25))
_FIELDS = [(rain, soil) for rain in (0, 0.5, 1) for soil in (0.2, 0.8, 1.4)]
TUNED_ON = {
    "shop": _SHOP,
    "shop, declared ±1000": replace(_SHOP, reward_range=(-1000, 1000)),
    "dose": Problem(dose, 1, 5, 1, evenly(50, 110, 7), (-100, 100), noise=1),
    "coins": Problem(coins, 1, 5, 1, [0], (0, 1)),
    "clicks": Problem(clicks, 1, 3, 1, evenly(0, 1, 5), (0, 1), episodes=4000),
    "river": Problem(river, 6, 2, 16, evenly(0, 0.3, 4), (0, 1)),
    "machine": Problem(machine, 4, 2, 10, evenly(0.3, 0.7, 3), (-2000, 100)),
    "deadline": Problem(deadline, 2, 2, 4, evenly(0, 1, 5), (0, 100)),
    "pricing": Problem(pricing, 1, 6, 1, evenly(0, 1, 6), (0, 35), episodes=2000),
    "thermostat": Problem(thermostat, 5, 3, 12, evenly(-10, 20, 4), (-50, 0)),
    "tolls": Problem(tolls, 1, 3, 4, evenly(0, 1, 5), (-120, 0), noise=3),
    "ladder": Problem(ladder, 4, 3, 9, evenly(0, 1, 4), (0, 100)),
    "fertiliser": Problem(fertiliser, 1, 5, 1, _FIELDS, (-500, 5000), noise=80),
    "queue": Problem(queue, 6, 3, 12, evenly(0.2, 0.8, 4), (-100, 0)),
    "battery": Problem(battery, 3, 3, 6, evenly(0, 1, 4), (-1, 1), noise=0.01),
    "headlines": Problem(headlines, 1, 8, 1, [0], (0, 1), episodes=4000),
    "tutor": Problem(tutor, 4, 4, 8, evenly(0, 1, 5), (0, 10)),
    "fishery": Problem(fishery, 5, 3, 12, evenly(0.4, 1, 4), (-10_000, 10_000)),
    "oven": Problem(oven, 1, 6, 1, evenly(0, 1, 8), (0, 110), noise=5),
    "retention": Problem(retention, 3, 3, 10, evenly(0, 1, 5), (0, 12)),
}
HELD_OUT = {
    "irrigation": Problem(irrigation, 5, 3, 10, evenly(0, 1, 5), (-50, 100), noise=4),
    "auction": Problem(auction, 1, 5, 1, evenly(0, 1, 6), (0, 100), episodes=2000),
    "drug": Problem(drug, 1, 4, 1, evenly(0, 1, 5), (0, 1), episodes=2000),
    "brewing": Problem(brewing, 1, 5, 1, evenly(0, 1, 7), (0, 10), noise=0.7),
    "hotel": Problem(hotel, 4, 3, 5, evenly(0, 1, 4), (0, 200)),
    "corridor": Problem(corridor, 7, 3, 10, evenly(0, 1, 4), (-1, 0)),
    "backups": Problem(backups, 5, 2, 12, evenly(0.005, 0.03, 3), (-1000, 0)),
    "newsvendor": Problem(newsvendor, 1, 7, 1, evenly(1, 5, 5), (-100, 100)),
}
