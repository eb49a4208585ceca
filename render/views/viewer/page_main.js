// The HTML page: the viewer, with other views of the tree, a thread picker and the tables.

import { button, element } from './dom.js';
import { sumNeighbours } from './functions.js';
import { shortName } from './label.js';
import { loadProfile } from './payload.js';
import { mergeRepeats, onlyUnder, reverseTree, shadeReversed } from './regroup.js';
import { remembering } from './remembering.js';
import { Table, amountColumns, changeColumns } from './tables.js';
import { formatShare } from './text.js';
import { MERGED_FRAME, WIDTH, calleesOf } from './tree.js';
import { Viewer } from './viewer.js';

/**
 * @typedef {import('./address.js').State} State
 * @typedef {import('./tree.js').Tree} Tree
 */

class Page {
    /** @type {[value: string, text: string, hint: string][]} */
    views = [
        ['heavy', 'Left heavy', 'The heaviest callee first'],
        ['reversed', 'Reversed', 'Merged from the leaves: who calls what takes the time'],
    ];

    /** @param {import('./payload.js').Profile} profile */
    constructor(profile) {
        const { tree, frames, settings } = profile;
        this.profile = profile;
        /** @type {Map<number, number>} the amount under each first frame */
        this.threads = new Map();
        for (const node of calleesOf(tree, 0)) {
            const frame = tree.frame[node];
            if (frame !== MERGED_FRAME)
                this.threads.set(frame, (this.threads.get(frame) ?? 0) + tree.total[WIDTH][node]);
        }
        this.partOf = remembering((/** @type {Tree} */ whole, /** @type {string|undefined} */ thread) => {
            const frame = [...this.threads.keys()].find((each) => frames[each].text === thread);
            return frame ? { ...onlyUnder(whole, frame), known: settings.functions[frame] ?? [] } : whole;
        });
        this.reversedOf = remembering((/** @type {Tree} */ part) => this.reverse(part));
        this.mergedOf = remembering((/** @type {Tree} */ part) => (part.gap ? mergeRepeats(part) : part));
        this.framesOf = remembering((/** @type {string} */ name) => frames.map((frame) => frame.name === name));
        this.fillFunctions = remembering(this.fillFunctions.bind(this));
        this.fillNeighbours = remembering(this.fillNeighbours.bind(this));

        this.viewer = new Viewer(profile, this);
        this.picker = this.makePicker();
        /** @param {string} name */
        const choose = (name) => this.viewer.updateAndReveal({ function: name }, this.framesOf(name));
        this.functions = new Table('fp-functions', 'Function', choose, (sort) => this.viewer.update({ sort }));
        this.callers = new Table('fp-callers', 'Callers', choose, null);
        this.callees = new Table('fp-callees', 'Callees', choose, null);
        this.chosen = element('h2', '');
        const detail = element('div', 'fp-detail', this.chosen, this.callers.element, this.callees.element);
        detail.tabIndex = -1;
        this.panel = element('section', 'fp-panel', this.functions.element, detail);
        this.toggle = button('Tables', 'Show or hide the tables', () =>
            this.viewer.update({ tables: this.panel.hidden ? '' : 'off' }),
        );
    }

    start() {
        const { viewer } = this;
        if (!this.profile.settings.emptiness) {
            viewer.element.append(this.panel);
            viewer.toolbar.extras.append(this.picker, this.toggle);
        }
        document.body.append(viewer.element);
        viewer.start();
    }

    makePicker() {
        const { tree, frames, settings } = this.profile;
        const heaviest = [...this.threads].sort(([, a], [, b]) => b - a).slice(0, 2000);
        const picker = element('select', 'fp-threads');
        picker.add(new Option(`${settings.rootName}: all ${this.threads.size}`, ''));
        for (const [frame, amount] of heaviest) {
            const share = tree.shade ? '' : ` (${formatShare(amount, tree.total[WIDTH][0])})`;
            picker.add(new Option(shortName(frames[frame].text) + share, frames[frame].text));
        }
        picker.hidden = Boolean(this.profile.timeline) || !settings.rootName || this.threads.size < 2;
        picker.setAttribute('aria-label', settings.rootName ?? '');
        picker.addEventListener('change', () => this.viewer.update({ thread: picker.value, zoom: '' }));
        return picker;
    }

    /** @param {Tree} tree */
    reverse(tree) {
        const reversed = reverseTree(tree);
        const shades = new Map(tree.known.map(({ name, self }) => [name, self[4]]));
        if (tree.shade) shadeReversed(reversed, (frame) => shades.get(this.profile.frames[frame].name) ?? 0);
        return reversed;
    }

    /**
     * @param {Tree} tree
     * @param {State} state
     */
    narrow(tree, state) {
        return this.profile.timeline ? tree : this.partOf(tree, state.thread);
    }

    /**
     * @param {Tree} tree
     * @param {string} view
     */
    arrange(tree, view) {
        if (view === 'reversed') return { tree: this.reversedOf(tree), heavyFirst: true };
        return view === 'heavy' ? { tree: this.mergedOf(tree), heavyFirst: true } : { tree, heavyFirst: false };
    }

    /** @param {State} state */
    outline(state) {
        return state.function ? this.framesOf(state.function) : null;
    }

    /** @param {number} frame */
    choose(frame) {
        return { function: frame > MERGED_FRAME ? this.profile.frames[frame].name : '' };
    }

    /**
     * @param {Tree} tree
     * @param {'self'|'total'} measure
     * @param {string} heading
     * @param {number} whole
     */
    columns(tree, measure, heading, whole) {
        const { settings } = this.profile;
        return tree.shade
            ? changeColumns(measure, heading, settings)
            : amountColumns(measure, heading, whole, settings);
    }

    /**
     * @param {Tree} tree
     * @param {boolean[]|null} matches by frame
     * @param {string} sort
     */
    fillFunctions(tree, matches, sort) {
        const { frames, settings } = this.profile;
        const matched = matches && new Set(frames.filter((_, i) => matches[i]).map(({ name }) => name));
        const rows = [...this.viewer.functionsOf(tree).values()].filter(({ name }) => matched?.has(name) ?? true);
        const whole = Math.max(tree.total[WIDTH][0], settings.span);
        const columns = [...this.columns(tree, 'self', 'Self', whole), ...this.columns(tree, 'total', 'Total', whole)];
        this.functions.fill(rows, columns, sort);
    }

    /**
     * @param {Tree} tree
     * @param {string|undefined} name
     */
    fillNeighbours(tree, name) {
        this.chosen.textContent = name ? shortName(name) : 'Choose a function to see its callers and callees.';
        this.chosen.title = name ?? '';
        this.chosen.className = name ? '' : 'fp-hint';
        this.callers.element.hidden = this.callees.element.hidden = !name;
        if (!name) return;
        const { callers, callees } = sumNeighbours(tree, this.profile.frames, name);
        const whole = this.viewer.functionsOf(tree).get(name)?.total[0] ?? 0;
        const columns = this.columns(tree, 'total', tree.shade ? 'Total' : 'Of its total', whole);
        this.callers.fill(callers, columns, 'total');
        this.callees.fill(callees, columns, 'total');
        this.chosen.parentElement?.scrollTo(0, 0);
    }

    /**
     * @param {import('./painter.js').View} view
     * @param {State} state
     */
    show({ source, matches }, state) {
        this.panel.hidden = state.tables === 'off';
        this.toggle.setAttribute('aria-expanded', String(!this.panel.hidden));
        this.picker.value = state.thread ?? '';
        if (this.picker.selectedIndex < 0) this.picker.value = '';
        if (this.panel.hidden) return;
        this.fillFunctions(source, matches, state.sort || 'self');
        this.fillNeighbours(source, state.function);
        this.functions.mark(state.function);
    }
}

loadProfile(document.getElementById('flamepipe-profile')?.textContent ?? '').then((profile) =>
    new Page(profile).start(),
);
