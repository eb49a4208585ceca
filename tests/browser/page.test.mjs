// What the HTML page has besides the viewer.

import assert from 'node:assert/strict';
import { browserTests, render, save } from './harness.mjs';
import { AFTER, BEFORE, SHOP, deepStack, manyStacks } from './profiles.mjs';

const names = async (graph) => (await graph.rows('.fp-functions')).map((row) => row.at(-1));
const rowOf = async (graph, name) => (await graph.rows('.fp-functions')).find((row) => row.at(-1) === name);
const left = async (graph, name) => (await graph.label(name)).x;

browserTests('the page', {
    async 'the table counts recursion once, sorts, and follows the search'(open) {
        const graph = await open(render('html', SHOP));
        assert.deepEqual(await rowOf(graph, 'walk'), ['150 ms 15.00%', '250 ms 25.00%', 'walk']);
        assert.deepEqual((await names(graph)).slice(0, 3), ['vfs_write', 'scan', 'walk']);
        await graph.click('Total');
        assert.deepEqual((await names(graph)).slice(0, 3), ['main', 'shop', 'serve']);
        await graph.click('Total');
        assert.match((await names(graph))[0], /push_back/);
        await graph.click('Function');
        assert.deepEqual((await names(graph)).slice(0, 2), ['main', 'parse']);
        await graph.search('write');
        assert.deepEqual(await names(graph), ['vfs_write', 'write']);
    },

    async 'callers and callees, chosen in a table or in the graph'(open) {
        const graph = await open(render('html', SHOP));
        await graph.click('scan');
        assert.deepEqual(await graph.rows('.fp-callers'), [
            ['100 ms 66.67%', 'parse'],
            ['50.0 ms 33.33%', 'serve'],
        ]);
        await graph.click('serve', '.fp-callers button');
        assert.deepEqual(await graph.rows('.fp-callees'), [
            ['450 ms 90.00%', 'write'],
            ['50.0 ms 10.00%', 'scan'],
        ]);
        await graph.zoom('walk');
        assert.deepEqual(await graph.rows('.fp-callers'), [
            ['250 ms 100.00%', 'run'],
            ['150 ms 60.00%', 'walk'],
        ]);
    },

    async 'left-heavy and reversed views'(open) {
        let graph = await open(render('html', SHOP));
        assert.ok((await left(graph, 'parse')) < (await left(graph, 'serve')));
        await graph.click('Left heavy');
        assert.ok((await left(graph, 'parse')) > (await left(graph, 'serve')));
        await graph.click('Reversed');
        assert.match(await graph.hover('vfs_write'), /Self 450 ms 45.00%/);
        await graph.zoom('vfs_write');
        assert.deepEqual(await graph.labels(), ['all', 'vfs_write', 'write', 'serve', 'main', 'shop']);

        graph = await open(render('html', 'main;b 2\nmain;a 3\nmain;b 5\n', '--flamechart'));
        await graph.click('Left heavy');
        assert.deepEqual([await graph.share('b'), await left(graph, 'b')], [70, 10]);

        graph = await open(render('html', deepStack(10000), '--reverse'));
        assert.deepEqual((await graph.labels()).slice(0, 3), ['all', 'f10000', 'f9999']);
    },

    async 'the thread picker narrows the graph and the table, and is kept in the fragment'(open) {
        const path = render('html', SHOP);
        let graph = await open(path);
        await graph.enter('.fp-threads', 'worker');
        graph = await open(path, { fragment: await graph.fragment() });
        assert.equal(await graph.share('run'), 100);
        assert.deepEqual(await rowOf(graph, 'walk'), ['150 ms 60.00%', '250 ms 100.00%', 'walk']);
        assert.equal(await rowOf(graph, 'main'), undefined);
    },

    async 'the tables can be put away'(open) {
        const graph = await open(render('html', deepStack(100)));
        const rows = (await graph.labels()).length;
        await graph.click('Tables');
        assert.ok(!(await graph.isVisible('.fp-panel')));
        await graph.eventually(async () => (await graph.labels()).length > rows + 10, true);
    },

    async 'on a diff the table has both sides, the largest change first'(open) {
        const graph = await open(render('html', AFTER, '--diff', save('folded', BEFORE)));
        assert.deepEqual((await names(graph)).slice(0, 4), ['grew', 'shrank', 'appeared', 'vanished']);
        assert.deepEqual((await rowOf(graph, 'vanished')).slice(0, 3), [
            '19,999 samples',
            '0 samples',
            '-19,999 samples',
        ]);
        await graph.click('Reversed');
        const [grew, same] = [await graph.colour('grew'), await graph.colour('same')];
        assert.ok(grew.red > grew.blue + 50 && same.red === same.blue);
    },

    async 'picking a thread keeps the marks of noise'(open) {
        const side = (lines) => `${lines.replaceAll('main', 'one')}two;idle 50000\n`;
        const graph = await open(render('html', side(AFTER), '--diff', save('folded', side(BEFORE))));
        await graph.enter('.fp-threads', 'one');
        assert.equal((await graph.texts('.fp-functions .fp-swatch')).length, 2 * 6);
        await graph.click('Reversed');
        const grew = await graph.colour('grew');
        assert.ok(grew.red > grew.blue + 50);
    },

    async 'where frames were merged, a sum is exact or marked'(open) {
        const graph = await open(render('html', `${manyStacks(250000)}other;leaf 250000\n`));
        assert.deepEqual(await rowOf(graph, 'leaf'), ['500,000 samples 100.00%', '500,000 samples 100.00%', 'leaf']);
        await graph.click('leaf');
        assert.deepEqual(await graph.rows('.fp-callers'), [['≥ 250,000 samples 50.00%', 'other']]);
        await graph.click('Reversed');
        assert.match(await graph.hover('leaf'), /Self ≥ 250,000 samples 50.00% Function’s total 500,000 samples/);
        await graph.enter('.fp-threads', 'prog');
        assert.deepEqual(await rowOf(graph, 'leaf'), ['250,000 samples 100.00%', '250,000 samples 100.00%', 'leaf']);
    },

    async 'a large flame chart does not pass merged frames off as their caller’s own time'(open) {
        const steps = Array.from({ length: 420000 }, (_, i) => `main;f${i % 2} 1\n`).join('');
        const graph = await open(render('html', `main 70\n${steps}`, '--flamechart'));
        assert.match(await graph.hover('main'), /Total 420,070 samples 100.00% Self 70 samples/);
    },

    async 'in the reversed view of a large profile, a search counts the callers that are not drawn'(open) {
        const trunk = deepStack(120).split(' ')[0];
        const stacks = Array.from({ length: 10000 }, (_, i) => `${i % 4 ? 'rest' : 'quarter'};${trunk};leaf${i} 1\n`);
        const graph = await open(render('html', stacks.join('')), { fragment: '#view=reversed' });
        assert.match(await graph.search('quarter'), /^Matched 25.00%/);
    },

    async 'a function that is chosen in the table comes onto the screen'(open) {
        const graph = await open(render('html', `${deepStack(200)}wide;bulk 100000\n`));
        await graph.zoom('wide');
        await graph.click('f200');
        assert.ok((await graph.labels()).includes('f200'));
    },

    async 'Back undoes every kind of step'(open) {
        const graph = await open(render('html', SHOP));
        const screen = async () => [await graph.fragment(), await graph.labels(), await graph.rows('.fp-functions')];
        const before = [];
        for (const step of [
            () => graph.zoom('serve'),
            () => graph.click('Total'),
            () => graph.click('Reversed'),
            () => graph.press('/', 's', 'c'),
            () => graph.press('Enter'),
            () => graph.click('scan'),
            () => graph.enter('.fp-threads', 'shop'),
            () => graph.click('Tables'),
        ]) {
            before.push(await screen());
            await step();
        }
        for (const expected of before.reverse()) {
            await graph.click('Back');
            await graph.eventually(() => graph.fragment(), expected[0]);
            await graph.eventually(screen, expected);
        }
    },

    async 'a table is one stop for Tab, and the arrows move within it'(open) {
        const leaves = Array.from({ length: 300 }, (_, i) => `main;f${i} ${1000 - i}\n`);
        const graph = await open(render('html', leaves.join('')));
        const focus = () => graph.page.evaluate(() => document.activeElement.textContent);
        await graph.press('Tab', 'ArrowDown', 'ArrowDown');
        assert.equal(await focus(), 'f2');
        await graph.press('Enter', 'Tab');
        assert.equal(await focus(), 'main');
    },
});
