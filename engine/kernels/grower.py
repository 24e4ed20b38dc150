"""The one tree grower."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.ordering import partition, sort_keys
from engine.kernels.records import (
    MISSING_RANK,
    SCRATCH_LINES,
    SPARE,
    SQUARED_ERROR,
    TIE,
    Forest,
    Keys,
    Records,
    Rules,
    Workspace,
    at,
    branch,
    copy,
    rank_of,
    row_of,
    sort_key,
)
from engine.kernels.splitting import choose_split


@step
def grow_tree(
    x: Floats, order: Keys, ranks: Any, is_category: Any, rules: Rules, key: Any, work: Workspace,
    level_scratch: Any, forest: Forest, root: int, free_level: int, stop: Any,
) -> tuple[int, int]:  # fmt: skip
    """Grow a tree on the weighted `work.rows`; return its node count and the next free level.

    A node's split is chosen as soon as the node exists, and waits on the frontier to be made:
    last in first out, or best first when the number of leaves is limited.
    """
    forks, nodes, values = forest.forks[root:], forest.nodes[root:], forest.values[root:]
    buds, frontier = work.buds, work.frontier
    _set_bud(buds[0], 0, _line_up(order, work.rows, work.lines), 0, 0, key)
    examined, count, waiting = 0, 1, 0
    while not stop[0]:
        while examined < count:
            bud, node = buds[at(examined)], nodes[at(examined)]
            keys = work.lines[at(bud["line"]), bud["start"] : bud["end"]]
            weight, mean, mixed = _summarise(keys, work, rules.classes, values[at(examined)])
            node["rows"], node["weight"] = len(keys), weight
            _make_leaf(forks[at(examined)], node, root + examined)
            if mixed and len(keys) >= rules.min_split and bud["depth"] < rules.max_depth:
                gain, feature, line, cut, threshold = choose_split(
                    x, ranks, is_category, rules, work, level_scratch, bud, weight, mean
                )
                if rules.classes and rules.criterion == SQUARED_ERROR:
                    gain *= 2.0  # Two classes are scanned as 0 and 1; Gini is twice that variance.
                if gain * (1.0 + TIE) >= rules.min_gain:
                    fork, arranged = (
                        forks[at(examined)],
                        work.lines[line, bud["start"] : bud["end"]],
                    )
                    node["gain"], fork["feature"] = gain, feature
                    if is_category[feature]:
                        fork["threshold"], node["first_level"] = np.nan, free_level
                        free_level += _list_levels(
                            arranged, cut, x[:, feature], bud, node, level_scratch[3],
                            work.lines[SPARE], forest.levels[free_level:],
                        )  # fmt: skip
                    else:
                        _set_threshold(arranged, cut, x[:, feature], threshold, fork, node)
                    _divide_rows(arranged, line, cut, rules, work, bud)
                    frontier[at(waiting)] = examined
                    waiting += 1
                    if rules.max_leaves:
                        _sift_up(frontier[:waiting], nodes)
            examined += 1
        if waiting == 0 or count == 2 * rules.max_leaves - 1:
            break
        if rules.max_leaves:
            _move_best_last(frontier[:waiting], nodes)
        waiting -= 1
        parent = at(frontier[at(waiting)])
        forks[parent]["left"] = root + count
        _sprout(buds[parent], buds[count:])
        count += 2

    for i in range(waiting):
        _make_leaf(forks[frontier[i]], nodes[frontier[i]], root + frontier[i])
    if rules.leaf_cost > 0.0 and not stop[0]:
        _prune(forks[:count], nodes, buds, root, rules.leaf_cost)
    return count, free_level


@step
def _line_up(order: Keys, rows: Records, lines: Keys) -> int:
    """Copy the in-bag rows to each line that is kept in order, and count them."""
    count = 0
    for line in range(len(lines) - SCRATCH_LINES):
        keys, kept, count = order[line], lines[line], 0
        for i in range(len(keys)):
            kept[at(count)] = keys[i]
            count += rows[row_of(keys[i])]["weight"] > 0
    return count


@step
def _set_bud(bud: Any, start: int, end: int, depth: int, line: int, key: Any) -> None:
    bud["start"], bud["end"], bud["depth"], bud["line"], bud["key"] = start, end, depth, line, key
    bud["swapped"] = False


@step
def _sprout(parent: Any, children: Records) -> None:
    start, middle, end, key = parent["start"], parent["middle"], parent["end"], parent["key"]
    depth, line, swapped = parent["depth"] + 1, parent["line"], parent["swapped"]
    _set_bud(children[at(swapped)], start, middle, depth, line, branch(key, np.uint64(0)))
    _set_bud(children[at(not swapped)], middle, end, depth, line, branch(key, np.uint64(1)))


@step
def _make_leaf(fork: Any, node: Any, index: int) -> None:
    fork["threshold"], fork["feature"], fork["left"] = np.inf, 0, index
    node["gain"] = 0.0


@step
def _summarise(keys: Keys, work: Workspace, classes: int, value: Floats) -> tuple[int, float, bool]:
    """Set the node's value; return its weight, its mean target, and whether the target varies."""
    rows, counts = work.rows, work.counts[0]
    for label in range(classes):
        counts[label] = 0
    # Measured from one of the targets, so that equal targets give exactly that value back.
    origin = rows[row_of(keys[0])]["target"]
    weight, total, mixed = 0, 0.0, False
    for i in range(len(keys)):
        row = rows[row_of(keys[i])]
        weight += row["weight"]
        total += row["weight"] * (row["target"] - origin)
        mixed |= row["target"] != origin
        if classes:
            counts[row["label"]] += row["weight"]
    value[0] = mean = origin + total / weight
    for label in range(classes):
        value[label] = counts[label] / weight
    return weight, mean, mixed


@step
def _set_threshold(
    keys: Keys, cut: int, values: Floats, drawn: float, fork: Any, node: Any
) -> None:
    below, above = values[row_of(keys[at(cut - 1)])], values[row_of(keys[at(cut)])]
    if np.isnan(above):
        fork["threshold"] = np.inf
    elif not np.isnan(drawn):
        fork["threshold"] = drawn
    else:
        halfway = below / 2.0 + above / 2.0
        fork["threshold"] = halfway if halfway < above else below
    # Missing values lie at one end. If the node has none, later ones go to the larger child.
    none_on_right = rank_of(keys[at(len(keys) - 1)]) != MISSING_RANK
    some_on_left = rank_of(keys[0]) == MISSING_RANK
    node["missing_left"] = some_on_left | (none_on_right & (2 * cut > len(keys)))


@long_step
def _list_levels(
    keys: Keys, cut: int, values: Floats, bud: Any, node: Any, level_keys: Keys, spare: Keys,
    out: Floats,
) -> int:  # fmt: skip
    """List the levels of the smaller side, which becomes the left: unseen ones go to the larger."""
    bud["swapped"] = 2 * cut > len(keys)
    smaller = keys[cut:] if bud["swapped"] else keys[:cut]
    count, node["missing_left"] = 0, False
    for i in range(len(smaller)):
        if i == 0 or rank_of(smaller[i]) != rank_of(smaller[i - 1]):
            level = values[row_of(smaller[i])]
            if np.isnan(level):
                node["missing_left"] = True
            else:
                level_keys[count] = sort_key(level, 0)
                count += 1
    sort_keys(level_keys[:count], spare)
    node["low_levels"] = 0
    for i in range(count):
        out[i] = rank_of(level_keys[i])
        if out[i] < 64:
            node["low_levels"] |= np.uint64(1) << np.uint64(out[i])
    node["level_count"] = count
    return count


@step
def _divide_rows(keys: Keys, line: int, cut: int, rules: Rules, work: Workspace, bud: Any) -> None:
    """Put each child's rows together: on every line, if the children may split again."""
    start, end, lines = bud["start"], bud["end"], work.lines
    bud["middle"] = start + cut
    kept_lines = len(lines) - SCRATCH_LINES
    may_split = max(cut, len(keys) - cut) >= rules.min_split and bud["depth"] + 1 < rules.max_depth
    if not (rules.keeps_order and may_split) or (kept_lines == 1 and line == 0):
        if line >= 0:
            bud["line"] = line
        else:
            copy(keys, lines[bud["line"], start:end])
        return
    for i in range(len(keys)):
        work.goes_left[row_of(keys[i])] = i < cut
    for other in range(kept_lines):
        if other != line:
            partition(lines[other, start:end], work.goes_left, lines[SPARE])


@long_step
def _sift_up(heap: Any, nodes: Records) -> None:
    child = len(heap) - 1
    while child > 0 and nodes[heap[child]]["gain"] > nodes[heap[(child - 1) >> 1]]["gain"]:
        parent = (child - 1) >> 1
        heap[child], heap[parent], child = heap[parent], heap[child], parent


@long_step
def _move_best_last(heap: Any, nodes: Records) -> None:
    size, parent = len(heap) - 1, 0
    heap[0], heap[size] = heap[size], heap[0]
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        if child + 1 < size and nodes[heap[child + 1]]["gain"] > nodes[heap[child]]["gain"]:
            child += 1
        if nodes[heap[child]]["gain"] <= nodes[heap[parent]]["gain"]:
            return
        heap[child], heap[parent], parent = heap[parent], heap[child], child


@long_step
def _prune(forks: Records, nodes: Records, buds: Records, root: int, leaf_cost: float) -> None:
    """Cost-complexity pruning: drop every branch whose gain does not pay for its extra leaves."""
    for index in range(len(forks) - 1, -1, -1):
        left, profit = forks[index]["left"] - root, 0.0
        if left != index:
            profit = (
                nodes[index]["gain"] - leaf_cost + buds[left]["tally"] + buds[left + 1]["tally"]
            )
        buds[index]["tally"] = max(profit, 0.0)
    for index in range(len(forks)):
        left = forks[index]["left"] - root
        if left != index and buds[index]["tally"] == 0.0:
            buds[left]["tally"] = buds[left + 1]["tally"] = 0.0
            _make_leaf(forks[index], nodes[index], root + index)
