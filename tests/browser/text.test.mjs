// The viewer spells labels and amounts as render does.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fitLabel, shorterForms } from '../../render/views/viewer/label.js';
import { formatAmount } from '../../render/views/viewer/text.js';
import { ROOT, render } from './harness.mjs';

test('labels are shortened as the table says', () => {
    const lines = readFileSync(join(ROOT, 'tests/data/pictures/labels.tsv'), 'utf8').split('\n');
    const cases = lines.filter((line) => /^\d/.test(line)).map((line) => line.split('\t'));
    assert.ok(cases.length > 20);
    for (const [room, name, label] of cases) {
        assert.equal(
            fitLabel(shorterForms(name), Number(room), (text) => text.length),
            label,
        );
    }
});

test("amounts read as in the still picture's tooltips", () => {
    const weights = [0.125, 0.25, 1, 1.125, 12, 999, 1000, 1023, 1536, 99960, 999600, 1220661953, 5e12];
    for (const unit of ['nanoseconds', 'milliseconds', 'bytes', 'samples', 'count', 'joules']) {
        const header = `# flamepipe ${JSON.stringify({ version: 1, event: 'cycles', unit })}\n`;
        const folded = header + weights.map((weight, i) => `f${i} ${weight}\n`).join('');
        const svg = readFileSync(render('svg', folded, '--minwidth', '0'), 'utf8');
        weights.forEach((weight, i) => {
            const spelled = formatAmount(weight, { unit, event: 'cycles', countName: null, factor: 1 });
            assert.equal(spelled, svg.match(new RegExp(`<title>f${i} \\((.*?), [\\d.]+%`))[1]);
        });
    }
});
