// What the viewer does, the same in an SVG and on the page.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { browserTests, render, save } from './harness.mjs';
import { AFTER, BEFORE, ODD, ODD_NAMES, SHOP, deepStack, manyStacks } from './profiles.mjs';

// What differs between the two files is only how the viewer gets into them.
const inBoth = (format) => ({
    async 'the tooltip has the full name, self and total'(open) {
        const graph = await open(render(format, SHOP, '--nametype', 'Method:'));
        assert.equal(await graph.hover('parse'), 'parse Total 200 ms 20.00% Self 100 ms 10.00%');
        assert.equal(await graph.text('.fp-status'), 'Method: parse (200 ms, 20.00%)');
        assert.match(await graph.hover('vfs_write'), /^vfs_write kernel Total 450 ms/);
        assert.match(
            await graph.hover(/^(vector::)?push_back$/),
            /^std::vector<int, std::allocator<int> >::push_back Total/,
        );
        assert.match(await graph.text('.fp-caption'), /native inlined kernel.*1,000 samples/);
    },

    async 'a long template name is headed by its short form'(open) {
        const name = `std::map<${'std::pair<int, int>, '.repeat(30)}int>::find`;
        const graph = await open(render(format, `main;${name} 1\n`));
        assert.ok((await graph.hover('std::map::find')).startsWith(`std::map::find ${name} Total`));
    },

    async 'zoom, back and reset'(open) {
        const graph = await open(render(format, SHOP));
        assert.equal(await graph.share('write'), 45);
        await graph.zoom('serve');
        assert.equal(await graph.share('write'), 90);
        assert.deepEqual((await graph.labels()).sort(), ['all', 'main', 'scan', 'serve', 'shop', 'vfs_write', 'write']);
        await graph.zoom('write');
        assert.equal(await graph.share('write'), 100);
        await graph.click('Back');
        await graph.eventually(() => graph.share('write'), 90);
        await graph.click('Reset');
        assert.equal(await graph.share('write'), 45);
    },

    async 'search counts a sample once, and steps through the matches'(open) {
        const graph = await open(render(format, SHOP));
        const search = (pattern) => graph.search(pattern);
        assert.equal(await search('walk'), 'Matched 25.00% (250 ms), 1 place');
        assert.equal(await search('WALK'), 'Matched as text 25.00% (250 ms), 1 place');
        assert.equal(await search('vector<int, ('), 'No match');
        assert.equal(await search('^sc.n$'), 'Matched 15.00% (150 ms), 2 places');
        assert.equal((await graph.colour('scan')).alpha, 255);
        assert.ok((await graph.colour('serve')).alpha < 128);
        for (const [key, place, amount] of [
            ['Enter', 1, 100],
            ['Enter', 2, 50],
            ['Shift+Enter', 1, 100],
        ]) {
            await graph.press(key);
            assert.ok((await graph.text('.fp-matched')).endsWith(`${place} of 2`));
            assert.match(await graph.text('.fp-status'), new RegExp(`scan \\(${amount}`));
        }
        await graph.press('Escape');
        assert.equal(await graph.text('.fp-matched'), '');
    },

    async 'the keyboard moves, zooms and searches'(open) {
        const graph = await open(render(format, SHOP));
        await graph.press('ArrowUp', 'ArrowUp', 'ArrowUp');
        assert.match(await graph.text('.fp-status'), /serve/);
        await graph.press('ArrowLeft', 'Enter');
        assert.equal(await graph.share('scan'), 50);
        await graph.press('Backspace');
        await graph.eventually(() => graph.share('parse'), 20);
        await graph.press('ArrowDown', 'ArrowRight', 'Enter');
        assert.deepEqual([await graph.share('run'), await graph.share('worker')], [100, 100]);
        await graph.press('0');
        assert.equal(await graph.share('run'), 25);
        await graph.press('?');
        assert.ok(await graph.isVisible('.fp-help'));
        await graph.press('Escape', '/', 'r', 'u', 'n');
        assert.match(await graph.text('.fp-matched'), /25.00%/);
    },

    async 'it follows the width of the window'(open) {
        const graph = await open(render(format, SHOP));
        const width = async () => (await graph.label('all')).width;
        assert.equal(await width(), 1179);
        await graph.page.setViewport({ width: 2000, height: 700 });
        await graph.eventually(width, 1979);
        assert.ok((await graph.labels()).some((label) => label.endsWith('vector::push_back')));
    },

    async 'the fragment keeps the view, also for a later picture, and the history follows it'(open) {
        let graph = await open(render(format, SHOP));
        await graph.zoom('serve');
        await graph.search('scan');
        const fragment = await graph.fragment();
        await graph.page.evaluate(() => history.go(-2));
        await graph.eventually(() => graph.share('write'), 45);
        const later = render(format, `${SHOP}another;main;serve 1000000000\n`);
        graph = await open(later, { fragment });
        assert.equal(await graph.share('write'), 90);
        assert.equal(await graph.page.$eval('.fp-search', (input) => input.value), 'scan');
        graph = await open(later, { fragment: '#zoom=%zz&search=%5B&side=x&view=y&thread=z&sort=w&function=v' });
        await graph.eventually(() => graph.share('another'), 50);
    },

    async 'a frame too narrow to draw can be found and zoomed to'(open) {
        const path = render(format, 'main;bulk 10000000\nmain;needle;eye 2\nmain;needle;tip 1\n');
        assert.ok(!readFileSync(path, 'utf8').includes('needle'));
        const graph = await open(path);
        assert.ok(!(await graph.labels()).includes('needle'));
        await graph.search('needle');
        await graph.press('Enter');
        assert.deepEqual([await graph.share('eye'), await graph.share('tip')], [67, 33]);
    },

    async 'odd names stay text'(open) {
        const graph = await open(render(format, ODD, '--title', '</title><b>]]>'));
        for (const [, shown] of ODD_NAMES) {
            await graph.search(shown);
            await graph.press('Enter');
            assert.equal(await graph.text('.fp-heading'), shown);
        }
        assert.equal(await graph.text('.fp h1'), '</title><b>]]>');
        assert.deepEqual(await graph.texts('img, b'), []);
    },

    async 'a stack 10,000 deep opens at its root, and scrolls to its leaf'(open) {
        const graph = await open(render(format, deepStack(10000)));
        const root = await graph.label('all');
        assert.ok(root.y > 0 && root.y < 800 && (await graph.labels()).length < 60);
        await graph.page.$eval('.fp-stage', (stage) => (stage.scrollTop = 0));
        await graph.eventually(async () => (await graph.labels()).includes('f10000'), true);
        assert.match(await graph.hover('f10000'), /Self 1 sample/);
    },

    async 'a diff switches between before, after and both'(open) {
        const graph = await open(render(format, AFTER, '--diff', save('folded', BEFORE)));
        const [grew, gone, same] = [
            await graph.colour('grew'),
            await graph.colour('vanished'),
            await graph.colour('same'),
        ];
        assert.ok(grew.red > grew.blue + 50 && gone.blue > gone.red + 40 && same.red === same.blue);
        const tooltip = await graph.hover('grew');
        assert.match(tooltip, /Before After Change Total 10,001 samples 40,000 samples \+29,999 samples/);
        const [low, high] = tooltip
            .match(/by \+(\S+) samples to \+(\S+) samples/)
            .slice(1)
            .map((end) => Number(end.replace(',', '')));
        assert.ok(low < 29999 && high > 29999 && Math.abs(low + high - 2 * 29999) < 5);
        assert.match(await graph.hover('same'), /within noise/);
        assert.ok((await graph.texts('.fp-labels > div')).includes('vanishedgone'));
        await graph.click('Before');
        assert.deepEqual([await graph.share('grew'), await graph.share('vanished')], [10, 20]);
        assert.ok(!(await graph.labels()).includes('appeared'));
        await graph.press('a');
        assert.deepEqual([await graph.share('grew'), await graph.share('appeared')], [40, 20]);
        await graph.press('d');
        assert.equal(await graph.share('vanished'), await graph.share('appeared'));
    },

    async 'it follows --flamechart, --inverted, --total and --nameattr'(open) {
        const attributes = save('txt', 'a\ttitle=About a\thref=#search=b\ttarget=_self\n');
        const flags = ['--flamechart', '--inverted', '--total', '20', '--nameattr', attributes];
        const graph = await open(render(format, 'main;b 2\nmain 3\nmain;a 4\nmain;b 1\n', ...flags));
        const [main, a] = [await graph.label('main'), await graph.label('a')];
        assert.deepEqual([a.x - main.x, a.y - main.y, await graph.share('a')], [1180 / 4, 16, 20]);
        assert.match(await graph.hover('a'), /About a/);
        await graph.zoom('a');
        await graph.eventually(() => graph.text('.fp-matched'), 'Matched 15.00% (3 samples), 2 places');
    },

    async 'an empty profile says so'(open) {
        const graph = await open(render(format, '# flamepipe {"version":1,"event":"leaks","complete":true}\n'));
        assert.match(await graph.text('.fp-empty'), /No leaks/);
    },
});

// Each of those runs in one file in Chromium and in the other in Firefox, so both browsers see both files.
const alternating = Object.keys(inBoth('svg')).map((name, i) => [
    name,
    (open, browser) => inBoth((i + Number(browser === 'firefox')) % 2 ? 'html' : 'svg')[name](open),
]);

browserTests('the viewer', {
    ...Object.fromEntries(alternating),

    async 'a search is a pattern as --focus has it, or else the text on the screen'(open) {
        const names = [
            'Parse 1',
            'parse 2',
            'std::vector<int>::operator[] 4',
            'f7 (src/lexer.c:3) 8',
            'a+b 16',
            'ab 69',
        ];
        const graph = await open(render('svg', names.map((name) => `main;${name}\n`).join('')));
        for (const [search, expected] of [
            ['operator[]', 'as text 4.00%'],
            ['vector::operator', 'as text 4.00%'],
            ['lexer\\.c$', '8.00%'],
            ['\\Af[[:digit:]]\\z', '8.00%'],
            ['(?i)^parse', '3.00%'],
            ['a+b', '69.00%'],
            ['parse', '2.00%'],
        ])
            assert.ok((await graph.search(search)).startsWith(`Matched ${expected}`), search);
        await graph.click('As text, in any case: 3.00% (3 samples)');
        assert.equal(await graph.matched(), 'Matched as text 3.00% (3 samples), 2 places');
    },

    async 'a pattern that would take for ever ends with a message'(open) {
        const graph = await open(render('svg', `main;${'a'.repeat(200)}! 1\n`));
        assert.match(await graph.search('^(a+)+\\1$'), /takes too long to match/);
        assert.match(await graph.search('a+!'), /^Matched 100.00%/);
    },

    async 'in a narrow window the matched share is whole'(open) {
        const graph = await open(render('html', AFTER, '--diff', save('folded', BEFORE)), { width: 700 });
        assert.equal(await graph.search('grew'), 'Matched 10.00% before, 40.00% after, 1 place');
        const { x, width } = await graph.box('.fp-matched');
        assert.ok(x >= 0 && x + width <= 700);
        assert.ok(await graph.page.$eval('.fp-matched', (span) => span.scrollWidth <= span.clientWidth));
    },

    async 'a diff opens where its changes are'(open) {
        const side = (weight) => `${deepStack(150).split(' ')[0]};leaf ${weight}\nother 50000\n`;
        const graph = await open(render('svg', side(90000), '--diff', save('folded', side(10000))));
        assert.ok((await graph.labels()).includes('leaf'));
    },

    async 'a zoom leaves nothing to scroll to but its own frames'(open) {
        const graph = await open(render('svg', `${deepStack(300)}low;leaf 1\n`));
        await graph.zoom('low');
        assert.ok(await graph.page.$eval('.fp-stage', (stage) => stage.scrollHeight <= stage.clientHeight + 1));
        assert.deepEqual(await graph.labels(), ['all', 'low', 'leaf']);
    },

    async 'in a reversed graph, the first row is self time'(open) {
        const graph = await open(render('svg', SHOP, '--reverse'));
        assert.match(await graph.hover('vfs_write'), /Self 450 ms 45.00% Function’s total 450 ms/);
        assert.match(await graph.hover('parse'), /Self 100 ms 10.00% Function’s total 200 ms 20.00%/);
        assert.equal(await graph.hover('write'), 'write On this path 450 ms 45.00%');
    },

    async 'a profile with merged frames says so, and zooms'(open) {
        const graph = await open(render('svg', manyStacks(250000)));
        assert.match(await graph.text('.fp-warning'), /250,000 stacks are merged/);
        for (const node of ['d1', 'd5', 'd7']) await graph.zoom(node);
        await graph.search('^d1$');
        assert.match(await graph.text('.fp-matched'), /^Matched at least/);
        assert.ok((await graph.labels()).includes('[merged]'));
    },

    async 'in an <object> it keeps its size, and pasted into a page it stays a picture'(open) {
        const path = render('svg', SHOP);
        const svg = readFileSync(path, 'utf8').replace(/^<\?xml.*/, '');
        const page = `<!DOCTYPE html><link rel="icon" href="data:,"><object data="${basename(path)}"></object>${svg}`;
        const graph = await open(save('html', page), { ready: '#frames', also: [path] });
        const inner = () => graph.page.frames()[1].$$eval('.fp-name', (names) => names.length > 0);
        await graph.eventually(inner, true);
        const size = ({ width, height }) => [width, height];
        assert.deepEqual(size(await graph.box('object')), size(await graph.box('svg')));
        assert.deepEqual(await graph.texts('.fp'), []);
    },
});
