// Keeping the view in the URL's fragment, so that it can be reloaded, bookmarked and sent.

/** @typedef {Record<string, string>} State an empty or absent value is the default */

/** @param {string} fragment */
function parseState(fragment) {
    return Object.fromEntries(new URLSearchParams(fragment));
}

/** The views so far. Each is an entry of the browser's history, so that its Back and the viewer's are the same. */
export class ViewHistory {
    /** @param {(state: State) => void} follow called when a step is taken back, or a link is followed */
    constructor(follow) {
        this.follow = follow;
        this.fragment = location.hash.slice(1);
        /** @type {number} */
        this.depth = history.state?.depth ?? 0;
        /** @type {string[]} the steps before, where the browser keeps none, as in some sandboxed frames */
        this.unkept = [];
        this.gesture = '';
        addEventListener('popstate', () => {
            this.depth = history.state?.depth ?? 0;
            this.goTo(location.hash.slice(1));
        });
    }

    get state() {
        return parseState(this.fragment);
    }

    /** @param {string} fragment */
    goTo(fragment) {
        this.fragment = fragment;
        this.gesture = '';
        this.follow(this.state);
    }

    /**
     * @param {State} state
     * @param {string} gesture changes in a row that name the same one, such as the letters of a search, are one step
     */
    record(state, gesture) {
        const fragment = new URLSearchParams(Object.entries(state).filter(([, value]) => value))
            .toString()
            .replaceAll('%2C', ',');
        if (fragment === this.fragment) return;
        const isStep = !gesture || gesture !== this.gesture;
        if (isStep) this.depth++;
        const url = location.href.split('#')[0] + (fragment ? `#${fragment}` : '');
        try {
            history[isStep ? 'pushState' : 'replaceState']({ depth: this.depth }, '', url);
        } catch (error) {
            if (!(error instanceof DOMException)) throw error;
            if (isStep) this.unkept.push(this.fragment);
        }
        this.fragment = fragment;
        this.gesture = gesture;
    }

    back() {
        if (!this.depth) return;
        this.depth--;
        const fragment = this.unkept.pop();
        if (fragment === undefined) history.back();
        else this.goTo(fragment);
    }
}

/**
 * @param {number} hash
 * @param {number} value
 */
function mixHash(hash, value) {
    const product = Math.imul(hash ^ value, 0x9e3779b1);
    return product ^ (product >>> 15);
}

/** Names nodes by a hash of their stack, so that a link still holds in a later picture of the same program. */
export class NodeNames {
    /**
     * @param {import('./tree.js').Tree} tree
     * @param {import('./payload.js').Frame[]} frames
     */
    constructor(tree, frames) {
        this.tree = tree;
        this.frames = frames;
        /** @type {Int32Array[]} */
        this.halves = [];
    }

    // Two hashes, as one of 32 bits would confuse some nodes of a large profile.
    hashes() {
        const { count, frame, parent, gap } = this.tree;
        while (this.halves.length < 2) {
            const seed = this.halves.length + 1;
            const ofFrame = this.frames.map(({ text, kind }) => {
                const spelling = text + kind;
                let hash = seed;
                for (let i = 0; i < spelling.length; i++) hash = mixHash(hash, spelling.charCodeAt(i));
                return hash;
            });
            const half = new Int32Array(count);
            for (let node = 1; node < count; node++) {
                // A chart repeats its stacks, so there the node's place counts too.
                half[node] = mixHash(mixHash(half[parent[node]], gap ? node : seed), ofFrame[frame[node]]);
            }
            this.halves.push(half);
        }
        return this.halves;
    }

    /** @param {number} node */
    nameOf(node) {
        if (node === 0) return '';
        return this.hashes()
            .map((half) => (half[node] >>> 0).toString(36).padStart(7, '0'))
            .join('');
    }

    /**
     * The root, for a name that no node has.
     * @param {string} name
     */
    find(name) {
        if (!name) return 0;
        const [first, second] = this.hashes();
        const wanted = [name.slice(0, 7), name.slice(7)].map((digits) => parseInt(digits, 36) | 0);
        return Math.max(
            first.findIndex((hash, node) => hash === wanted[0] && second[node] === wanted[1]),
            0,
        );
    }
}
