"""The one tree grower: CART (Breiman, Friedman, Olshen and Stone, 1984) on weighted rows."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import NO_SPLIT
from engine.kernels.ordering import MISSING_RANK, partition, rank_of, row_of, sort_key, sort_keys
from engine.kernels.records import (
    SQUARED_ERROR,
    TIE,
    Keys,
    NodeArrays,
    Records,
    Rules,
    Training,
    Workspace,
    at,
    copy,
)
from engine.kernels.sampling import branch
from engine.kernels.splitting import SCRATCH_LINES, SPARE, Candidate, choose_split

Free = tuple[int, int]
"""The first unused node, and the first unused level, of some `NodeArrays`."""


@step
def grow_tree(
    data: Training, rules: Rules, key: Any, work: Workspace, forest: NodeArrays, free: Free
) -> Free:
    """Grow a tree on the weighted `work.rows`, in the free part of `forest`.

    A node's split is chosen as soon as the node exists, and waits on the frontier to be made:
    last in first out, or best first when the number of leaves is limited.
    """
    root, free_level = free
    splits, nodes, values = forest.splits[root:], forest.nodes[root:], forest.values[root:]
    segments, frontier = work.segments, work.frontier
    _set_segment(segments[0], 0, _line_up(data.order, work), 0, 0, key)
    examined, count, waiting, gaps = 0, 1, 0, 0
    while not work.stop[0]:
        for index in range(examined, count):
            segment, split, node = segments[at(index)], splits[at(index)], nodes[at(index)]
            make_leaf(split, node, root + index)
            best = _examine(data, rules, work, segment, node, values[at(index)])
            if best.gain * (1.0 + TIE) >= rules.min_gain:
                keys = work.lines[best.line, segment["start"] : segment["end"]]
                node["gain"], split["feature"] = best.gain, best.feature
                if data.is_category[at(best.feature)]:
                    # The smaller side becomes the left, so that unseen levels go to the larger.
                    split["threshold"], segment["swapped"] = np.nan, 2 * best.cut > len(keys)
                    left = keys[best.cut :] if segment["swapped"] else keys[: best.cut]
                    node["first_level"], levels = free_level, forest.levels[free_level:]
                    free_level += _list_levels(
                        left,
                        data.x[:, best.feature],
                        node,
                        work.categories.keys,
                        work.lines[SPARE],
                        levels,
                    )
                else:
                    work.gaps[at(gaps)]["node"] = index
                    gaps += _record_cut(keys, best, split, node, work.gaps[at(gaps)])
                _divide_rows(best, rules, work, segment)
                frontier[at(waiting)] = index
                waiting += 1
                if rules.max_leaves:
                    _sift_up(frontier[:waiting], nodes)
        if waiting == 0 or count == 2 * rules.max_leaves - 1:
            break
        if rules.max_leaves:
            _move_best_last(frontier[:waiting], nodes)
        waiting -= 1
        parent = at(frontier[at(waiting)])
        splits[parent]["left"] = root + count
        _add_children(segments[parent], segments[count:])
        examined, count = count, count + 2

    _set_thresholds(work.gaps[:gaps], data.x, splits)
    for i in range(waiting):
        make_leaf(splits[frontier[i]], nodes[frontier[i]], root + frontier[i])
    if rules.leaf_cost > 0.0 and not work.stop[0]:
        _prune(splits[:count], nodes, segments, root, rules.leaf_cost)
    return root + count, free_level


@step
def _examine(
    data: Training, rules: Rules, work: Workspace, segment: Any, node: Any, value: Floats
) -> Candidate:
    """Set a new node's size and value, and find its best split if the rules allow one."""
    keys = work.lines[at(segment["line"]), segment["start"] : segment["end"]]
    weight, mean, mixed = _summarise(keys, work, rules.classes, value)
    node["rows"], node["weight"] = len(keys), weight
    if not mixed or len(keys) < rules.min_split or segment["depth"] >= rules.max_depth:
        return Candidate(NO_SPLIT, 0, 0, 0, np.nan)
    gain, feature, line, cut, threshold = choose_split(data, rules, work, segment, weight, mean)
    if rules.classes and rules.criterion == SQUARED_ERROR:
        gain *= 2.0  # Two classes are scanned as 0 and 1; Gini is twice that variance.
    return Candidate(gain, feature, line, cut, threshold)


@step
def _line_up(order: Keys, work: Workspace) -> int:
    """Copy the in-bag rows to each line that is kept in order, and count them."""
    # A byte for each row stays in the cache, where the rows themselves may not.
    count, lines, is_in_bag = 0, work.lines, work.goes_left
    for row in range(len(is_in_bag)):
        is_in_bag[row] = work.rows[row]["weight"] > 0
    for line in range(len(lines) - SCRATCH_LINES):
        keys, kept, count = order[line], lines[line], 0
        for i in range(len(keys)):
            kept[at(count)] = keys[i]
            count += is_in_bag[row_of(keys[i])]
    return count


@step
def _set_segment(segment: Any, start: int, end: int, depth: int, line: int, key: Any) -> None:
    segment["start"], segment["end"], segment["line"] = start, end, line
    segment["depth"], segment["key"], segment["swapped"] = depth, key, False


@step
def _add_children(parent: Any, children: Records) -> None:
    start, middle, end, key = parent["start"], parent["middle"], parent["end"], parent["key"]
    depth, line, swapped = parent["depth"] + 1, parent["line"], parent["swapped"]
    _set_segment(children[at(swapped)], start, middle, depth, line, branch(key, np.uint64(0)))
    _set_segment(children[at(not swapped)], middle, end, depth, line, branch(key, np.uint64(1)))


@step
def make_leaf(split: Any, node: Any, index: int) -> None:
    split["threshold"], split["feature"], split["left"] = np.inf, 0, index
    node["gain"] = 0.0


@step
def _summarise(
    keys: Keys, work: Workspace, classes: int, value: Floats
) -> tuple[float, float, bool]:
    """Set the node's value; return its weight, its mean target, and whether the target varies."""
    rows, by_class = work.rows, work.by_class[0]
    if len(keys) == 1 and not classes:  # Half of a full tree's nodes.
        only = rows[row_of(keys[0])]
        value[0] = only["target"]
        return float(only["weight"]), value[0], False
    for label in range(classes):
        by_class[label] = 0.0
    # Measured from one of the targets, so that equal targets give exactly that value back.
    origin = rows[row_of(keys[0])]["target"]
    weight, total, mixed = 0.0, 0.0, False
    tallies = classes > 0 and classes != 2  # The weights of two follow from the sum of the labels.
    for i in range(len(keys)):
        row = rows[row_of(keys[i])]
        weight += row["weight"]
        total += row["weight"] * (row["target"] - origin)
        mixed |= row["target"] != origin
        if tallies:
            by_class[row["label"]] += row["weight"]
    if classes == 2:
        by_class[1] = origin * weight + total
        by_class[0] = weight - by_class[1]
    value[0] = mean = origin + total / weight
    for label in range(classes):
        value[label] = by_class[label] / weight
    return weight, mean, mixed


@step
def _record_cut(keys: Keys, best: Candidate, split: Any, node: Any, gap: Any) -> bool:
    """Write a number's split into the tree. Returns whether its threshold awaits the `gap`."""
    cut = best.cut
    gap["below"], gap["above"] = row_of(keys[at(cut - 1)]), row_of(keys[at(cut)])
    split["threshold"] = np.inf if rank_of(keys[at(cut)]) == MISSING_RANK else best.threshold
    # Missing values lie at one end. If the node has none, later ones go to the larger child.
    none_on_right = rank_of(keys[at(len(keys) - 1)]) != MISSING_RANK
    some_on_left = rank_of(keys[0]) == MISSING_RANK
    node["missing_left"] = some_on_left | (none_on_right & (2 * cut > len(keys)))
    return np.isnan(split["threshold"])


@step
def _set_thresholds(gaps: Records, x: Floats, splits: Records) -> None:
    """Halfway across each gap. On large data each value is a cache miss, and here they overlap."""
    for i in range(len(gaps)):
        split = splits[gaps[i]["node"]]
        below, above = x[gaps[i]["below"], split["feature"]], x[gaps[i]["above"], split["feature"]]
        halfway = below / 2.0 + above / 2.0
        split["threshold"] = halfway if halfway < above else below


@long_step
def _list_levels(
    left: Keys, values: Floats, node: Any, level_keys: Keys, spare: Keys, out: Floats
) -> int:
    """List the levels of the rows that go `left` in `out`, ascending, and count them."""
    count, node["missing_left"] = 0, False
    for i in range(len(left)):
        if i == 0 or rank_of(left[i]) != rank_of(left[i - 1]):
            level = values[row_of(left[i])]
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
def _divide_rows(best: Candidate, rules: Rules, work: Workspace, segment: Any) -> None:
    """Put each child's rows together: on every line, if the children may split again."""
    start, end, lines, line, cut = segment["start"], segment["end"], work.lines, best.line, best.cut
    keys, kept_lines = lines[line, start:end], len(lines) - SCRATCH_LINES
    segment["middle"], depth = start + cut, segment["depth"] + 1
    may_split = max(cut, len(keys) - cut) >= rules.min_split and depth < rules.max_depth
    if not (rules.keeps_order and may_split) or (kept_lines == 1 and line == 0):
        if line >= 0:
            segment["line"] = line
        else:
            copy(keys, lines[segment["line"], start:end])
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
def _prune(splits: Records, nodes: Records, segments: Records, root: int, leaf_cost: float) -> None:
    """Cost-complexity pruning: keep the subtree with the least impurity + leaf_cost × leaves."""
    # A branch's profit, kept in "scratch", is its gain less the cost of its extra leaves.
    for index in range(len(splits) - 1, -1, -1):
        left, profit = splits[index]["left"] - root, 0.0
        if left != index:
            profit = nodes[index]["gain"] - leaf_cost + segments[left]["scratch"]
            profit += segments[left + 1]["scratch"]
        segments[index]["scratch"] = max(profit, 0.0)
    for index in range(len(splits)):
        left = splits[index]["left"] - root
        if left != index and segments[index]["scratch"] == 0.0:
            segments[left]["scratch"] = segments[left + 1]["scratch"] = 0.0
            make_leaf(splits[index], nodes[index], root + index)
