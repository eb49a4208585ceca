// The threads, grouped by process: a name to pick each by, and a strip. Only the strips on the screen are painted.

import { element, makeOneStop } from './dom.js';
import { LIT, highest, layersOf, paintStrip, spreadSteps } from './strips.js';
import { nameOfLane } from './timeline.js';

/**
 * @typedef {import('./timeline.js').Lane} Lane
 *
 * What the strips show.
 * @typedef {{window: import('./timeline.js').Range, width: number, lit: Uint8Array|null}} StripView
 *
 * @typedef {object} Row
 * @property {Lane[]} lanes
 * @property {HTMLElement} element
 * @property {HTMLElement} name
 * @property {HTMLCanvasElement} canvas
 * @property {StripView|null} painted
 */

export class LaneList {
    /**
     * @param {import('./timeline.js').Timeline} timeline
     * @param {number[]} colours by activity
     * @param {(lanes: Lane[], event: MouseEvent) => void} pick
     */
    constructor(timeline, colours, pick) {
        this.timeline = timeline;
        this.colours = colours;
        this.pick = pick;
        /** @type {StripView|null} */
        this.stripView = null;
        this.full = 1;
        /** @type {Map<number, Lane[]>} */
        const processes = new Map();
        for (const lane of timeline.lanes) processes.get(lane.pid)?.push(lane) ?? processes.set(lane.pid, [lane]);
        this.rows = [...processes].flatMap(([pid, lanes]) => {
            const isGroup = processes.size > 1 && lanes.length > 1;
            const rows = lanes.map((lane) => this.makeRow([lane], nameOfLane(lane), isGroup ? 'fp-member' : ''));
            return isGroup ? [this.makeRow(lanes, `${lanes[0].name} ${pid}`, 'fp-process'), ...rows] : rows;
        });
        this.rowHeight = this.rows.length > 8 ? 14 : 20;
        this.element = element('div', 'fp-lanes');
        for (const row of this.rows) this.element.append(row.element);
        this.element.style.setProperty('--lane', `${this.rowHeight}px`);
        this.element.addEventListener('scroll', () => this.paint());
        makeOneStop(this.element)(this.rows[0].name);
    }

    /**
     * @param {Lane[]} lanes
     * @param {string} text
     * @param {string} className
     * @returns {Row}
     */
    makeRow(lanes, text, className) {
        const name = element('button', '', text);
        const what = lanes.length > 1 ? `The ${lanes.length} threads of process ${text}` : text;
        const command = this.timeline.commands.get(lanes[0].pid);
        name.title = [what, command, 'Click to show only this; Ctrl or Shift adds more.'].filter(Boolean).join('\n');
        name.addEventListener('click', (event) => {
            if (event.detail) name.blur();
            this.pick(lanes, event);
        });
        const canvas = Object.assign(element('canvas', 'fp-track'), { width: 0, height: 0 });
        return { lanes, name, canvas, element: element('div', `fp-row ${className}`, name, canvas), painted: null };
    }

    /**
     * @param {StripView} stripView
     * @param {Lane[]} picked
     */
    show(stripView, picked) {
        const { timeline } = this;
        const chosen = new Set(picked.length < timeline.lanes.length ? picked : []);
        this.element.classList.toggle('fp-picking', chosen.size > 0);
        for (const { name, lanes } of this.rows)
            name.setAttribute('aria-pressed', String(lanes.every((lane) => chosen.has(lane))));
        if (stripView !== this.stripView) {
            /** @param {Lane} lane */
            const tallest = (lane) =>
                Math.max(...spreadSteps(timeline, [lane], stripView.window, stripView.width, null).map(highest));
            this.full = timeline.weighsTime
                ? (stripView.window[1] - stripView.window[0]) / stripView.width
                : timeline.lanes.reduce((most, lane) => Math.max(most, tallest(lane)), 1);
        }
        this.stripView = stripView;
        this.paint();
    }

    paint() {
        const { stripView, rowHeight } = this;
        if (!stripView) return;
        const first = Math.floor(this.element.scrollTop / rowHeight);
        for (const row of this.rows.slice(first, first + Math.ceil(this.element.clientHeight / rowHeight) + 1)) {
            if (row.painted === stripView) continue;
            row.painted = stripView;
            const spread = spreadSteps(this.timeline, row.lanes, stripView.window, stripView.width, stripView.lit);
            paintStrip(row.canvas, {
                height: rowHeight - 2,
                full: this.full * row.lanes.length,
                layers: layersOf(spread, this.colours),
                lit: stripView.lit && spread[LIT],
            });
        }
    }
}
