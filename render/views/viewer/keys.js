// The keyboard.

import { element } from './dom.js';
import { calleesOf, isWithin } from './tree.js';

/** @typedef {import('./viewer.js').Viewer} Viewer */

/**
 * @param {boolean} isDiff
 * @param {boolean} hasTimeline
 */
export function makeHelp(isDiff, hasTimeline) {
    const rows = [
        ['Click, Enter', 'zoom to a frame'],
        ['\u2190 \u2191 \u2192 \u2193', 'move between frames'],
        ['Backspace', 'undo the last step'],
        ['0, Home', 'the whole graph'],
        ['/, Ctrl+F', 'search by regular expression or text'],
        ['n, N', 'next and previous match'],
        ['Esc', `end the search, then the zoom${hasTimeline ? ', then the range' : ''}`],
        ['c', 'copy the frame\u2019s name'],
        ...(isDiff ? [['b, a, d', 'before, after, diff']] : []),
        ...(hasTimeline ? [['[, ]', 'the range before, the range after']] : []),
        ['?', 'this list'],
    ];
    const lines = rows.map(([keys, action]) => element('tr', '', element('th', '', keys), element('td', '', action)));
    const help = element('div', 'fp-help', element('table', '', ...lines));
    help.hidden = true;
    return help;
}

/**
 * The nearest frame in the same row, to the left (-1) or the right (1).
 * @param {import('./painter.js').View} view
 * @param {number} from
 * @param {number} direction
 */
function neighbourOf({ tree, zoom, edges, total }, from, direction) {
    let best = from;
    let nearest = Infinity;
    for (
        let node = zoom;
        node < tree.end[zoom];
        node = tree.depth[node] < tree.depth[from] ? node + 1 : tree.end[node]
    ) {
        const distance = (edges[node] - edges[from]) * direction;
        const visible = total[node] > total[zoom] / 2000;
        if (tree.depth[node] === tree.depth[from] && visible && distance > 0 && distance < nearest) {
            [best, nearest] = [node, distance];
        }
    }
    return best;
}

/**
 * The widest callee, or below the zoomed frame the one that leads to it.
 * @param {import('./painter.js').View} view
 * @param {number} from
 */
function calleeOf({ tree, zoom, total }, from) {
    const callees = calleesOf(tree, from).filter(
        (node) => total[node] > 0 && (from >= zoom || isWithin(tree, node, zoom)),
    );
    return callees.reduce((best, node) => (best === from || total[node] > total[best] ? node : best), from);
}

/** @param {Viewer} viewer */
function escape(viewer) {
    if (!viewer.help.hidden) viewer.toggleHelp();
    else if (viewer.state.search) viewer.update({ search: '', as: '' });
    else if (viewer.view.zoom || !viewer.timeline) viewer.zoomTo(0);
    else viewer.clearChoice();
}

/**
 * @param {Viewer} viewer
 * @returns {Record<string, () => unknown>}
 */
function bindings(viewer) {
    const { view, searchBar, profile } = viewer;
    const at = viewer.stage.isDrawn(viewer.stage.marked) ? viewer.stage.marked : view.zoom;
    const outward = () => viewer.select(calleeOf(view, at));
    const inward = () => viewer.select(view.tree.parent[at]);
    /** @param {string} side */
    const showSide = (side) => () => view.tree.shade && viewer.update({ side });
    return {
        ArrowUp: profile.settings.inverted ? inward : outward,
        ArrowDown: profile.settings.inverted ? outward : inward,
        ArrowLeft: () => viewer.select(neighbourOf(view, at, -1)),
        ArrowRight: () => viewer.select(neighbourOf(view, at, 1)),
        Enter: () => viewer.zoomTo(at),
        Backspace: () => viewer.history.back(),
        Home: () => viewer.zoomTo(0),
        0: () => viewer.zoomTo(0),
        Escape: () => escape(viewer),
        '/': () => (searchBar.field.focus(), searchBar.field.select()),
        n: () => viewer.stepMatch(1),
        N: () => viewer.stepMatch(-1),
        c: () => viewer.copyName(at),
        b: showSide('before'),
        a: showSide('after'),
        d: showSide(''),
        '[': () => viewer.timeline?.shift(-1),
        ']': () => viewer.timeline?.shift(1),
        '?': () => viewer.toggleHelp(),
    };
}

/**
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 */
function actionFor(viewer, event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey) return key === 'f' ? bindings(viewer)['/'] : undefined;
    if (event.altKey || target instanceof HTMLSelectElement) return undefined;
    if (target === viewer.searchBar.field) {
        if (key !== 'Enter' && key !== 'Escape') return undefined;
        return () => {
            if (key === 'Enter') return viewer.stepMatch(event.shiftKey ? -1 : 1);
            viewer.update({ search: '', as: '' });
            return viewer.stage.element.focus();
        };
    }
    return key === 'Enter' && target instanceof HTMLButtonElement ? undefined : bindings(viewer)[key];
}

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
    addEventListener('keydown', (event) => {
        const action = actionFor(viewer, event);
        if (!action) return;
        event.preventDefault();
        action();
    });
}
