// Painting a timeline: the strips of threads, the heat map, and live memory.

import { cssColour } from './dom.js';
import { MATCH_COLOUR } from './painter.js';
import { ACTIVITIES, READY, RUNNING, WAITING, mergeSteps, startOfStep } from './timeline.js';

/**
 * @typedef {import('./timeline.js').Range} Range
 * @typedef {import('./timeline.js').Lane} Lane
 * @typedef {import('./timeline.js').Timeline} Timeline
 */

// After the activities: the weight that a search matches.
export const LIT = ACTIVITIES.length;
export const SECOND = 1e9;
export const HEAT_ROWS = 50;

/**
 * By node: whether a search matches its stack.
 * @param {import('./tree.js').Tree} tree
 * @param {boolean[]|null} matches by frame
 */
export function litNodes({ count, frame, parent }, matches) {
    if (!matches) return null;
    const lit = new Uint8Array(count);
    for (let node = 1; node < count; node++) lit[node] = lit[parent[node]] | Number(matches[frame[node]]);
    return lit;
}

/**
 * The weight in each of some equal parts of a range, by activity and then LIT.
 * @param {Timeline} timeline
 * @param {Lane[]} lanes
 * @param {Range} range
 * @param {number} bins
 * @param {Uint8Array|null} lit
 */
export function spreadSteps(timeline, lanes, [from, to], bins, lit) {
    const layers = Array.from({ length: LIT + 1 }, () => new Float64Array(bins));
    const scale = bins / (to - from);
    for (const { steps } of lanes) {
        const { time, length, weight, node, activity } = steps;
        for (let i = 0; i < time.length; i++) {
            const left = (startOfStep(timeline, steps, i) - from) * scale;
            const right = (time[i] + length[i] - from) * scale;
            const layer = layers[activity[i]];
            for (let bin = Math.max(Math.floor(left), 0); bin <= right && bin < bins; bin++) {
                const part = right > left ? (Math.min(right, bin + 1) - Math.max(left, bin)) / (right - left) : 1;
                layer[bin] += weight[i] * part;
                if (lit?.[node[i]]) layers[LIT][bin] += weight[i] * part;
            }
        }
    }
    return layers;
}

/** @param {Float64Array} values */
export function highest(values) {
    return values.reduce((most, value) => Math.max(most, value), 0);
}

/**
 * Empties a canvas, whose units are then pixels from the bottom left.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function clearCanvas(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.setTransform(devicePixelRatio, 0, 0, -devicePixelRatio, 0, canvas.height);
    return context;
}

/**
 * One bar a pixel. Equal neighbours are drawn as one.
 * @param {CanvasRenderingContext2D} context
 * @param {Float64Array} heights
 * @param {number} colour
 */
function drawBars(context, heights, colour) {
    context.fillStyle = cssColour(colour);
    for (let first = 0, last = 1; first < heights.length; last++) {
        if (heights[last] === heights[first]) continue;
        if (heights[first] > 0) context.fillRect(first, 0, last - first, heights[first]);
        first = last;
    }
}

/**
 * Stacks the layers, the first at the bottom. With `lit`, they fade behind it.
 * @param {HTMLCanvasElement} canvas
 * @param {{height: number, full: number, layers: [Float64Array, number][], lit: Float64Array|null}} strip
 */
export function paintStrip(canvas, { height, full, layers, lit }) {
    const context = clearCanvas(canvas, layers[0][0].length, height);
    let sums = new Float64Array(layers[0][0].length);
    const tops = layers.map(([values]) => (sums = sums.map((sum, x) => sum + values[x])));
    for (let i = layers.length - 1; i >= 0; i--) {
        const heights = tops[i].map((sum) => Math.min(Math.ceil((sum * height) / full - 0.01), height));
        drawBars(context, heights, layers[i][1]);
    }
    if (!lit) return;
    context.globalCompositeOperation = 'destination-out';
    context.fillStyle = '#000a';
    context.fillRect(0, 0, sums.length, height);
    context.globalCompositeOperation = 'source-over';
    const heights = lit.map((sum) => (sum > 0 ? Math.max(Math.ceil((sum * height) / full - 0.01), 2) : 0));
    drawBars(context, heights, MATCH_COLOUR);
}

/**
 * @param {Float64Array[]} spread
 * @param {number[]} colours by activity
 * @returns {[Float64Array, number][]}
 */
export function layersOf(spread, colours) {
    return [RUNNING, READY, WAITING].map((activity) => [spread[activity], colours[activity]]);
}

/**
 * A column for each second, from the bottom up. Cells outside all the `ranges` fade.
 * @param {HTMLCanvasElement} canvas
 * @param {Float64Array} cells
 * @param {{start: number, ranges: Range[], colours: number[]}} look the colours run from nothing to the most
 */
export function paintHeatMap(canvas, cells, { start, ranges, colours }) {
    const image = new ImageData(cells.length / HEAT_ROWS, HEAT_ROWS);
    const most = highest(cells) || 1;
    cells.forEach((value, cell) => {
        const time = start + ((cell + 0.5) * SECOND) / HEAT_ROWS;
        const at = 4 * ((HEAT_ROWS - 1 - (cell % HEAT_ROWS)) * image.width + Math.floor(cell / HEAT_ROWS));
        const place = (value > 0 ? 0.06 + (0.9399 * value) / most : 0) * (colours.length - 1);
        const [low, high] = [colours[Math.floor(place)], colours[Math.floor(place) + 1]];
        for (let channel = 0, shift = 16; shift >= 0; channel++, shift -= 8)
            image.data[at + channel] =
                ((low >> shift) & 255) * (1 - (place % 1)) + ((high >> shift) & 255) * (place % 1);
        image.data[at + 3] = !ranges.length || ranges.some(([from, to]) => time >= from && time < to) ? 255 : 70;
    });
    Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext('2d')?.putImageData(image, 0, 0);
}

export class LiveMemory {
    /** @param {Timeline} timeline */
    constructor({ lanes }) {
        this.steps = mergeSteps(lanes.map(({ steps }) => steps));
    }

    /**
     * The most in each of some equal parts of a range, and when that was.
     * @param {Range} range
     * @param {number} bins
     * @param {Uint8Array|null} lit to count only these nodes
     */
    peaks([from, to], bins, lit) {
        const { time, liveChange, node } = this.steps;
        const [amounts, moments] = [new Float64Array(bins), new Float64Array(bins)];
        for (let bin = -1, i = 0, live = 0; bin < bins; bin++) {
            const [start, end] = [bin, bin + 1].map((edge) => Math.ceil(from + ((to - from) * edge) / bins));
            let [most, moment] = [time[i] === start ? 0 : live, start];
            for (; i < time.length && time[i] < end; i++) {
                if (!lit || lit[node[i]]) live += liveChange[i];
                if (time[i + 1] !== time[i] && live > most) [most, moment] = [live, time[i]];
            }
            if (bin >= 0) [amounts[bin], moments[bin]] = [most, moment];
        }
        return { amounts, moments };
    }
}
