// Makes a double click one gesture. Its first click may open the panel, redraw a list or close a
// menu, and its second must not press whatever has come under the pointer meanwhile.

const CONTROLS = "button, select, input, summary, label, tr";

/** @type {Element | undefined} */
let firstTarget;
/** @type {(() => void) | undefined} */
let meaning;
let isSwallowing = false;

/**
 * For a handler of clicks: what it means if a second click follows, wherever that lands.
 * @param {() => void} action
 */
export function onDoubleClick(action) {
	meaning = action;
}

/** @param {MouseEvent} event */
function swallow(event) {
	event.preventDefault();
	event.stopPropagation();
}

/** @param {MouseEvent} event */
function press(event) {
	isSwallowing = false;
	if (event.button || !(event.target instanceof Element)) return;
	const control = event.target.closest(CONTROLS);
	const target = control ?? event.target.closest("[tabindex]") ?? event.target;
	const action = meaning;
	meaning = undefined;
	if (event.detail < 2) {
		firstTarget = target;
		return;
	}
	isSwallowing = Boolean(action) || target !== firstTarget;
	// In plain text the press goes through, so that it still selects a word.
	if (isSwallowing && (action || control)) swallow(event);
	action?.();
}

addEventListener("mousedown", press, { capture: true });
// A click that a key made has no count.
for (const type of /** @type {const} */ (["click", "dblclick"]))
	addEventListener(type, (event) => isSwallowing && event.detail > 1 && swallow(event), { capture: true });
