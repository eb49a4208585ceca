// Profiles whose shares are known by construction.

export const SHOP = `# flamepipe {"version":1,"event":"cpu-clock","unit":"nanoseconds","samples":1000,"root":"comm"}
shop;main 50000000
shop;main;parse 100000000
shop;main;parse;scan_[i] 100000000
shop;main;serve;scan 50000000
shop;main;serve;write;vfs_write_[k] 450000000
worker;run;walk;walk;walk 150000000
worker;run;walk;std::vector<int, std::allocator<int> >::push_back 100000000
`;

export const BEFORE = 'main;grew 10001\nmain;shrank 40000\nmain;same 30000\nmain;vanished 19999\n';
export const AFTER = 'main;grew 40000\nmain;shrank 10001\nmain;same 30000\nmain;appeared 19999\n';

export const ODD_NAMES = [
    [']]></script><img src=x onerror=alert(1)>', ']]></script><img src=x onerror=alert(1)>'],
    ['bell\x07\x01', 'bell\\x07\\x01'],
    ['\xe6\xbc\xa2\xe5\xad\x97', '漢字'],
    ['bad\xff\xe6\xbc', 'bad\\xff\\xe6\\xbc'],
    ['__proto__', '__proto__'],
];
export const ODD = Buffer.from(ODD_NAMES.map(([bytes]) => `main;${bytes} 1\n`).join(''), 'latin1');

export function deepStack(depth) {
    return `${Array.from({ length: depth }, (_, i) => `f${i + 1}`).join(';')} 1\n`;
}

// Stacks of weight 1, each with a leaf of its own, under the digits of its number.
export function manyStacks(count) {
    const line = (i) => `prog;${[...String(i).padStart(6, '0')].map((digit) => `d${digit}`).join(';')};leaf 1\n`;
    return Array.from({ length: count }, (_, i) => line(i)).join('');
}
