// The interactive graph. All that it shows follows from one state, which is also the URL's fragment.

import { NodeNames, ViewHistory } from './address.js';
import { CHOICE_KEYS, choosePart } from './choice.js';
import { Toolbar, applyTheme, makeCaption } from './chrome.js';
import { element } from './dom.js';
import { sumFunctions } from './functions.js';
import { listenToKeys, makeHelp } from './keys.js';
import { remembering } from './remembering.js';
import { outermostMatches } from './search.js';
import { SearchBar } from './search_bar.js';
import { Stage } from './stage.js';
import { TimelinePanel } from './timeline_panel.js';
import { Tooltip } from './tooltip.js';
import { AFTER, BEFORE, WIDTH, isWithin, leftEdges } from './tree.js';

/**
 * @typedef {import('./address.js').State} State
 * @typedef {import('./painter.js').View} View
 * @typedef {import('./tree.js').Tree} Tree
 *
 * What the HTML page adds to the viewer.
 * @typedef {object} Extension
 * @property {[value: string, text: string, hint: string][]} views
 * @property {(tree: Tree, state: State) => Tree} narrow
 * @property {(source: Tree, view: string) => {tree: Tree, heavyFirst: boolean}} arrange
 * @property {(state: State) => boolean[]|null} outline by frame
 * @property {(frame: number) => State} choose what else changes on a zoom to this frame
 * @property {(view: View, state: State) => void} show
 */

// A frame can be read in a zoom that is at most this many times as wide.
const READABLE = 25;

export class Viewer {
    /**
     * @param {import('./payload.js').Profile} profile
     * @param {Extension} [extension]
     */
    constructor(profile, extension) {
        this.profile = profile;
        this.extension = extension;
        this.history = new ViewHistory((state) => this.preview(state));
        this.state = this.history.state;
        this.matchIndex = -1;
        this.edgesOf = remembering(leftEdges);
        this.names = new NodeNames(profile.tree, profile.frames);
        this.functionsOf = remembering((/** @type {Tree} */ source) => sumFunctions(source, profile.frames));
        this.outermostOf = remembering(outermostMatches);
        const { timeline } = profile;
        /** @type {(isChart: boolean, ...chosenBy: string[]) => import('./choice.js').Part|null} */
        this.partOf = remembering((isChart) => timeline && choosePart(profile, timeline, this.state, isChart));

        this.searchBar = new SearchBar(this);
        this.stage = new Stage(profile);
        this.tooltip = new Tooltip(profile, this.functionsOf);
        this.toolbar = new Toolbar(this);
        this.timeline = timeline && new TimelinePanel(this, timeline);
        this.help = makeHelp(Boolean(profile.tree.shade || timeline), Boolean(timeline));
        const { emptiness } = profile.settings;
        const footer = element('footer', 'fp-footer', this.tooltip.status, this.searchBar.outcome);
        const above = this.timeline ? [this.timeline.element, this.toolbar.element] : [this.toolbar.element];
        const body = emptiness
            ? [element('p', 'fp-empty', emptiness)]
            : [...above, this.stage.axis, this.stage.element, footer, this.tooltip.element, this.help];
        this.element = element('div', 'fp', makeCaption(profile.settings), ...body);
        applyTheme(this.element, profile.settings);
    }

    get view() {
        return this.stage.view;
    }

    get viewName() {
        const { startsReversed, startsAsChart } = this.profile.settings;
        return this.state.view || (startsReversed ? 'reversed' : startsAsChart ? 'chart' : 'plain');
    }

    get isChart() {
        return this.viewName === 'chart' && Boolean(this.timeline);
    }

    // The part of the timeline that is chosen, if there is a timeline.
    get part() {
        return this.partOf(this.isChart, ...CHOICE_KEYS.map((key) => this.state[key] ?? ''));
    }

    // To be called once the element is in the document.
    start() {
        if (this.profile.settings.emptiness) return;
        const { layer } = this.stage;
        layer.addEventListener('mousemove', (event) => this.point(this.stage.nodeAt(event), event));
        layer.addEventListener('mouseleave', (event) => this.point(-1, event));
        layer.addEventListener('wheel', (event) => this.point(-1, event), { passive: true });
        layer.addEventListener('click', (event) => this.click(event));
        listenToKeys(this);
        this.refresh();
        new ResizeObserver(() => this.stage.show(this.view)).observe(this.stage.element);
        addEventListener('resize', () => this.refresh());
        this.stage.element.focus({ preventScroll: true });
    }

    /** @returns {View} */
    deriveView() {
        const { profile, state, extension, part } = this;
        const chosen = part?.tree ?? profile.tree;
        const source = extension?.narrow(chosen, state) ?? chosen;
        const arranged = extension?.arrange(source, this.viewName) ?? { tree: source, heavyFirst: false };
        const [tree, heavyFirst] = [part?.chart ?? arranged.tree, arranged.heavyFirst];
        const column = !tree.shade ? WIDTH : state.side === 'before' ? BEFORE : state.side === 'after' ? AFTER : WIDTH;
        const total = tree.total[column];
        if (this.names.tree.frame !== tree.frame) this.names = new NodeNames(tree, profile.frames);
        let zoom = this.names.find(state.zoom);
        while (zoom && !total[zoom]) zoom = tree.parent[zoom];
        const { matches } = this.searchBar.read(state);
        return {
            source,
            tree,
            column,
            total,
            edges: this.edgesOf(tree, column, heavyFirst),
            whole: Math.max(total[0], profile.settings.span),
            across: tree.period?.length ?? Math.max(total[0], profile.settings.span),
            zoom,
            matches,
            matchedNodes: matches ? this.outermostOf(tree, total, matches).nodes : [],
            outlined: extension?.outline(state) ?? null,
        };
    }

    refresh() {
        const { toolbar, state } = this;
        const view = this.deriveView();
        if (view.matchedNodes !== this.view?.matchedNodes) this.matchIndex = -1;
        toolbar.back.disabled = !this.history.depth;
        toolbar.reset.disabled = !view.zoom;
        toolbar.sides.element.hidden = !view.tree.shade;
        toolbar.sides.show(state.side ?? '');
        toolbar.views.show(this.viewName);
        const { part } = this;
        if (part) this.timeline?.show(part.choice, view.matches);
        this.element.classList.toggle('fp-ranges', Boolean(part?.tree.shade));
        this.element.classList.toggle('fp-nothing', !view.total[0]);
        this.searchBar.show(view, state);
        this.extension?.show(view, state);
        this.tooltip.hide();
        this.stage.show(view);
    }

    /**
     * Shows a state without making it a step.
     * @param {State} state
     */
    preview(state) {
        this.state = state;
        this.refresh();
    }

    /**
     * @param {State} change
     * @param {string} gesture see ViewHistory.record
     */
    update(change, gesture = '') {
        const state = { ...this.state, ...change };
        this.history.record(state, gesture);
        this.preview(state);
    }

    /**
     * Changes the part of the timeline. A chart's zoom is to a place in the chart, which another part does not have.
     * @param {State} change
     */
    updateChoice(change) {
        this.update({ at: '', ...(this.isChart && { zoom: '' }), ...change });
    }

    clearChoice() {
        this.updateChoice(Object.fromEntries(CHOICE_KEYS.map((key) => [key, ''])));
    }

    /** @param {number} node */
    zoomTo(node) {
        this.update({ zoom: this.names.nameOf(node), ...this.extension?.choose(this.view.tree.frame[node]) });
    }

    /**
     * The widest zoom in which a node can be read.
     * @param {number} node
     */
    zoomAround(node) {
        const { tree, total } = this.view;
        let zoom = node;
        while (zoom && total[tree.parent[zoom]] <= READABLE * total[node]) zoom = tree.parent[zoom];
        return this.names.nameOf(zoom);
    }

    /**
     * Makes a change, and brings the widest of some frames onto the screen, in this zoom if one can be read there.
     * @param {State} change
     * @param {boolean[]} wanted by frame
     */
    updateAndReveal(change, wanted) {
        const { tree, total, zoom } = this.view;
        const { nodes } = outermostMatches(tree, total, wanted);
        const near = nodes.find(
            (node) => isWithin(tree, node, zoom) || (isWithin(tree, zoom, node) && total[zoom] <= 100 * total[node]),
        );
        this.update(near || !nodes.length ? change : { ...change, zoom: this.zoomAround(nodes[0]) });
        if (nodes.length) this.stage.reveal(near ?? nodes[0]);
    }

    /**
     * Goes to the next or the previous match.
     * @param {number} step
     */
    stepMatch(step) {
        const { matchedNodes } = this.view;
        if (!matchedNodes.length) return;
        this.matchIndex =
            (Math.max(this.matchIndex, step < 0 ? 0 : -1) + step + matchedNodes.length) % matchedNodes.length;
        const match = matchedNodes[this.matchIndex];
        this.update({ zoom: this.zoomAround(match) });
        this.select(match);
    }

    /**
     * @param {number} node or -1 for none
     * @param {{clientX: number, clientY: number}} point
     */
    point(node, point) {
        this.stage.mark(node);
        this.stage.layer.style.cursor = node < 0 ? '' : 'pointer';
        if (node < 0) this.tooltip.hide();
        else this.tooltip.show(this.view, node, point);
    }

    /** @param {number} node */
    select(node) {
        this.stage.reveal(node);
        this.point(node, this.stage.pointOf(node));
    }

    /** @param {MouseEvent} event */
    click(event) {
        const node = this.stage.nodeAt(event);
        if (node < 0) return;
        const link = this.profile.settings.links[this.view.tree.frame[node]];
        if (link?.href && !event.ctrlKey && !event.metaKey) open(link.href, link.target ?? '_top');
        else this.zoomTo(node);
    }

    /** @param {number} node */
    async copyName(node) {
        const { text } = this.profile.frames[this.view.tree.frame[node]];
        try {
            await navigator.clipboard.writeText(text);
            this.tooltip.status.textContent = `Copied ${text}`;
        } catch {
            this.tooltip.status.textContent = `The browser allows no copying here: ${text}`;
        }
    }

    toggleHelp() {
        this.help.hidden = !this.help.hidden;
    }
}
