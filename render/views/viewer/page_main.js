// The HTML page: the viewer, with other views of the tree, a thread picker and the tables.

import { button, element, switcher } from './dom.js';
import { sumFunctions, sumNeighbours } from './functions.js';
import { loadProfile } from './payload.js';
import { onlyUnder, reverseTree, shadeReversed } from './regroup.js';
import { matchFrames } from './search.js';
import { Table, amountColumns, changeColumns, shortName } from './tables.js';
import { formatShare } from './text.js';
import { MERGED_FRAME, WIDTH, calleesOf } from './tree.js';
import { Viewer, remembering } from './viewer.js';

/**
 * @typedef {import('./address.js').State} State
 * @typedef {import('./tree.js').Tree} Tree
 */

class Page {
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
        this.treeOf = remembering((/** @type {string|undefined} */ thread) => {
            const frame = [...this.threads.keys()].find((each) => frames[each].text === thread);
            return frame === undefined ? tree : onlyUnder(tree, frame);
        });
        this.reversedOf = remembering((/** @type {Tree} */ part) => this.reverse(part));
        // Turning a chart round twice merges its repeated stacks.
        this.mergedOf = remembering((/** @type {Tree} */ part) =>
            part.gap ? reverseTree(this.reversedOf(part)) : part,
        );
        this.functionsOf = remembering((/** @type {Tree} */ part) =>
            sumFunctions(part, frames, part === tree ? settings.functions : []),
        );
        this.fillFunctions = remembering(this.fillFunctions.bind(this));
        this.fillNeighbours = remembering(this.fillNeighbours.bind(this));

        this.viewer = new Viewer(profile, this);
        this.views = this.makeViews();
        this.picker = this.makePicker();
        /** @param {string} name */
        const choose = (name) => this.viewer.update({ function: name });
        this.functions = new Table('fp-functions', 'Function', choose, (sort) => this.viewer.update({ sort }, false));
        this.callers = new Table('fp-callers', 'Callers', choose, null);
        this.callees = new Table('fp-callees', 'Callees', choose, null);
        this.chosen = element('h2', '');
        const detail = element('div', 'fp-detail', this.chosen, this.callers.element, this.callees.element);
        this.panel = element('section', 'fp-panel', this.functions.element, detail);
        this.toggle = button('Tables', 'Show or hide the tables', () =>
            this.viewer.update({ tables: this.panel.hidden ? '' : 'off' }, false),
        );
    }

    start() {
        const { viewer } = this;
        if (!this.profile.settings.emptiness) {
            viewer.element.append(this.panel);
            viewer.toolbar.extras.append(this.views.element, this.picker, this.toggle);
        }
        document.body.append(viewer.element);
        viewer.start();
    }

    makeViews() {
        return switcher(
            [
                ['plain', this.profile.tree.gap ? 'In time' : 'Call tree', 'Callees on their callers'],
                ['heavy', 'Left heavy', 'The heaviest callee first'],
                ['reversed', 'Reversed', 'Merged from the leaves: who calls what takes the time'],
            ],
            (view) => this.viewer.update({ view }),
        );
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
        picker.hidden = !settings.rootName || this.threads.size < 2;
        picker.setAttribute('aria-label', settings.rootName ?? '');
        picker.addEventListener('change', () => this.viewer.update({ thread: picker.value, zoom: '' }));
        return picker;
    }

    /** @param {Tree} tree */
    reverse(tree) {
        const { frames, settings } = this.profile;
        const reversed = reverseTree(tree);
        const shades = new Map(settings.functions.map(({ name, self }) => [name, self[4]]));
        if (tree.shade) shadeReversed(reversed, (frame) => shades.get(frames[frame].name) ?? 0);
        return reversed;
    }

    /** @param {State} state */
    viewOf(state) {
        return state.view || (this.profile.settings.startsReversed ? 'reversed' : 'plain');
    }

    /** @param {State} state */
    arrange(state) {
        const tree = this.treeOf(state.thread);
        const view = this.viewOf(state);
        if (view === 'reversed') return { tree: this.reversedOf(tree), heavyFirst: true };
        return view === 'heavy' ? { tree: this.mergedOf(tree), heavyFirst: true } : { tree, heavyFirst: false };
    }

    /** @param {State} state */
    outline(state) {
        return state.function ? this.profile.frames.map(({ name }) => name === state.function) : null;
    }

    /** @param {number} frame */
    choose(frame) {
        return { function: frame > MERGED_FRAME ? this.profile.frames[frame].name : '' };
    }

    /**
     * @param {Tree} tree
     * @param {'self'|'total'} measure
     * @param {string} heading
     */
    columns(tree, measure, heading) {
        const { settings } = this.profile;
        if (tree.shade) return changeColumns(measure, heading, settings);
        return amountColumns(measure, heading, Math.max(tree.total[WIDTH][0], settings.span), settings);
    }

    /**
     * @param {Tree} tree
     * @param {string|undefined} search
     * @param {string} sort
     */
    fillFunctions(tree, search, sort) {
        let rows = [...this.functionsOf(tree).values()];
        if (search) {
            const matches = matchFrames(
                rows.map(({ name }) => ({ name, text: name })),
                search,
            );
            rows = rows.filter((_, i) => matches[i]);
        }
        this.functions.fill(
            rows,
            [...this.columns(tree, 'self', 'Self'), ...this.columns(tree, 'total', 'Total')],
            sort,
        );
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
        this.callers.fill(callers, this.columns(tree, 'total', 'Total'), 'total');
        this.callees.fill(callees, this.columns(tree, 'total', 'Total'), 'total');
    }

    /** @param {State} state */
    show(state) {
        const tree = this.treeOf(state.thread);
        this.panel.hidden = state.tables === 'off';
        this.toggle.setAttribute('aria-expanded', String(!this.panel.hidden));
        this.views.show(this.viewOf(state));
        this.picker.value = tree === this.profile.tree ? '' : state.thread;
        this.fillFunctions(tree, state.search, state.sort || 'self');
        this.fillNeighbours(tree, state.function);
        this.functions.mark(state.function);
    }
}

loadProfile(document.getElementById('flamepipe-profile')?.textContent ?? '').then((profile) =>
    new Page(profile).start(),
);
