// Spends 60%, 30% and 10% of its CPU time in three functions, which are small enough to be inlined. The argument is how
// many seconds to run; with a second one, a worker does the work.
const { Worker, isMainThread } = require('node:worker_threads');

/** @param {number} rounds @param {number} x @returns {number} */
function spin(rounds, x) {
    for (let i = 0; i < rounds; i++) x = (Math.imul(x, 1103515245) + 12345) ^ (x >>> 7);
    return x;
}

/** @param {number} x @returns {number} */
function sixty(x) {
    return spin(6000, x);
}

/** @param {number} x @returns {number} */
function thirty(x) {
    return spin(3000, x);
}

/** @param {number} x @returns {number} */
function ten(x) {
    return spin(1000, x);
}

/** @param {number} seconds @returns {number} */
function main(seconds) {
    const start = process.cpuUsage();
    let x = 1;
    while (process.cpuUsage(start).user < seconds * 1e6) for (let i = 0; i < 500; i++) x = ten(thirty(sixty(x)));
    return x;
}

if (isMainThread && process.argv[3]) new Worker(__filename, { argv: [process.argv[2]] });
else main(Number(process.argv[2] ?? 1));
