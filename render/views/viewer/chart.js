// One thread's flame chart, by the rules of chart_unroll in render/views/picture/kept_frames.c.

import { eachStepIn, startOfStep } from './timeline.js';
import { isWithin, makeTree } from './tree.js';

/**
 * @param {import('./tree.js').Tree} tree the whole profile's
 * @param {import('./timeline.js').Timeline} timeline
 * @param {import('./choice.js').Choice} choice
 * @returns {import('./tree.js').Tree}
 */
export function chartLane(tree, timeline, { lanes: [{ steps }], activity, range }) {
    const [from, to] = range ?? timeline.extent;
    const [sources, parents, selves, gaps] = [[0], [0], [0], [0]];
    // By node of the chart: where its last callee ended, or else where it began.
    const filled = [0];
    let [open, now] = [0, 0];
    const close = () => (filled[(open = parents[open])] = now);
    eachStepIn(steps, [from, to], activity, (i, weight) => {
        if (!weight) return;
        const start = timeline.weighsTime ? startOfStep(timeline, steps, i) - from : 0;
        const isLate = start > now + weight / 2;
        while (open && (isLate || !isWithin(tree, sources[open], steps.node[i]))) close();
        if (isLate) now = start;
        const entered = [];
        for (let node = steps.node[i]; node !== sources[open]; node = tree.parent[node]) entered.push(node);
        for (const node of entered.reverse()) {
            gaps.push(now - filled[open]);
            parents.push(open);
            selves.push(0);
            filled.push(now);
            open = sources.push(node) - 1;
        }
        selves[open] += weight / timeline.scale;
        now += weight / timeline.scale;
    });
    const frames = Int32Array.from(sources, (node) => tree.frame[node]);
    const chart = makeTree(frames, Int32Array.from(parents), [Float64Array.from(selves)]);
    const period = timeline.weighsTime ? { start: from, length: Math.max(to - from, now) } : null;
    return { ...chart, reversed: tree.reversed, gap: Float64Array.from(gaps), period };
}
