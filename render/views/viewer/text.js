// Names and amounts as people read them, spelled as formats/core/text.c and formats/model/amount.c spell them.

// Before an amount of which more may lie in merged frames.
export const AT_LEAST = '\u2265 ';

const strictDecoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const UNPRINTABLE = /[\p{Cc}\ufffe\uffff]/u;

/** @param {Uint8Array} bytes */
function decodeIfPrintable(bytes) {
    try {
        const text = strictDecoder.decode(bytes);
        return UNPRINTABLE.test(text) ? null : text;
    } catch {
        return null;
    }
}

/** @param {Uint8Array} bytes */
export function printable(bytes) {
    let text = decodeIfPrintable(bytes);
    if (text !== null) return text;
    text = '';
    for (let at = 0; at < bytes.length;) {
        const lead = bytes[at];
        const size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
        const character = decodeIfPrintable(bytes.subarray(at, at + size));
        text += character ?? `\\x${lead.toString(16).padStart(2, '0')}`;
        at += character === null ? 1 : size;
    }
    return text;
}

/**
 * As printf rounds: a value that is exactly halfway goes to the even digit, where toFixed would go up.
 * @param {number} value
 * @param {number} decimals
 */
export function fixed(value, decimals) {
    const long = value.toFixed(decimals + 30);
    const head = long.slice(0, -30).replace(/\.$/, '');
    return /^50*$/.test(long.slice(-30)) && /[02468]$/.test(head) ? head : value.toFixed(decimals);
}

const groupedFormat = new Intl.NumberFormat('en-US', { maximumFractionDigits: 2, signDisplay: 'negative' });

/** @param {number} amount */
export function grouped(amount) {
    return groupedFormat.format(Number(fixed(amount, 2)));
}

/**
 * @param {number} amount
 * @param {number} step
 * @param {string[]} names
 */
function scaled(amount, step, names) {
    let at = 0;
    for (; at + 1 < names.length && Math.abs(amount) >= 999.5; at++) amount /= step;
    const size = Math.abs(amount);
    const whole = size >= 99.95 || (at === 0 && Number.isInteger(amount));
    return `${whole ? grouped(Math.sign(amount) * Math.round(size)) : fixed(amount, size >= 9.995 ? 1 : 2)} ${names[at]}`;
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
    return scaled(nanoseconds, 1000, ['ns', '\u00b5s', 'ms', 's']);
}

/**
 * @param {number} amount
 * @param {{unit: string, event: string, countName: string|null, factor: number}} measure
 */
export function formatAmount(amount, { unit, event, countName, factor }) {
    amount *= factor;
    if (countName !== null) return `${grouped(amount)} ${countName}`;
    const time = ['nanoseconds', 'microseconds', 'milliseconds', 'seconds'].indexOf(unit);
    if (time >= 0) return formatDuration(amount * 1000 ** time);
    if (unit === 'bytes') return scaled(amount, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
    const name = (unit === 'count' ? event : unit) || 'samples';
    return `${grouped(amount)} ${name === 'samples' && Math.abs(amount) === 1 ? 'sample' : name}`;
}

/**
 * @param {number} amount
 * @param {Parameters<typeof formatAmount>[1]} measure
 */
export function formatChange(amount, measure) {
    return (amount > 0 ? '+' : '') + formatAmount(amount, measure);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    return `${fixed(whole > 0 ? (100 * part) / whole : 0, 2)}%`;
}
