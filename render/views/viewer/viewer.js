// The interactive graph. All that it shows follows from one state, which is also the URL's fragment.

import { NodeNames, readFragment, writeFragment } from './address.js';
import { Toolbar, applyTheme, makeCaption } from './chrome.js';
import { element } from './dom.js';
import { listenToKeys, makeHelp } from './keys.js';
import { matchFrames, outermostMatches } from './search.js';
import { Stage } from './stage.js';
import { formatAmount, formatShare, grouped } from './text.js';
import { Tooltip } from './tooltip.js';
import { AFTER, BEFORE, MERGED_FRAME, WIDTH, leftEdges } from './tree.js';

/**
 * @typedef {import('./address.js').State} State
 *
 * What the HTML page adds to the viewer.
 * @typedef {object} Extension
 * @property {(state: State) => {tree: import('./tree.js').Tree, heavyFirst: boolean}} arrange
 * @property {(state: State) => boolean[]|null} outline by frame
 * @property {(frame: number) => State} choose what else changes on a zoom to this frame
 * @property {(state: State) => void} show
 */

/**
 * Calls `compute` again only when its arguments change.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
export function remembering(compute) {
    /** @type {{values: Arguments, result: Result}|null} */
    let last = null;
    return (...values) => {
        if (!last || last.values.some((value, i) => value !== values[i])) last = { values, result: compute(...values) };
        return last.result;
    };
}

export class Viewer {
    /**
     * @param {import('./payload.js').Profile} profile
     * @param {Extension} [extension]
     */
    constructor(profile, extension) {
        this.profile = profile;
        this.extension = extension;
        this.state = readFragment();
        /** @type {string[]} the zooms that Back returns to */
        this.trail = [];
        this.matchIndex = -1;
        this.edgesOf = remembering(leftEdges);
        this.namesOf = remembering(
            (/** @type {import('./tree.js').Tree} */ tree) => new NodeNames(tree, profile.frames),
        );
        this.matchesOf = remembering((/** @type {string} */ pattern) =>
            matchFrames(profile.frames, pattern).fill(false, 0, MERGED_FRAME + 1),
        );
        this.outermostOf = remembering(outermostMatches);

        this.view = this.deriveView();
        this.stage = new Stage(profile, this.view);
        this.tooltip = new Tooltip(profile);
        this.toolbar = new Toolbar(this);
        this.help = makeHelp(Boolean(profile.tree.shade));
        const { emptiness } = profile.settings;
        const body = emptiness
            ? [element('p', 'fp-empty', emptiness)]
            : [this.toolbar.element, this.stage.element, this.tooltip.status, this.tooltip.element, this.help];
        this.element = element('div', 'fp', makeCaption(profile.settings), ...body);
        applyTheme(this.element, profile.settings);
    }

    // To be called once the element is in the document.
    start() {
        if (this.profile.settings.emptiness) return;
        const { layer } = this.stage;
        layer.addEventListener('mousemove', (event) => this.point(this.stage.nodeAt(event), event));
        layer.addEventListener('mouseleave', (event) => this.point(-1, event));
        layer.addEventListener('wheel', (event) => this.point(-1, event), { passive: true });
        layer.addEventListener('click', (event) => this.click(event));
        addEventListener('popstate', () => this.followFragment());
        listenToKeys(this);
        this.refresh(true);
        new ResizeObserver(() => this.stage.show(this.view, false)).observe(this.stage.element);
        this.stage.element.focus({ preventScroll: true });
    }

    /** @returns {import('./painter.js').View & {matchedAmount: number}} */
    deriveView() {
        const { profile, state } = this;
        const { tree, heavyFirst } = this.extension?.arrange(state) ?? { tree: profile.tree, heavyFirst: false };
        const column = !tree.shade ? WIDTH : state.side === 'before' ? BEFORE : state.side === 'after' ? AFTER : WIDTH;
        const total = tree.total[column];
        let zoom = this.namesOf(tree).find(state.zoom);
        while (zoom && !total[zoom]) zoom = tree.parent[zoom];
        const matches = state.search ? this.matchesOf(state.search) : null;
        const outermost = matches ? this.outermostOf(tree, total, matches) : { nodes: [], sum: 0 };
        return {
            tree,
            total,
            edges: this.edgesOf(tree, column, heavyFirst),
            whole: Math.max(total[0], profile.settings.span),
            zoom,
            matches,
            matchedNodes: outermost.nodes,
            matchedAmount: outermost.sum,
            outlined: this.extension?.outline(state) ?? null,
        };
    }

    describeMatches() {
        const { tree, total, whole, matches, matchedNodes, matchedAmount } = this.view;
        if (!matches) return '';
        if (!matchedNodes.length) return this.profile.merged ? 'No match in the frames kept' : 'No match';
        const matched = this.profile.merged ? 'Matched at least' : 'Matched';
        const count = grouped(matchedNodes.length);
        const place =
            this.matchIndex < 0 ? `${count} place${count === '1' ? '' : 's'}` : `${this.matchIndex + 1} of ${count}`;
        if (!tree.shade || total !== tree.total[WIDTH]) {
            return `${matched} ${formatShare(matchedAmount, whole)} (${formatAmount(matchedAmount, this.profile.settings)}), ${place}`;
        }
        const [before, after] = [tree.total[BEFORE], tree.total[AFTER]].map((side) =>
            formatShare(
                matchedNodes.reduce((sum, node) => sum + side[node], 0),
                side[0],
            ),
        );
        return `${matched} ${before} before, ${after} after, ${place}`;
    }

    /** @param {boolean} aim whether to scroll to the zoomed frame */
    refresh(aim) {
        const { toolbar, state } = this;
        const old = this.view;
        const view = (this.view = this.deriveView());
        if (view.matchedNodes !== old.matchedNodes) this.matchIndex = -1;
        if (view.tree !== old.tree) this.stage.marked = -1;
        toolbar.back.disabled = !this.trail.length;
        toolbar.reset.disabled = !view.zoom;
        toolbar.next.disabled = toolbar.previous.disabled = !view.matchedNodes.length;
        toolbar.sides.show(state.side ?? '');
        toolbar.matched.textContent = this.describeMatches();
        if (toolbar.search.value !== (state.search ?? '')) toolbar.search.value = state.search ?? '';
        this.extension?.show(state);
        this.tooltip.hide();
        this.stage.show(view, aim || view.zoom !== old.zoom || view.tree !== old.tree);
    }

    /**
     * @param {State} change
     * @param {boolean} isStep whether the browser's Back should undo it
     */
    update(change, isStep = true) {
        this.state = { ...this.state, ...change };
        writeFragment(this.state, isStep);
        this.refresh(false);
    }

    followFragment() {
        this.state = readFragment();
        if (this.trail.at(-1) === (this.state.zoom ?? '')) this.trail.pop();
        this.refresh(false);
    }

    /** @param {number} node */
    zoomTo(node) {
        const { tree, zoom } = this.view;
        if (node !== zoom) this.trail.push(this.state.zoom ?? '');
        this.update({ zoom: this.namesOf(tree).nameOf(node), ...this.extension?.choose(tree.frame[node]) });
    }

    back() {
        const zoom = this.trail.pop();
        if (zoom !== undefined) this.update({ zoom });
    }

    /**
     * Goes to the next or the previous match, zoomed no further than it takes to read it.
     * @param {number} step
     */
    stepMatch(step) {
        const { tree, total, matchedNodes } = this.view;
        if (!matchedNodes.length) return;
        this.matchIndex =
            (Math.max(this.matchIndex, step < 0 ? 0 : -1) + step + matchedNodes.length) % matchedNodes.length;
        const match = matchedNodes[this.matchIndex];
        let zoom = match;
        while (zoom && total[tree.parent[zoom]] <= 25 * total[match]) zoom = tree.parent[zoom];
        if (zoom !== this.view.zoom) this.trail.push(this.state.zoom ?? '');
        this.update({ zoom: this.namesOf(tree).nameOf(zoom) }, false);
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
