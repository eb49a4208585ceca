// Sums by function, wherever it is called. Under recursion a sample counts once.

import { MERGED_FRAME, WIDTH, hasMerged } from './tree.js';

/**
 * @typedef {import('./tree.js').Tree} Tree
 * @typedef {import('./payload.js').Frame} Frame
 *
 * An amount; in a diff: before, after, and where they are known, the two ends of the change and its shade.
 * @typedef {number[]} Sums
 *
 * @typedef {object} FunctionRow
 * @property {string} name
 * @property {Sums} self
 * @property {Sums} total
 * @property {boolean} [atLeast] more may lie in merged frames
 */

/**
 * The columns that are measurements: the one, or a diff's two sides.
 * @param {Float64Array[]} columns
 */
function measured(columns) {
    return columns.length > 1 ? columns.slice(WIDTH + 1) : columns;
}

/**
 * Adds each node to the function of the frame that `frameOf` gives it, if any, unless one of its callers went there.
 * @param {Tree} tree
 * @param {Frame[]} frames
 * @param {(node: number) => number} frameOf
 * @returns {FunctionRow[]}
 */
function sumBy(tree, frames, frameOf) {
    const totals = measured(tree.total);
    const selves = tree.reversed ? totals : measured(tree.self);
    const atLeast = hasMerged(tree);
    /** @type {FunctionRow[]} */
    const rows = [];
    const places = new Int32Array(frames.length);
    const countedUpTo = new Int32Array(frames.length);
    for (let node = 1; node < tree.count; node = tree.total[WIDTH][node] ? node + 1 : tree.end[node]) {
        const frame = tree.total[WIDTH][node] ? frameOf(node) : 0;
        if (frame <= MERGED_FRAME) continue;
        const { name, owner } = frames[frame];
        places[owner] ||= rows.push({ name, self: totals.map(() => 0), total: totals.map(() => 0), atLeast });
        const row = rows[places[owner] - 1];
        for (let i = 0; i < totals.length; i++) {
            if (!tree.reversed || tree.depth[node] === 1) row.self[i] += selves[i][node];
            if (node >= countedUpTo[owner]) row.total[i] += totals[i][node];
        }
        countedUpTo[owner] = Math.max(countedUpTo[owner], tree.end[node]);
    }
    return rows;
}

/**
 * @param {Tree} tree
 * @param {Frame[]} frames
 * @returns {Map<string, FunctionRow>} by name
 */
export function sumFunctions(tree, frames) {
    const rows = [...sumBy(tree, frames, (node) => tree.frame[node]), ...tree.known];
    return new Map(rows.map((row) => [row.name, row]));
}

/**
 * @param {Tree} tree
 * @param {Frame[]} frames
 * @param {string} name
 */
export function sumNeighbours(tree, frames, name) {
    const { frame, parent } = tree;
    const chosen = frames.map((each, i) => i > MERGED_FRAME && each.name === name);
    return {
        callers: sumBy(tree, frames, (node) => (chosen[frame[node]] ? frame[parent[node]] : 0)),
        callees: sumBy(tree, frames, (node) => (chosen[frame[parent[node]]] && !chosen[frame[node]] ? frame[node] : 0)),
    };
}
