// Above the timeline: what is chosen, in words, and the buttons that change it.

import { needsScaling, spellRange, spellSeconds } from './choice.js';
import { swatch } from './chrome.js';
import { button, element, switcher } from './dom.js';
import { formatDuration } from './text.js';
import { ACTIVITIES, nameOfLane } from './timeline.js';

/**
 * @typedef {import('./choice.js').Choice} Choice
 * @typedef {import('./timeline.js').Timeline} Timeline
 */

export const ACTIVITY_NAMES = ['running', 'waiting', 'waiting for a CPU'];

/** @param {import('./timeline.js').Range} range */
function describeRange([from, to]) {
    return `${spellSeconds(from)}\u2013${spellSeconds(to)} s`;
}

/**
 * @param {Choice} choice
 * @param {Timeline} timeline
 */
function describeChoice({ lanes, range, baseline, moment, activity }, timeline) {
    if (moment !== null) return `Memory that is live at ${(moment / 1e9).toFixed(3)} s`;
    if (baseline && !range) return `Now drag the range to compare with ${describeRange(baseline)}`;
    const parts = [];
    if (baseline && range) {
        const scaled = needsScaling(baseline, range) ? ' (scaled to the same total)' : '';
        parts.push(`${describeRange(range)} against ${describeRange(baseline)}${scaled}`);
    } else if (range) {
        parts.push(`${describeRange(range)} (${formatDuration(range[1] - range[0])})`);
    }
    if (lanes.length < timeline.lanes.length)
        parts.push(lanes.length > 1 ? `${lanes.length} of ${timeline.lanes.length} threads` : nameOfLane(lanes[0]));
    if (activity >= 0) parts.push(`only ${ACTIVITY_NAMES[activity]}`);
    return parts.join(' \u00b7 ');
}

/**
 * @param {Choice} choice
 * @param {Timeline} timeline
 */
function spellFlags({ lanes, range, baseline, activity }, timeline) {
    if (baseline || activity >= 0) return '';
    const time = range ? ` --time ${spellRange(range)}` : '';
    const threads =
        lanes.length < timeline.lanes.length ? ` --thread '^(${lanes.map(({ key }) => key).join('|')})$'` : '';
    return time || threads ? `On the command line: render${time}${threads}` : '';
}

export class TimelineBar {
    /**
     * @param {import('./viewer.js').Viewer} viewer
     * @param {Timeline} timeline
     */
    constructor(viewer, timeline) {
        this.timeline = timeline;
        this.forms = switcher(
            [
                timeline.lanes.length > 1 ? ['', 'Threads', 'A lane for each thread'] : ['', 'Overview', 'One strip'],
                ['heat', 'Heat map', 'A column for each second, in which what recurs forms a pattern'],
                ['off', 'Hide', 'Only the overview'],
            ],
            (lanes) => viewer.update({ lanes }),
        );
        if (timeline.lanes.length === 1) this.forms.element.lastChild?.remove();
        this.summary = element('span', 'fp-summary');
        this.zoomIn = button('Zoom in', 'Fill the timeline with this range', () =>
            viewer.update({ window: viewer.state.time }),
        );
        this.zoomOut = button('Zoom out', 'The whole timeline', () => viewer.update({ window: '' }));
        this.compare = button('Compare', 'Keep this range as Before, and drag another as After', () =>
            viewer.update({ before: viewer.state.time, time: '', view: viewer.isChart ? 'plain' : viewer.state.view }),
        );
        this.clear = button('Clear', 'All threads and all the time again', () => viewer.clearChoice());
        const { activityColours } = viewer.profile.settings;
        this.activities = ACTIVITIES.map((state, activity) => {
            const made = button(ACTIVITY_NAMES[activity], 'Show only this in the graph, or all again', () =>
                viewer.update({ state: viewer.state.state === state ? '' : state }),
            );
            made.prepend(swatch(activityColours[activity]), ' ');
            made.hidden = !timeline.lanes.some(({ weights }) => weights[activity]);
            return made;
        });
        const key = element('span', 'fp-activities', ...this.activities);
        key.hidden = this.activities.filter((each) => !each.hidden).length < 2;
        const actions = element('span', 'fp-actions', this.zoomIn, this.zoomOut, this.compare, this.clear);
        this.element = element('div', 'fp-timeline-bar', this.forms.element, this.summary, actions);
        this.key = key;
    }

    /**
     * @param {Choice} choice
     * @param {import('./address.js').State} state
     */
    show(choice, state) {
        const { timeline } = this;
        const words = describeChoice(choice, timeline);
        const hint = timeline.hasLiveMemory
            ? 'Click for the memory live at a moment, or drag for what was allocated'
            : `Drag to choose a time${timeline.lanes.length > 1 ? ', or click a thread\u2019s name' : ''}`;
        this.summary.textContent = words || hint;
        this.summary.title = [words || hint, spellFlags(choice, timeline)].join('\n').trim();
        this.summary.classList.toggle('fp-hint', !words);
        this.forms.show(['heat', 'off'].includes(state.lanes) ? state.lanes : '');
        this.zoomIn.hidden = !choice.range || state.window === state.time;
        this.zoomOut.hidden = !state.window;
        this.compare.hidden = !choice.range || Boolean(choice.baseline);
        this.clear.hidden = !words || (choice.isChart && !choice.range && !state.threads && choice.activity < 0);
        this.activities.forEach((each, i) => each.setAttribute('aria-pressed', String(choice.activity === i)));
    }
}
