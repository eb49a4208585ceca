// The samples one by one, in a lane for each thread, and the sums of a part of them. Times are in nanoseconds.

import { printable } from './text.js';

/**
 * @typedef {[from: number, to: number]} Range without its end
 *
 * The steps of one thread in the order of time, as columns.
 * @typedef {object} Steps
 * @property {Float64Array} time
 * @property {Float64Array} length
 * @property {Float64Array} weight before the division by the timeline's scale
 * @property {Float64Array} samples
 * @property {Float64Array} liveChange
 * @property {Int32Array} node
 * @property {Int32Array} activity
 *
 * @typedef {object} Lane
 * @property {number} pid
 * @property {number} tid
 * @property {string} name the last that it had
 * @property {string} key what --thread would pick it by
 * @property {Steps} steps
 * @property {number[]} weights by activity
 *
 * @typedef {object} Timeline
 * @property {Lane[]} lanes by process and thread id
 * @property {Map<number, string>} commands by pid
 * @property {Range} extent
 * @property {number} scale
 * @property {boolean} weighsTime a weight is nanoseconds of one thread's time
 * @property {boolean} hasLiveMemory
 */

export const ACTIVITIES = ['running', 'waiting', 'ready'];
export const [RUNNING, WAITING, READY] = [0, 1, 2];

/**
 * @param {number} count
 * @returns {Steps}
 */
function makeSteps(count) {
    const [time, length, weight, samples, liveChange] = Array.from({ length: 5 }, () => new Float64Array(count));
    return { time, length, weight, samples, liveChange, node: new Int32Array(count), activity: new Int32Array(count) };
}

/**
 * The bits are those of formats/codecs/svg/payload.h. An activity is left as the number of a state.
 * @param {import('./cursor.js').Cursor} cursor
 */
function readSteps(cursor) {
    const count = cursor.number();
    const steps = makeSteps(count);
    let [time, state, length, weight, samples, liveChange] = [0, 0, 0, 0, 0, 0];
    for (let i = 0; i < count; i++) {
        const bits = cursor.number();
        steps.node[i] = cursor.number();
        steps.time[i] = time += length + cursor.signed();
        steps.activity[i] = bits & 1 ? (state = cursor.number()) : state;
        steps.length[i] = bits & 2 ? (length = cursor.number()) : length;
        steps.weight[i] = weight = bits & 4 ? cursor.number() : bits & 32 ? length : weight;
        steps.samples[i] = bits & 8 ? (samples = cursor.number()) : samples;
        if (bits & 16) liveChange = cursor.signed();
        // Memory that is never written costs nothing.
        if (liveChange) steps.liveChange[i] = liveChange;
    }
    return steps;
}

/** @param {import('./cursor.js').Cursor} cursor */
function readCommands(cursor) {
    const commands = new Map();
    for (let left = cursor.number(); left > 0; left--) {
        const [pid, , command] = [cursor.number(), cursor.number(), cursor.text(), cursor.text()];
        for (let times = 4; times > 0; times--) cursor.number();
        commands.set(pid, printable(command));
    }
    return commands;
}

/**
 * @param {Steps[]} parts
 * @returns {Steps}
 */
export function mergeSteps(parts) {
    if (parts.length === 1) return parts[0];
    const count = parts.reduce((sum, { time }) => sum + time.length, 0);
    const [joined, sorted] = [makeSteps(count), makeSteps(count)];
    const columns = /** @type {(keyof Steps)[]} */ (Object.keys(joined));
    for (const column of columns)
        parts.reduce((at, part) => (joined[column].set(part[column], at), at + part.time.length), 0);
    const order = Array.from(joined.time.keys()).sort((a, b) => joined.time[a] - joined.time[b]);
    for (const column of columns) order.forEach((from, i) => (sorted[column][i] = joined[column][from]));
    return sorted;
}

/**
 * @param {import('./cursor.js').Cursor} cursor
 * @param {number} scale
 * @returns {Timeline}
 */
export function readTimeline(cursor, scale) {
    cursor.number();
    const states = Array.from({ length: cursor.number() }, () => cursor.text());
    /** @type {Map<string, Omit<Lane, 'weights'>[]>} a thread has a part for each of its names */
    const threads = new Map();
    for (let left = cursor.number(); left > 0; left--) {
        const [pid, tid, name] = [cursor.number(), cursor.number(), printable(cursor.text())];
        const part = { pid, tid, name, key: String(tid || name || '-'), steps: readSteps(cursor) };
        threads.set(`${pid}/${part.key}`, [...(threads.get(`${pid}/${part.key}`) ?? []), part]);
    }
    const commands = readCommands(cursor);
    const activities = states.map(() => cursor.number());
    /** @type {Range} */
    const extent = [Infinity, 0];
    let hasLiveMemory = false;
    const lanes = [...threads.values()].map((parts) => {
        const steps = mergeSteps(parts.map((part) => part.steps));
        const weights = ACTIVITIES.map(() => 0);
        for (let i = 0; i < steps.time.length; i++) {
            weights[(steps.activity[i] = activities[steps.activity[i]])] += steps.weight[i];
            extent[1] = Math.max(extent[1], steps.time[i] + steps.length[i]);
            hasLiveMemory ||= steps.liveChange[i] !== 0;
        }
        extent[0] = Math.min(extent[0], steps.time[0]);
        const latest = parts.find((part) => part.steps.time.at(-1) === steps.time.at(-1)) ?? parts[0];
        return { ...latest, steps, weights };
    });
    lanes.sort((a, b) => a.pid - b.pid || a.tid - b.tid || (a.name < b.name ? -1 : 1));
    // An axis that begins close to 0 is easier to read from there.
    if (extent[0] < extent[1] / 100) extent[0] = 0;
    extent[1]++;
    return { lanes, commands, extent, scale, weighsTime: false, hasLiveMemory };
}

/** @param {Lane} lane */
export function nameOfLane({ name, tid }) {
    return `${name || 'thread'}${tid ? ` ${tid}` : ''}`;
}

/** @param {Lane[]} lanes */
export function busiestLane(lanes) {
    /** @type {(a: Lane, b: Lane) => number} */
    const lead = (a, b) => a.weights[RUNNING] - b.weights[RUNNING] || a.weights[WAITING] - b.weights[WAITING];
    return lanes.reduce((best, lane) => (lead(lane, best) > 0 ? lane : best));
}

/**
 * Where a step begins to be drawn. A sample of CPU time stands for the time before it.
 * @param {Timeline} timeline
 * @param {Steps} steps
 * @param {number} i
 */
export function startOfStep({ weighsTime }, { time, length, weight }, i) {
    return weighsTime && weight[i] > length[i] ? Math.max(time[i] + length[i] - weight[i], 0) : time[i];
}

/**
 * Exactly, and rounded down.
 * @param {number} amount
 * @param {number} part
 * @param {number} whole
 */
function prorate(amount, part, whole) {
    return Number((BigInt(amount) * BigInt(part)) / BigInt(whole));
}

/**
 * Visits what --time would take of a lane: see takes_time in formats/model/selection.c.
 * @param {Steps} steps
 * @param {Range} range
 * @param {number} activity or -1 for all
 * @param {(i: number, weight: number, samples: number) => void} visit
 */
export function eachStepIn(steps, [from, to], activity, visit) {
    const { time, length, weight, samples } = steps;
    for (let i = 0; i < time.length && time[i] < to; i++) {
        const inside = Math.min(time[i] + length[i], to) - Math.max(time[i], from);
        if ((time[i] < from && inside <= 0) || (activity >= 0 && steps.activity[i] !== activity)) continue;
        if (inside === length[i]) visit(i, weight[i], samples[i]);
        else
            visit(
                i,
                prorate(weight[i], inside, length[i]),
                samples[i] && (prorate(samples[i], inside, length[i]) || 1),
            );
    }
}

/**
 * Each node's own amount within a range, and how many samples that is.
 * @param {Timeline} timeline
 * @param {number} nodeCount
 * @param {{lanes: Lane[], activity: number}} choice
 * @param {Range} range
 */
export function sumRange({ scale }, nodeCount, { lanes, activity }, range) {
    const self = new Float64Array(nodeCount);
    // A captured variable that outgrows a small integer would be allocated anew at each step.
    const samples = new Float64Array(1);
    for (const { steps } of lanes) {
        const { node } = steps;
        eachStepIn(steps, range, activity, (i, weight, count) => {
            self[node[i]] += weight;
            samples[0] += count;
        });
    }
    return { self: scale === 1 ? self : self.map((weight) => weight / scale), samples: samples[0] };
}

/**
 * Each node's memory that is allocated and not yet freed at a moment.
 * @param {Timeline} timeline
 * @param {number} nodeCount
 * @param {number} moment
 */
export function sumLiveMemory({ lanes }, nodeCount, moment) {
    const self = new Float64Array(nodeCount);
    for (const { time, node, liveChange } of lanes.map((lane) => lane.steps))
        for (let i = 0; i < time.length && time[i] <= moment; i++) self[node[i]] += liveChange[i];
    return self.map((bytes) => Math.max(bytes, 0));
}
