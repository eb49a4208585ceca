// The viewer's job in docs/speed.md: 10 minutes of 64 threads, in nearly as many steps as a timeline
// holds. Run it with
// `tests/browser/run bench.mjs`. A wrong answer fails it. A missed goal is only printed.

import assert from 'node:assert/strict';
import { appendFileSync, statSync } from 'node:fs';
import { ask } from './answers.mjs';
import { browserTests, run, save } from './harness.mjs';
import { foldedTimeline, seeded } from './random.mjs';

const [THREADS, DURATION, STACKS, DRAGS] = [64, 600e9, 2000, 9];

function makeInput() {
    const random = seeded(1);
    const stacks = Array.from({ length: STACKS }, () =>
        Array.from(
            { length: 10 + random(20) },
            (_, depth) => `level${depth}::f${random(1 + Math.floor(depth ** 2 / 8))}`,
        ).join(';'),
    );
    const path = save('folded', '');
    for (let tid = 1; tid <= THREADS; tid++) {
        const steps = [];
        for (let time = 0; time < DURATION; time += steps.at(-1).length) {
            const stack = `worker;${stacks[random(1 + random(1 + random(STACKS)))]}`;
            const state = ['running', 'waiting', 'ready'][stack.length % 3];
            steps.push({ stack, pid: 1, tid, name: 'worker', state, time, length: 1e6 + random(78e6) });
        }
        appendFileSync(path, foldedTimeline(steps));
    }
    return path;
}

const input = makeInput();
const page = save('html', '');
run('render', '-o', page, input);

function report(what, times, goal) {
    const median = times.sort((a, b) => a - b)[times.length >> 1];
    console.log(
        `${what}: median ${median.toFixed(0)} ms, most ${times.at(-1).toFixed(0)}; the goal of ${goal} is ${median <= goal ? 'met' : 'MISSED'}`,
    );
}

// The page's own clock, once what has changed is on the screen.
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));

browserTests('a long timeline', {
    async 'opens and follows a drag'(open) {
        const [opens, drags] = [[], []];
        let graph;
        while (opens.length < 3) {
            graph = await open(page);
            opens.push(await graph.page.evaluate(painted));
        }
        await graph.page.evaluate(`addEventListener('pointermove', ({ timeStamp }) => {
            window.answer = (${painted})().then((now) => now - timeStamp);
        }, true)`);
        const { x, y, width } = await graph.box('.fp-overview canvas');
        await graph.page.mouse.move(x + 20, y + 5);
        await graph.page.mouse.down();
        for (let step = 1; step <= DRAGS; step++) {
            await graph.page.mouse.move(Math.round(x + (step * width) / (DRAGS + 1)), y + 5);
            drags.push(await graph.page.evaluate('answer'));
        }
        await graph.page.mouse.up();
        const time = new URLSearchParams((await graph.fragment()).slice(1)).get('time');
        assert.match(time, /^1\d(\.\d)?,5[34]\d/);
        const answer = ask('--time', time, input);
        const [{ name, self, total }] = answer.functions;
        assert.deepEqual((await graph.rows('.fp-functions'))[0], [answer.figure(self), answer.figure(total), name]);
        const browser = (await graph.page.browser().version()).split('/')[0];
        report(`${browser}, opening ${(statSync(page).size / 1e6).toFixed(1)} MB`, opens, 2000);
        report(`${browser}, a drag`, drags, 100);
    },
});
