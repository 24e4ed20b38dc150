"""The one tree grower: CART (Breiman, Friedman, Olshen and Stone, 1984) on weighted rows."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import NO_SPLIT
from engine.kernels.cutting import needs_order
from engine.kernels.instructions import run_of
from engine.kernels.ordering import (
    MISSING_RANK,
    partition,
    rank_of,
    row_of,
    select,
    sort_key,
    sort_keys,
)
from engine.kernels.records import (
    LOW_LEVELS,
    NAN_BITS,
    SCRATCH_LINES,
    SPARE,
    SQUARED_ERROR,
    TIE,
    UNCACHED_ROWS,
    Candidate,
    Keys,
    NodeArrays,
    Records,
    Rules,
    Training,
    Workspace,
    at,
    copy,
)
from engine.kernels.routing import goes_left
from engine.kernels.sampling import branch
from engine.kernels.splitting import choose_split

Free = tuple[int, int]
"""The first unused node, and the first unused level, of some `NodeArrays`."""


@step
def grow_tree(
    data: Training, rules: Rules, key: Any, work: Workspace, forest: NodeArrays, free: Free
) -> Free:
    """Grow a tree on the weighted `work.rows`, in the free part of `forest`.

    Most nodes have one row or two, so those sizes are passed as constants, which undo loops.
    A node's split is chosen as soon as the node exists, and waits on the frontier to be made:
    last in first out, or best first when the number of leaves is limited.
    """
    root, free_level = free
    splits, nodes, values = forest.splits[root:], forest.nodes[root:], forest.values[root:]
    tree = NodeArrays(forest.roots, splits, nodes, values, forest.levels)
    segments, frontier = work.segments, work.frontier
    _set_segment(segments[0], 0, _line_up(data, rules, work), 0, 0, key)
    examined, count, waiting, gaps = 0, 1, 0, 0
    while not work.stop[0]:
        for index in range(examined, count):
            size, was_split = segments[at(index)]["end"] - segments[at(index)]["start"], False
            make_leaf(splits[at(index)], nodes[at(index)], root + index)
            if size == 1:
                _examine(data, rules, work, tree, index, 1)
            elif size == 2:
                was_split, gaps, free_level = _plan(
                    data, rules, work, tree, index, 2, gaps, free_level
                )
            else:
                was_split, gaps, free_level = _plan(
                    data, rules, work, tree, index, size, gaps, free_level
                )
            if was_split:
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
        _add_children(segments[parent], run_of(segments, count, 2))
        if not rules.is_plain and len(work.probes):
            _set_thresholds(work.gaps[:gaps], data.x, splits)
            _follow_probes(work, tree, parent, run_of(segments, count, 2), rules.max_depth)
        examined, count = count, count + 2

    _set_thresholds(work.gaps[:gaps], data.x, splits)
    for i in range(waiting):
        make_leaf(splits[frontier[i]], nodes[frontier[i]], root + frontier[i])
    if rules.leaf_cost > 0.0 and not work.stop[0]:
        _prune(splits[:count], nodes, segments, root, rules.leaf_cost)
    return root + count, free_level


@step
def _plan(
    data: Training,
    rules: Rules,
    work: Workspace,
    tree: NodeArrays,
    index: int,
    size: int,
    gaps: int,
    free_level: int,
) -> tuple[bool, int, int]:
    """Examine a new node, and if it should be split write down how, and divide its rows.

    Returns whether it should, and how many gaps and levels are then in use.
    """
    segment, split, node = work.segments[at(index)], tree.splits[at(index)], tree.nodes[at(index)]
    best = _examine(data, rules, work, tree, index, size)
    if best.gain * (1.0 + TIE) < rules.min_gain:
        return False, gaps, free_level
    keys = run_of(work.lines[best.line], segment["start"], size)
    node["gain"], split["feature"] = best.gain, best.feature
    if not rules.is_plain and data.is_category[at(best.feature)]:
        # The smaller side becomes the left, so that unseen levels go to the larger. A coin settles
        # ties: the levels are in order of target, so a fixed side would bias every prediction.
        coin = np.int64(segment["key"]) & 1
        segment["swapped"] = 2 * best.cut + coin > size
        left = run_of(keys, best.cut * segment["swapped"], min(best.cut, size - best.cut))
        node["first_level"], levels = free_level, tree.levels[free_level:]
        free_level += _list_levels(left, data.ranks[best.feature], split, node, work, levels)
    else:
        work.gaps[at(gaps)]["node"] = index
        gaps += _record_cut(keys, best, rules, split, node, work.gaps[at(gaps)])
    _divide_rows(keys, best, data, rules, work, segment)
    return True, gaps, free_level


@step
def _examine(
    data: Training, rules: Rules, work: Workspace, tree: NodeArrays, index: int, size: int
) -> Candidate:
    """Set a new node's size and value, and find its best split if the rules allow one."""
    segment, node = work.segments[at(index)], tree.nodes[at(index)]
    keys = run_of(work.lines[at(segment["line"])], segment["start"], size)
    weight, mean, mixed = _summarise(keys, work, rules, tree.values[at(index)])
    node["rows"], node["weight"] = size, weight
    if size == 1 or not mixed or size < rules.min_split or segment["depth"] >= rules.max_depth:
        return Candidate(NO_SPLIT, 0, 0, 0, np.nan)
    gain, feature, line, cut, threshold = choose_split(
        data, rules, work, segment, size, weight, mean
    )
    if rules.classes and rules.criterion == SQUARED_ERROR:
        gain *= 2.0  # Two classes are scanned as 0 and 1; Gini is twice that variance.
    return Candidate(gain, feature, line, cut, threshold)


@step
def _line_up(data: Training, rules: Rules, work: Workspace) -> int:
    """Copy the in-bag rows to each line that is kept in order, and count them."""
    # A mark for each row stays in the cache, where the rows themselves may not.
    count, lines, is_in_bag, as_bits = 0, work.lines, work.goes_left, len(data.y) > UNCACHED_ROWS
    for row in range(len(is_in_bag)):
        is_in_bag[row] = work.rows[row]["weight"] > 0
    if as_bits:
        bits = 0
        for row in range(len(is_in_bag)):
            is_in_bag[row >> 3] = bits = (bits if row & 7 else 0) | is_in_bag[row] << (row & 7)
    for line in range(len(lines) - SCRATCH_LINES):
        if _is_kept(line, data, rules):
            count = select(data.order[line], is_in_bag, as_bits, lines[line])
    return count


@step
def _is_kept(line: int, data: Training, rules: Rules) -> bool:
    """The first line also tells which rows a node has."""
    return rules.is_plain or line == 0 or needs_order(line, data, rules)


@step
def _set_segment(segment: Any, start: int, end: int, depth: int, line: int, key: Any) -> None:
    segment["start"], segment["end"], segment["line"] = start, end, line
    segment["depth"], segment["key"] = depth, key
    segment["swapped"] = segment["is_marked"] = False


@step
def _add_children(parent: Any, children: Records) -> None:
    start, middle, end, key = parent["start"], parent["middle"], parent["end"], parent["key"]
    depth, line, swapped = parent["depth"] + 1, parent["line"], parent["swapped"]
    _set_segment(children[at(swapped)], start, middle, depth, line, branch(key, np.uint64(0)))
    _set_segment(children[at(not swapped)], middle, end, depth, line, branch(key, np.uint64(1)))


@long_step
def _follow_probes(
    work: Workspace, tree: NodeArrays, parent: int, children: Records, max_depth: int
) -> None:
    """A child that no probe reaches counts as deep enough, and stays a leaf."""
    split, node = tree.splits[parent], tree.nodes[parent]
    children[0]["probes"] = children[1]["probes"] = 0
    for probe in range(len(work.probes)):
        if parent == 0 or work.segments[parent]["probes"] >> probe & 1:
            value = work.probes[probe, split["feature"]]
            is_left = goes_left(value, split["threshold"], node, tree.levels)
            children[at(not is_left)]["probes"] |= 1 << probe
    for side in range(2):
        if not children[side]["probes"]:
            children[side]["depth"] = max_depth


@step
def make_leaf(split: Any, node: Any, index: int) -> None:
    split["threshold"], split["feature"], split["left"] = np.inf, 0, index
    node["gain"] = 0.0


@step
def _summarise(
    keys: Keys, work: Workspace, rules: Rules, value: Floats
) -> tuple[float, float, bool]:
    """Set the node's value; return its weight, its mean target, and whether the target varies."""
    rows, by_class, classes = work.rows, work.by_class[0], rules.classes
    if len(keys) == 1 and not classes:  # Half of a full tree's nodes.
        only = rows[row_of(keys[0])]
        value[0] = only["target"]
        return float(only["weight"]), value[0], False
    if rules.criterion != SQUARED_ERROR:
        by_class.fill(0.0)
    # Measured from one of the targets, so that equal targets give exactly that value back.
    origin = rows[row_of(keys[0])]["target"]
    weight, total = 0.0, 0.0
    for i in range(len(keys)):
        row = rows[row_of(keys[i])]
        weight += row["weight"]
        total += row["weight"] * (row["target"] - origin)
        if rules.criterion != SQUARED_ERROR:
            by_class[row["label"]] += row["weight"]
    value[0] = mean = origin + total / weight
    if rules.criterion != SQUARED_ERROR:
        for label in range(classes):
            value[label] = by_class[label] / weight
    elif classes:  # One or two, whose weights follow from the sum of the labels.
        second = origin * weight + total
        value[at(classes - 1)] = second / weight
        value[0] = (weight - second) / weight
    return weight, mean, total != 0.0 or _any_differs(keys, rows, origin)


@step
def _any_differs(keys: Keys, rows: Records, target: float) -> bool:
    differs = False
    for i in range(len(keys)):
        differs |= rows[row_of(keys[i])]["target"] != target
    return differs


@step
def _record_cut(keys: Keys, best: Candidate, rules: Rules, split: Any, node: Any, gap: Any) -> bool:
    """Write a number's split into the tree. Returns whether its threshold awaits the `gap`."""
    cut = best.cut
    gap["below"], gap["above"] = row_of(keys[at(cut - 1)]), row_of(keys[at(cut)])
    # If the node has no missing values, later ones go to the larger child.
    split["threshold"], node["missing_left"] = best.threshold, 2 * cut > len(keys)
    if not rules.is_plain:  # Any that it has lie at one end.
        node["missing_left"] &= rank_of(keys[at(len(keys) - 1)]) != MISSING_RANK
        node["missing_left"] |= rank_of(keys[0]) == MISSING_RANK
        split["threshold"] = np.inf if rank_of(keys[at(cut)]) == MISSING_RANK else best.threshold
    return np.isnan(split["threshold"])


@step
def _set_thresholds(gaps: Records, x: Floats, splits: Records) -> None:
    """Halfway across each gap. On large data each value is a cache miss, and here they overlap."""
    for i in range(len(gaps)):
        split = splits[gaps[i]["node"]]
        below, above = x[gaps[i]["below"], split["feature"]], x[gaps[i]["above"], split["feature"]]
        halfway = below / 2.0 + above / 2.0
        split["threshold"] = halfway if halfway < above else below


@step
def _list_levels(
    left: Keys, levels: Records, split: Any, node: Any, work: Workspace, out: Floats
) -> int:
    """List the `levels` of the rows that go `left` in `out`, ascending, and count them."""
    count, level_keys, previous, has_missing = 0, work.categories.keys, -1, False
    for i in range(len(left)):
        level = levels[row_of(left[i])]
        level_keys[at(count)] = sort_key(level, 0)
        count += (level != previous) & (level != MISSING_RANK)
        has_missing |= level == MISSING_RANK
        previous = level
    if count > 1:
        sort_keys(run_of(level_keys, 0, count), work.lines[SPARE])
    bits = NAN_BITS
    for i in range(count):
        out[i] = rank = rank_of(level_keys[i])
        bits |= 1 << min(rank, LOW_LEVELS)  # Every NaN here has that last bit.
    split["threshold"] = np.int64(bits).view(np.float64)
    node["level_count"], node["missing_left"] = count, has_missing
    return count


@step
def _divide_rows(
    keys: Keys, best: Candidate, data: Training, rules: Rules, work: Workspace, segment: Any
) -> None:
    """Put each child's rows together: on every line, if the children may split again."""
    start, lines, line, cut = segment["start"], work.lines, best.line, best.cut
    kept_lines = len(lines) - SCRATCH_LINES
    segment["middle"], depth = start + cut, segment["depth"] + 1
    may_split = (
        len(keys) > 2 and max(cut, len(keys) - cut) >= rules.min_split and depth < rules.max_depth
    )
    if not (rules.keeps_order and may_split) or (kept_lines == 1 and line == 0):
        if line >= 0:
            segment["line"] = line
        else:
            copy(keys, run_of(lines[segment["line"]], start, len(keys)))
        return
    as_bits = UNCACHED_ROWS < len(data.y) < 256 * len(keys)  # All the bits have to be cleared.
    if as_bits:
        _mark_bits(keys[:cut], work.goes_left)
    else:
        for i in range(len(keys)):
            work.goes_left[row_of(keys[i])] = i < cut
    is_in_order = line >= 0
    for count in range(kept_lines - is_in_order):
        other = count + (is_in_order & (count >= line))  # Stepping over it would be a branch.
        if _is_kept(other, data, rules):
            partition(
                run_of(lines[at(other)], start, len(keys)), work.goes_left, as_bits, lines[SPARE]
            )


@long_step
def _mark_bits(keys: Keys, bits: Any) -> None:
    """Set these rows' bits, eight to a byte, and no others."""
    bits[: len(bits) // 8 + 1].fill(0)
    for i in range(len(keys)):
        row = row_of(keys[i])
        bits[row >> 3] |= 1 << (row & 7)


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
