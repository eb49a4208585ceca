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
export function makeCaption({ title, legend, lines, shades }) {
    /** @type {(className: string, entries: Settings['legend']) => HTMLElement} */
    const makeLegend = (className, entries) =>
        element(
            'div',
            className,
            ...entries.map(({ text, colours }) => element('span', '', ...colours.map(swatch), ` ${text}`)),
        );
    const ofRanges = [
        { text: 'shrank', colours: shades.slice(0, 4) },
        { text: 'within noise', colours: [shades[4]] },
        { text: 'grew', colours: shades.slice(5) },
    ];
    const legends = [makeLegend('fp-legend', legend), makeLegend('fp-legend fp-of-ranges', ofRanges)];
    return element(
        'header',
        'fp-caption',
        element('div', 'fp-top', element('h1', '', title), ...legends),
        ...lines.map(({ role, text }) => element('div', `fp-${role}`, text)),
    );
}

export class Toolbar {
    /** @param {import('./viewer.js').Viewer} viewer */
    constructor(viewer) {
        this.back = button('Back', 'Undo the last step (Backspace)', () => viewer.history.back());
        this.reset = button('Reset', 'The whole graph (0)', () => viewer.zoomTo(0));
        this.sides = switcher(
            [
                ['before', 'Before', 'Widths as they were (b)'],
                ['after', 'After', 'Widths as they are (a)'],
                ['', 'Diff', 'Room for both sides (d)'],
            ],
            (side) => viewer.update({ side }),
        );
        const { tree, timeline } = viewer.profile;
        /** @type {[value: string, text: string, hint: string][]} */
        const views = [
            ['plain', tree.gap ? 'In time' : 'Call tree', 'Callees on their callers'],
            ...(viewer.extension?.views ?? []),
        ];
        if (timeline) views.push(['chart', 'Chart', 'One thread\u2019s calls in the order of time']);
        this.views = switcher(views, (view) =>
            viewer.update({ view, ...(view === 'chart' && { at: '', before: '' }) }),
        );
        this.views.element.hidden = views.length < 2;
        this.extras = element('span', 'fp-extras');
        const help = button('?', 'Keys (?)', () => viewer.toggleHelp());
        viewer.searchBar.element.append(help);
        const controls = [
            this.back,
            this.reset,
            this.views.element,
            this.sides.element,
            this.extras,
            viewer.searchBar.element,
        ];
        this.element = element('nav', 'fp-toolbar', ...controls);
    }
}
