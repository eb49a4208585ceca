// A call tree as columns of numbers. Each node comes before its callees, and node 0 is the root.

export const ROOT_FRAME = 0;
export const MERGED_FRAME = 1;

// The columns of amounts. Only a diff has the last two.
export const WIDTH = 0;
export const BEFORE = 1;
export const AFTER = 2;

/**
 * @typedef {object} Tree
 * @property {number} count
 * @property {Int32Array} frame
 * @property {Int32Array} parent
 * @property {Int32Array} depth
 * @property {Int32Array} end the first node that is not one of its callees
 * @property {Float64Array[]} self by column
 * @property {Float64Array[]} total by column
 * @property {boolean} reversed its stacks run from the leaf to the root
 * @property {Float64Array|null} gap in a flame chart: its caller's own time just before it
 * @property {Int8Array|null} shade in a diff: from -4 (shrank) through 0 (within noise) to 4 (grew)
 * @property {Float32Array[]|null} interval in a diff, where it is known: the two ends of the change
 */

/**
 * @param {Int32Array} frame
 * @param {Int32Array} parent
 * @param {Float64Array[]} self
 * @returns {Tree}
 */
export function makeTree(frame, parent, self) {
    const count = frame.length;
    const depth = new Int32Array(count);
    const end = new Int32Array(count);
    const total = self.map((column) => column.slice());
    for (let node = 1; node < count; node++) depth[node] = depth[parent[node]] + 1;
    for (let node = count - 1; node >= 0; node--) {
        end[node] ||= node + 1;
        end[parent[node]] ||= end[node];
    }
    for (const column of total) for (let node = count - 1; node > 0; node--) column[parent[node]] += column[node];
    return { count, frame, parent, depth, end, self, total, reversed: false, gap: null, shade: null, interval: null };
}

/**
 * @param {Tree} tree
 * @param {number} node
 */
export function calleesOf(tree, node) {
    const callees = [];
    for (let callee = node + 1; callee < tree.end[node]; callee = tree.end[callee]) callees.push(callee);
    return callees;
}

/**
 * Each node's left edge, in the amounts of one column.
 * @param {Tree} tree
 * @param {number} column
 * @param {boolean} heavyFirst
 */
export function leftEdges(tree, column, heavyFirst) {
    const total = tree.total[column];
    const edges = new Float64Array(tree.count);
    /** @param {number} node */
    const rank = (node) => (tree.frame[node] === MERGED_FRAME ? -1 : total[node]);
    for (let node = 0; node < tree.count; node++) {
        if (tree.end[node] === node + 1) continue;
        const callees = calleesOf(tree, node);
        if (heavyFirst) callees.sort((a, b) => rank(b) - rank(a));
        let edge = edges[node];
        for (const callee of callees) {
            edges[callee] = edge + (tree.gap ? tree.gap[callee] : 0);
            edge = edges[callee] + total[callee];
        }
    }
    return edges;
}

/**
 * The part of a node's amount in which its own function was running.
 * @param {Tree} tree
 * @param {number} column
 * @param {number} node
 */
export function selfOf(tree, column, node) {
    if (!tree.reversed) return tree.self[column][node];
    return tree.depth[node] === 1 ? tree.total[column][node] : 0;
}

/**
 * Whether `node` is `ancestor` or is called from it.
 * @param {Tree} tree
 * @param {number} ancestor
 * @param {number} node
 */
export function isWithin(tree, ancestor, node) {
    return node >= ancestor && node < tree.end[ancestor];
}
