/**
 * Calls `compute` again only when its arguments change.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
export function remembering(compute) {
    /** @type {{values: Arguments, result: Result}|null} */
    let last = null;
    return (...values) => {
        if (!last || last.values.some((value, i) => value !== values[i])) last = { values, result: compute(...values) };
        return last.result;
    };
}
