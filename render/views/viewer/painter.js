// Draws the rows that are on screen: boxes on a canvas, and labels as text over it.

import { cssColour, element, isDark } from './dom.js';
import { fitLabel, shorterForms } from './label.js';
import { fixed, formatChange } from './text.js';
import { AFTER, BEFORE, fateOf, isWithin } from './tree.js';

/**
 * What to draw.
 * @typedef {object} View
 * @property {import('./tree.js').Tree} source the samples that are chosen, from which all sums are taken
 * @property {import('./tree.js').Tree} tree the same as they are drawn
 * @property {number} column
 * @property {Float64Array} total the amounts that give the widths
 * @property {Float64Array} edges
 * @property {number} whole the amount that is 100%
 * @property {number} across the amount that fills the width without a zoom
 * @property {number} zoom the node that fills the width
 * @property {boolean[]|null} matches by frame
 * @property {number[]} matchedNodes
 * @property {boolean[]|null} outlined by frame
 *
 * Where it goes.
 * @typedef {object} Viewport
 * @property {number} width
 * @property {number} height
 * @property {number} firstDepth
 * @property {number} lastDepth
 * @property {(depth: number) => number} topOf
 * @property {(node: number) => [left: number, width: number]} extentOf
 */

export const MATCH_COLOUR = 0xf06ee6;
const FADED = 0.35;
const PADDING = 3;
// A narrower frame's callees are not visited.
export const FAINTEST = 0.1;

// Slanted lines for what is gone: a light and a dark one, so that they show on any shade.
function makeHatching() {
    const tile = Object.assign(element('canvas', ''), { width: 8, height: 8 });
    const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));
    ['#ffffff50', '#00000024'].forEach((colour, line) => {
        context.fillStyle = colour;
        for (let at = 0; at < 8; at++) context.fillRect((at + line) % 8, 7 - at, 1, 1);
    });
    return /** @type {CanvasPattern} */ (context.createPattern(tile, 'repeat'));
}

export class Painter {
    /** @param {import('./payload.js').Profile} profile */
    constructor({ frames, settings }) {
        this.frames = frames;
        this.settings = settings;
        this.canvas = element('canvas', '');
        this.labels = element('div', 'fp-labels');
        this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
        this.hatching = makeHatching();
        this.boxHeight = settings.rowHeight > 3 ? settings.rowHeight - 1 : settings.rowHeight;
        /** @type {string[][]} */
        this.forms = [];
        /** @type {Map<string, number>} */
        this.widths = new Map();
    }

    /** @param {string} text */
    measure = (text) => {
        let width = this.widths.get(text);
        if (width === undefined) this.widths.set(text, (width = this.context.measureText(text).width));
        return width;
    };

    /**
     * @param {View} view
     * @param {number} node
     */
    colourOf({ tree, matches }, node) {
        if (matches?.[tree.frame[node]] && !tree.shade) return MATCH_COLOUR;
        return tree.shade ? this.settings.shades[tree.shade[node] + 4] : this.frames[tree.frame[node]].colour;
    }

    /**
     * @param {View} view
     * @param {number} node
     */
    isFaded({ tree, matches, zoom }, node) {
        return matches ? !matches[tree.frame[node]] : node < zoom;
    }

    /**
     * The few characters at a wide box's right end: its share, or how it changed.
     * @param {View} view
     * @param {number} node
     */
    asideOf({ tree, total, whole }, node) {
        if (tree.shade) {
            if (fateOf(tree, node) || !tree.shade[node] || tree.partial) return fateOf(tree, node);
            const amounts = this.settings.bySelf && tree.interval ? tree.self : tree.total;
            return formatChange(amounts[AFTER][node] - amounts[BEFORE][node], this.settings);
        }
        const share = (100 * total[node]) / whole;
        const narrows = total[tree.parent[node]] - total[node] >= 0.005 * total[tree.parent[node]];
        return narrows && !tree.partial ? `${fixed(share, share < 0.095 ? 3 : share < 9.95 ? 1 : 0)}%` : '';
    }

    /**
     * @param {View} view
     * @param {number} node
     * @param {[x: number, y: number, width: number]} box
     * @param {boolean} faded
     */
    makeLabel(view, node, [x, y, width], faded) {
        const frame = view.tree.frame[node];
        const room = width - 2 * PADDING;
        const aside = this.asideOf(view, node);
        // A frame that is gone must not pass for one that shrank, so its name makes way for the word.
        const word = aside === 'gone' ? this.measure(aside) + this.settings.fontSize + 1 : 0;
        const forms = (this.forms[frame] ??= shorterForms(this.frames[frame].text));
        const text = fitLabel(forms, room > 2 * word ? room - word : room, this.measure);
        if (!text) return null;
        const ink = faded ? 'fp-faded' : isDark(this.colourOf(view, node)) ? 'fp-light' : '';
        const label = element('div', ink, element('span', 'fp-name', text));
        if (aside && this.measure(text) + this.measure(aside) + this.settings.fontSize <= room) {
            label.append(element('span', view.tree.shade ? 'fp-change' : 'fp-share', aside));
        }
        label.style.cssText = `left:${x}px;top:${y}px;width:${width}px`;
        return label;
    }

    /**
     * @param {View} view
     * @param {Viewport} viewport
     * @param {number} node
     * @param {DocumentFragment} labels
     */
    drawBox(view, viewport, node, labels) {
        const { context, settings } = this;
        const frame = view.tree.frame[node];
        const [left, extent] = viewport.extentOf(node);
        const x = extent >= 3 ? Math.round(left) : left;
        const width = extent >= 3 ? Math.round(left + extent) - x - 1 : 0.8 * extent;
        const y = viewport.topOf(view.tree.depth[node]);
        const faded = this.isFaded(view, node);
        context.globalAlpha = faded ? FADED : 1;
        context.fillStyle = cssColour(this.colourOf(view, node));
        context.fillRect(x, y, width, this.boxHeight);
        if (fateOf(view.tree, node) === 'gone') {
            context.fillStyle = this.hatching;
            context.fillRect(x, y, width, this.boxHeight);
        }
        context.globalAlpha = 1;
        if (view.outlined?.[frame] || (view.tree.shade && view.matches?.[frame])) {
            context.strokeStyle = cssColour(view.outlined?.[frame] ? settings.theme.ink : MATCH_COLOUR);
            context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 1.5, 0.1), this.boxHeight - 1.5);
        }
        const labelled = extent > 2 * settings.fontSize && settings.fontSize <= this.boxHeight + 3;
        const label = labelled ? this.makeLabel(view, node, [x, y, width], faded) : null;
        if (label) labels.append(label);
    }

    /**
     * Frames under a pixel wide tint the pixel that they lie in.
     * @param {View} view
     * @param {Viewport} viewport
     * @param {Float32Array} cover by row and pixel
     * @param {Int32Array} owners a node in each of those pixels
     */
    drawSubpixelFrames(view, viewport, cover, owners) {
        const { width, firstDepth } = viewport;
        const rows = cover.length / width;
        if (!rows) return;
        // One pixel for each, stretched to the row's height: there can be tens of thousands.
        const image = new ImageData(width, rows);
        for (let at = 0; at < cover.length; at++) {
            if (!cover[at]) continue;
            const colour = this.colourOf(view, owners[at]);
            image.data[4 * at] = colour >> 16;
            image.data[4 * at + 1] = (colour >> 8) & 255;
            image.data[4 * at + 2] = colour & 255;
            image.data[4 * at + 3] =
                255 * Math.min(0.15 + cover[at], 0.85) * (this.isFaded(view, owners[at]) ? FADED : 1);
        }
        const strips = Object.assign(element('canvas', ''), { width, height: rows });
        strips.getContext('2d')?.putImageData(image, 0, 0);
        this.context.imageSmoothingEnabled = false;
        for (let row = 0; row < rows; row++) {
            this.context.drawImage(
                strips,
                0,
                row,
                width,
                1,
                0,
                viewport.topOf(firstDepth + row),
                width,
                this.boxHeight,
            );
        }
    }

    /**
     * A match is marked however narrow it is.
     * @param {View} view
     * @param {Viewport} viewport
     */
    drawNarrowMatches(view, viewport) {
        const marked = new Set();
        this.context.fillStyle = cssColour(MATCH_COLOUR);
        for (const node of view.matchedNodes) {
            const depth = view.tree.depth[node];
            if (!isWithin(view.tree, view.zoom, node) || depth < viewport.firstDepth || depth > viewport.lastDepth)
                continue;
            const [left, width] = viewport.extentOf(node);
            const pixel = depth * viewport.width + Math.floor(left);
            if (width >= 1 || marked.has(pixel)) continue;
            marked.add(pixel);
            this.context.fillRect(Math.floor(left), viewport.topOf(depth), 1, this.boxHeight);
        }
    }

    /** @param {Viewport} viewport */
    clear({ width, height }) {
        const { canvas, context, settings } = this;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        canvas.style.cssText = `width:${width}px;height:${height}px`;
        context.scale(devicePixelRatio, devicePixelRatio);
        context.font = `${settings.fontSize}px ${settings.fonts}`;
        context.lineWidth = 1.5;
    }

    /**
     * @param {View} view
     * @param {Viewport} viewport
     */
    paint(view, viewport) {
        const { tree, zoom } = view;
        const { firstDepth, lastDepth } = viewport;
        const least = Math.max(this.settings.leastPixels, this.settings.leastShare * viewport.width);
        const labels = document.createDocumentFragment();
        const cover = new Float32Array(Math.max(lastDepth - firstDepth + 1, 0) * viewport.width);
        const owners = new Int32Array(cover.length);
        this.clear(viewport);
        for (let node = zoom; node > 0;) {
            node = tree.parent[node];
            if (tree.depth[node] >= firstDepth && tree.depth[node] <= lastDepth)
                this.drawBox(view, viewport, node, labels);
        }
        for (let node = zoom; node < tree.end[zoom];) {
            const depth = tree.depth[node];
            const [left, width] = viewport.extentOf(node);
            const shown = depth >= firstDepth && depth <= lastDepth && width >= least && width > 0;
            if (shown && width >= 1) {
                this.drawBox(view, viewport, node, labels);
            } else if (shown) {
                const pixel = (depth - firstDepth) * viewport.width + Math.min(Math.floor(left), viewport.width - 1);
                if (width > cover[pixel] / 2) owners[pixel] = node;
                cover[pixel] += width;
            }
            node = width < Math.max(least, FAINTEST) || depth >= lastDepth ? tree.end[node] : node + 1;
        }
        this.drawSubpixelFrames(view, viewport, cover, owners);
        this.drawNarrowMatches(view, viewport);
        this.labels.replaceChildren(labels);
    }
}
