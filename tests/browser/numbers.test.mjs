// A number on the screen equals the command line's for the same question, over random profiles and views.
// SEEDS says how many profiles to try.

import assert from 'node:assert/strict';
import { formatShare } from '../../render/views/viewer/text.js';
import { ask, checkTable, stacksOf, weightOf } from './answers.mjs';
import { browserTests, render, run, save } from './harness.mjs';
import { THREADS, randomProfile, randomTimeline, seeded } from './random.mjs';

const SEEDS = Number(process.env.SEEDS ?? 4);
const VIEWS = ['plain', 'heavy', 'reversed'];
const PATTERNS = ['parse', 'Parse', '^parse$', 'walk|scan', 'mix\\d+', 'a\\.c', '(?i)^p', '[[:upper:]]', 'vec<.*>'];

async function checkSearch(graph, path, answer, pattern, context) {
    const kept = JSON.parse(run('render', '--to', 'json', '--focus', pattern, path)).total;
    const expected = `Matched ${formatShare(kept, answer.total)} (${answer.amount(kept)}),`;
    assert.equal((await graph.search(pattern)).slice(0, expected.length), expected, `${context} ${pattern}`);
}

async function checkNeighbours(graph, path, name, context) {
    const report = run('render', '--to', 'callers', '--focus', `^${name}$`, '--nodefraction', '0', path);
    const lines = [...report.matchAll(/^ *(caller|recursion|callee) +(\S+(?: \S+)?) +(\S+%) +(.*)/gm)];
    for (const [table, roles] of [
        ['.fp-callers', /caller|recursion/],
        ['.fp-callees', /callee/],
    ]) {
        const expected = lines
            .filter(([, role]) => roles.test(role))
            .map(([, , , share, other]) => `${other} ${share}`);
        const shown = (await graph.rows(table)).map(([figure, other]) => `${other} ${figure.split(' ').at(-1)}`);
        assert.deepEqual(shown.sort(), expected.sort(), `${context} ${table}`);
    }
}

// Walks outwards along the widest frames with the keyboard, and checks each tooltip against the stacks under it.
async function checkTooltips(graph, path, answer, isReversed, context) {
    let stacks = stacksOf(path).map(([frames, weight]) => [isReversed ? frames.reverse() : frames, weight]);
    await graph.page.focus('.fp-stage');
    for (let depth = 0; depth < 4 && stacks.some(([frames]) => frames.length > depth); depth++) {
        await graph.press('ArrowUp');
        const frame = (await graph.text('.fp-heading')).replace(/ inlined$/, '_[i]');
        stacks = stacks.filter(([frames]) => frames[depth] === frame);
        const total = answer.figure(weightOf(stacks));
        const self = answer.figure(weightOf(stacks.filter(([frames]) => frames.length === depth + 1)));
        const own = answer.functions.find(({ name }) => name === frame.replace(/_\[i\]| \(.*/, ''));
        const reversed = depth ? `On this path ${total}` : `Self ${total} Function’s total ${answer.figure(own.total)}`;
        const expected = isReversed ? reversed : `Total ${total} Self ${self}`;
        assert.equal((await graph.tooltip()).slice(-expected.length), expected, `${context} ${frame}`);
    }
}

browserTests('numbers', {
    async 'of a profile'(open) {
        for (let seed = 1; seed <= SEEDS; seed++) {
            const random = seeded(seed);
            const pick = (list) => list[random(list.length)];
            const folded = randomProfile(random, pick(['nanoseconds', 'bytes', 'samples']));
            const isChart = seed % 4 === 0;
            const graph = await open(render('html', folded, ...(isChart ? ['--flamechart'] : [])));
            for (const view of VIEWS) {
                const thread = pick(['', ...THREADS.filter((name) => folded.includes(`\n${name};`))]);
                const context = `seed ${seed}, ${view}, thread ${thread}`;
                const path = save(
                    'folded',
                    run('render', '--to', 'folded', '--focus', `^${thread}`, save('folded', folded)),
                );
                const answer = ask(path);
                const { name } = pick(answer.functions);
                await graph.follow({ view, thread, function: name });
                await checkTable(graph, answer, context);
                await checkNeighbours(graph, path, name, context);
                if (!isChart || view !== 'plain')
                    await checkTooltips(graph, path, answer, view === 'reversed', context);
                await checkSearch(graph, path, answer, `${pick(PATTERNS)}|^${name}$`, context);
            }
        }
    },

    async 'of a part of a timeline, and of two ranges'(open) {
        for (let seed = 1; seed <= SEEDS / 2; seed++) {
            const random = seeded(seed);
            const folded = randomTimeline(random);
            const whole = save('folded', folded);
            const graph = await open(render('html', folded));
            const rangeOf = (length) => ((from) => `${from / 1000},${(from + length) / 1000}`)(random(3000 - length));
            for (const view of VIEWS) {
                const threads = [10, 11, 12, 13, 14].filter(() => random(2)).join();
                const state = ['', '', 'running', 'waiting'][random(4)];
                const length = 600 + random(800);
                const isScaled = view === 'heavy';
                const [time, before] = [rangeOf(length), rangeOf(isScaled ? length + 500 : length)];
                const [path, baseline] = [time, before].map((range) => {
                    const flags = ['--time', range, '--thread', `^(${threads.replaceAll(',', '|') || '.*'})$`];
                    const part = save('folded', run('render', '--to', 'folded', ...flags, whole));
                    return state ? save('folded', run('fold', '--state', state, part)) : part;
                });
                const context = `seed ${seed}, ${view}, ${time} against ${before}, threads ${threads}, ${state}`;
                const answer = ask(path);
                await graph.follow({ view, threads, state, time });
                await checkTable(graph, answer, context);
                await checkTooltips(graph, path, answer, view === 'reversed', context);
                await checkSearch(
                    graph,
                    path,
                    answer,
                    `${PATTERNS[random(PATTERNS.length)]}|^${answer.functions[0].name}$`,
                    context,
                );
                await graph.follow({ view, threads, state, time, before });
                await checkTable(graph, ask(...(isScaled ? ['--normalize'] : []), '--diff', baseline, path), context);
            }
        }
    },

    async 'of a diff'(open) {
        for (let seed = 1; seed <= SEEDS / 2; seed++) {
            const random = seeded(seed);
            const before = randomProfile(random, 'samples');
            const after = before.replace(/\d+$/gm, (count) => Math.ceil((Number(count) * (6 + random(9))) / 10));
            const [first, second] = [before, after].map((text) => save('folded', text.replace(/"samples":\d+,/, '')));
            const path = save('html', run('render', '--to', 'html', '--diff', first, second));
            const graph = await open(path);
            for (const thread of ['', ...THREADS.filter((name) => before.includes(`\n${name};`))]) {
                await graph.follow({ view: VIEWS[random(VIEWS.length)], thread });
                await checkTable(
                    graph,
                    ask('--focus', `^${thread}`, '--diff', first, second),
                    `seed ${seed} ${thread}`,
                );
            }
        }
    },
});
