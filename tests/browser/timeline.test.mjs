// The timeline, on profiles whose every moment is known by construction.

import assert from 'node:assert/strict';
import { browserTests, render } from './harness.mjs';
import { foldedTimeline } from './random.mjs';

const MS = 1e6;

// For ten seconds, in the last 200 ms of each, `janitor` compacts while `worker` waits for it. In another process,
// `client` waits for a CPU for five seconds and then runs.
const SERVER = foldedTimeline(
    Array.from({ length: 10 }, (_, second) => second * 1000 * MS).flatMap((start) =>
        [
            [7, 7, 'worker;serve', 'running', 0, 800],
            [7, 7, 'worker;lock', 'waiting', 800, 200],
            [7, 8, 'janitor;sleep', 'waiting', 0, 800],
            [7, 8, 'janitor;compact', 'running', 800, 200],
            start < 5000 * MS ? [9, 9, 'client;queue', 'ready', 0, 1000] : [9, 9, 'client;send', 'running', 0, 1000],
        ].map(([pid, tid, stack, state, offset, length]) => {
            return {
                pid,
                tid,
                name: stack.split(';')[0],
                stack,
                state,
                time: start + offset * MS,
                length: length * MS,
            };
        }),
    ),
);

// `cache` takes 1 MiB each second and keeps it. `burst` holds 20 MiB from 4 s to 6 s.
const HEAP = foldedTimeline(
    [
        ...Array.from({ length: 11 }, (_, second) => ['cache', second, 1, 1]),
        ['burst', 4, 20, 20],
        ['burst', 6, 0, -20],
    ].map(([leaf, second, weight, live]) => {
        return {
            pid: 1,
            tid: 1,
            name: 'app',
            stack: `app;${leaf}`,
            time: second * 1e9,
            weight: weight << 20,
            live: live << 20,
        };
    }),
    { event: 'alloc_space', unit: 'bytes' },
);

const selves = async (graph) =>
    Object.fromEntries(
        (await graph.rows('.fp-functions'))
            .filter(([self]) => !self.startsWith('0 '))
            .map((row) => [row.at(-1), row[0].replace(/ \S+%$/, '')]),
    );

// The colour of a canvas at a point given in fractions of its size, as 0xRRGGBB.
async function colourOf(graph, selector, across, down = 0.5) {
    const pixel = await graph.page.$eval(
        selector,
        (canvas, x, y) => [...canvas.getContext('2d').getImageData(x * canvas.width, y * canvas.height, 1, 1).data],
        across,
        down,
    );
    return (pixel[0] << 16) | (pixel[1] << 8) | pixel[2];
}

const lane = (place) => `.fp-lanes .fp-row:nth-child(${place}) canvas`;
const [RUNNING, WAITING, READY, MATCH] = [0xf0922f, 0xc9dcf0, 0x8c1d40, 0xf06ee6];

browserTests('the timeline', {
    async 'has a lane for each thread, by process, that shows what it did and where a search matches'(open) {
        const graph = await open(render('svg', SERVER), { width: 700 });
        assert.deepEqual(await graph.texts('.fp-lanes button'), ['worker 7', 'worker 7', 'janitor 8', 'client 9']);
        assert.deepEqual(await graph.texts('.fp-tracks .fp-axis span'), ['0 s', '5 s', '']);
        const colours = async (place) => [
            await colourOf(graph, lane(place), 0.24),
            await colourOf(graph, lane(place), 0.69),
        ];
        assert.deepEqual(await colours(2), [RUNNING, WAITING]);
        assert.deepEqual(await colours(3), [WAITING, RUNNING]);
        assert.deepEqual(await colours(4), [READY, RUNNING]);
        const { x, y, width } = await graph.box(lane(2));
        await graph.pointAt({ x: x + 0.29 * width, y, width: 0, height: 10 });
        assert.match(await graph.tooltip(), /^2\.[89]\d s · worker 7: waiting for 200 ms lock worker$/);
        await graph.search('compact');
        assert.deepEqual(
            (await colours(3)).map((colour) => colour === MATCH),
            [false, true],
        );
    },

    async 'a drag and a click on names redraw the graph and the table, and the URL keeps them'(open) {
        const path = render('html', SERVER);
        let graph = await open(path);
        await graph.drag('.fp-overview canvas', [0.6, 0.5], [0.4, 0.5]);
        assert.equal(await graph.fragment(), '#time=4,6');
        const both = { serve: '1.60 s', lock: '400 ms', sleep: '1.60 s', compact: '400 ms' };
        assert.deepEqual(await selves(graph), { ...both, queue: '1.00 s', send: '1.00 s' });
        await graph.click('worker 7');
        assert.deepEqual(await selves(graph), both);
        await graph.click('janitor 8');
        await graph.page.keyboard.down('Control');
        await graph.click('client 9');
        await graph.page.keyboard.up('Control');
        await graph.click(/running/);
        graph = await open(path, { fragment: await graph.fragment() });
        assert.deepEqual(await selves(graph), { compact: '400 ms', send: '1.00 s' });
        assert.equal(await graph.share('send'), 71);
        await graph.press(']');
        assert.deepEqual(await selves(graph), { compact: '400 ms', send: '2.00 s' });
        await graph.click('Zoom in');
        await graph.drag('.fp-overview canvas', [0, 0.5], [0.25, 0.5]);
        assert.equal(await graph.text('.fp-summary'), '6–6.5 s (500 ms) · 2 of 3 threads · only running');
        await graph.click('Clear');
        assert.equal(await graph.share('client'), 33);
    },

    async 'two ranges are a diff'(open) {
        const graph = await open(render('svg', SERVER), { fragment: '#time=0,4' });
        await graph.click('Compare');
        await graph.drag('.fp-overview canvas', [0.5, 0.5], [0.9, 0.5]);
        assert.equal(await graph.text('.fp-summary'), '5–9 s against 0–4 s');
        assert.match(await graph.hover('queue'), /Total 4.00 s 0 ns -4.00 s gone/);
        assert.match(await graph.hover('serve'), /Total 3.20 s 3.20 s 0 ns.*within noise/);
    },

    async 'the heat map shows what recurs as a row, and its cells can be chosen'(open) {
        const graph = await open(render('html', SERVER), { fragment: '#threads=8&window=0,10' });
        await graph.click('Heat map');
        for (const second of [0.05, 0.55, 0.95]) {
            assert.notEqual(await colourOf(graph, '.fp-heat canvas', second, 0.1), 0xffffff);
            assert.equal(await colourOf(graph, '.fp-heat canvas', second, 0.3), 0xffffff);
        }
        await graph.drag('.fp-heat canvas', [0.35, 0.19], [0.35, 0.01]);
        assert.match(await graph.fragment(), /time=3.8,4$/);
        assert.deepEqual(await selves(graph), { compact: '200 ms' });
    },

    async 'the chart is of one thread, at true times'(open) {
        const graph = await open(render('svg', SERVER, '--flamechart'));
        assert.equal(await graph.text('.fp-summary'), 'worker 7');
        await graph.follow({ threads: 8, state: 'running', time: '2,3' });
        assert.deepEqual(await graph.labels(), ['all', 'janitor', 'compact']);
        assert.deepEqual([(await graph.label('compact')).x, await graph.share('compact')], [10 + 0.8 * 1180, 20]);
        assert.equal((await graph.texts('.fp-chart-axis span'))[1], '2.1 s');
        await graph.zoom('compact');
        assert.equal((await graph.texts('.fp-chart-axis span'))[0], '2.80 s');
    },

    async 'a heap profile shows live memory, and a click gives the graph of that moment'(open) {
        const graph = await open(render('html', HEAP));
        assert.equal(await graph.text('.fp-overview span'), 'Live memory\npeak 26.0 MiB');
        await graph.drag('.fp-overview canvas', [0.55, 0.5], [0.55, 0.5]);
        assert.deepEqual(await selves(graph), { burst: '20.0 MiB', cache: '6.00 MiB' });
        await graph.drag('.fp-overview canvas', [0.85, 0.5], [0.85, 0.5]);
        assert.deepEqual(await selves(graph), { cache: '9.00 MiB' });
        await graph.drag('.fp-overview canvas', [0.35, 0.5], [0.55, 0.5]);
        assert.deepEqual(await selves(graph), { burst: '20.0 MiB', cache: '2.00 MiB' });
    },

    async 'a fragment that makes no sense shows the whole, and an empty range says so'(open) {
        const graph = await open(render('svg', SERVER), {
            fragment: '#time=3,x&before=,&threads=5&state=no&at=1&window=9,2',
        });
        assert.equal(await graph.share('client'), 33);
        await graph.follow({ time: '50,60', view: 'chart', lanes: 'heat' });
        assert.ok(await graph.isVisible('.fp-nothing'));
    },
});
