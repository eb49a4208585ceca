// What the HTML page has besides the viewer.

import assert from 'node:assert/strict';
import { browserTests, render, save } from './harness.mjs';
import { AFTER, BEFORE, SHOP, deepStack, manyStacks } from './profiles.mjs';

const names = async (graph) => (await graph.rows('.fp-functions')).map((row) => row.at(-1));
const rowOf = async (graph, name) => (await graph.rows('.fp-functions')).find((row) => row.at(-1) === name);
const left = async (graph, name) => (await graph.label(name).first().boundingBox()).x;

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
        await graph.page.fill('.fp-search', 'write');
        assert.deepEqual(await names(graph), ['vfs_write', 'write']);
    },

    async 'callers and callees, chosen in a table or in the graph'(open) {
        const graph = await open(render('html', SHOP));
        await graph.click('scan');
        assert.deepEqual(await graph.rows('.fp-callers'), [
            ['100 ms 10.00%', 'parse'],
            ['50.0 ms 5.00%', 'serve'],
        ]);
        await graph.page.locator('.fp-callers').getByText('serve').click();
        assert.deepEqual(await graph.rows('.fp-callees'), [
            ['450 ms 45.00%', 'write'],
            ['50.0 ms 5.00%', 'scan'],
        ]);
        await graph.label('walk').first().click();
        assert.deepEqual(await graph.rows('.fp-callers'), [
            ['250 ms 25.00%', 'run'],
            ['150 ms 15.00%', 'walk'],
        ]);
    },

    async 'left-heavy and reversed views'(open) {
        let graph = await open(render('html', SHOP));
        assert.ok((await left(graph, 'parse')) < (await left(graph, 'serve')));
        await graph.click('Left heavy');
        assert.ok((await left(graph, 'parse')) > (await left(graph, 'serve')));
        await graph.click('Reversed');
        assert.match(await graph.hover('vfs_write'), /Total 450 ms 45.00% Self 450 ms/);
        await graph.label('vfs_write').click();
        assert.deepEqual(await graph.labels(), ['all', 'vfs_write', 'write', 'serve', 'main', 'shop']);

        graph = await open(render('html', 'main;b 2\nmain;a 3\nmain;b 5\n', '--flamechart'));
        await graph.click('Left heavy');
        assert.deepEqual([await graph.share('b'), await left(graph, 'b')], [70, 10]);

        graph = await open(render('html', deepStack(10000), '--reverse'));
        assert.deepEqual((await graph.labels()).slice(0, 3), ['all', 'f10000', 'f9999']);
    },

    async 'the thread picker narrows the graph and the table, and is kept in the fragment'(open) {
        const graph = await open(render('html', SHOP));
        await graph.page.getByLabel('Thread').selectOption('worker');
        await graph.page.reload();
        assert.equal(await graph.share('run'), 100);
        assert.deepEqual(await rowOf(graph, 'walk'), ['150 ms 60.00%', '250 ms 100.00%', 'walk']);
        assert.equal(await rowOf(graph, 'main'), undefined);
    },

    async 'the tables can be put away'(open) {
        const graph = await open(render('html', deepStack(100)));
        const rows = (await graph.labels()).length;
        await graph.click('Tables');
        assert.ok(await graph.page.isHidden('.fp-panel'));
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

    async 'the table stays exact where frames were merged'(open) {
        const graph = await open(render('html', manyStacks(250000)));
        assert.deepEqual(await rowOf(graph, 'leaf'), ['250,000 samples 100.00%', '250,000 samples 100.00%', 'leaf']);
    },
});
