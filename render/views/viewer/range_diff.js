// Two ranges of a timeline as a diff, as `render --diff` would judge them.

import { sumFunctions } from './functions.js';
import { FRAME_RISK, FUNCTION_RISK, Noise } from './noise.js';
import { AFTER, BEFORE, MERGED_FRAME, weighTree } from './tree.js';

/**
 * @typedef {import('./tree.js').Tree} Tree
 * @typedef {{self: Float64Array, samples: number}} Side
 */

/**
 * A total that has one part is the same comparison as that part.
 * @param {Tree} diff
 * @param {Noise} noise
 */
function judgeNodes(diff, noise) {
    const { count, parent, self, total } = diff;
    const family = { risk: FRAME_RISK, amount: 0, count: 0 };
    const parts = new Int32Array(count);
    for (let node = count - 1; node > 0; node--) {
        const [own, all] = [self[BEFORE][node] + self[AFTER][node], total[BEFORE][node] + total[AFTER][node]];
        noise.enrol(family, own);
        if (parts[node] + Number(own > 0) > 1) noise.enrol(family, all);
        parts[parent[node]] += Number(all > 0);
    }
    const shade = (diff.shade = new Int8Array(count));
    const [low, high] = (diff.interval = [new Float32Array(count), new Float32Array(count)]);
    for (let node = 0; node < count; node++) {
        if (diff.frame[node] !== MERGED_FRAME && (total[BEFORE][node] || total[AFTER][node]))
            [low[node], high[node], shade[node]] = noise.judge(family, total[BEFORE][node], total[AFTER][node]);
    }
}

/**
 * @param {import('./functions.js').FunctionRow[]} rows
 * @param {Noise} noise
 */
function judgeFunctions(rows, noise) {
    const family = { risk: FUNCTION_RISK, amount: 0, count: 0 };
    for (const { self, total } of rows) {
        noise.enrol(family, self[0] + self[1]);
        if (total[0] + total[1] > (self[0] + self[1]) * (1 + 1e-9)) noise.enrol(family, total[0] + total[1]);
    }
    for (const { self, total } of rows.filter(({ atLeast }) => !atLeast))
        for (const sums of [self, total]) sums.push(...noise.judge(family, sums[0], sums[1]));
    return rows;
}

/**
 * @param {Tree} shape
 * @param {import('./payload.js').Frame[]} frames
 * @param {Side} before
 * @param {Side} after
 * @param {boolean} scales whether to scale the first side to the second's total, as --normalize does
 */
export function compareRanges(shape, frames, before, after, scales) {
    const [first, second] = [before, after].map(({ self }) => self.reduce((sum, amount) => sum + amount, 0));
    const factor = scales && first && second ? second / first : 1;
    const scaled = before.self.map((amount) => amount * factor);
    const diff = weighTree(shape, [
        scaled.map((amount, node) => Math.max(amount, after.self[node])),
        scaled,
        after.self,
    ]);
    const totals = [first * factor, second];
    const grains = [before, after].map(({ samples }, side) => (samples ? totals[side] / samples : 0));
    const rows = [...sumFunctions(diff, frames).values()];
    const noise = new Noise(
        totals,
        grains.map((grain, side) => grain || grains[1 - side] || 1),
        rows.map(({ self }) => self),
        scales,
    );
    judgeNodes(diff, noise);
    diff.known = judgeFunctions(rows, noise);
    return diff;
}
