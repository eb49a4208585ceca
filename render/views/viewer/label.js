// Fitting a function's name into a box, by the rules of render/views/picture/label.c.

/**
 * The length of the "<...>" at `start`, or 0 if it does not close.
 * @param {string} name
 * @param {number} start
 */
function angleGroup(name, start) {
    for (let at = start, depth = 0; at < name.length; at++) {
        if (name[at] === '<') depth++;
        else if (name[at] === '>' && name[at - 1] !== '-' && --depth === 0) return at + 1 - start;
    }
    return 0;
}

/** @param {string} name */
export function withoutTemplates(name) {
    let kept = '';
    let at = 0;
    for (let open; (open = name.indexOf('<', at)) >= 0;) {
        const before = name.slice(at, open);
        const symbol = before.endsWith('operator')
            ? (/^<(=>|<=?)?/.exec(name.slice(open, open + 3))?.[0].length ?? 0)
            : 0;
        const size = symbol || angleGroup(name, open);
        const group = size ? name.slice(open, open + size) : name.slice(open);
        at = open + group.length;
        kept += before;
        const qualifies = name.startsWith('::', at);
        if (size && open === 0 && qualifies) kept += group.slice(1, -1).split(/<| as /)[0];
        else if (symbol || !size || ((open === 0 || name[open - 1] === '.' || group === '<init>') && !qualifies))
            kept += group;
        else if (before.endsWith('::')) kept = kept.slice(0, -2);
        else if (before === ' ') kept = kept.slice(0, -1);
    }
    return kept + name.slice(at);
}

/**
 * Without an argument list, a position or an address.
 * @param {string} name
 */
function withoutTail(name) {
    for (let at = 1, braces = Number(name[0] === '{'); at < name.length; at++) {
        if (name[at] === '{') braces++;
        else if (name[at] === '}' && braces) braces--;
        if (braces) continue;
        const spaced = name[at] === ' ' && at + 1 < name.length && '(@/['.includes(name[at + 1]);
        const call = name[at] === '(' && /[\w)\u0080-\uffff]/.test(name[at - 1]) && !name.endsWith('operator', at);
        if (spaced || (call && !name.includes('::{', at))) return name.slice(0, at);
    }
    return name;
}

const CLONE_SUFFIX = /^($|\d|cold|(part|isra|constprop|llvm|lto_priv)\.)/;

/**
 * What follows the outermost namespace, package or module; empty if there is none.
 * @param {string} name
 */
function withoutQualifier(name) {
    let spaced = false;
    for (let at = 0, depth = 0; at < name.length; at++) {
        const character = name[at];
        if ('([{'.includes(character)) depth++;
        else if (')]}'.includes(character)) depth = Math.max(depth - 1, 0);
        else if (depth || at === 0) continue;
        else if (character === ' ') spaced = true;
        else if (name.startsWith('::', at)) return name.slice(at + (name[at + 2] === ':' ? 3 : 2));
        else if (!spaced && '`/.'.includes(character) && !name.endsWith('operator', at)) {
            if (character === '`' || !CLONE_SUFFIX.test(name.slice(at + 1))) return name.slice(at + 1);
        }
    }
    return '';
}

/**
 * The forms of a name, each shorter and less telling than the last.
 * @param {string} name
 */
export function shorterForms(name) {
    const forms = [name, withoutTemplates(name.slice(0, 1 << 14))];
    for (let form = withoutTail(forms[1]); form; form = withoutQualifier(form)) forms.push(form);
    return forms;
}

/**
 * The first form that fits in `room`, else the start of the last, else nothing.
 * @param {string[]} forms
 * @param {number} room
 * @param {(text: string) => number} measure
 */
export function fitLabel(forms, room, measure) {
    const whole = forms.find((form) => form.length <= room && measure(form) <= room);
    if (whole !== undefined) return whole;
    let head = '';
    let left = room - measure('\u2026');
    for (const character of forms[forms.length - 1]) {
        left -= measure(character);
        if (left < 0) break;
        head += character;
    }
    return head.length >= 3 || /[^ -~]/.test(head) ? `${head}\u2026` : '';
}

/**
 * A name of a length that a table's cell has some hope of showing.
 * @param {string} name
 */
export function shortName(name) {
    return fitLabel(shorterForms(name), 70, (text) => text.length);
}
