// Finding the frames that match a pattern, and how much of the profile they hold.

/**
 * A regular expression; plain text where it is not a valid one, or names a function exactly. Case counts only if it has
 * a capital.
 * @param {{name: string, text: string}[]} frames
 * @param {string} pattern
 * @returns {boolean[]} by frame
 */
export function matchFrames(frames, pattern) {
    const flags = /\p{Lu}/u.test(pattern) ? '' : 'i';
    let expression = new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), flags);
    try {
        if (!frames.some(({ name }) => name === pattern)) expression = new RegExp(pattern, flags);
    } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
    }
    return frames.map(({ text }) => expression.test(text));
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
