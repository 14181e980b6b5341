// The server's routes, which docs/reference/viewer.md describes.

/**
 * @typedef {{level: string, text: string, base: boolean}} Message
 * @typedef {{event: string, unit: string, meaning: string, total: number, samples?: number, messages?: Message[],
 *   compares?: string, unit_before?: string, total_before?: number, matched?: number, tells_waits?: boolean}} Reply
 * @typedef {{name: string, short?: string, last_part?: string, key?: string, kind?: string, module?: string,
 *   label_parts?: string[], color?: string, wait_color?: string, matches?: boolean}} Frame
 * @typedef {"inclusive" | "exclusive" | "waiting" | "unknown" | "weight" | "matched"} WeightName
 * @typedef {Partial<Record<WeightName | `${WeightName}_before` | `${WeightName}_change`, number>> &
 *   Partial<Record<`${WeightName}_significant` | `${WeightName}_displaced`, boolean>>} Weights
 * @typedef {Frame & Weights & {when?: string, first_ms?: number, last_ms?: number}} Row
 * @typedef {Reply & {rows: (Row & {function?: string, pid?: number, tid?: number, label?: string})[],
 *   rows_omitted: number}} Top
 * @typedef {{module_pattern: string | null, module_is_grouped: boolean}} ModulePattern
 * @typedef {Reply & Row & ModulePattern & {pattern: string | null, lines_omitted: number,
 *   lines: {file: string, line: number, inclusive: number, exclusive: number}[]}} FunctionReply
 * @typedef {{name: string, pid: number, tid?: number | null, weight: number}} Thread
 * @typedef {Reply & {traces: string[], base: string | null, options: {name: string, value: string | null}[],
 *   default_event: string | null, events: string[], derived_events: string[],
 *   has_waits: boolean, has_wakers: boolean,
 *   presets: {name: string, summary: string}[], processes: Thread[], threads: Thread[],
 *   processes_omitted: number, threads_omitted: number,
 *   labels: {key: string, values: string[], values_omitted: number}[]}} Profile
 */

export class Refusal extends Error {
	/** @param {{error: string, parameter?: string}} reply */
	constructor(reply) {
		super(reply.error);
		this.parameter = reply.parameter;
	}
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} query a route and its parameters
 * @param {AbortSignal} [signal]
 */
export async function ask(query, signal) {
	const response = await fetch(`api/${query}`, { signal }).catch(() => {
		throw new Error("The server does not answer. Is `symfold serve` still running?");
	});
	if (response.ok) return response;
	throw new Refusal(await response.json().catch(() => ({ error: `${response.status} ${response.statusText}` })));
}

/** Asks for one thing at a time. Dropping the connection of a replaced request cancels its work. */
export class Channel {
	#key = "";
	#controller = new AbortController();
	#settled = Promise.resolve(true);
	#shownKey = "";
	#element;

	/** @param {HTMLElement} [element] it is marked as busy while it shows an older answer than the one wanted */
	constructor(element) {
		this.#element = element;
	}

	/**
	 * Tells what is wanted, ahead of asking for it.
	 * @param {string} key
	 */
	expect(key) {
		if (this.#element) this.#element.ariaBusy = String(key !== this.#shownKey);
	}

	/**
	 * Does nothing if the last request had the same key. Resolves to false if a newer one replaced it.
	 * @template Answer
	 * @param {string} query
	 * @param {(answer: Answer) => void} show
	 * @param {string} key
	 */
	load(query, show, key = query) {
		this.expect(key);
		if (key === this.#key) return this.#settled;
		this.cancel();
		this.#key = key;
		const showAndNote = (/** @type {Answer} */ answer) => {
			show(answer);
			this.expect((this.#shownKey = key));
		};
		return (this.#settled = this.#run(query, showAndNote, this.#controller.signal));
	}

	cancel() {
		this.#controller.abort();
		this.#controller = new AbortController();
		this.#key = "";
	}

	/**
	 * @template Answer
	 * @param {string} query
	 * @param {(answer: Answer) => void} show
	 * @param {AbortSignal} signal
	 */
	async #run(query, show, signal) {
		try {
			const answer = await (await ask(query, signal)).json();
			if (!signal.aborted) show(answer);
		} catch (error) {
			if (signal.aborted) return false;
			this.#key = "";
			throw error;
		}
		return !signal.aborted;
	}
}
