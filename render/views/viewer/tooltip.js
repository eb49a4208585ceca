// What the viewer says of the frame under the pointer or the cursor.

import { element } from './dom.js';
import { withoutTemplates } from './label.js';
import { formatAmount, formatChange, formatShare } from './text.js';
import { AFTER, BEFORE, MERGED_FRAME, WIDTH, selfOf } from './tree.js';

/** @typedef {import('./payload.js').Settings} Settings */

/** @param {string[][]} rows */
function grid(rows) {
    return element('table', '', ...rows.map((row) => element('tr', '', ...row.map((text) => element('td', '', text)))));
}

/**
 * @param {import('./painter.js').View} view
 * @param {number} node
 * @param {Settings} settings
 */
function describeAmounts({ tree, total, whole, zoom }, node, settings) {
    /** @type {(name: string, amount: number) => string[]} */
    const row = (name, amount) => [name, formatAmount(amount, settings), formatShare(amount, whole)];
    const rows = [row('Total', total[node]), row('Self', selfOf(tree, WIDTH, node))];
    if (zoom && node > zoom) rows.push(['Of the zoom', '', formatShare(total[node], total[zoom])]);
    return [grid(rows)];
}

/**
 * @param {import('./painter.js').View} view
 * @param {number} node
 * @param {Settings} settings
 */
function describeChange({ tree }, node, settings) {
    /** @type {(name: string, amountIn: (column: number) => number) => string[]} */
    const row = (name, amountIn) => {
        const [before, after] = [amountIn(BEFORE), amountIn(AFTER)];
        const relative = before ? `${after > before ? '+' : ''}${((100 * (after - before)) / before).toFixed(1)}%` : '';
        const change = formatChange(after - before, settings);
        const fate = !before && after ? 'new' : before && !after ? 'gone' : relative;
        return [name, formatAmount(before, settings), formatAmount(after, settings), change, fate];
    };
    const table = grid([
        ['', 'Before', 'After', 'Change', ''],
        row('Total', (column) => tree.total[column][node]),
        row('Self', (column) => selfOf(tree, column, node)),
    ]);
    if (tree.frame[node] === MERGED_FRAME) return [table];
    if (!tree.interval)
        return [table, element('div', 'fp-note', 'Coloured by the change in the first row\u2019s function.')];
    const [low, high] = tree.interval.map((end) => formatChange(end[node], settings));
    const verdict = tree.shade?.[node] ? '' : ': within noise';
    const subject = settings.bySelf ? 'Self' : 'Total';
    return [table, element('div', 'fp-note', `${subject} changed by ${low} to ${high}${verdict}`)];
}

export class Tooltip {
    /** @param {import('./payload.js').Profile} profile */
    constructor({ frames, settings }) {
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
     * @param {import('./painter.js').View} view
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
            link?.title,
            link?.href && `Click opens ${link.href}, and Ctrl+click zooms.`,
            frame === MERGED_FRAME && 'Frames too light to keep in this file.',
        ].flatMap((note) => (note ? [element('div', 'fp-note', note)] : []));
        const amounts = (view.tree.shade ? describeChange : describeAmounts)(view, node, settings);
        this.element.replaceChildren(heading, ...whole, ...amounts, ...notes);
        this.element.hidden = false;
        this.place(point);

        // The widths of a diff are no measurement, so it reports the later side.
        const total = view.tree.shade && view.total === view.tree.total[WIDTH] ? view.tree.total[AFTER] : view.total;
        const share = formatShare(total[node], view.tree.shade ? total[0] : view.whole);
        const figures = link?.title ? '' : ` (${formatAmount(total[node], settings)}, ${share})`;
        this.status.replaceChildren(element('span', '', `${settings.nameType} ${link?.title ?? text}`), figures);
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
