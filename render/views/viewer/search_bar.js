// The search field, and what it says of the matches.

import { button, element } from './dom.js';
import { remembering } from './remembering.js';
import { Finder, outermostMatches } from './search.js';
import { formatAmount, formatShare, grouped } from './text.js';
import { AFTER, BEFORE, WIDTH, hasMerged } from './tree.js';

/** @typedef {import('./painter.js').View} View */

export class SearchBar {
    /** @param {import('./viewer.js').Viewer} viewer */
    constructor(viewer) {
        this.viewer = viewer;
        this.finder = new Finder(viewer.profile.frames, () => viewer.refresh());
        this.outermostOf = remembering(outermostMatches);
        this.field = element('input', 'fp-search');
        Object.assign(this.field, { type: 'search', placeholder: 'Search (/)', spellcheck: false });
        this.field.setAttribute('aria-label', 'Search by regular expression or text');
        this.field.addEventListener('input', () => viewer.update({ search: this.field.value, as: '' }, 'search'));
        this.previous = button('\u2039', 'Previous match (N)', () => viewer.stepMatch(-1));
        this.next = button('\u203a', 'Next match (n)', () => viewer.stepMatch(1));
        this.matched = element('span', 'fp-matched');
        this.other = button('', 'As a pattern, a search finds what --focus does. As text, it finds what you see.', () =>
            viewer.update({ as: viewer.state.as ? '' : 'text' }),
        );
        this.other.className = 'fp-other';
        this.element = element('span', 'fp-finder', this.field, this.previous, this.next);
        this.outcome = element('span', 'fp-outcome', this.matched, this.other);
    }

    /**
     * The reading that is shown, and the other one if it finds something else.
     * @param {import('./address.js').State} state
     */
    read({ search, as }) {
        if (!search) return { matches: null, other: null, isText: false, trouble: '' };
        const { asText, asPattern, trouble } = this.finder.read(search);
        if (trouble) return { matches: null, other: null, isText: false, trouble };
        if (!asPattern?.includes(true)) return { matches: asText, other: null, isText: true, trouble };
        const differ = asText.includes(true) && asText.some((match, frame) => match !== asPattern[frame]);
        const isText = differ && as === 'text';
        const [matches, other] = isText ? [asText, asPattern] : [asPattern, asText];
        return { matches, other: differ ? other : null, isText, trouble };
    }

    /**
     * From the source, since a reversed tree may have lost callers. Empty if nothing matches.
     * @param {View} view
     * @param {boolean[]} matches
     */
    describeShare({ source, column }, matches) {
        const { settings } = this.viewer.profile;
        const { nodes, sum } = this.outermostOf(source, source.total[column], matches);
        if (!nodes.length) return '';
        const bound = hasMerged(source) ? 'at least ' : '';
        if (!source.shade || column !== WIDTH) {
            const whole = Math.max(source.total[column][0], settings.span);
            return `${bound}${formatShare(sum, whole)} (${formatAmount(sum, settings)})`;
        }
        const [before, after] = [source.total[BEFORE], source.total[AFTER]].map((side) =>
            formatShare(
                nodes.reduce((amount, node) => amount + side[node], 0),
                side[0],
            ),
        );
        return `${bound}${before} before, ${after} after`;
    }

    /**
     * @param {View} view
     * @param {ReturnType<SearchBar['read']>} reading
     */
    describe(view, { matches, isText, trouble }) {
        if (trouble === 'pending') return 'Searching\u2026';
        if (trouble) return 'This pattern takes too long to match: simplify its nested repeats';
        if (!matches) return '';
        const share = this.describeShare(view, matches);
        if (!share) return hasMerged(view.source) ? 'No match in the frames kept' : 'No match';
        const [count, index] = [view.matchedNodes.length, this.viewer.matchIndex];
        const place =
            index < 0 ? `${grouped(count)} place${count === 1 ? '' : 's'}` : `${index + 1} of ${grouped(count)}`;
        return `Matched ${isText ? 'as text ' : ''}${share}, ${place}`;
    }

    /**
     * @param {View} view
     * @param {import('./address.js').State} state
     */
    show(view, state) {
        const reading = this.read(state);
        const otherShare = reading.other ? this.describeShare(view, reading.other) : '';
        this.other.hidden = !otherShare;
        this.other.textContent = `As ${reading.isText ? 'a pattern' : 'text, in any case'}: ${otherShare}`;
        this.matched.textContent = this.describe(view, reading);
        this.next.disabled = this.previous.disabled = !view.matchedNodes.length;
        if (this.field.value !== (state.search ?? '')) this.field.value = state.search ?? '';
    }
}
