// What can be done with a frame or a module, in any view.
import { ask, messageOf } from "./api.js";
import { copyText, showMenu, showToast } from "./overlays.js";
import { change, listOf, pick, state, VIEW_PARAMETERS } from "./state.js";

/** @typedef {import("./api.js").Frame} Frame */
/** @typedef {import("./overlays.js").MenuItem} MenuItem */

// A list of groups may start with a description in brackets.
const DESCRIPTION = /^\[[^\]]*\](?![-=]>|$)/;

/**
 * A root frame is a thread or a process, which has no callers or lines.
 * @param {Frame} frame
 */
export const isFunction = (frame) => frame.kind !== "root";

/** @param {Frame} frame */
export const isChosen = (frame) => frame.name === state.get("function");

/** @param {Frame} frame */
export function choose(frame) {
	change({ function: isFunction(frame) ? frame.name : null }, { replace: true });
}

/** @param {Frame} frame */
export function showCallers(frame) {
	if (isFunction(frame)) change({ view: "callers", function: frame.name, find: null });
}

/** @param {{name: string}} frame */
export const showCode = (frame) => change({ view: "code", function: frame.name, find: null });

/**
 * @param {string} box
 * @param {string} item
 */
const appended = (box, item) => [...new Set([...listOf(box).split(";"), item])].filter(Boolean).join(";");

/**
 * The groups with a new rule for one pattern. It goes first, because the first match wins.
 * @param {string} pattern
 * @param {string} name an empty one keeps the frames out of every group
 */
function groupsWith(pattern, name) {
	const [description = ""] = DESCRIPTION.exec(listOf("group")) ?? [];
	const items = listOf("group").slice(description.length).split(";");
	const others = items.filter((item) => item.trim() && !item.trim().startsWith(`${pattern}->`));
	const isNeeded = name || others.length || state.has("preset");
	return description + [...(isNeeded ? [`${pattern}->${name}`] : []), ...others].join(";");
}

/**
 * Asks the server for patterns, and makes the changes that follow from them.
 * @param {string} route
 * @param {Record<string, string>} subject
 * @param {(reply: import("./api.js").FunctionReply) => import("./state.js").Changes | undefined} changesFor
 */
async function changeByPattern(route, subject, changesFor) {
	try {
		const changes = changesFor(await (await ask(`${route}?${pick(VIEW_PARAMETERS, subject)}`)).json());
		if (changes) change(changes);
		else showToast("No pattern matches it.");
	} catch (error) {
		showToast(messageOf(error));
	}
}

/**
 * Adds the pattern for a function to one of the boxes.
 * @param {"fold" | "include" | "exclude"} box
 * @param {Frame} frame
 */
export function addPattern(box, frame) {
	const vanishes = box !== "include" && isChosen(frame);
	return changeByPattern("function", { function: frame.name }, ({ pattern }) =>
		pattern ? { [box]: appended(box, pattern), ...(vanishes && { function: null }) } : undefined,
	);
}

/**
 * Does the same for a module, or lists its functions.
 * @param {"fold" | "include" | "exclude" | "group" | "search"} box
 * @param {string} module
 * @param {Frame} [frame] one of its frames. In a diff, that leads to the module on both sides.
 */
export function addModulePattern(box, module, frame) {
	/** @param {import("./api.js").ModulePattern} reply */
	function changesFor({ module_pattern: pattern, module_is_grouped }) {
		if (!pattern) return undefined;
		/** @type {import("./state.js").Changes} */
		const changes = frame && isChosen(frame) && box !== "include" ? { function: null } : {};
		if (box === "group") changes.group = groupsWith(pattern, `module ${module.replace(/[;$>]/g, "_")}`);
		else if (box === "search") Object.assign(changes, { view: "table", by: null, find: null, search: pattern });
		else changes[box] = appended(box, pattern);
		// The other boxes see the names that groups give, so the module must keep its own.
		if (box !== "group" && module_is_grouped) changes.group = groupsWith(pattern, "");
		return changes;
	}
	return frame
		? changeByPattern("function", { function: frame.name }, changesFor)
		: changeByPattern("module", { module }, changesFor);
}

/**
 * @param {string} name
 * @returns {MenuItem}
 */
export const copyItem = (name) => ({ label: "Copy name", run: () => copyText(name) });

/**
 * @param {import("./overlays.js").Point} point
 * @param {string} module
 */
export function showModuleMenu(point, module) {
	const items = [
		{ label: "Its functions", run: () => addModulePattern("search", module) },
		null,
		{ label: "Focus on it", hint: "Keep only its stacks", run: () => addModulePattern("include", module) },
		{ label: "Fold it", hint: "Give its weight to its callers", run: () => addModulePattern("fold", module) },
		{ label: "Group it", hint: "Show it as one frame", run: () => addModulePattern("group", module) },
		{ label: "Exclude it", hint: "Drop its stacks", run: () => addModulePattern("exclude", module) },
		null,
		copyItem(module),
	];
	showMenu(point, items, module);
}

/**
 * @param {import("./overlays.js").Point} point
 * @param {Frame} frame
 * @param {MenuItem[]} first the view's own items
 */
export function showFrameMenu(point, frame, first = []) {
	/** @type {(MenuItem | null)[]} */
	const items = [...first];
	if (isFunction(frame))
		items.push(
			{ label: "Callers and callees", run: () => showCallers(frame) },
			{ label: "Source and instructions", run: () => showCode(frame) },
		);
	if (items.length) items.push(null);
	items.push({ label: "Focus on it", hint: "Keep only its stacks", run: () => addPattern("include", frame) });
	if (isFunction(frame))
		items.push({ label: "Fold it", hint: "Give its weight to its callers", run: () => addPattern("fold", frame) });
	items.push({ label: "Exclude it", hint: "Drop its stacks", run: () => addPattern("exclude", frame) });
	const { module } = frame;
	if (module)
		items.push(
			null,
			{ label: `Fold module ${module}`, run: () => addModulePattern("fold", module, frame) },
			{ label: `Group module ${module}`, run: () => addModulePattern("group", module, frame) },
			{ label: `Exclude module ${module}`, run: () => addModulePattern("exclude", module, frame) },
		);
	items.push(null, copyItem(frame.name));
	showMenu(point, items, frame.short ?? frame.name);
}

/** @param {KeyboardEvent} event */
export const isMenuKey = (event) =>
	event.key === "m" || event.key === "ContextMenu" || (event.key === "F10" && event.shiftKey);

/** @param {KeyboardEvent} event */
export const hasModifier = (event) => event.altKey || event.ctrlKey || event.metaKey;
