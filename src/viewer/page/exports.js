// Taking a view away: as a command line, or as a file.
import { ask, messageOf } from "./api.js";
import { make } from "./dom.js";
import { baseName } from "./format.js";
import { showMenu, showToast } from "./overlays.js";
import { pick, state, VIEW_PARAMETERS } from "./state.js";

/** @typedef {import("./api.js").Profile} Profile */

const FLAGS = ["absolute", "collapse-recursion", "invert"];
const KEEP_FILE_MS = 60_000;

/**
 * For a POSIX shell.
 * @param {string} word
 */
const quoted = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {string[]} names */
const optionsOf = (names) =>
	[...pick(names)].flatMap(([name, value]) => (FLAGS.includes(name) ? [`--${name}`] : [`--${name}`, value]));

/**
 * The command that comes closest to the view, with its own options, and its operands.
 * @param {Profile} profile
 * @param {string} view
 * @returns {[string[], string[]]}
 */
function commandFor({ traces, base }, view) {
	const name = state.get("function");
	const table = [...optionsOf(["by"]), ...(state.get("sort") === "inclusive" ? ["--inclusive"] : [])];
	if (view === "modules") return [["modules"], base && state.has("side") ? [base] : traces];
	if (view === "lanes" && !base) return [["top", "--by", "thread", "--when"], traces];
	if (view === "chart" && !base) return [["speedscope", "-o", "profile.speedscope.json"], traces];
	if (view === "code") return [["annotate", "--asm", ...optionsOf(["function"])], traces];
	// Only the viewer takes an id for its name on both sides.
	if (base && (traces.length > 1 || state.has("pid") || state.has("tid")))
		return [["serve", "--base", base], traces];
	if (base) {
		const options = {
			flame: ["--format", "svg", ...optionsOf(["invert"]), "-o", "diff.svg"],
			tree: ["--format", "folded"],
			table,
		};
		return [
			["diff", ...(options[/** @type {"flame"} */ (view)] ?? [])],
			[base, ...traces],
		];
	}
	if (view === "flame") return [["flame", ...optionsOf(["invert"]), "-o", "flame.svg"], traces];
	if (view === "tree") return [["tree", ...optionsOf(["invert"])], traces];
	if (view === "callers")
		return name
			? [
					["callers", "--exact"],
					[name, ...traces],
				]
			: [["top"], traces];
	return [["top", "--when", ...table], traces];
}

/**
 * @param {Profile} profile
 * @param {string} view
 */
export function commandLine(profile, view) {
	const [command, operands] = commandFor(profile, view);
	const options = [
		...profile.options
			.filter(({ name }) => !name.startsWith("source-") || ["annotate", "serve"].includes(command[0]))
			.flatMap(({ name, value }) => (value === null ? [`--${name}`] : [`--${name}`, value])),
		...optionsOf(VIEW_PARAMETERS.filter((name) => name !== "absolute" || !["modules", "code"].includes(view))),
	];
	const fence = operands.some((operand) => /^-./.test(operand)) ? ["--"] : [];
	return ["symfold", ...command, ...options, ...fence, ...operands].map(quoted).join(" ");
}

/**
 * A trace's name without the endings of its wrappers and its format. Other dots belong to the name.
 * @param {string} path
 */
function stemOf(path) {
	const name = baseName(path.replace(/\/+$/, "")).replace(/(\.(gz|xz|zst|zip))+$/i, "");
	return (path !== "-" && name.replace(/\.[a-z]+$/i, "").replace(/^\.+/, "")) || "profile";
}

/**
 * @param {string} query
 * @param {string} name
 */
async function download(query, name) {
	showToast(`Writing ${name}…`);
	try {
		const href = URL.createObjectURL(await (await ask(query)).blob());
		make("a", { href, download: name }).click();
		setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
		showToast(`Wrote ${name}`);
	} catch (error) {
		showToast(messageOf(error));
	}
}

/**
 * @param {Profile} profile
 * @param {import("./overlays.js").Point} point
 */
export function showDownloads({ traces, base }, point) {
	const stem = base ? "diff" : stemOf(traces[0]);
	/** @type {(label: string, query: string, name: string) => import("./overlays.js").MenuItem} */
	const item = (label, query, name) => ({ label, hint: name, run: () => download(query, name) });
	showMenu(point, [
		item("Folded stacks", `folded?${pick(VIEW_PARAMETERS)}`, `${stem}.folded`),
		item("SVG flame graph", `svg?${pick([...VIEW_PARAMETERS, "invert"])}`, `${stem}.svg`),
		item(base ? "pprof of the trace" : "pprof", `pprof?${pick(VIEW_PARAMETERS)}`, `${stemOf(traces[0])}.pb.gz`),
		...(base
			? [item("pprof of the base", `pprof?${pick(VIEW_PARAMETERS, { base: 1 })}`, `${stemOf(base)}.pb.gz`)]
			: []),
	]);
}
