// Telling a change from noise, with one run a side. render/analysis/diff/noise.c explains the method, and
// measurements.c there how the risk is shared. The tests hold the two to the same answers.

import { changeOf } from './tree.js';

const DRIFT = 0.05;
const LARGEST_SHIFT = 3 * DRIFT * Math.SQRT2;
const SHIFT_STEPS = 128;
const TOTAL_PART = 0.2;
export const FUNCTION_RISK = 0.01;
export const FRAME_RISK = 0.05;

/**
 * The things that share a risk.
 * @typedef {{risk: number, amount: number, count: number}} Family
 */

/** @param {number} risk */
function normalBound(risk) {
    const t = Math.sqrt(-2 * Math.log(risk / 2));
    return t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
}

/**
 * Evenly spaced quantiles of the fraction by which functions differ, weighted by their amounts.
 * @param {number[][]} selves
 */
function measureShifts(selves) {
    const values = selves
        .filter(([before, after]) => before + after > 0)
        .map(([before, after]) => [(2 * (after - before)) / (after + before), before + after])
        .sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    const all = values.reduce((sum, [, weight]) => sum + weight, 0);
    const shifts = new Float64Array(SHIFT_STEPS + 1);
    let [step, below] = [0, 0];
    values.forEach(([value, weight], i) => {
        below += weight;
        for (; step <= SHIFT_STEPS && (below >= (all * step) / SHIFT_STEPS || i + 1 === values.length); step++)
            shifts[step] = Math.max(-LARGEST_SHIFT, Math.min(LARGEST_SHIFT, value));
    });
    return shifts;
}

export class Noise {
    /**
     * @param {number[]} totals by side
     * @param {number[]} grains by side: the amount of one sample
     * @param {number[][]} selves by function and side
     * @param {boolean} ofShares both sides were scaled to one total
     */
    constructor(totals, grains, selves, ofShares) {
        this.baseline = totals[0];
        this.both = totals[0] + totals[1];
        this.grains = grains;
        this.ofShares = ofShares;
        this.shifts = measureShifts(ofShares ? [] : selves);
    }

    /** @param {number} size the sum of both sides */
    isEverything(size) {
        return size >= this.both * (1 - 1e-9);
    }

    /**
     * @param {Family} family
     * @param {number} size
     */
    enrol(family, size) {
        if (!size || this.isEverything(size)) return;
        family.amount += size;
        family.count++;
    }

    /**
     * @param {Family} family
     * @param {number} before
     * @param {number} after
     * @returns {[low: number, high: number, shade: number]}
     */
    judge({ risk, amount, count }, before, after) {
        const size = before + after;
        const ownRisk =
            !count || this.isEverything(size)
                ? FUNCTION_RISK * TOTAL_PART
                : (risk * (1 - TOTAL_PART) * (Math.min(1, size / amount) + 1 / count)) / 2;
        const rest = this.both > 0 ? Math.max(0, 1 - size / this.both) : 0;
        const [first, second] = this.grains;
        const sampling = Math.max(before * first + after * second, before * second + after * first);
        const variance = (sampling + DRIFT ** 2 * (before ** 2 + after ** 2)) * (this.ofShares ? rest : 1);
        const margin = normalBound(ownRisk) * Math.sqrt(variance);
        const change = changeOf(before, after);
        const step = Math.round((rest * SHIFT_STEPS) / 2);
        const low = change - margin - before * rest * Math.max(0, this.shifts[step]);
        const high = change + margin - before * rest * Math.min(0, this.shifts[SHIFT_STEPS - step]);
        const depth = [0, 0.01, 0.05, 0.2].filter((share) => Math.abs(change) >= share * this.baseline).length;
        return [low, high, low > 0 ? depth : high < 0 ? -depth : 0];
    }
}
