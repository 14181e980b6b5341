// All that the page shows follows from the URL's fragment, so Back and bookmarks work.

/** @typedef {Record<string, string | string[] | null>} Changes an empty value removes */

export const SELECTION = ["process", "pid", "tid", "label"];
export const RANGE = ["start", "end"];
export const FILTERS = ["group", "fold", "include", "exclude", "fold-percent", "preset", "collapse-recursion"];
export const WEIGHING = ["event", "weight", "absolute"];
/** What every route takes, under the command line's names. */
export const VIEW_PARAMETERS = [...WEIGHING, ...SELECTION, ...RANGE, ...FILTERS, "root"];

/** @type {Record<string, number>} */
const MS_PER_UNIT = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 3.6e6 };

// Browsers refuse a page that rewrites its URL too often, as a held key would.
const REPLACE_EVERY_MS = 300;

export let state = new URLSearchParams(location.hash.slice(1));
let listener = () => {};
let replaceTimer = 0;
/** @type {{names: string[], before: URLSearchParams} | undefined} the newest entry of the history, while nothing else has changed */
let justPushed;
// The browser goes back some time after it is asked to, and the URL must not be written before.
let isGoingBack = false;
/** How often the user has changed the state. Taking back a refused value does not count. */
export let choiceCount = 0;

/** @param {() => void} callback */
export function onStateChange(callback) {
	listener = callback;
}

const stateUrl = () => (state.size ? `#${state}` : location.pathname);

function replaceUrl() {
	clearTimeout(replaceTimer);
	replaceTimer = 0;
	history.replaceState(null, "", stateUrl());
}

/** @param {Changes} changes */
function changed(changes) {
	const next = new URLSearchParams(state);
	for (const [name, value] of Object.entries(changes)) {
		const values = [value ?? ""].flat().filter(Boolean);
		if (String(values) === String(next.getAll(name))) continue;
		next.delete(name);
		for (const item of values) next.append(name, item);
	}
	return next;
}

/**
 * @param {Changes} changes
 * @param {{replace?: boolean}} how `replace` makes no step for Back
 */
export function change(changes, { replace = false } = {}) {
	const [before, next] = [state, changed(changes)];
	if (String(next) === String(state)) return;
	if (!replace && replaceTimer) replaceUrl();
	state = next;
	choiceCount++;
	justPushed = replace || isGoingBack ? undefined : { names: Object.keys(changes), before };
	if (justPushed) history.pushState(null, "", stateUrl());
	else if (!replaceTimer && !isGoingBack) {
		replaceUrl();
		replaceTimer = setTimeout(replaceUrl, REPLACE_EVERY_MS);
	}
	listener();
}

/**
 * Takes back a value that the server refused, leaving no step for Back.
 * @param {string} name
 * @param {string[]} goodValues
 */
export function retract(name, goodValues) {
	if (justPushed?.names.includes(name)) {
		state = justPushed.before;
		isGoingBack = true;
		history.back();
	} else {
		state = changed({ [name]: String(goodValues) === String(state.getAll(name)) ? null : goodValues });
		if (!isGoingBack) replaceUrl();
	}
	justPushed = undefined;
	listener();
}

/**
 * @param {string[]} names
 * @param {Record<string, string | number | null | false>} more
 */
export function pick(names, more = {}) {
	const picked = new URLSearchParams();
	for (const name of names) for (const value of state.getAll(name)) picked.append(name, value);
	for (const [name, value] of Object.entries(more)) if (value) picked.set(name, String(value));
	return picked;
}

/** @param {string[]} names */
export const removal = (names) => Object.fromEntries(names.map((name) => [name, null]));

/**
 * Paths through the tree and the numbers of lanes mean nothing under another event.
 * @param {string | null} event
 */
export const eventChoice = (event) => ({ event, zoom: null, open: null, lane: null });

/** @param {string} name */
export const listOf = (name) => state.getAll(name).join(";");

/**
 * One end of the range, in milliseconds even if it was given as `5s`. Other text stays as it is.
 * @param {string} name
 */
export function millisecondsOf(name) {
	const [, number, unit] = /^([\d.e+-]+)([a-zµ]+)$/.exec(listOf(name)) ?? [];
	const milliseconds = Number(number) * MS_PER_UNIT[unit];
	return Number.isFinite(milliseconds) ? String(Number(milliseconds.toFixed(6))) : listOf(name);
}

/** @param {string} name */
export const toggle = (name) => change({ [name]: state.has(name) ? null : "1" });

addEventListener("popstate", () => {
	clearTimeout(replaceTimer);
	replaceTimer = 0;
	justPushed = undefined;
	const reached = new URLSearchParams(location.hash.slice(1));
	if (isGoingBack) {
		isGoingBack = false;
		if (String(reached) !== String(state)) history.pushState(null, "", stateUrl());
		return;
	}
	state = reached;
	choiceCount++;
	listener();
});
