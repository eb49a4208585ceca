// Seeded random profiles.

import { gzipSync } from 'node:zlib';

// A gzip stream ends with the CRC-32 of its contents, and their size.
function crc32(text) {
    const packed = gzipSync(text, { level: 0 });
    return packed.readUInt32LE(packed.length - 8);
}

// Mulberry32. `random(n)` is a whole number below n.
export function seeded(seed) {
    return (limit) => {
        seed = (seed + 0x6d2b79f5) | 0;
        let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
        mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
        return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * limit);
    };
}

export const THREADS = ['app', 'io', 'pool'];
export const FUNCTIONS = [
    'parse',
    'Parse',
    'parse_all',
    'walk',
    'scan',
    'vec<int>::at',
    'write',
    'lock',
    'mix2',
    'mix3',
];

// A function recurs, and comes as plain, inlined, or with a line.
export function randomStack(random) {
    const frame = () =>
        FUNCTIONS[random(FUNCTIONS.length)] +
        ['', '', '', '_[i]', ` (src/${'ab'[random(2)]}.c:${1 + random(3)})`][random(5)];
    return ['main', ...Array.from({ length: random(6) }, frame)].join(';');
}

export function randomProfile(random, unit) {
    const period = { nanoseconds: 1001001, bytes: 48, samples: 1 }[unit];
    const counts = Array.from({ length: 10 + random(60) }, () => 1 + random(2 ** random(12)));
    const samples = counts.reduce((sum, count) => sum + count);
    const lines = counts.map(
        (count) => `${THREADS[random(THREADS.length)]};${randomStack(random)} ${count * period}\n`,
    );
    return `# flamepipe ${JSON.stringify({ version: 1, event: 'work', unit, samples, root: 'comm' })}\n${lines.join('')}`;
}

// Folded text with a timeline. A step is {stack, pid, tid, name, state, time, length, weight, live}.
export function foldedTimeline(steps, { event = 'wall-clock', unit = 'nanoseconds' } = {}) {
    const sums = new Map();
    const series = new Map();
    for (const step of steps) {
        const { stack, pid, tid, name, state = 'running', time, length = 0, weight = length, live = 0 } = step;
        sums.set(stack, (sums.get(stack) ?? 0) + weight);
        const key = `${stack} ${tid} ${name} ${state}`;
        if (!series.has(key)) series.set(key, { stack, thread: { pid, tid, name, state }, fields: [], last: 0 });
        const own = series.get(key);
        own.fields.push(`${time - own.last}:${weight}:${length}:${weight ? 1 : 0}:${live}`);
        own.last = time;
    }
    const samples = steps.filter(({ weight, length }) => weight ?? length).length;
    const lines = [...series.values()].map(({ stack, thread, fields }) => {
        const check = crc32(`0/0 ${thread.pid}/${thread.tid} ${fields}`);
        return `# flamepipe-at ${stack} ${JSON.stringify({ threads: [{ ...thread, steps: fields.join() }], check })}\n`;
    });
    const header = `# flamepipe ${JSON.stringify({ version: 1, event, unit, samples, root: 'comm' })}\n`;
    return header + [...sums].map(([stack, weight]) => `${stack} ${weight}\n`).join('') + lines.join('');
}

// Threads of two processes that are sampled, wait, and sometimes change their names, for about three seconds.
export function randomTimeline(random) {
    const steps = [];
    const stacks = Array.from({ length: 12 }, () => randomStack(random));
    for (let tid = 10; tid < 15; tid++) {
        let name = THREADS[random(THREADS.length)];
        for (let time = random(2e8); time < 3e9; time += random(1e6)) {
            if (!random(300)) name = THREADS[random(THREADS.length)];
            const stack = `${name};${stacks[random(time < 15e8 ? 6 : 12)]}`;
            const state = ['running', 'running', 'waiting', 'ready'][random(4)];
            const length = state === 'running' ? 0 : random(2 ** (18 + random(10)));
            steps.push({ stack, pid: tid < 13 ? 10 : 13, tid, name, state, time, length, weight: length || 1001001 });
            time += length || 1001001;
        }
    }
    return foldedTimeline(steps);
}
