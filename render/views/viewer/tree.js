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
 * @property {boolean} partial made from a tree that had merged frames, so that each amount is a lower bound
 * @property {import('./functions.js').FunctionRow[]} known its functions' sums, where the tree alone cannot give them
 * @property {Float64Array|null} gap in a flame chart: its caller's own time just before it
 * @property {{start: number, length: number}|null} period in a chart whose frames stand at their true times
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
    for (let node = 1; node < count; node++) depth[node] = depth[parent[node]] + 1;
    for (let node = count - 1; node >= 0; node--) {
        end[node] ||= node + 1;
        end[parent[node]] ||= end[node];
    }
    return weighTree({ count, frame, parent, depth, end, reversed: false }, self);
}

/**
 * A tree of the same nodes, with other amounts.
 * @param {Pick<Tree, 'count'|'frame'|'parent'|'depth'|'end'|'reversed'>} shape
 * @param {Float64Array[]} self
 * @returns {Tree}
 */
export function weighTree(shape, self) {
    const { count, parent } = shape;
    const total = self.map((column) => column.slice());
    for (const column of total) for (let node = count - 1; node > 0; node--) column[parent[node]] += column[node];
    return { ...shape, self, total, partial: false, known: [], gap: null, period: null, shade: null, interval: null };
}

/**
 * Whether some of its weight lies in frames that the file does not name.
 * @param {Tree} tree
 */
export function hasMerged({ frame, total }) {
    return frame.some((each, node) => each === MERGED_FRAME && total[WIDTH][node] > 0);
}

/**
 * In a diff: whether the node is only on one side, and which.
 * @param {Tree} tree
 * @param {number} node
 */
export function fateOf({ total, frame, partial }, node) {
    if (total.length === 1 || partial || frame[node] <= MERGED_FRAME) return '';
    return total[BEFORE][node] ? (total[AFTER][node] ? '' : 'gone') : 'new';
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
        if (tree.end[node] === node + 1 || !total[node]) continue;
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
 * Whether `node` is `ancestor` or is called from it.
 * @param {Tree} tree
 * @param {number} ancestor
 * @param {number} node
 */
export function isWithin(tree, ancestor, node) {
    return node >= ancestor && node < tree.end[ancestor];
}

/**
 * After less before, where a difference that comes from rounding is none.
 * @param {number} before
 * @param {number} after
 */
export function changeOf(before, after) {
    return Math.abs(after - before) <= 1e-12 * before ? 0 : after - before;
}
