// A page, and the things that a user does with the graph on it.

import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';

// The middle of the first visible element that `selector` finds and whose text is `text`, and its parent's box for a label.
function findInPage(selector, text, isPattern) {
    const found = [...document.querySelectorAll(selector)].find(
        (each) =>
            each.getClientRects().length &&
            (text === null || (isPattern ? new RegExp(text).test(each.textContent) : each.textContent === text)),
    );
    if (!found) throw new Error(`there is no ${selector} with the text ${text}`);
    if (found.closest('.fp-table, .fp-lanes')) found.scrollIntoView({ block: 'nearest' });
    const { x, y, width, height } = (found.matches('.fp-name') ? found.parentElement : found).getBoundingClientRect();
    return { x, y, width, height };
}

export class Visit {
    constructor(page) {
        this.page = page;
    }

    box(selector, text = null) {
        return this.page.evaluate(findInPage, selector, text?.source ?? text, text instanceof RegExp);
    }

    label(text) {
        return this.box('.fp-name', text);
    }

    texts(selector) {
        return this.page.evaluate(
            (all) => [...document.querySelectorAll(all)].map((each) => each.textContent),
            selector,
        );
    }

    async text(selector) {
        return (await this.texts(selector))[0];
    }

    labels() {
        return this.texts('.fp-name');
    }

    isVisible(selector) {
        return this.page.evaluate((one) => document.querySelector(one)?.getClientRects().length > 0, selector);
    }

    // A frame's width as a share of the graph's, in whole percents.
    async share(text) {
        return Math.round((100 * (await this.label(text)).width) / (await this.box('.fp-layer')).width);
    }

    async pointAt({ x, y, width, height }) {
        await this.page.mouse.move(Math.round(x + width / 2), Math.round(y + height / 2));
    }

    async hover(text) {
        await this.pointAt(await this.label(text));
        return this.tooltip();
    }

    tooltip() {
        return this.page.evaluate(() => document.querySelector('.fp-tooltip').innerText.replace(/\s+/g, ' ').trim());
    }

    async click(text, selector = 'button') {
        const { x, y, width, height } = await this.box(selector, text);
        await this.page.mouse.click(Math.round(x + width / 2), Math.round(y + height / 2));
    }

    // From one point of an element to another, each as [x, y] in fractions of its size.
    async drag(selector, ...points) {
        const { x, y, width, height } = await this.box(selector);
        const [from, to] = points.map((at) => [Math.round(x + at[0] * width), Math.round(y + at[1] * height)]);
        await this.page.mouse.move(...from);
        await this.page.mouse.down();
        await this.page.mouse.move(...to);
        await this.page.mouse.up();
    }

    zoom(text) {
        return this.click(text, '.fp-name');
    }

    // A key may have modifiers, as in Shift+Enter.
    async press(...keys) {
        const { keyboard } = this.page;
        for (const chord of keys) {
            const [key, ...held] = chord.split('+').reverse();
            for (const each of held) await keyboard.down(each);
            await keyboard.press(key);
            for (const each of held) await keyboard.up(each);
        }
    }

    // Gives a field or a list a value, as pasting or picking would.
    enter(selector, value) {
        return this.page.evaluate(
            (one, text) => {
                const field = document.querySelector(one);
                field.focus();
                field.value = text;
                for (const type of ['input', 'change']) field.dispatchEvent(new Event(type));
            },
            selector,
            value,
        );
    }

    // What the viewer says once the search has ended.
    async search(text) {
        await this.enter('.fp-search', text);
        return this.matched();
    }

    async matched() {
        await this.eventually(async () => (await this.text('.fp-matched')).startsWith('Searching'), false);
        return this.text('.fp-matched');
    }

    fragment() {
        return this.page.evaluate(() => location.hash);
    }

    // Goes to another view of the same file, as by a link.
    follow(state) {
        return this.page.evaluate(
            (fragment) =>
                new Promise((done) => {
                    if (location.hash.slice(1) === fragment) done();
                    addEventListener('hashchange', () => done(), { once: true });
                    location.hash = fragment;
                }),
            new URLSearchParams(state).toString(),
        );
    }

    // The colour on a canvas, at a point of the window.
    colourAt(selector, x, y) {
        return this.page.evaluate(
            (one, left, top) => {
                const canvas = document.querySelector(one);
                const corner = canvas.getBoundingClientRect();
                const pixel = canvas.getContext('2d').getImageData(left - corner.x, top - corner.y, 1, 1);
                const [red, green, blue, alpha] = pixel.data;
                return { red, green, blue, alpha };
            },
            selector,
            x,
            y,
        );
    }

    // The colour at a frame's top right corner.
    async colour(text) {
        const { x, y, width } = await this.label(text);
        return this.colourAt('.fp-layer canvas', x + width - 4, y + 4);
    }

    rows(selector) {
        return this.page.evaluate(
            (table) =>
                [...document.querySelectorAll(`${table} tbody tr`)].map((row) =>
                    [...row.cells].map((cell) => cell.textContent.trim()),
                ),
            selector,
        );
    }

    // Waits until `read` gives what is expected, for what follows from an event that the browser sends later.
    async eventually(read, expected) {
        for (const end = Date.now() + 30000; Date.now() < end; await setTimeout(25)) {
            const value = await read().catch(() => undefined);
            if (JSON.stringify(value) === JSON.stringify(expected)) return;
        }
        assert.deepEqual(await read(), expected);
    }
}
