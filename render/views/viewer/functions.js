// Sums by function, wherever it is called. Under recursion a sample counts once.

import { MERGED_FRAME, WIDTH } from './tree.js';

/**
 * @typedef {import('./tree.js').Tree} Tree
 * @typedef {import('./payload.js').Frame} Frame
 * @typedef {import('./payload.js').Settings['functions'][number]} FunctionRow
 */

/**
 * The columns that are measurements: the one, or a diff's two sides.
 * @param {Float64Array[]} columns
 */
function measured(columns) {
    return columns.length > 1 ? columns.slice(WIDTH + 1) : columns;
}

/**
 * Adds each node to the row that `nameOf` gives it, if any, unless one of its callers went to the same row.
 * @param {Tree} tree
 * @param {(node: number) => string|null} nameOf
 */
function sumBy(tree, nameOf) {
    const [selves, totals] = [measured(tree.self), measured(tree.total)];
    /** @type {Map<string, FunctionRow & {countedUpTo: number}>} */
    const rows = new Map();
    for (let node = 1; node < tree.count; node++) {
        const name = nameOf(node);
        if (name === null) continue;
        let row = rows.get(name);
        if (!row)
            rows.set(name, (row = { name, self: selves.map(() => 0), total: selves.map(() => 0), countedUpTo: 0 }));
        for (let i = 0; i < selves.length; i++) {
            row.self[i] += selves[i][node];
            if (node >= row.countedUpTo) row.total[i] += totals[i][node];
        }
        row.countedUpTo = Math.max(row.countedUpTo, tree.end[node]);
    }
    return /** @type {Map<string, FunctionRow>} */ (rows);
}

/**
 * @param {Tree} tree
 * @param {Frame[]} frames
 * @param {FunctionRow[]} exact rows that render made from the whole profile, which the tree's give way to
 */
export function sumFunctions(tree, frames, exact) {
    const rows = sumBy(tree, (node) =>
        exact.length && tree.frame[node] === MERGED_FRAME ? null : frames[tree.frame[node]].name,
    );
    for (const row of exact) rows.set(row.name, row);
    return rows;
}

/**
 * @param {Tree} tree
 * @param {Frame[]} frames
 * @param {string} name
 */
export function sumNeighbours(tree, frames, name) {
    /** @param {number} node */
    const nameAt = (node) => frames[tree.frame[node]].name;
    const chosen = frames.map((frame, i) => i > 0 && frame.name === name);
    const callers = sumBy(tree, (node) =>
        chosen[tree.frame[node]] && tree.parent[node] ? nameAt(tree.parent[node]) : null,
    );
    const callees = sumBy(tree, (node) => (chosen[tree.frame[tree.parent[node]]] ? nameAt(node) : null));
    return { callers: [...callers.values()], callees: [...callees.values()] };
}
