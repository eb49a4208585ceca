// Finding the frames that match a search, and how much of the profile they hold.
//
// A search has two readings. As a pattern, it finds what `render --focus` would. As text, it finds what can be read on
// the screen, in any case.

import { shorterForms } from './label.js';
import { MERGED_FRAME } from './tree.js';

/**
 * @typedef {import('./payload.js').Frame} Frame
 *
 * @typedef {object} Readings each by frame
 * @property {boolean[]} asText
 * @property {boolean[]|null} asPattern null if it is no pattern, or the answer is not known
 * @property {''|'pending'|'slow'} trouble
 */

const PATIENCE_MS = 2000;

/** @type {Record<string, string>} */
const RESPELLED = {
    '\\A': '^',
    '\\z': '$',
    '\\Z': '$',
    '\\h': '[ \\t]',
    '[:alnum:]': 'A-Za-z0-9',
    '[:alpha:]': 'A-Za-z',
    '[:digit:]': '0-9',
    '[:lower:]': 'a-z',
    '[:upper:]': 'A-Z',
    '[:space:]': '\\s',
    '[:xdigit:]': '0-9A-Fa-f',
};

/**
 * The pattern as JavaScript spells it, or null where it is none, or would mean something else than to render.
 * @param {string} pattern
 */
function compilePattern(pattern) {
    let foreign = false;
    const source = pattern.replace(/^\(\?i\)/, '').replace(/\\.|\[:\w+:\]|\[\^?\]|\{,/g, (form) => {
        if (form in RESPELLED) return RESPELLED[form];
        if (form.startsWith('[') && !form.startsWith('[:')) return `${form.slice(0, -1)}\\]`;
        foreign ||= /^(\[|\{|\\[`'aegopCEGHKNPQRVX])/.test(form);
        return form;
    });
    try {
        return foreign ? null : new RegExp(source, pattern.startsWith('(?i)') ? 'i' : '');
    } catch (error) {
        if (error instanceof SyntaxError) return null;
        throw error;
    }
}

/**
 * Its text is also a worker's script, so it uses nothing from outside.
 * @param {{expression: RegExp, subjects: string[][]}} task
 */
function testSubjects({ expression, subjects }) {
    return subjects.map((texts) => texts.some((text) => expression.test(text)));
}

export class Finder {
    /**
     * @param {Frame[]} frames
     * @param {() => void} onAnswer called when a pending search has ended
     */
    constructor(frames, onAnswer) {
        this.frames = frames;
        this.onAnswer = onAnswer;
        this.search = '';
        /** @type {Readings} */
        this.readings = { asText: [], asPattern: null, trouble: '' };
        /** @type {string[]|undefined} by frame: every label that it can have */
        this.labels = undefined;
        this.cancel = () => {};
    }

    /** @param {string} search */
    read(search) {
        if (search === this.search) return this.readings;
        this.cancel();
        this.search = search;
        const { frames } = this;
        this.labels ??= frames.map(({ text }) => [...new Set(shorterForms(text))].join('\n').toLowerCase());
        const wanted = search.replace(/(?<=.)\u2026$/, '').toLowerCase();
        const asText = this.labels.map((label, i) => i > MERGED_FRAME && label.includes(wanted));
        this.readings = { asText, asPattern: null, trouble: '' };
        const expression = compilePattern(search);
        const subjects = frames.map(({ name, paths }, i) => (i > MERGED_FRAME ? [name, ...paths] : []));
        // Without repeats or groups, a pattern cannot take long.
        if (expression && !/[*+?{(]/.test(search)) this.readings.asPattern = testSubjects({ expression, subjects });
        else if (expression) this.startWorker({ expression, subjects });
        return this.readings;
    }

    /**
     * Nothing can interrupt a regular expression, but the end of its thread.
     * @param {Parameters<typeof testSubjects>[0]} task
     */
    startWorker(task) {
        const script = `onmessage = ({ data }) => { postMessage(null); postMessage((${testSubjects})(data)); };`;
        const worker = new Worker(`data:text/javascript,${encodeURIComponent(script)}`);
        let timer = 0;
        this.cancel = () => {
            clearTimeout(timer);
            worker.onmessage = worker.onerror = null;
            worker.terminate();
        };
        /** @param {boolean[]|null} asPattern */
        const end = (asPattern) => {
            this.cancel();
            this.readings = { ...this.readings, asPattern, trouble: asPattern ? '' : 'slow' };
            this.onAnswer();
        };
        worker.onmessage = ({ data }) => (data ? end(data) : (timer = setTimeout(end, PATIENCE_MS, null)));
        worker.onerror = (event) => (event.preventDefault(), end(null));
        worker.postMessage(task);
        this.readings.trouble = 'pending';
    }
}

/**
 * The matches that no other match calls, the heaviest first, and their sum: a sample counts once.
 * @param {import('./tree.js').Tree} tree
 * @param {Float64Array} total
 * @param {boolean[]} matches by frame
 */
export function outermostMatches(tree, total, matches) {
    const nodes = [];
    let sum = 0;
    for (let node = 1; node < tree.count;) {
        if (matches[tree.frame[node]] && total[node] > 0) {
            nodes.push(node);
            sum += total[node];
            node = tree.end[node];
        } else {
            node++;
        }
    }
    return { nodes: nodes.sort((a, b) => total[b] - total[a]), sum };
}
