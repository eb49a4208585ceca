// A scale of time, or of a chart's amounts, with the ticks of render/views/picture/axis.c.

import { element } from './dom.js';

/**
 * 1, 2 or 5 times a power of ten.
 * @param {number} least
 */
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((factor) => least <= factor * power) ?? 10);
}

/**
 * @param {number} time
 * @param {number} step the smallest difference that matters
 */
export function formatTime(time, step) {
    return `${(time / 1e9).toFixed(Math.min(Math.max(9 - Math.floor(Math.log10(step) + 1e-9), 0), 9))} s`;
}

/**
 * @param {HTMLElement} axis
 * @param {import('./timeline.js').Range} range
 * @param {number} width in pixels
 * @param {(value: number, step: number) => string} format
 */
export function drawAxis(axis, [from, to], width, format) {
    const step = roundStep(Math.max(((to - from) * 109) / Math.max(width, 1), 1));
    const ticks = [];
    for (let count = Math.ceil(from / step); count * step < to && ticks.length < 200; count++) {
        const text = format(count * step, step);
        const left = Math.floor(((count * step - from) * width) / (to - from));
        const tick = element('span', '', left + 7 * text.length < width ? text : '');
        tick.style.left = `${left}px`;
        ticks.push(tick);
    }
    axis.replaceChildren(...ticks);
}
