// The chosen function's source beside its instructions. A line selects its instructions, and a call leads to its callee.
import { fill, make } from "./dom.js";
import * as format from "./format.js";
import { FunctionList, listParameters } from "./lists.js";
import { change, pick, state, VIEW_PARAMETERS } from "./state.js";

/**
 * @typedef {import("./api.js").Reply} Reply
 * @typedef {import("./api.js").Top} Top
 * @typedef {{file: string | null, line: number | null}} Position
 * @typedef {{name: string, inlined: boolean, weight: number}} Call
 * @typedef {Position & {text: string | null, exclusive: number, inclusive: number, heat: number, hot: boolean,
 *   calls: Call[], hot_calls: number}} Place
 * @typedef {Place & {address: string, part: number, loop_depth: number, target?: string, target_function?: string,
 *   inlined: (Position & {name: string, text: string | null})[]}} Instruction
 * @typedef {{name: string, module: string | null, inlined: boolean, exclusive: number, inclusive: number,
 *   lines: Place[], files: {file: string, reason: string | null}[], instructions: Instruction[],
 *   parts: {module: string | null, inlined_into: string | null, reason: string | null}[]}} Annotated
 * @typedef {Reply & {has_skid: boolean, function?: Annotated}} Annotation
 */

const MOST_DRAWN_LOOPS = 6;

/** @param {Position} position */
const keyOf = ({ file, line }) => `${file}:${line}`;

/** @param {Position} position */
const labelOf = ({ file, line }) => (file ? `${format.baseName(file)}:${line ?? "?"}` : "no line");

/** @param {string} name */
const callLink = (name) => make("button", { className: "link", onclick: () => change({ function: name }) }, name);

/**
 * One of the two panes. It draws only the places that are hot, selected or unfolded.
 * @template {Place} Item
 */
class Listing {
	/**
	 * @param {string} title
	 * @param {string} noun
	 */
	constructor(title, noun) {
		this.noun = noun;
		this.element = make("section", { className: "listing", tabIndex: 0, ariaLabel: title });
		/** @type {Item[]} */
		this.items = [];
		/** @type {Set<Item>} */
		this.unfolded = new Set();
		/** @type {(item: Item, previous: Item | undefined) => import("./dom.js").Child[]} */
		this.rowsOf = () => [];
		/** @type {(item: Item, previous: Item | undefined) => import("./dom.js").Child[]} */
		this.headingOf = () => [];
	}

	/** @param {Item[]} items */
	reset(items) {
		this.items = items;
		this.unfolded.clear();
	}

	/** @param {Item[]} folded */
	foldRow(folded) {
		const onclick = () => {
			for (const item of folded) this.unfolded.add(item);
			this.draw();
		};
		const text = `⋮ ${format.counted(folded.length, this.noun)}`;
		return make("button", { className: "fold", title: "Unfold", onclick }, text);
	}

	draw() {
		const rows = document.createDocumentFragment();
		/** @param {import("./dom.js").Child[]} added */
		const add = (added) => added.forEach((row) => row && rows.append(row));
		/** @type {Item[]} */
		let folded = [];
		this.items.forEach((item, index) => {
			const heading = this.headingOf(item, this.items[index - 1]);
			const isShown = item.hot || this.unfolded.has(item) || keyOf(item) === selected;
			const follows = !folded.length && !heading.length;
			if (folded.length && (isShown || heading.length)) {
				add([this.foldRow(folded)]);
				folded = [];
			}
			add(heading);
			if (isShown) add(this.rowsOf(item, follows ? this.items[index - 1] : undefined));
			else folded.push(item);
		});
		if (folded.length) add([this.foldRow(folded)]);
		this.element.replaceChildren(make("div", "rows", rows));
	}

	/** @param {string} selector brings the hottest row that matches it into view */
	reveal(selector) {
		const rows = /** @type {HTMLElement[]} */ ([...this.element.querySelectorAll(selector)]);
		const heatOf = (/** @type {HTMLElement} */ row) => Number(row.style.getPropertyValue("--share"));
		const row = rows.reduce((best, each) => (heatOf(each) > heatOf(best) ? each : best), rows[0]);
		if (!row) return;
		const { scrollTop, clientHeight } = this.element;
		if (row.offsetTop < scrollTop + 3 * row.offsetHeight || row.offsetTop + row.offsetHeight > scrollTop + clientHeight)
			this.element.scrollTop = row.offsetTop - clientHeight / 3;
	}
}

/** @type {Listing<Place>} */
const source = new Listing("Source", "line");
/** @type {Listing<Instruction>} */
const assembly = new Listing("Instructions", "instruction");
const functions = new FunctionList();
const focus = make("div", "focus");
let selected = "";

/**
 * @param {Position} position
 * @param {Listing<any>[]} followers the panes that scroll to it
 */
function select(position, followers) {
	// Whatever is in view stays, so that nothing moves under the pointer.
	for (const pane of /** @type {Listing<any>[]} */ ([source, assembly]))
		if (!followers.includes(pane)) for (const item of pane.items) if (keyOf(item) === selected) pane.unfolded.add(item);
	selected = keyOf(position);
	source.draw();
	assembly.draw();
	for (const pane of followers) pane.reveal(".selected");
}

/**
 * @param {Annotation} reply
 * @param {Annotated} annotated
 */
function describe(reply, annotated) {
	/**
	 * @param {string} className
	 * @param {{exclusive?: number, inclusive?: number}} weights
	 * @param {string} label
	 * @param {import("./dom.js").Child[]} content
	 */
	const row = (className, { exclusive, inclusive }, label, ...content) => {
		const cells = [
			inclusive ? format.percent(inclusive, annotated.inclusive) : "",
			...[exclusive, inclusive].map((weight) => (weight ? format.weight(reply, weight) : "")),
		];
		const figures = cells.map((text) => make("span", "figure", text));
		return make("div", `row ${className}`, ...figures, make("span", "number", label), make("code", {}, ...content));
	};
	/** @type {(label: string, text: string, title?: string) => HTMLElement} */
	const heading = (label, text, title = text) => {
		const unit = format.unitOf(reply);
		const names = ["Share", `Excl. ${unit}`, `Incl. ${unit}`].map((name) => make("span", "figure", name));
		return make("div", "row head", ...names, make("span", "number", label), make("b", { title }, text));
	};
	/** @type {(place: Place, label: string, other: Listing<any>, ...content: import("./dom.js").Child[]) => HTMLElement} */
	const placeRow = (place, label, other, ...content) => {
		const element = row(keyOf(place) === selected ? "place selected" : "place", place, label, ...content);
		element.style.setProperty("--share", String(place.heat));
		element.onclick = ({ target }) => {
			if (!(target instanceof HTMLButtonElement) && getSelection()?.isCollapsed) select(place, [other]);
		};
		return element;
	};
	/** @type {(place: Place, indent: string, named?: string) => HTMLElement[]} */
	const callRows = (place, indent, named) =>
		place.calls
			.slice(0, keyOf(place) === selected ? undefined : place.hot_calls)
			.filter(({ name }) => name !== named)
			.map(({ name, inlined, weight }) =>
				row("call", { inclusive: weight }, "", `${indent}→ `, callLink(name), inlined && " (inlined)"),
			);
	/** @type {(what: string, reason: string | null | undefined) => HTMLElement | false} */
	const problem = (what, reason) => Boolean(reason) && make("p", "problem", `${what}: ${reason}`);

	const reasons = new Map(annotated.files.map(({ file, reason }) => [file, reason]));
	source.headingOf = ({ file }, previous) => {
		if (previous?.file === file) return [];
		if (!file) return [heading("Line", "No source file is known")];
		const reason = reasons.get(file);
		const text = format.baseName(file) + (reason ? " (no text)" : "");
		return [heading("Line", text, [file, reason].filter(Boolean).join(": ")), problem("No source text", reason)];
	};
	source.rowsOf = (line) => [
		placeRow(line, String(line.line ?? "?"), assembly, line.text),
		...callRows(line, `${line.text?.match(/^\s*/)?.[0] ?? ""}  `),
	];

	const texts = new Map(annotated.lines.map((line) => [keyOf(line), line.text]));
	assembly.headingOf = ({ part }, previous) => {
		const { module, inlined_into: host, reason } = annotated.parts[part];
		const title = `${module ?? "No module"}${host ? `, inlined into ${host}` : ""}${reason ? " (no instructions)" : ""}`;
		return previous?.part === part ? [] : [heading("Address", title), problem("No instructions", reason)];
	};
	/** @param {Instruction} instruction */
	const chainOf = (instruction) => [
		{ name: "", file: instruction.file, line: instruction.line, text: texts.get(keyOf(instruction)) },
		...instruction.inlined,
	];
	/** @param {Instruction} instruction */
	const targetOf = ({ target_function: name, target, part, calls }) => {
		if (name) return [" <", calls.some((call) => call.name === name) ? callLink(name) : name, ">"];
		const found = target && assembly.items.find((each) => each.address === target && each.part === part);
		if (!found || !found.line) return [];
		const onclick = () => select(found, [source, assembly]);
		return ["  ", make("button", { className: "link", onclick }, `line ${found.line}`)];
	};
	assembly.rowsOf = (instruction, previous) => {
		const bars = () => make("span", "loops", "│".repeat(Math.min(instruction.loop_depth, MOST_DRAWN_LOOPS)));
		const chain = chainOf(instruction);
		const before = previous ? chainOf(previous) : [];
		let same = chain.findIndex((step, i) => !before[i] || step.name !== before[i].name || keyOf(step) !== keyOf(before[i]));
		if (same < 0) same = chain.length - Number(before.length > chain.length);
		const positions = chain.map((step, depth) => {
			const where = make("span", "where", `${" ".repeat(depth)}${depth ? `↳ ${step.name} ` : ""}${labelOf(step)}`);
			return depth >= same && Boolean(step.file) && row("position", {}, "", bars(), where, `  ${step.text?.trim() ?? ""}`);
		});
		const [, mnemonic, operands] = instruction.text?.replace(/ <.*>$/, "").match(/^(\S*) ?(.*)$/) ?? [];
		const text = instruction.text ? `  ${mnemonic.padEnd(7)} ${operands}` : "";
		const address = instruction.address?.slice(2) ?? "";
		return [
			...positions,
			placeRow(instruction, address, source, bars(), text, ...targetOf(instruction)),
			...callRows(instruction, "    ", instruction.target_function),
		];
	};
}

/** @param {KeyboardEvent} event */
source.element.onkeydown = (event) => {
	const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
	const at = source.items.findIndex((line) => keyOf(line) === selected);
	const [callee] = source.items[at]?.calls ?? [];
	if (step && source.items[at + step]) select(source.items[at + step], [source, assembly]);
	else if (event.key === "Enter" && callee && event.target === source.element) change({ function: callee.name });
	else return;
	event.preventDefault();
};

/** @param {Top} reply */
function showChooser(reply) {
	fill(focus, make("p", "muted", "Choose a function to see its source and instructions."));
	functions.show(reply);
}

/**
 * @param {Annotation} reply
 * @param {Annotated} annotated
 */
function showAnnotation(reply, annotated) {
	const notes = [
		annotated.module && `${annotated.inlined ? "Inlined in" : "In"} ${annotated.module}.`,
		reply.compares && "These are the weights after.",
		reply.has_skid && "A sample tends to land just after the costly instruction.",
	];
	fill(
		focus,
		make("h2", { className: "name", title: annotated.name }, annotated.name),
		make("p", "muted", notes.filter(Boolean).join(" ")),
	);
	describe(reply, annotated);
	// Lines without text are worth a row only for their weight, and folds between them would tell nothing.
	source.reset(annotated.lines.filter((line) => line.text !== null || line.inclusive));
	for (const line of source.items) if (line.text === null) source.unfolded.add(line);
	assembly.reset(annotated.instructions);
	const longest = annotated.instructions.at(-1)?.address?.length ?? 0;
	assembly.element.style.setProperty("--number", `${Math.max(longest, 9)}ch`);
	selected = "";
	for (const pane of [source, assembly]) {
		pane.draw();
		pane.element.scrollTo(0, 0);
		pane.reveal(".place");
	}
}

/** @type {import("./main.js").View<Annotation | Top>} */
export const codeView = {
	title: "Code",
	get tools() {
		return state.has("function") ? [] : ["find-tool"];
	},
	element: make("div", "pane code", focus, functions.element, source.element, assembly.element),
	focus: () => (functions.element.hidden ? source.element : functions.grid.table).focus({ preventScroll: true }),
	query: () =>
		state.has("function") ? `annotation?${pick([...VIEW_PARAMETERS, "function"])}` : `top?${listParameters()}`,
	show(reply) {
		const annotated = "rows" in reply ? undefined : reply.function;
		functions.element.hidden = !("rows" in reply);
		source.element.hidden = assembly.element.hidden = !annotated;
		if ("rows" in reply) showChooser(reply);
		else if (annotated) showAnnotation(reply, annotated);
		else fill(focus, make("p", "muted", "It is on no stack of this view."));
	},
};

// The panel opens after the listings are drawn, and may put one beneath the other.
new ResizeObserver(() => {
	for (const pane of [source, assembly]) pane.reveal(selected ? ".selected" : ".place");
}).observe(codeView.element);
