// Building the viewer's elements. They are HTML in an SVG too, and text is only ever added as text.

const XHTML = 'http://www.w3.org/1999/xhtml';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node|string)} children
 */
export function element(tag, className, ...children) {
    const made = /** @type {HTMLElementTagNameMap[Tag]} */ (document.createElementNS(XHTML, tag));
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} text
 * @param {string} hint
 * @param {() => void} action
 */
export function button(text, hint, action) {
    const made = element('button', '', text);
    made.title = hint;
    made.addEventListener('click', (event) => {
        // After a click with the mouse, Enter should mean the graph again.
        if (event.detail) made.blur();
        action();
    });
    return made;
}

/**
 * A row of buttons of which one is pressed.
 * @param {[value: string, text: string, hint: string][]} choices
 * @param {(value: string) => void} choose
 */
export function switcher(choices, choose) {
    const buttons = choices.map(([value, text, hint]) => button(text, hint, () => choose(value)));
    return {
        element: element('span', 'fp-switch', ...buttons),
        /** @param {string} value */
        show(value) {
            buttons.forEach((each, i) => each.setAttribute('aria-pressed', String(choices[i][0] === value)));
        },
    };
}

/** @param {number} colour */
export function cssColour(colour) {
    return `#${colour.toString(16).padStart(6, '0')}`;
}

/** @param {number} colour */
export function isDark(colour) {
    return 299 * (colour >> 16) + 587 * ((colour >> 8) & 255) + 114 * (colour & 255) < 120000;
}
