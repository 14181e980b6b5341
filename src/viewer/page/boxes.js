// The boxes that are typed into: patterns, the time range and the searches.
//
// A box shows what is applied, with two exceptions. Text that is being typed stays until it is
// entered. Text that was refused stays, marked as not applied, until anything else changes.
import { byId, find, make } from "./dom.js";
import { returnToView } from "./focus.js";
import { change, choiceCount, FILTERS, listOf, millisecondsOf, RANGE, removal, SELECTION, state } from "./state.js";

export const SEARCHES = ["search", "find"];
const NAMES = ["group", "fold", "include", "exclude", "fold-percent", ...RANGE, ...SEARCHES];
const boxes = new Map(NAMES.map((name) => [name, find(name, HTMLInputElement)]));
/** @type {Map<string, string>} for each box that is being typed into, what was applied when that began */
const typing = new Map();
/** @type {Map<string, number>} for each box with refused text, the `choiceCount` of that moment */
const refused = new Map();

/** @param {string} name */
const boxOf = (name) => find(name, HTMLInputElement);

/** @param {string} name */
const appliedIn = (name) => (RANGE.includes(name) ? millisecondsOf(name) : listOf(name));

/**
 * Makes the box follow the state again.
 * @param {string} name
 */
function release(name) {
	typing.delete(name);
	refused.delete(name);
	boxOf(name).ariaInvalid = null;
	boxOf(name).parentElement?.querySelector(".fault")?.remove();
}

/**
 * Leaves the refused text in its box, with the reason beside it. False if the parameter has no box.
 * @param {string} name
 * @param {string} message
 */
export function showFault(name, message) {
	const box = boxes.get(name);
	if (!box) return false;
	release(name);
	refused.set(name, choiceCount);
	box.ariaInvalid = "true";
	const reason = message.replace(/^--[a-z-]+: /, "");
	const fault = make("span", { className: "fault", role: "alert" }, make("b", {}, "Not applied: "), reason);
	fault.classList.toggle("at-right", box.getBoundingClientRect().left > innerWidth / 2);
	box.after(fault);
	return true;
}

/** @param {string[]} names */
function clear(names) {
	names.filter((name) => boxes.has(name)).forEach(release);
	change(removal(names));
	updateBoxes();
}

export const clearEverything = () => clear([...FILTERS, ...RANGE, ...SELECTION, "lane"]);

export function updateBoxes() {
	for (const [name, box] of boxes) {
		const value = appliedIn(name);
		const isHeld = refused.has(name) ? refused.get(name) === choiceCount : typing.get(name) === value;
		box.classList.toggle("in-use", Boolean(value));
		if (isHeld) continue;
		release(name);
		if (value !== box.value.trim()) box.value = value;
	}
	/** @param {string[]} names */
	const hasAny = (names) => names.some((name) => state.has(name));
	find("clear", HTMLButtonElement).disabled = !hasAny(FILTERS);
	find("whole-range", HTMLButtonElement).disabled = !hasAny(RANGE);
	byId("show-filters").classList.toggle("in-use", hasAny([...FILTERS, ...RANGE, ...SELECTION]));
}

/**
 * The two ends of the range go together, since either may be valid only with the other's new value.
 * @param {string} name
 */
function enter(name) {
	const names = RANGE.includes(name) ? RANGE : [name];
	const texts = Object.fromEntries(names.map((each) => [each, boxOf(each).value.trim()]));
	names.forEach(release);
	change(texts, { replace: SEARCHES.includes(name) });
}

for (const [name, box] of boxes) {
	const isSearch = SEARCHES.includes(name);
	Object.assign(box, { spellcheck: false, autocomplete: "off" });
	box.oninput = () => {
		if (isSearch) return enter(name);
		release(name);
		typing.set(name, appliedIn(name));
	};
	// Browsers fire no `change` for text that is typed again after the page has replaced it.
	box.onblur = () => typing.has(name) && document.hasFocus() && enter(name);
	box.onkeydown = ({ key }) => {
		if (key === "Enter") enter(name);
		if (key !== "Escape") return;
		release(name);
		if (isSearch) change({ [name]: null }, { replace: true });
		updateBoxes();
		returnToView();
	};
}
byId("clear").onclick = () => clear(FILTERS);
byId("whole-range").onclick = () => clear(RANGE);
