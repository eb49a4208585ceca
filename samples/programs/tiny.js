// A chain of tiny functions, each of which has one caller: main, a1 to a4, and b1 to b4. b2 calls b3 through a builtin.
// The argument is how many thousand rounds to run.

/** @typedef {(x: number) => number} Link */

/** @type {Link} */
const a4 = (x) => Math.imul(x, 31) ^ (x >>> 3);
/** @type {Link} */
const a3 = (x) => a4(x) + 1;
/** @type {Link} */
const a2 = (x) => a3(x) ^ 5;
/** @type {Link} */
const a1 = (x) => a2(x) + 3;
/** @type {Link} */
const b4 = (x) => Math.imul(x, 17) ^ (x >>> 5);
/** @type {Link} */
const b3 = (x) => b4(x) - 1;
/** @type {Link} */
const b2 = (x) => [x].map(b3)[0];
/** @type {Link} */
const b1 = (x) => b2(x) ^ 9;

/** @param {number} thousands @returns {number} */
function main(thousands) {
    let x = 1;
    for (let i = 0; i < thousands; i++) for (let j = 0; j < 1000; j++) x = b1(a1(x) | 0);
    return x;
}

main(Number(process.argv[2]));
