// The timeline above the graph: an axis, an overview, and the lanes or the heat map. Dragging on it chooses a range.

import { drawAxis, formatTime, roundStep } from './axis.js';
import { parseRange, spellLanes, spellRange, spellSeconds } from './choice.js';
import { element } from './dom.js';
import { shortName } from './label.js';
import { LaneList } from './lane_list.js';
import { MATCH_COLOUR } from './painter.js';
import { remembering } from './remembering.js';
import { HEAT_ROWS, LIT, LiveMemory, SECOND } from './strips.js';
import { highest, layersOf, litNodes, paintHeatMap, paintStrip, spreadSteps } from './strips.js';
import { formatAmount, formatDuration } from './text.js';
import { READY, RUNNING, WAITING, nameOfLane, startOfStep } from './timeline.js';
import { ACTIVITY_NAMES, TimelineBar } from './timeline_bar.js';

/**
 * @typedef {import('./timeline.js').Range} Range
 * @typedef {import('./timeline.js').Lane} Lane
 * @typedef {import('./lane_list.js').StripView} StripView
 * @typedef {import('./choice.js').Choice} Choice
 */

const CELL = SECOND / HEAT_ROWS;
// A pointer that moves fewer pixels has clicked.
const LEAST_DRAG = 3;
const FRAMES_IN_TOOLTIP = 6;

export class TimelinePanel {
    /** @type {StripView} from the first show() on */
    stripView = /** @type {never} */ (undefined);
    /** @type {Choice} likewise */
    choice = /** @type {never} */ (undefined);

    /**
     * @param {import('./viewer.js').Viewer} viewer
     * @param {import('./timeline.js').Timeline} timeline
     */
    constructor(viewer, timeline) {
        this.viewer = viewer;
        this.timeline = timeline;
        this.settings = viewer.profile.settings;
        this.memory = timeline.hasLiveMemory ? new LiveMemory(timeline) : null;
        /** @type {Lane|undefined} where a run of lanes that Shift picks begins */
        this.anchor = undefined;
        /** @type {{amounts: Float64Array, moments: Float64Array}|undefined} of live memory, by pixel */
        this.peaks = undefined;
        this.litOf = remembering(litNodes);
        this.stripViewOf = remembering(this.stripViewOf.bind(this));
        this.paintOverview = remembering(this.paintOverview.bind(this));
        this.heatOf = remembering(this.heatOf.bind(this));

        this.bar = new TimelineBar(viewer, timeline);
        this.axis = element('div', 'fp-axis fp-track');
        this.caption = element('span', '');
        this.overview = element('canvas', 'fp-track');
        this.lanes = new LaneList(timeline, this.settings.activityColours, (lanes, event) => this.pick(lanes, event));
        this.heat = element('canvas', 'fp-track');
        const offsets = element(
            'span',
            'fp-offsets',
            ...['1 s', 'into each second', '0'].map((text) => element('span', '', text)),
        );
        this.heatRow = element('div', 'fp-row fp-heat', offsets, this.heat);
        this.marks = ['fp-before', 'fp-range', 'fp-moment'].map((name) => element('div', name));
        this.overlay = element('div', 'fp-overlay', ...this.marks);
        this.tracks = element(
            'div',
            'fp-tracks',
            element('div', 'fp-row', element('span', ''), this.axis),
            element('div', `fp-row fp-overview ${this.memory ? 'fp-memory' : ''}`, this.caption, this.overview),
            this.lanes.element,
            this.heatRow,
            this.overlay,
        );
        this.element = element('section', 'fp-timeline', this.bar.element, this.tracks, this.bar.key);
        this.tracks.addEventListener('pointerdown', (event) => this.beginDrag(event));
        this.tracks.addEventListener('pointermove', (event) => event.buttons || this.describe(event));
        this.tracks.addEventListener('pointerleave', () => viewer.tooltip.hide());
    }

    /**
     * @param {number} from
     * @param {number} to
     * @param {number} width
     * @param {Uint8Array|null} lit
     * @returns {StripView}
     */
    stripViewOf(from, to, width, lit) {
        drawAxis(this.axis, [from, to], width, formatTime);
        this.tracks.style.setProperty('--track', `${width}px`);
        return { window: [from, to], width, lit };
    }

    /** @param {StripView} stripView */
    paintOverview({ window, width, lit }) {
        const { timeline, settings, memory } = this;
        const height = this.overview.clientHeight;
        if (memory) {
            const { amounts } = (this.peaks = memory.peaks(window, width, null));
            const full = highest(amounts);
            const found = lit && memory.peaks(window, width, lit).amounts;
            paintStrip(this.overview, { height, full, layers: [[amounts, settings.memoryColour]], lit: found });
            this.caption.textContent = `Live memory\npeak ${formatAmount(full, settings)}`;
            return;
        }
        const spread = spreadSteps(timeline, timeline.lanes, window, width, lit);
        // Idle threads would dwarf those that have work.
        const busy = spread[RUNNING].map((weight, x) => weight + spread[READY][x]);
        const showsWaits = timeline.lanes.length === 1 || !highest(busy);
        const layers = layersOf(spread, settings.activityColours).slice(0, showsWaits ? 3 : 2);
        const tallest = highest(showsWaits ? busy.map((weight, x) => weight + spread[WAITING][x]) : busy);
        paintStrip(this.overview, {
            height,
            full: Math.max(tallest, highest(spread[LIT])),
            layers,
            lit: lit && spread[LIT],
        });
        this.caption.textContent =
            timeline.lanes.length > 1 ? `All ${timeline.lanes.length} threads` : nameOfLane(timeline.lanes[0]);
    }

    /**
     * @param {StripView} stripView
     * @param {string} _keys of the lanes, by which the result is remembered
     * @param {number} activity
     */
    heatOf({ window, lit }, _keys, activity) {
        const cells = Math.round((window[1] - window[0]) / CELL);
        return spreadSteps(this.timeline, this.choice.lanes, window, cells, lit)[lit ? LIT : activity];
    }

    paintHeat() {
        const { stripView, choice, settings } = this;
        const ran = choice.lanes.some(({ weights }) => weights[RUNNING]);
        const activity = choice.activity >= 0 ? choice.activity : ran ? RUNNING : WAITING;
        const middle = stripView.lit ? MATCH_COLOUR : settings.activityColours[activity];
        const deepest = settings.dark
            ? 0xfff2d0
            : stripView.lit
              ? 0x6a1070
              : activity === WAITING
                ? 0x24558c
                : 0x8a2408;
        paintHeatMap(this.heat, this.heatOf(stripView, spellLanes(choice.lanes), activity), {
            start: stripView.window[0],
            ranges: [choice.baseline, choice.range].flatMap((range) => (range ? [range] : [])),
            colours: [settings.theme.top, middle, deepest],
        });
        this.heatRow.children[0].children[1].textContent = `${stripView.lit ? 'matches' : ACTIVITY_NAMES[activity]},\nby offset in the second`;
    }

    /**
     * @param {HTMLElement} mark
     * @param {Range|null} range
     */
    place(mark, range) {
        mark.hidden = !range;
        const { window, width } = this.stripView;
        const [left, right] = (range ?? window).map((time) => ((time - window[0]) * width) / (window[1] - window[0]));
        mark.style.left = `${Math.max(left, -9)}px`;
        mark.style.width = `${Math.max(Math.min(right, width + 9) - Math.max(left, -9), 1)}px`;
    }

    /**
     * @param {Choice} choice
     * @param {boolean[]|null} matches by frame
     */
    show(choice, matches) {
        const { state, profile } = this.viewer;
        this.choice = choice;
        this.bar.show(choice, state);
        let [from, to] = parseRange(state.window, this.timeline) ?? this.timeline.extent;
        // No canvas has a column for each second of more than some hours.
        this.heatRow.hidden = state.lanes !== 'heat' || to - from > 30000 * SECOND;
        this.lanes.element.hidden = !this.heatRow.hidden || state.lanes === 'off' || this.timeline.lanes.length === 1;
        if (!this.heatRow.hidden) [from, to] = [Math.floor(from / SECOND) * SECOND, Math.ceil(to / SECOND) * SECOND];
        const { offsetWidth, clientWidth } = this.lanes.element;
        const width = Math.max(this.tracks.clientWidth - this.axis.offsetLeft - (offsetWidth - clientWidth), 1);
        this.stripView = this.stripViewOf(from, to, width, this.litOf(profile.tree, matches));
        this.paintOverview(this.stripView);
        if (!this.lanes.element.hidden) this.lanes.show(this.stripView, choice.lanes);
        if (!this.heatRow.hidden) this.paintHeat();
        this.overlay.style.bottom = `${this.heatRow.offsetHeight}px`;
        this.overlay.classList.toggle('fp-comparing', Boolean(choice.baseline));
        this.place(this.marks[0], choice.baseline);
        this.place(this.marks[1], choice.range);
        this.place(this.marks[2], choice.moment === null ? null : [choice.moment, choice.moment]);
    }

    /**
     * @param {Lane[]} lanes
     * @param {MouseEvent} event
     */
    pick(lanes, event) {
        const all = this.timeline.lanes;
        const now = this.viewer.state.threads ? this.choice.lanes : [];
        const arePicked = lanes.every((lane) => now.includes(lane));
        let next = arePicked && now.length === lanes.length ? [] : lanes;
        if (event.shiftKey && this.anchor) {
            const places = [this.anchor, ...lanes].map((lane) => all.indexOf(lane));
            next = all.slice(Math.min(...places), Math.max(...places) + 1);
        } else {
            if (event.ctrlKey || event.metaKey)
                next = arePicked ? now.filter((lane) => !lanes.includes(lane)) : [...now, ...lanes];
            this.anchor = lanes[0];
        }
        this.viewer.updateChoice({ threads: spellLanes(next) });
    }

    /** @param {MouseEvent} event */
    isOnTracks({ clientX }) {
        const { left, right } = this.axis.getBoundingClientRect();
        return clientX >= left && clientX < right;
    }

    /**
     * The pixel of the tracks that the pointer is at, which may be one beyond the last.
     * @param {MouseEvent} event
     */
    pixelAt({ clientX }) {
        return Math.max(
            Math.min(Math.floor(clientX - this.axis.getBoundingClientRect().left), this.stripView.width),
            0,
        );
    }

    /**
     * What the pointer is on: a cell of the heat map, or else an instant, rounded to what a pixel can tell.
     * @param {MouseEvent} event
     * @param {boolean} inHeatMap
     * @returns {Range}
     */
    rangeAt(event, inHeatMap) {
        const { window, width } = this.stripView;
        const pixel = this.pixelAt(event);
        const time = window[0] + (pixel * (window[1] - window[0])) / width;
        if (!inHeatMap) {
            const grain = roundStep(Math.max((window[1] - window[0]) / width / 2, 1));
            const rounded = (pixel === width ? Math.ceil : pixel ? Math.round : Math.floor)(time / grain) * grain;
            return [rounded, rounded];
        }
        const { bottom, height } = this.heat.getBoundingClientRect();
        const row = Math.max(Math.min(Math.floor(((bottom - event.clientY) * HEAT_ROWS) / height), HEAT_ROWS - 1), 0);
        const start = Math.min(Math.floor(time / SECOND) * SECOND, window[1] - SECOND) + row * CELL;
        return [start, start + CELL];
    }

    /** @param {PointerEvent} down */
    beginDrag(down) {
        if (down.button || !this.isOnTracks(down)) return;
        const { viewer, tracks } = this;
        const inHeatMap = down.target === this.heat;
        const first = this.rangeAt(down, inHeatMap);
        const original = viewer.state;
        let time = '';
        tracks.setPointerCapture(down.pointerId);
        tracks.onpointermove = (event) => {
            if (
                !time &&
                Math.hypot(event.clientX - down.clientX, inHeatMap ? event.clientY - down.clientY : 0) < LEAST_DRAG
            )
                return;
            const last = this.rangeAt(event, inHeatMap);
            /** @type {Range} */
            const range = [Math.min(first[0], last[0]), Math.max(first[1], last[1])];
            if (range[0] === range[1] || spellRange(range) === time) return;
            time = spellRange(range);
            // A chart takes too long to follow the pointer.
            if (viewer.isChart) this.show({ ...this.choice, range }, viewer.view.matches);
            else viewer.preview({ ...original, time, at: '' });
        };
        tracks.onpointercancel = tracks.onpointerup = (event) => {
            tracks.onpointermove = tracks.onpointerup = tracks.onpointercancel = null;
            if (event.type === 'pointercancel') viewer.preview(original);
            else viewer.updateChoice(time ? { time } : this.clickAt(down, first[0]));
        };
    }

    /**
     * @param {MouseEvent} event
     * @param {number} time
     * @returns {import('./address.js').State}
     */
    clickAt(event, time) {
        const { baseline, isChart } = this.choice;
        if (baseline) return { time: spellRange([time, time + baseline[1] - baseline[0]]) };
        if (!this.peaks || isChart) return { time: '' };
        const moment =
            event.target === this.heat
                ? time
                : this.peaks.moments[Math.min(this.pixelAt(event), this.stripView.width - 1)];
        return { time: '', threads: '', state: '', at: spellSeconds(moment) };
    }

    /**
     * Moves the range by its own length.
     * @param {number} direction
     */
    shift(direction) {
        const { range } = this.choice;
        if (!range) return;
        const [first, last] = this.timeline.extent;
        const by = Math.max(direction * (range[1] - range[0]), -range[0]);
        if (range[0] + by < last && range[1] + by > first)
            this.viewer.updateChoice({ time: spellRange([range[0] + by, range[1] + by]) });
    }

    /**
     * What a thread did for most of a pixel.
     * @param {Lane} lane
     * @param {Range} range
     */
    describeLane(lane, [from, to]) {
        const { steps } = lane;
        const { tree, frames } = this.viewer.profile;
        let [best, most] = [-1, -1];
        for (let i = 0; i < steps.time.length; i++) {
            const overlap =
                Math.min(steps.time[i] + steps.length[i], to) - Math.max(startOfStep(this.timeline, steps, i), from);
            if (overlap >= 0 && overlap > most && steps.weight[i]) [best, most] = [i, overlap];
        }
        if (best < 0) return [nameOfLane(lane), 'No sample'];
        const stack = [];
        for (let node = steps.node[best]; node; node = tree.parent[node]) stack.push(frames[tree.frame[node]].text);
        if (tree.reversed) stack.reverse();
        const doing = this.memory ? 'allocating' : ACTIVITY_NAMES[steps.activity[best]];
        const length =
            steps.length[best] && steps.activity[best] !== RUNNING ? ` for ${formatDuration(steps.length[best])}` : '';
        return [`${nameOfLane(lane)}: ${doing}${length}`, ...stack.slice(0, FRAMES_IN_TOOLTIP).map(shortName)];
    }

    /** @param {PointerEvent} event */
    describe(event) {
        const { tooltip } = this.viewer;
        if (!this.isOnTracks(event)) return tooltip.hide();
        const { window, width } = this.stripView;
        const inHeatMap = event.target === this.heat;
        const step = inHeatMap ? CELL : (window[1] - window[0]) / width;
        const pixel = Math.min(this.pixelAt(event), width - 1);
        const time = inHeatMap ? this.rangeAt(event, true)[0] : window[0] + pixel * step;
        const lanes =
            this.lanes.rows.find(({ canvas }) => canvas === event.target)?.lanes ??
            (event.target === this.overview ? this.timeline.lanes : []);
        let lines = lanes.length === 1 ? this.describeLane(lanes[0], [time, time + step]) : [];
        if (this.peaks && event.target === this.overview)
            lines = [`${formatAmount(this.peaks.amounts[pixel], this.settings)} live`];
        return tooltip.showLines(
            [formatTime(time, step), ...lines.slice(0, 1)].join(' \u00b7 '),
            lines.slice(1),
            event,
        );
    }
}
