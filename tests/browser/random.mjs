// Seeded random profiles.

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
