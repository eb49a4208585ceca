// Other trees from the one in the file: one thread's, a chart's sums, and the reversed one.

import { AFTER, BEFORE, MERGED_FRAME, ROOT_FRAME, WIDTH, calleesOf, hasMerged, makeTree } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */

// A reversed tree can be far larger than its source. Past this many nodes, light stacks lose their outer callers.
const REVERSED_NODES = 1000000;

/**
 * The stacks whose first frame is `frame`.
 * @param {Tree} tree
 * @param {number} frame
 */
export function onlyUnder(tree, frame) {
    const kept = [0];
    const places = new Int32Array(tree.count);
    for (const first of calleesOf(tree, 0).filter((node) => tree.frame[node] === frame)) {
        for (let node = first; node < tree.end[first]; node++) places[node] = kept.push(node) - 1;
    }
    /** @param {ArrayLike<number>} column */
    const pick = (column) => kept.map((node) => (node ? column[node] : 0));
    const part = makeTree(
        Int32Array.from(pick(tree.frame)),
        Int32Array.from(pick(tree.parent), (parent) => places[parent]),
        tree.self.map((column) => Float64Array.from(pick(column))),
    );
    // In a diff there is one such first frame, and the root now changes as it does.
    /** @param {ArrayLike<number>} column */
    const pickVerdicts = (column) => kept.map((node) => column[node || kept[1]]);
    part.gap = tree.gap && Float64Array.from(pick(tree.gap));
    part.shade = tree.shade && Int8Array.from(pickVerdicts(tree.shade));
    part.interval = tree.interval && tree.interval.map((end) => Float32Array.from(pickVerdicts(end)));
    return part;
}

/**
 * A flame chart's stacks, each of them once.
 * @param {Tree} chart
 */
export function mergeRepeats(chart) {
    /** @type {number[][]} */
    const [frames, parents, selves] = [[], [], []];
    const pile = [{ parent: 0, repeats: [0] }];
    for (let group; (group = pile.pop());) {
        const parent = frames.push(chart.frame[group.repeats[0]]) - 1;
        parents.push(group.parent);
        selves.push(group.repeats.reduce((sum, node) => sum + chart.self[WIDTH][node], 0));
        const callees = group.repeats.flatMap((node) => calleesOf(chart, node));
        for (const [, repeats] of splitByFrame(callees, (node) => chart.frame[node])) pile.push({ parent, repeats });
    }
    const merged = makeTree(Int32Array.from(frames), Int32Array.from(parents), [Float64Array.from(selves)]);
    return { ...merged, partial: hasMerged(chart) };
}

/**
 * Splits stacks by the frame that each has reached, in the order in which they are to be taken off a pile.
 * @param {number[]} leaves
 * @param {(leaf: number) => number} frameOf
 * @returns {[frame: number, leaves: number[]][]}
 */
function splitByFrame(leaves, frameOf) {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const leaf of leaves) {
        const frame = frameOf(leaf);
        const group = groups.get(frame);
        if (group) group.push(leaf);
        else groups.set(frame, [leaf]);
    }
    /** @param {number} frame */
    const rank = (frame) => (frame === MERGED_FRAME ? Infinity : frame);
    return [...groups].sort(([a], [b]) => rank(b) - rank(a));
}

/**
 * The same stacks, merged from their leaves.
 * @param {Tree} tree
 */
export function reverseTree(tree) {
    const weights = tree.self[WIDTH];
    const reached = Int32Array.from(weights, (_, node) => node);
    const all = [...reached].filter((node) => weights[node] > 0);
    const crowded = all.reduce((sum, node) => sum + tree.depth[node], 0) > REVERSED_NODES;
    const rowsPerWeight = crowded ? REVERSED_NODES / tree.total[WIDTH][0] : Infinity;
    /** @type {number[][]} */
    const [frames, parents, ...selves] = Array.from({ length: 2 + tree.self.length }, () => []);
    const pile = [{ frame: ROOT_FRAME, parent: 0, depth: 0, leaves: all, last: false }];
    for (let group; (group = pile.pop());) {
        const node = frames.push(group.frame) - 1;
        parents.push(group.parent);
        selves.forEach((column) => column.push(0));
        const going = [];
        let weight = 0;
        for (const leaf of group.leaves) {
            if (node) reached[leaf] = tree.parent[reached[leaf]];
            if (reached[leaf] && !group.last) {
                going.push(leaf);
                weight += weights[leaf];
            } else {
                selves.forEach((column, i) => (column[node] += tree.self[i][leaf]));
            }
        }
        if (!going.length) continue;
        const place = { parent: node, depth: group.depth + 1 };
        if (group.depth > weight * rowsPerWeight) {
            pile.push({ ...place, frame: MERGED_FRAME, leaves: going, last: true });
        } else if (going.length === 1) {
            pile.push({ ...place, frame: tree.frame[reached[going[0]]], leaves: going, last: false });
        } else {
            for (const [frame, leaves] of splitByFrame(going, (leaf) => tree.frame[reached[leaf]]))
                pile.push({ ...place, frame, leaves, last: false });
        }
    }
    const columns = selves.map((column) => Float64Array.from(column));
    const reversed = makeTree(Int32Array.from(frames), Int32Array.from(parents), columns);
    return { ...reversed, reversed: true, partial: hasMerged(tree) };
}

/**
 * Colours a reversed diff. Only its first row has been tested against noise, so a caller takes that function's shade
 * where it changed the same way, and is otherwise grey.
 * @param {Tree} tree
 * @param {(frame: number) => number} shadeOfSelf
 */
export function shadeReversed(tree, shadeOfSelf) {
    const shade = (tree.shade = new Int8Array(tree.count));
    for (let node = 1; node < tree.count; node++) {
        const inherited = tree.depth[node] === 1 ? shadeOfSelf(tree.frame[node]) : shade[tree.parent[node]];
        shade[node] = (tree.total[AFTER][node] - tree.total[BEFORE][node]) * inherited > 0 ? inherited : 0;
    }
}
