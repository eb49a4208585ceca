// What surrounds the graph: the caption, the toolbar and the theme.

import { button, cssColour, element, switcher } from './dom.js';

/** @typedef {import('./payload.js').Settings} Settings */

/**
 * @param {HTMLElement} root
 * @param {Settings} settings
 */
export function applyTheme({ style }, settings) {
    for (const [name, colour] of Object.entries(settings.theme)) style.setProperty(`--${name}`, cssColour(colour));
    style.setProperty('--box', `${Math.max(settings.rowHeight - 1, 1)}px`);
    style.setProperty('--label-size', `${settings.fontSize}px`);
    style.fontFamily = settings.fonts;
    style.colorScheme = settings.dark ? 'dark' : 'light';
}

/** @param {number} colour */
export function swatch(colour) {
    const made = element('i', 'fp-swatch');
    made.style.background = cssColour(colour);
    return made;
}

/** @param {Settings} settings */
export function makeCaption({ title, legend, lines }) {
    const entries = legend.map(({ text, colours }) => element('span', '', ...colours.map(swatch), ` ${text}`));
    return element(
        'header',
        'fp-caption',
        element('div', 'fp-top', element('h1', '', title), element('div', 'fp-legend', ...entries)),
        ...lines.map(({ role, text }) => element('div', `fp-${role}`, text)),
    );
}

export class Toolbar {
    /** @param {import('./viewer.js').Viewer} viewer */
    constructor(viewer) {
        this.back = button('Back', 'The zoom before this one (Backspace)', () => viewer.back());
        this.reset = button('Reset', 'The whole graph (0)', () => viewer.zoomTo(0));
        this.sides = switcher(
            [
                ['before', 'Before', 'Widths as they were (b)'],
                ['after', 'After', 'Widths as they are (a)'],
                ['', 'Diff', 'Room for both sides (d)'],
            ],
            (side) => viewer.update({ side }),
        );
        this.sides.element.hidden = !viewer.profile.tree.shade;
        this.extras = element('span', 'fp-extras');
        this.matched = element('span', 'fp-matched');
        this.search = element('input', 'fp-search');
        Object.assign(this.search, { type: 'search', placeholder: 'Search (/)', spellcheck: false });
        this.search.setAttribute('aria-label', 'Search by regular expression');
        this.search.addEventListener('input', () => viewer.update({ search: this.search.value }, false));
        this.previous = button('\u2039', 'Previous match (N)', () => viewer.stepMatch(-1));
        this.next = button('\u203a', 'Next match (n)', () => viewer.stepMatch(1));
        const help = button('?', 'Keys (?)', () => viewer.toggleHelp());
        const finder = element('span', 'fp-finder', this.matched, this.search, this.previous, this.next, help);
        this.element = element('nav', 'fp-toolbar', this.back, this.reset, this.sides.element, this.extras, finder);
    }
}
