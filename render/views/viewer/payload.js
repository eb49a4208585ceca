// Reads the profile that render put in the file: see render/views/picture/embedded_profile.c and settings.c.

import { Cursor } from './cursor.js';
import { printable } from './text.js';
import { readTimeline } from './timeline.js';
import { AFTER, BEFORE, MERGED_FRAME, WIDTH, makeTree } from './tree.js';

/**
 * @typedef {object} Settings
 * @property {string} title
 * @property {string|null} emptiness
 * @property {{role: string, text: string}[]} lines
 * @property {{text: string, colours: number[]}[]} legend
 * @property {string} fonts
 * @property {number} fontSize
 * @property {number} rowHeight
 * @property {number} leastPixels
 * @property {number} leastShare
 * @property {boolean} inverted
 * @property {boolean} dark
 * @property {Record<string, number>} theme
 * @property {number[]} shades
 * @property {number[]} activityColours
 * @property {number} memoryColour
 * @property {string[]} categories
 * @property {string} unit
 * @property {string} event
 * @property {string|null} countName
 * @property {string} nameType
 * @property {string|null} rootName what the first frames are, or null if they are functions
 * @property {number} factor
 * @property {number} span the amount that fills the width, or 0 for the profile's own
 * @property {boolean} bySelf
 * @property {boolean} startsReversed
 * @property {boolean} startsAsChart
 * @property {Record<number, {title: string|null, href: string|null, target: string|null}>} links by frame
 * @property {Record<number, import('./functions.js').FunctionRow[]>} functions of all (0), and under some first frames
 *
 * @typedef {object} Frame
 * @property {string} text as shown
 * @property {string} name its function's, without a position or an address
 * @property {number} owner the first frame of that function
 * @property {string[]} paths its source file and its module, where they are known
 * @property {number} colour
 * @property {string} kind
 *
 * @typedef {object} Profile
 * @property {import('./tree.js').Tree} tree
 * @property {Frame[]} frames
 * @property {Settings} settings
 * @property {import('./timeline.js').Timeline|null} timeline
 */

const FLAG_REVERSED = 1;
const FLAG_CHART = 2;
const FLAG_DIFF = 4;
const FLAG_TIMELINE = 8;

/**
 * @param {Cursor} cursor
 * @param {number} step
 * @param {boolean} chart
 */
function readNodes(cursor, step, chart) {
    const rootSelf = cursor.number() * step;
    const count = cursor.number() + 1;
    const frame = new Int32Array(count);
    const parent = new Int32Array(count);
    const self = new Float64Array(count);
    const gap = chart ? new Float64Array(count) : null;
    self[0] = rootSelf;
    for (let node = 1; node < count; node++) {
        const head = cursor.number();
        let caller = node - 1;
        for (let rise = head & 1 ? cursor.number() : 0; rise > 0; rise--) caller = parent[caller];
        frame[node] = head >>> 2;
        parent[node] = caller;
        if (head & 2) self[node] = cursor.number() * step;
        if (gap) gap[node] = cursor.number() * step;
    }
    return { frame, parent, self, gap };
}

/**
 * @param {Cursor} cursor
 * @param {number} count
 * @param {number} scale
 */
function readSides(cursor, count, scale) {
    const sides = [new Float64Array(count), new Float64Array(count)];
    const shade = new Int8Array(count);
    const bits = [new Uint32Array(count), new Uint32Array(count)];
    for (let node = 0; node < count; node++) {
        for (const side of sides) side[node] = cursor.number() / scale;
        shade[node] = cursor.number() - 4;
        for (const end of bits) end[node] = cursor.number() << 8;
    }
    return { sides, shade, interval: bits.map((end) => new Float32Array(end.buffer)) };
}

/**
 * @param {Cursor} cursor
 * @param {Uint8Array} text
 */
function readFrame(cursor, text) {
    const [colour, category, tail] = [cursor.number(), cursor.number(), cursor.number()];
    const paths = [cursor.text(), cursor.text()].filter((path) => path.length).map(printable);
    const whole = printable(text);
    const name = tail ? printable(text.subarray(0, text.length - tail)) : whole;
    return { text: whole.replace(/(?<=.)_\[[kijpsvnw]\]$/, ''), name, paths, colour, category };
}

/**
 * The tree's frames, and one more for each function that only the tables know.
 * @param {ReturnType<typeof readFrame>[]} looks
 * @param {Settings} settings
 * @returns {Frame[]}
 */
function listFrames(looks, settings) {
    /** @type {Map<string, number>} */
    const owners = new Map();
    const frames = looks.map((look, i) => {
        if (i > MERGED_FRAME && !owners.has(look.name)) owners.set(look.name, i);
        return { ...look, owner: owners.get(look.name) ?? i, kind: settings.categories[look.category] };
    });
    for (const { name } of Object.values(settings.functions).flat()) {
        if (!owners.has(name))
            owners.set(name, frames.push({ ...frames[0], text: name, name, owner: frames.length }) - 1);
    }
    return frames;
}

/**
 * @param {Uint8Array} bytes
 * @returns {Profile}
 */
function decodeProfile(bytes) {
    const cursor = new Cursor(bytes);
    const [, flags, decimals, step] = Array.from({ length: 5 }, () => cursor.number());
    cursor.text();
    const texts = [
        ...['all', '[merged]'].map((text) => new TextEncoder().encode(text)),
        ...Array.from({ length: cursor.number() }, () => cursor.text()),
    ];
    const nodes = readNodes(cursor, step / 10 ** decimals, Boolean(flags & FLAG_CHART));
    const timeline = flags & FLAG_TIMELINE ? readTimeline(cursor, 10 ** decimals) : null;
    const looks = texts.map((text) => readFrame(cursor, text));
    const diff = flags & FLAG_DIFF ? readSides(cursor, nodes.frame.length, 10 ** decimals) : null;
    /** @type {Settings} */
    const settings = JSON.parse(new TextDecoder().decode(bytes.subarray(cursor.at)));

    const self = [];
    self[WIDTH] = nodes.self;
    if (diff) [self[BEFORE], self[AFTER]] = diff.sides;
    const tree = makeTree(nodes.frame, nodes.parent, self);
    tree.reversed = Boolean(flags & FLAG_REVERSED);
    Object.assign(tree, { gap: nodes.gap, shade: diff?.shade ?? null, interval: diff?.interval ?? null });
    tree.known = settings.functions[0] ?? [];
    if (timeline) timeline.weighsTime = settings.unit === 'nanoseconds' && !decimals;
    return { tree, frames: listFrames(looks, settings), settings, timeline };
}

/** @param {string} base64 */
export async function loadProfile(base64) {
    const binary = atob(base64);
    const packed = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
    // A stream of our own, since a Blob's would count as a request.
    const source = new ReadableStream({
        start(controller) {
            controller.enqueue(packed);
            controller.close();
        },
    });
    const bytes = await new Response(source.pipeThrough(new DecompressionStream('deflate'))).arrayBuffer();
    return decodeProfile(new Uint8Array(bytes));
}
