// The part of a timeline that the state chooses, and its tree.

import { chartLane } from './chart.js';
import { compareRanges } from './range_diff.js';
import { ACTIVITIES, busiestLane, sumLiveMemory, sumRange } from './timeline.js';
import { weighTree } from './tree.js';

/**
 * @typedef {import('./timeline.js').Range} Range
 * @typedef {import('./timeline.js').Lane} Lane
 * @typedef {import('./timeline.js').Timeline} Timeline
 *
 * @typedef {object} Choice
 * @property {Lane[]} lanes
 * @property {number} activity or -1 for all
 * @property {Range|null} range
 * @property {Range|null} baseline what the range is compared with
 * @property {number|null} moment whose live memory is shown, in place of all the above
 * @property {boolean} isChart
 *
 * @typedef {object} Part
 * @property {Choice} choice
 * @property {import('./tree.js').Tree} tree
 * @property {import('./tree.js').Tree|null} chart
 */

/** The members of the state that a choice follows from. */
export const CHOICE_KEYS = ['threads', 'state', 'time', 'before', 'at'];

/** @param {string} text */
function parseSeconds(text) {
    return text && Number(text) >= 0 && Number(text) < 1e10 ? Math.floor(Number(text) * 1e9 + 0.5) : NaN;
}

/** @param {number} time */
export function spellSeconds(time) {
    return (time / 1e9).toFixed(9).replace(/\.?0+$/, '');
}

/**
 * As --time takes it: either end may be left out.
 * @param {string|undefined} text
 * @param {Timeline} timeline
 * @returns {Range|null}
 */
export function parseRange(text, { extent }) {
    const ends = (text ?? '').split(',');
    const [from, to] = [ends[0] ? parseSeconds(ends[0]) : 0, ends[1] ? parseSeconds(ends[1]) : extent[1]];
    return ends.length === 2 && from < to ? [from, to] : null;
}

/** @param {Range} range */
export function spellRange(range) {
    return range.map(spellSeconds).join(',');
}

/** @param {Lane} lane */
function spellLane({ key }) {
    return key.replaceAll(',', '.');
}

/** @param {Lane[]} lanes */
export function spellLanes(lanes) {
    return [...new Set(lanes.map(spellLane))].join(',');
}

/**
 * @param {import('./address.js').State} state
 * @param {Timeline} timeline
 * @param {boolean} isChart
 * @returns {Choice}
 */
function parseChoice(state, timeline, isChart) {
    const moment = timeline.hasLiveMemory && !isChart ? parseSeconds(state.at) : NaN;
    if (moment >= 0) return { lanes: timeline.lanes, activity: -1, range: null, baseline: null, moment, isChart };
    const keys = new Set(state.threads?.split(','));
    const picked = timeline.lanes.filter((lane) => keys.has(spellLane(lane)));
    const lanes = picked.length ? picked : timeline.lanes;
    return {
        lanes: isChart ? [busiestLane(lanes)] : lanes,
        activity: ACTIVITIES.indexOf(state.state),
        range: parseRange(state.time, timeline),
        baseline: isChart ? null : parseRange(state.before, timeline),
        moment: null,
        isChart,
    };
}

/**
 * Whether two ranges are so unlike in length that only their shares can be compared.
 * @param {Range} baseline
 * @param {Range} range
 */
export function needsScaling(baseline, range) {
    return Math.abs((range[1] - range[0]) / (baseline[1] - baseline[0]) - 1) > 0.02;
}

/**
 * @param {import('./payload.js').Profile} profile
 * @param {Timeline} timeline
 * @param {Choice} choice
 */
function treeOf({ tree, frames }, timeline, choice) {
    const { range, baseline, moment } = choice;
    if (moment !== null) return weighTree(tree, [sumLiveMemory(timeline, tree.count, moment)]);
    if (range && baseline) {
        const [before, after] = [baseline, range].map((side) => sumRange(timeline, tree.count, choice, side));
        return compareRanges(tree, frames, before, after, needsScaling(baseline, range));
    }
    if (!range && !baseline && choice.activity < 0 && choice.lanes.length === timeline.lanes.length) return tree;
    return weighTree(tree, [sumRange(timeline, tree.count, choice, range ?? baseline ?? timeline.extent).self]);
}

/**
 * @param {import('./payload.js').Profile} profile
 * @param {Timeline} timeline
 * @param {import('./address.js').State} state
 * @param {boolean} isChart
 * @returns {Part}
 */
export function choosePart(profile, timeline, state, isChart) {
    const choice = parseChoice(state, timeline, isChart);
    const chart = isChart ? chartLane(profile.tree, timeline, choice) : null;
    return { choice, tree: treeOf(profile, timeline, choice), chart };
}
