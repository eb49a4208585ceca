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

/**
 * Makes the buttons in a long list one stop for Tab. The arrows move between them.
 * @param {HTMLElement} list
 * @returns {(stop: HTMLElement|null|undefined) => void} to be called when the list has new buttons
 */
export function makeOneStop(list) {
    const shown = () => [...list.querySelectorAll('button')].filter((each) => !each.hidden);
    /** @param {HTMLElement|null|undefined} stop */
    const setStop = (stop) => shown().forEach((each) => (each.tabIndex = each === stop ? 0 : -1));
    // Firefox would stop at anything that scrolls.
    list.tabIndex = -1;
    list.addEventListener('keydown', (event) => {
        const buttons = shown();
        const at = buttons.findIndex((each) => each === event.target);
        const steps = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, PageUp: -10, PageDown: 10 };
        const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
        if (!step || at < 0) return;
        event.preventDefault();
        event.stopPropagation();
        const next = buttons[Math.max(Math.min(at + step, buttons.length - 1), 0)];
        setStop(next);
        next.focus();
    });
    return setStop;
}
