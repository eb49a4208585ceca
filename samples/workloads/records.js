// A second or two of JSON, regular expressions, sorting and recursion for node.
'use strict';

/** @param {number} n @returns {number} */
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/** @returns {number} */
function shuffleRecords() {
  const records = Array.from({ length: 60000 }, (_, id) => ({ id, name: `item ${(id * 7919) % 10007}` }));
  const text = JSON.stringify(records);
  /** @type {typeof records} */
  const parsed = JSON.parse(text);
  parsed.sort((a, b) => (a.name < b.name ? -1 : 1));
  return parsed.length + text.split(/item \d+7/).length;
}

let sum = 0;
for (let round = 0; round < 10; round++) sum += shuffleRecords() + fibonacci(32);
console.log(sum);
