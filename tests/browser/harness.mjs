// Renders profiles with the build under test, and opens the results in headless Chromium.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BUILD = resolve(process.env.FLAMEPIPE_BUILD ?? join(ROOT, 'build'));
const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

const folder = mkdtempSync(join(tmpdir(), 'flamepipe-browser-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
let files = 0;

export function save(extension, contents) {
    const path = join(folder, `${++files}.${extension}`);
    writeFileSync(path, contents);
    return path;
}

export function render(format, folded, ...flags) {
    const path = save(format, '');
    execFileSync(join(BUILD, 'bin/render'), ['-q', '-o', path, ...flags, save('folded', folded)]);
    return path;
}

// A page, and the things that a user does with the graph on it.
class Visit {
    constructor(page) {
        this.page = page;
    }

    label(text) {
        return this.page.locator('.fp-labels > div').filter({ has: this.page.getByText(text, { exact: true }) });
    }

    labels() {
        return this.page.locator('.fp-name').allTextContents();
    }

    // A frame's width as a share of the graph's, in whole percents.
    async share(text) {
        const graph = await this.page.locator('.fp-layer').boundingBox();
        return Math.round((100 * (await this.label(text).first().boundingBox()).width) / graph.width);
    }

    async hover(text) {
        await this.label(text).first().hover();
        return this.tooltip();
    }

    async tooltip() {
        return (await this.page.locator('.fp-tooltip').innerText()).replace(/\s+/g, ' ').trim();
    }

    text(selector) {
        return this.page.locator(selector).textContent();
    }

    click(name) {
        return this.page.getByRole('button', { name, exact: true }).click();
    }

    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
    }

    // The colour on the canvas at a frame's top right corner.
    colour(text) {
        return this.label(text)
            .first()
            .evaluate((label) => {
                const canvas = label.closest('.fp-layer').querySelector('canvas');
                const at = [label.offsetLeft + label.offsetWidth - 4, label.offsetTop + 4];
                const [red, green, blue, alpha] = canvas.getContext('2d').getImageData(...at, 1, 1).data;
                return { red, green, blue, alpha };
            });
    }

    rows(selector) {
        return this.page
            .locator(`${selector} tbody tr`)
            .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
    }

    // Waits until `read` gives what is expected, for what follows from an event that the browser sends later.
    async eventually(read, expected) {
        for (const end = Date.now() + 20000; Date.now() < end; await this.page.waitForTimeout(25)) {
            // A repaint may replace an element while it is being measured.
            const value = await read().catch(() => undefined);
            if (JSON.stringify(value) === JSON.stringify(expected)) return;
        }
        assert.deepEqual(await read(), expected);
    }
}

/**
 * Runs named scenarios in one browser. Each gets `open(path)`, and fails on any console error, or any request but for
 * a file that it opened.
 */
export function browserTests(title, scenarios) {
    const executablePath = process.env.CHROMIUM;
    test(title, { skip: !executablePath && 'chromium is not installed' }, async (suite) => {
        const browser = await chromium.launch({ executablePath, args: FLAGS });
        suite.after(() => browser.close());
        const page = await browser.newPage();
        const faults = [];
        const opened = new Set();
        page.on('pageerror', (error) => faults.push(error.stack));
        page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
        page.on('dialog', (dialog) => (faults.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
        page.on('request', (request) => opened.has(request.url().split('#')[0]) || faults.push(request.url()));
        const open = async (path, { fragment = '', ready = '.fp', also = [] } = {}) => {
            for (const each of [path, ...also]) opened.add(pathToFileURL(each).href);
            await page.goto(pathToFileURL(path).href + fragment);
            await page.locator(ready).first().waitFor();
            return new Visit(page);
        };
        for (const [name, scenario] of Object.entries(scenarios)) {
            await suite.test(name, async () => {
                await page.setViewportSize({ width: 1200, height: 800 });
                await page.mouse.move(0, 0);
                try {
                    await scenario(open);
                } finally {
                    assert.deepEqual(faults.splice(0), []);
                }
            });
        }
    });
}
