// The scrolling area that holds the graph: where each node is on screen, and which is under the pointer.

import { drawAxis, formatTime } from './axis.js';
import { element } from './dom.js';
import { FAINTEST, Painter } from './painter.js';
import { formatAmount } from './text.js';
import { AFTER, BEFORE, calleesOf, isWithin } from './tree.js';

export class Stage {
    /** @type {import('./painter.js').View} from the first show() on */
    view = /** @type {never} */ (undefined);

    /** @param {import('./payload.js').Profile} profile */
    constructor(profile) {
        this.settings = profile.settings;
        this.painter = new Painter(profile);
        this.cursor = element('div', 'fp-cursor');
        this.layer = element('div', 'fp-layer', this.painter.canvas, this.painter.labels, this.cursor);
        this.content = element('div', '', this.layer);
        this.element = element('div', 'fp-stage', this.content);
        this.element.tabIndex = 0;
        this.axis = element('div', 'fp-axis fp-chart-axis');
        this.element.setAttribute('aria-label', 'Flame graph; press ? for its keys');
        this.width = 1;
        this.rows = 1;
        this.mostRows = 1;
        // How far the view is scrolled from the root's row, in pixels: it holds when the window changes.
        this.offset = 0;
        this.marked = -1;
        this.scrolledTo = 0;
        this.element.addEventListener('scroll', () => this.followScroll());
    }

    get height() {
        return Math.min(this.element.clientHeight, this.rows * this.settings.rowHeight);
    }

    get slack() {
        return this.rows * this.settings.rowHeight - this.height;
    }

    /** @param {number} zoom */
    amountAcross(zoom) {
        return (zoom ? this.view.total[zoom] : this.view.across) || 1;
    }

    /** @param {number} zoom */
    countRows(zoom) {
        const { tree, total } = this.view;
        const pixels = Math.max(FAINTEST, this.settings.leastPixels, this.settings.leastShare * this.width);
        const least = (pixels * this.amountAcross(zoom)) / this.width;
        let deepest = tree.depth[zoom];
        for (let node = zoom; node < tree.end[zoom]; node = total[node] < least ? tree.end[node] : node + 1) {
            if (total[node] >= least) deepest = Math.max(deepest, tree.depth[node]);
        }
        return deepest + 1;
    }

    /** @param {number} depth */
    topOf = (depth) => {
        const distance = depth * this.settings.rowHeight - this.offset;
        return this.settings.inverted ? distance : this.drawnHeight - this.settings.rowHeight - distance;
    };

    drawnHeight = 0;

    /**
     * @param {number} node
     * @returns {[left: number, width: number]}
     */
    extentOf = (node) => {
        const { zoom, edges, total } = this.view;
        if (node <= zoom) return [0, this.width];
        const scale = this.width / this.amountAcross(zoom);
        return [(edges[node] - edges[zoom]) * scale, total[node] * scale];
    };

    // Rows that were once needed are kept as far as they fit, so that the root stays where it is.
    measure() {
        const { rowHeight } = this.settings;
        this.width = Math.max(this.content.clientWidth, 1);
        this.mostRows = Math.max(this.mostRows, this.countRows(0));
        const kept = Math.min(this.mostRows, this.element.clientHeight / rowHeight);
        this.rows = Math.max(kept, this.countRows(this.view.zoom));
        this.content.style.height = `${this.rows * rowHeight}px`;
        this.width = Math.max(this.content.clientWidth, 1);
    }

    // The offset that shows the zoomed frame and its callees, or in a diff the most of what has changed among them.
    aim() {
        const { tree, zoom } = this.view;
        const { rowHeight } = this.settings;
        const first = Math.max(tree.depth[zoom] - 2, 0);
        if (!tree.shade || tree.reversed) return first * rowHeight;
        const changed = new Float64Array(Math.ceil(this.rows));
        for (let node = zoom; node < tree.end[zoom]; node++) {
            if (tree.shade[node] && tree.depth[node] < changed.length)
                changed[tree.depth[node]] += Math.abs(tree.self[AFTER][node] - tree.self[BEFORE][node]);
        }
        const screenful = Math.max(Math.floor(this.height / rowHeight) - 1, 1);
        let [best, most, shown] = [first, 0, 0];
        for (let last = first; last < changed.length; last++) {
            shown += changed[last] - (last - screenful >= first ? changed[last - screenful] : 0);
            if (shown > 1.05 * most) [best, most] = [Math.max(last + 1 - screenful, first), shown];
        }
        return best * rowHeight;
    }

    /** @param {import('./painter.js').View} view */
    show(view) {
        const old = this.view;
        this.view = view;
        if (view.tree !== old?.tree) this.marked = -1;
        this.axis.hidden = !view.tree.gap;
        this.measure();
        if (view.tree.gap) {
            const from = (view.tree.period?.start ?? 0) + view.edges[view.zoom];
            const format = view.tree.period
                ? formatTime
                : (/** @type {number} */ at) => formatAmount(at, this.settings);
            drawAxis(this.axis, [from, from + this.amountAcross(view.zoom)], this.width, format);
        }
        this.scrollTo(view.zoom === old?.zoom && view.edges === old.edges ? this.offset : this.aim());
    }

    /** @param {number} offset */
    scrollTo(offset) {
        this.offset = Math.max(Math.min(offset, this.slack), 0);
        this.layer.style.height = `${this.height}px`;
        this.element.scrollTop = this.settings.inverted ? this.offset : this.slack - this.offset;
        this.scrolledTo = this.element.scrollTop;
        this.paint();
    }

    followScroll() {
        const top = this.element.scrollTop;
        // The browser also scrolls when the window changes, which show() then puts right.
        if (top === this.scrolledTo || this.height !== this.drawnHeight) return;
        this.scrolledTo = top;
        this.offset = Math.max(Math.round(this.settings.inverted ? top : this.slack - top), 0);
        this.paint();
    }

    paint() {
        const { width, height, topOf, extentOf } = this;
        this.drawnHeight = height;
        const firstDepth = Math.floor(this.offset / this.settings.rowHeight);
        const lastDepth = Math.floor((this.offset + height) / this.settings.rowHeight);
        this.painter.paint(this.view, { width, height, firstDepth, lastDepth, topOf, extentOf });
        this.mark(this.marked);
    }

    /** @param {number} node */
    isDrawn(node) {
        const { tree, zoom, total } = this.view;
        if (node < 0 || node >= tree.count) return false;
        return isWithin(tree, node, zoom) || (isWithin(tree, zoom, node) && total[node] > 0);
    }

    /**
     * Outlines a node, or none for -1.
     * @param {number} node
     */
    mark(node) {
        this.marked = node;
        this.cursor.hidden = !this.isDrawn(node);
        if (this.cursor.hidden) return;
        const [left, width] = this.extentOf(node);
        const top = this.topOf(this.view.tree.depth[node]);
        this.cursor.style.cssText = `left:${Math.round(left)}px;top:${top}px;width:${Math.max(width - 1, 2)}px`;
    }

    /** @param {number} node */
    reveal(node) {
        const { rowHeight } = this.settings;
        const distance = this.view.tree.depth[node] * rowHeight;
        const offset = Math.max(Math.min(this.offset, distance - rowHeight), distance + 2 * rowHeight - this.height);
        if (offset !== this.offset) this.scrollTo(offset);
    }

    /**
     * The node under the pointer, or -1.
     * @param {MouseEvent} event
     */
    nodeAt(event) {
        const { tree, zoom, edges, total } = this.view;
        const bounds = this.layer.getBoundingClientRect();
        const y = event.clientY - bounds.top;
        const depth = Math.floor(
            ((this.settings.inverted ? y : this.height - y - 0.5) + this.offset) / this.settings.rowHeight,
        );
        const amount = edges[zoom] + ((event.clientX - bounds.left) * this.amountAcross(zoom)) / this.width;
        /** @type {number|undefined} */
        let node = zoom;
        while (node && tree.depth[node] > depth) node = tree.parent[node];
        while (node !== undefined && tree.depth[node] < depth) {
            node = calleesOf(tree, node).find(
                (callee) => amount >= edges[callee] && amount < edges[callee] + total[callee],
            );
        }
        return node ?? -1;
    }

    /**
     * A point on a node's lower edge, in the window.
     * @param {number} node
     */
    pointOf(node) {
        const bounds = this.layer.getBoundingClientRect();
        const top = this.topOf(this.view.tree.depth[node]);
        return {
            clientX: bounds.left + this.extentOf(node)[0],
            clientY: bounds.top + top + this.settings.rowHeight / 2,
        };
    }
}
