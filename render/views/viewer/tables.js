// The page's tables: all functions, and the callers and callees of one.

import { swatch } from './chrome.js';
import { button, element, makeOneStop } from './dom.js';
import { shortName } from './label.js';
import { AT_LEAST, formatAmount, formatChange, formatShare, grouped } from './text.js';
import { changeOf } from './tree.js';

/**
 * @typedef {import('./functions.js').FunctionRow} FunctionRow
 * @typedef {import('./payload.js').Settings} Settings
 *
 * @typedef {object} Column
 * @property {string} key
 * @property {string} heading
 * @property {(row: FunctionRow) => number} value what it sorts by
 * @property {(row: FunctionRow) => HTMLElement} cell
 */

const ROWS_AT_ONCE = 30;

/**
 * @param {FunctionRow} row
 * @param {number} amount
 * @param {Settings} settings
 */
function formatCell(row, amount, settings) {
    return (row.atLeast ? AT_LEAST : '') + formatAmount(amount, settings);
}

/**
 * @param {'self'|'total'} measure
 * @param {string} heading
 * @param {number} whole
 * @param {Settings} settings
 * @returns {Column[]}
 */
export function amountColumns(measure, heading, whole, settings) {
    /** @param {FunctionRow} row */
    const value = (row) => row[measure][0];
    /** @param {FunctionRow} row */
    const cell = (row) => {
        const share = formatShare(value(row), whole);
        const made = element('td', 'fp-amount', formatCell(row, value(row), settings), ' ', element('span', '', share));
        made.style.setProperty('--share', share);
        return made;
    };
    return [{ key: measure, heading, value, cell }];
}

/**
 * @param {'self'|'total'} measure
 * @param {string} heading
 * @param {Settings} settings
 * @returns {Column[]}
 */
export function changeColumns(measure, heading, settings) {
    const sides = ['before', 'after'].map((side, i) => ({
        key: `${measure}-${side}`,
        heading: i ? side : `${heading} ${side}`,
        value: (/** @type {FunctionRow} */ row) => row[measure][i],
        cell: (/** @type {FunctionRow} */ row) => element('td', 'fp-side', formatCell(row, row[measure][i], settings)),
    }));
    /** @param {FunctionRow} row */
    const cell = (row) => {
        const [before, after, low, high, shade] = row[measure];
        if (row.atLeast) return element('td', 'fp-side fp-noise', 'unknown');
        const made = element(
            'td',
            shade === 0 ? 'fp-side fp-noise' : 'fp-side',
            formatChange(changeOf(before, after), settings),
        );
        if (shade === undefined) return made;
        made.append(' ', swatch(settings.shades[shade + 4]));
        made.title = `${formatChange(low, settings)} to ${formatChange(high, settings)}${shade ? '' : ', within noise'}`;
        return made;
    };
    return [
        ...sides,
        { key: measure, heading: 'change', value: (row) => Math.abs(row[measure][1] - row[measure][0]), cell },
    ];
}

export class Table {
    /**
     * @param {string} className
     * @param {string} heading of the names
     * @param {(name: string) => void} choose
     * @param {((sort: string) => void)|null} sortBy
     */
    constructor(className, heading, choose, sortBy) {
        this.heading = heading;
        this.choose = choose;
        this.sortBy = sortBy;
        this.element = element('div', `fp-table ${className}`);
        /** @type {Map<string, HTMLElement>} */
        this.lines = new Map();
        /** @type {string|undefined} */
        this.chosen = undefined;
        this.setStop = makeOneStop(this.element);
    }

    /**
     * @param {string} key
     * @param {string} heading
     * @param {string} sort a column's key, with a "-" before it for the opposite of its usual order
     */
    makeHeading(key, heading, sort) {
        const { sortBy } = this;
        if (!sortBy) return element('th', '', heading);
        const made = element(
            'th',
            '',
            button(heading, 'Sort', () => sortBy(sort === key ? `-${key}` : key)),
        );
        if (sort.replace(/^-/, '') === key) {
            made.setAttribute('aria-sort', (sort === key) === (key === 'name') ? 'ascending' : 'descending');
        }
        return made;
    }

    /**
     * @param {FunctionRow} row
     * @param {Column[]} columns
     */
    makeLine(row, columns) {
        const name = button(shortName(row.name), row.name, () => this.choose(row.name));
        const line = element('tr', '', ...columns.map(({ cell }) => cell(row)), element('td', 'fp-function', name));
        this.lines.set(row.name, line);
        return line;
    }

    /**
     * @param {FunctionRow[]} rows
     * @param {Column[]} columns
     * @param {string} sort
     */
    fill(rows, columns, sort) {
        const value = columns.find(({ key }) => key === sort.replace(/^-/, ''))?.value ?? (() => 0);
        const sorted = [...rows].sort((a, b) => value(b) - value(a) || (a.name < b.name ? -1 : 1));
        if (sort.startsWith('-')) sorted.reverse();
        const headings = [...columns, { key: 'name', heading: this.heading }].map(({ key, heading }) =>
            this.makeHeading(key, heading, sort),
        );
        const body = element('tbody', '');
        const extend = () => {
            const next = sorted.slice(body.children.length, body.children.length + ROWS_AT_ONCE);
            const lines = next.map((row) => this.makeLine(row, columns));
            body.append(...lines);
            more.hidden = body.children.length === sorted.length;
            const first = lines[0]?.querySelector('button');
            this.setStop(first);
            return first;
        };
        const more = button(`Show more of ${grouped(sorted.length)}`, '', () => extend()?.focus());
        const hadFocus = this.element.contains(document.activeElement);
        this.element.scrollTop = 0;
        this.lines.clear();
        this.chosen = undefined;
        this.element.replaceChildren(
            element('table', '', element('thead', '', element('tr', '', ...headings)), body),
            more,
        );
        const first = extend();
        if (hadFocus) first?.focus({ preventScroll: true });
        this.element.onscroll = () => {
            const { scrollTop, clientHeight, scrollHeight } = this.element;
            if (!more.hidden && scrollTop + 2 * clientHeight > scrollHeight) extend();
        };
    }

    /** @param {string|undefined} name */
    mark(name) {
        if (name === this.chosen) return;
        this.chosen = name;
        for (const [own, line] of this.lines) line.classList.toggle('fp-chosen', own === name);
        this.lines.get(name ?? '')?.scrollIntoView({ block: 'nearest' });
    }
}
