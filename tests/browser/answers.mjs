// The command line's answers, spelled as the viewer should show them.

import assert from 'node:assert/strict';
import { formatAmount, formatChange, formatShare } from '../../render/views/viewer/text.js';
import { run } from './harness.mjs';

export function ask(...flags) {
    const answer = JSON.parse(run('render', '--to', 'json', ...flags));
    const measure = { unit: answer.unit, event: answer.event, countName: null, factor: 1 };
    return {
        ...answer,
        amount: (amount) => formatAmount(amount, measure),
        change: (amount) => formatChange(amount, measure),
        figure: (amount) => `${formatAmount(amount, measure)} ${formatShare(amount, answer.total)}`,
    };
}

const byName = (rows) => Object.fromEntries(rows.map((row) => [row.at(-1), row.slice(0, -1)]));

export async function checkTable(graph, answer, context) {
    const sides = ({ before, after }) => [answer.amount(before), answer.amount(after), answer.change(after - before)];
    const cells = (sums) => (answer.kind === 'diff' ? sides(sums) : [answer.figure(sums)]);
    const expected = answer.functions.map(({ name, self, total }) => [...cells(self), ...cells(total), name]);
    assert.deepEqual(byName(await graph.rows('.fp-functions')), byName(expected), context);
    if (answer.kind !== 'diff') return;
    const marks = await graph.page.$$eval('.fp-functions tbody tr', (rows) =>
        rows.map((row) => [
            ...[2, 5].map((i) => row.cells[i].title.endsWith('within noise')),
            row.cells[6].textContent,
        ]),
    );
    const noise = answer.functions.map(({ name, self, total }) => [!self.beyond_noise, !total.beyond_noise, name]);
    assert.deepEqual(byName(marks), byName(noise), context);
}

// The lines of folded text, as [frames without their marks, weight].
export function stacksOf(...flags) {
    const lines = run('render', '--to', 'folded', ...flags).match(/^[^#].*/gm);
    return lines.map((line) => [line.replace(/ \d+$/, '').split(';'), Number(line.match(/\d+$/)[0])]);
}

export const weightOf = (stacks) => stacks.reduce((sum, [, weight]) => sum + weight, 0);
