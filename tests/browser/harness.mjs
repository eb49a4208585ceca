// Renders profiles with the build under test, and opens the results in each browser.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { BROWSERS, launch } from './browsers.mjs';
import { Visit } from './visit.mjs';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BUILD = resolve(process.env.FLAMEPIPE_BUILD ?? join(ROOT, 'build'));

const folder = mkdtempSync(join(tmpdir(), 'flamepipe-browser-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
let files = 0;

export function save(extension, contents) {
    const path = join(folder, `${++files}.${extension}`);
    writeFileSync(path, contents);
    return path;
}

// What one of the tools prints.
export function run(tool, ...flags) {
    return execFileSync(join(BUILD, 'bin', tool), ['-q', ...flags], { encoding: 'utf8', maxBuffer: Infinity });
}

export function render(format, folded, ...flags) {
    const path = save(format, '');
    run('render', '-o', path, ...flags, save('folded', folded));
    return path;
}

/**
 * Runs named scenarios in each browser. Each gets `open(path)` and the browser's name, and fails on any console error, or
 * any request but for a file that it opened.
 */
export function browserTests(title, scenarios) {
    for (const [name, { executablePath }] of Object.entries(BROWSERS)) {
        test(`${title}, in ${name}`, { skip: !executablePath && `${name} is not installed` }, async (suite) => {
            const browser = await launch(name);
            suite.after(() => browser.close());
            const page = await browser.newPage();
            const faults = [];
            const opened = new Set(['about:blank']);
            const isOwn = (url) => url.startsWith('data:') || opened.has(url.split('#')[0]);
            page.on('pageerror', (error) => faults.push(error.stack));
            page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
            page.on('dialog', (dialog) => (faults.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
            page.on('request', (request) => isOwn(request.url()) || faults.push(request.url()));
            const open = async (path, { fragment = '', ready = '.fp', also = [], width = 1200 } = {}) => {
                const url = pathToFileURL(path).href;
                if (opened.has(url)) await page.goto('about:blank');
                for (const each of [path, ...also]) opened.add(pathToFileURL(each).href);
                if (page.viewport().width !== width) await page.setViewport({ width, height: 800 });
                await page.mouse.move(0, 0);
                await page.goto(url + fragment, { timeout: 120000 });
                const visit = new Visit(page);
                await visit.eventually(() => visit.isVisible(ready), true);
                return visit;
            };
            for (const [behaviour, scenario] of Object.entries(scenarios)) {
                await suite.test(behaviour, async () => {
                    try {
                        await scenario(open, name);
                    } finally {
                        assert.deepEqual(faults.splice(0), []);
                    }
                });
            }
        });
    }
}
