// What the viewer says of the frame under the pointer or the cursor.

import { element } from './dom.js';
import { withoutTemplates } from './label.js';
import { AT_LEAST, fixed, formatAmount, formatChange, formatShare } from './text.js';
import { AFTER, BEFORE, MERGED_FRAME, WIDTH, changeOf } from './tree.js';

/**
 * @typedef {import('./payload.js').Settings} Settings
 * @typedef {import('./painter.js').View} View
 * @typedef {{name: string, sums: import('./functions.js').Sums, atLeast?: boolean}} Figure
 */

/** @param {string[][]} rows */
function grid(rows) {
    return element('table', '', ...rows.map((row) => element('tr', '', ...row.map((text) => element('td', '', text)))));
}

/**
 * @param {Figure[]} figures
 * @param {View} view
 * @param {number} node
 * @param {Settings} settings
 */
function tabulateAmounts(figures, { tree, total, whole, zoom }, node, settings) {
    const rows = figures.map(({ name, sums: [amount], atLeast }) => [
        name,
        (atLeast ? AT_LEAST : '') + formatAmount(amount, settings),
        formatShare(amount, whole),
    ]);
    if (zoom && node > zoom && !tree.partial) rows.push(['Of the zoom', '', formatShare(total[node], total[zoom])]);
    return grid(rows);
}

/**
 * @param {Figure[]} figures
 * @param {Settings} settings
 */
function tabulateChanges(figures, settings) {
    const rows = figures.map(({ name, sums: [before, after], atLeast }) => {
        const sides = [before, after].map((amount) => (atLeast ? AT_LEAST : '') + formatAmount(amount, settings));
        if (atLeast) return [name, ...sides];
        const change = changeOf(before, after);
        const relative = before ? `${change > 0 ? '+' : ''}${fixed((100 * change) / before, 1)}%` : '';
        const fate = !before && after ? 'new' : before && !after ? 'gone' : relative;
        return [name, ...sides, formatChange(change, settings), fate];
    });
    return grid([['', 'Before', 'After', 'Change', ''], ...rows]);
}

/**
 * @param {import('./tree.js').Tree} tree
 * @param {number} node
 * @param {Settings} settings
 */
function describeNoise(tree, node, settings) {
    if (!tree.shade || tree.frame[node] === MERGED_FRAME) return '';
    if (!tree.interval) return node ? 'Coloured by the change in the first row\u2019s own time.' : '';
    const [low, high] = tree.interval.map((end) => formatChange(end[node], settings));
    const subject = settings.bySelf ? 'Self' : 'Total';
    return `${subject} changed by ${low} to ${high}${tree.shade[node] ? '' : ': within noise'}`;
}

export class Tooltip {
    /**
     * @param {import('./payload.js').Profile} profile
     * @param {import('./viewer.js').Viewer['functionsOf']} functionsOf
     */
    constructor({ frames, settings }, functionsOf) {
        this.functionsOf = functionsOf;
        this.frames = frames;
        this.settings = settings;
        this.element = element('div', 'fp-tooltip');
        this.status = element('div', 'fp-status');
        this.status.setAttribute('role', 'status');
        this.hide();
    }

    hide() {
        this.element.hidden = true;
        this.status.textContent = '';
    }

    /**
     * In a reversed graph, a frame's width is a part of the own time of the function in the first row.
     * @param {View} view
     * @param {number} node
     * @returns {Figure[]}
     */
    figuresOf({ source, tree }, node) {
        /** @type {(name: string, columns: Float64Array[]) => Figure} */
        const figure = (name, columns) => ({
            name,
            sums: (tree.shade ? [BEFORE, AFTER] : [WIDTH]).map((column) => columns[column][node]),
            atLeast: tree.partial && node > 0,
        });
        if (!node || tree.frame[node] === MERGED_FRAME) return [figure('Total', tree.total)];
        if (tree.reversed && tree.gap) return [figure('On this path', tree.total)];
        if (!tree.reversed) return [figure('Total', tree.total), figure('Self', tree.self)];
        if (tree.depth[node] > 1) return [figure('On this path', tree.total)];
        const row = this.functionsOf(source).get(this.frames[tree.frame[node]].name);
        const total = row ? [{ name: 'Function\u2019s total', sums: row.total, atLeast: row.atLeast }] : [];
        return [figure('Self', tree.total), ...total];
    }

    /**
     * @param {View} view
     * @param {number} node
     * @param {{clientX: number, clientY: number}} point
     */
    show(view, node, point) {
        const { settings } = this;
        const frame = view.tree.frame[node];
        const { text, kind } = this.frames[frame];
        const link = settings.links[frame];
        // A long template name is hard to find one's way in, so it gets its short form as a heading.
        const short = text.length > 80 ? withoutTemplates(text) : text;
        const heading = element('div', 'fp-heading', short);
        const whole = short === text ? [] : [element('div', 'fp-whole', text)];
        if (kind && frame !== MERGED_FRAME) heading.append(' ', element('span', 'fp-kind', kind));
        const notes = [
            describeNoise(view.tree, node, settings),
            link?.title,
            link?.href && `Click opens ${link.href}, and Ctrl+click zooms.`,
            frame === MERGED_FRAME && 'Frames too light to keep in this file.',
        ].flatMap((note) => (note ? [element('div', 'fp-note', note)] : []));
        const figures = this.figuresOf(view, node);
        const table = view.tree.shade
            ? tabulateChanges(figures, settings)
            : tabulateAmounts(figures, view, node, settings);
        this.element.replaceChildren(heading, ...whole, table, ...notes);
        this.element.hidden = false;
        this.place(point);

        // The widths of a diff are no measurement, so it reports the later side.
        const total = view.tree.shade && view.total === view.tree.total[WIDTH] ? view.tree.total[AFTER] : view.total;
        const share = formatShare(total[node], view.tree.shade ? total[0] : view.whole);
        const amount = (figures[0].atLeast ? AT_LEAST : '') + formatAmount(total[node], settings);
        const tail = link?.title ? '' : ` (${amount}, ${share})`;
        this.status.replaceChildren(element('span', '', `${settings.nameType} ${link?.title ?? text}`), tail);
    }

    /**
     * @param {string} heading
     * @param {string[]} lines
     * @param {{clientX: number, clientY: number}} point
     */
    showLines(heading, lines, point) {
        this.element.replaceChildren(
            element('div', 'fp-heading', heading),
            ...lines.map((line) => element('div', '', line)),
        );
        this.element.hidden = false;
        this.place(point);
    }

    /** @param {{clientX: number, clientY: number}} point */
    place({ clientX, clientY }) {
        const { style } = this.element;
        style.left = style.top = '0';
        const { width, height } = this.element.getBoundingClientRect();
        const below = clientY + 18 + height <= innerHeight;
        style.left = `${Math.max(Math.min(clientX + 12, innerWidth - width - 6), 0)}px`;
        style.top = `${Math.max(below ? clientY + 18 : clientY - height - 14, 0)}px`;
    }
}
